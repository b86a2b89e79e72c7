"""The rule that holds a measured ratio against a claim."""

import math
from collections import Counter
from collections.abc import Sequence

from bench2pc.base.units import count, format_number
from bench2pc.cells.contests import CLEAR_FACTOR, Ratio
from bench2pc.cells.measures import is_time

HOLDS, CHANGES, NOT_SEPARATED, NOT_MEASURED = "holds", "changes", "not separated", "not measured in this run"
# A published factor holds if ours is within this factor of it. The smallest, 1.29, then still names the same winner.
TOLERANCE = 1.25


def tally(verdicts: Sequence[str], claims: int) -> str:
    counts = ", ".join(f"{verdict} ({times})" for verdict, times in Counter(verdicts).most_common())
    return f"This run tests {len(verdicts)} of its {claims} claims, with ABY. Verdicts: {counts}."


def verdict(ratio: Ratio, least: float, most: float) -> str:
    """On the claim that the ratio is from `least` to `most`. Without an interval, the trials' extremes stand in."""
    low, high = ratio.low, ratio.high
    if math.isnan(low):
        above, below, margin = ratio.above.ok, ratio.below.ok, CLEAR_FACTOR if is_time(ratio.above.measure) else 1
        low, high = min(above) / max(below) / margin, max(above) / min(below) * margin
    if least <= low and high <= most:
        return HOLDS
    return CHANGES if high < least or most < low else NOT_SEPARATED


def described(ratio: Ratio) -> str:
    above, below, words = ratio.above, ratio.below, str(ratio)
    if math.isnan(ratio.low):
        words = f"{format_number(ratio.estimate)} ({count(min(above.cell.n, below.cell.n), 'trial')}, no interval)"
    elif ratio.low == ratio.high:
        words = f"{format_number(ratio.estimate)} (the same in every trial)"
    bound = ", an upper bound" if is_time(above.measure) and below.cell.lacks_hardware else ""
    return f"{above.cell.label} / {below.cell.label}: {words}{bound}"
