"""The bandwidths, round trips and numbers of evaluations at which two backends change places."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bench2pc.advisor import extrapolation
from bench2pc.advisor.outlook import Outlook
from bench2pc.advisor.verdict import BYTE_SCENARIOS, MARGIN, SCENARIOS, fields, ranking, unranked
from bench2pc.base.networks import BANDWIDTH_LIMITS, RTT_LIMITS, Shape

AXES = ("bandwidth_mbit_s", "rtt_ms")
_STEPS_PER_DECADE = 8
# The search tries every other value of the grid.
_STRIDE, _HALVINGS = 2, 12
_OF_THE_LINK = {"bandwidth", "round trip", "bytes that fill the link"}


@dataclass(frozen=True)
class BreakEven:
    # One of SCENARIOS, or `bytes`. For that, the faster is the one that has sent less.
    scenario: str
    # One of AXES, or `evaluations`.
    axis: str
    value: float
    faster_below: str
    faster_above: str
    # `all` if the cheapest of all changes here, `without an enclave` if the cheapest of those does, or else None.
    # For a NumPy function it can be another of the verdicts' groups, such as `on gates`.
    # It is None too where a withheld backend could be cheaper than both.
    decides: str | None
    # Whether the two are more than MARGIN apart somewhere on each side. If not, the point could lie far away.
    clear: bool
    # Whether the point lies outside the measured networks. One in evaluations always counts as such.
    extrapolated: bool


def moved(shape: Shape, axis: str, value: float) -> Shape:
    return replace(shape, rtt_s=value / 1e3) if axis == "rtt_ms" else replace(shape, bandwidth_bit_s=round(value * 1e6))


def grid_along(axis: str, shape: Shape) -> list[float]:
    """Logarithmic, over all that a profile may be while its other axis stays as it is."""
    low, high = (rtt * 1e3 for rtt in RTT_LIMITS) if axis == "rtt_ms" else (rate / 1e6 for rate in BANDWIDTH_LIMITS)
    steps, grid = math.ceil(_STEPS_PER_DECADE * math.log10(high / low)), []
    # It ends early where the link would hold too much.
    with suppress(ValueError):
        for step in range(steps + 1):
            moved(shape, axis, value := low * (high / low) ** (step / steps))
            grid.append(value)
    return grid


class Search:
    """It tries each network once, however many pairs ask."""

    def __init__(self, outlooks: Sequence[Outlook]) -> None:
        self._outlooks = outlooks
        self._pairs = [pair for pair in itertools.combinations(outlooks, 2) if pair[0].entrant is not pair[1].entrant]
        self._grids = {axis: grid_along(axis, outlooks[0].shape) for axis in AXES}
        self._grids = {axis: [*grid[:-1:_STRIDE], grid[-1]] for axis, grid in self._grids.items()}
        self._at = functools.cache(lambda each, axis, value: replace(each, shape=moved(each.shape, axis, value)))

    def points(self, deciding: bool = False) -> list[BreakEven]:
        """Between every two backends, or more quickly only those that change the cheapest."""
        found = [
            point
            for scenario, axis in itertools.product(SCENARIOS, AXES)
            for point in sorted(self._on_the_network(scenario, axis, deciding), key=lambda point: point.value)
        ]
        for scenario, quantities in (("cold", SCENARIOS), ("bytes", BYTE_SCENARIOS)):
            points = self._in_evaluations(scenario, quantities["cold"], quantities["further"])
            found += sorted(points, key=lambda point: point.value)
        return [point for point in found if point.decides or not deciding]

    def covers_every_network(self) -> bool:
        """Whether the search had every figure that it looked for. Otherwise it may have missed a point."""
        return not any(
            unranked(self._all_at(axis, value), quantity)
            for axis in AXES
            for value in self._grids[axis]
            for quantity in SCENARIOS.values()
        )

    def _all_at(self, axis: str, value: float) -> list[Outlook]:
        return [self._at(each, axis, value) for each in self._outlooks]

    def _log_ratio(self, pair: Sequence[Outlook], quantity: str, axis: str, value: float) -> float:
        first, second = (self._at(each, axis, value).ranked(quantity) for each in pair)
        return math.log(first / second) if first and second else math.nan

    def _on_the_network(self, scenario: str, axis: str, deciding: bool) -> Iterator[BreakEven]:
        quantity, grid = SCENARIOS[scenario], self._grids[axis]
        leaders = [
            {
                each.label
                for own in fields(list(ranking(self._all_at(axis, value), quantity))).values()
                for each in own[:1]
            }
            for value in grid
        ]
        for pair in self._pairs:
            ratios = [self._log_ratio(pair, quantity, axis, value) for value in grid]
            # The stretches over which one of the two stays ahead. A stretch of NaN has no figure.
            signs = [None if math.isnan(ratio) else ratio < 0 for ratio in ratios]
            stretches = [(sign, list(steps)) for sign, steps in itertools.groupby(range(len(grid)), signs.__getitem__)]
            for (first_leads, before), (then, after) in itertools.pairwise(stretches):
                leading = leaders[before[-1]] | leaders[after[0]]
                if first_leads is None or then is None or (deciding and leading.isdisjoint(e.label for e in pair)):
                    continue
                low, high = grid[before[-1]], grid[after[0]]
                for _ in range(_HALVINGS):
                    middle = math.sqrt(low * high)
                    same = (self._log_ratio(pair, quantity, axis, middle) < 0) == first_leads
                    low, high = (middle, high) if same else (low, middle)
                below, above = (self._at(each, axis, high) for each in (pair if first_leads else pair[::-1]))
                decides = None
                if leading.intersection(each.label for each in pair):
                    decides = _decides(self._all_at(axis, high), {quantity: 1}, (below, above))
                clear = all(max(abs(ratios[step]) for step in side) > math.log1p(MARGIN) for side in (before, after))
                extrapolated = any(_OF_THE_LINK.intersection(extrapolation.outside(each)) for each in (below, above))
                yield BreakEven(scenario, axis, high, below.label, above.label, decides, clear, extrapolated)

    def _in_evaluations(self, scenario: str, once: str, each_time: str) -> Iterator[BreakEven]:
        """One evaluation from cold, and each further one on that connection."""
        cold, warm = ranking(self._outlooks, once), ranking(self._outlooks, each_time)
        for below, above in (*self._pairs, *(pair[::-1] for pair in self._pairs)):
            if {below, above} <= cold.keys() & warm.keys() and cold[below] < cold[above] and warm[below] > warm[above]:
                further = (cold[above] - cold[below]) / (warm[below] - warm[above])
                decides = _decides(self._outlooks, {once: 1, each_time: further}, (below, above))
                clear = cold[above] > (1 + MARGIN) * cold[below] and warm[below] > (1 + MARGIN) * warm[above]
                yield BreakEven(scenario, "evaluations", 1 + further, below.label, above.label, decides, clear, True)


def _decides(outlooks: Sequence[Outlook], counts: dict[str, float], pair: Sequence[Outlook]) -> str | None:
    """The group in which no other backend can cost less than the two, for so many of each quantity."""

    def cost(outlook: Outlook) -> float:
        known = ((name, outlook.ranked(name)) for name in counts)
        return sum(counts[name] * (outlook.least(name) if value is None else value) for name, value in known)

    for among, own in fields([each for each in outlooks if counts.keys() <= {*each.quantities}]).items():
        if {*pair} <= {*own} and all(cost(each) >= min(map(cost, pair)) for each in own if each not in pair):
            return among
    return None
