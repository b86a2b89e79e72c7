"""The depth at which `teefhe` overtakes `bfv-leveled`."""

from collections.abc import Mapping, Sequence

# For each depth, the times of TEEFHE's trials and of leveled BFV's. The least and the most are enough.
Times = Mapping[int, tuple[Sequence[float], Sequence[float]]]


def first_win(times: Times) -> int | None:
    """From this depth on, every trial of `teefhe` was quicker than every trial of `bfv-leveled`."""
    unsure = max((depth for depth, (ours, leveled) in times.items() if max(ours) >= min(leveled)), default=0)
    return min((depth for depth in times if depth > unsure), default=None)


def describe(times: Times) -> str:
    if (depth := first_win(times)) is None:
        return f"not at depth {max(times):,}, the greatest that was measured"
    lower = max((each for each in times if each < depth), default=None)
    return f"from depth {depth:,} on, " + (f"and not at {lower:,}" if lower else "the least that was measured")
