"""The depth at which `teefhe` overtakes `bfv-leveled`."""

from bench2pc.study import Times, overtaken_at


def first_win(times: Times) -> int | None:
    """From this depth on, every trial of `teefhe`, which comes first, was quicker than all of `bfv-leveled`."""
    return overtaken_at({depth: (leveled, ours) for depth, (ours, leveled) in times.items()})


def describe(times: Times) -> str:
    if (depth := first_win(times)) is None:
        return f"not at depth {max(times):,}, the greatest that was measured"
    lower = max((each for each in times if each < depth), default=None)
    return f"from depth {depth:,} on, " + (f"and not at {lower:,}" if lower else "the least that was measured")
