"""The depth at which `teefhe` overtakes `bfv-leveled`."""

from collections.abc import Mapping


def first_win(leads: Mapping[int, float]) -> int | None:
    """From the leveled time over TEEFHE's at each depth, the depth from which it wins at all that were measured."""
    last_loss = max((depth for depth, lead in leads.items() if lead <= 1), default=0)
    return min((depth for depth in leads if depth > last_loss), default=None)


def describe(leads: Mapping[int, float]) -> str:
    if (depth := first_win(leads)) is None:
        return f"not at depth {max(leads):,}, the greatest that was measured"
    lower = max((each for each in leads if each < depth), default=None)
    return f"from depth {depth:,} on, " + (f"and not at {lower:,}" if lower else "the least that was measured")
