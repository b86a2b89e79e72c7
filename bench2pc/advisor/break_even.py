"""The bandwidths, round trips and numbers of evaluations at which two backends change places."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bench2pc.advisor import extrapolation
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import BackendModel
from bench2pc.base.networks import BANDWIDTH_LIMITS, RTT_LIMITS, Shape
from bench2pc.cells.cell import Cell

# Each way to pay for an evaluation, and the predicted quantity that it is. `warm` is the first on its connection.
SCENARIOS = {"cold": "cold_ms", "warm": "total_ms", "setup ahead": "online_ms", "further": "steady_ms"}
AXES = ("bandwidth_mbit_s", "rtt_ms")
# Two times that are closer than this share are not told apart.
MARGIN = 0.10
_STEPS_PER_DECADE = 8
_HALVINGS = 12

# A time for each backend that has one, by its model's cell.
Times = Mapping[Cell, float]


@dataclass(frozen=True)
class BreakEven:
    scenario: str
    # One of AXES, or `evaluations`.
    axis: str
    value: float
    faster_below: str
    faster_above: str
    # `all` if the cheapest of all changes here, `without an enclave` if the cheapest of those does, or else None.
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


def find(models: Sequence[BackendModel], demand: Demand, shape: Shape) -> list[BreakEven]:
    """Between every two backends."""
    points = [point for axis in AXES for point in _on_the_network(models, demand, shape, axis)]
    return sorted(points, key=lambda point: list(SCENARIOS).index(point.scenario)) + sorted(
        _in_evaluations(models, demand, shape), key=lambda point: point.value
    )


def covers_every_network(models: Sequence[BackendModel], demand: Demand, shape: Shape) -> bool:
    """Whether the search had every prediction that it looked for. Otherwise it may have missed a point."""
    timed = [model for model in models if not model.cell.is_whole_process]
    return all(
        len(times) == len(timed)
        for axis in AXES
        for value in grid_along(axis, shape)
        for times in _times(timed, demand, moved(shape, axis, value)).values()
    )


def _times(models: Sequence[BackendModel], demand: Demand, shape: Shape) -> dict[str, Times]:
    values = {model.cell: model.predict(demand, shape).values for model in models}
    return {
        scenario: {cell: each[quantity] for cell, each in values.items() if quantity in each}
        for scenario, quantity in SCENARIOS.items()
    }


def _on_the_network(models: Sequence[BackendModel], demand: Demand, shape: Shape, axis: str) -> list[BreakEven]:
    grid, at = grid_along(axis, shape), functools.partial(moved, shape, axis)
    times, points = [_times(models, demand, at(value)) for value in grid], []
    for scenario, both in itertools.product(SCENARIOS, itertools.combinations(models, 2)):
        pair = [model.cell for model in both]
        ratios = [_log_ratio(each[scenario], *pair) for each in times]
        # The stretches over which one of the two stays ahead. A stretch of NaN has no prediction.
        signs = itertools.groupby(range(len(grid)), key=[None if math.isnan(r) else r < 0 for r in ratios].__getitem__)
        stretches = [(first_leads, list(steps)) for first_leads, steps in signs]
        for (first_leads, before), (then, after) in itertools.pairwise(stretches):
            if first_leads is None or then is None:
                continue
            low, high = grid[before[-1]], grid[after[0]]
            for _ in range(_HALVINGS):
                middle = math.sqrt(low * high)
                same = (_log_ratio(_times(both, demand, at(middle))[scenario], *pair) < 0) == first_leads
                low, high = (middle, high) if same else (low, middle)
            below, above = pair if first_leads else pair[::-1]
            beyond = {name for model in both for name in extrapolation.outside(model, demand, at(high))}
            decides = _decides(_times(models, demand, at(high))[scenario], pair)
            clear = all(max(abs(ratios[step]) for step in side) > math.log1p(MARGIN) for side in (before, after))
            extrapolated = bool(beyond & {"bandwidth", "round trip", "bytes that fill the link"})
            points.append(BreakEven(scenario, axis, high, below.label, above.label, decides, clear, extrapolated))
    return sorted(points, key=lambda point: point.value)


def _log_ratio(times: Times, first: Cell, second: Cell) -> float:
    return math.log(times[first] / times[second]) if times.get(first) and times.get(second) else math.nan


def _in_evaluations(models: Sequence[BackendModel], demand: Demand, shape: Shape) -> Iterator[BreakEven]:
    """One evaluation from cold, and each further one on that connection.

    Only the first pays for slow start. Otherwise the window that base OTs open would count again and again.
    """
    times = _times(models, demand, shape)
    cold, warm = times["cold"], times["further"]
    cells = [cell for cell in cold if cell in warm]
    for below, above in itertools.permutations(cells, 2):
        if cold[below] < cold[above] and warm[below] > warm[above]:
            further = (cold[above] - cold[below]) / (warm[below] - warm[above])
            decides = _decides({cell: cold[cell] + further * warm[cell] for cell in cells}, (below, above))
            clear = min(cold[above] / cold[below], warm[below] / warm[above]) > 1 + MARGIN
            yield BreakEven("cold", "evaluations", 1 + further, below.label, above.label, decides, clear, True)


def fields(cells: Sequence[Cell]) -> dict[str, Sequence[Cell]]:
    """The groups of backends among which a cheapest is named."""
    return {"all": cells, "without an enclave": [cell for cell in cells if not cell.enclave_mode]}


def _decides(times: Times, pair: Sequence[Cell]) -> str | None:
    ranked = fields(sorted(times, key=times.__getitem__))
    return next((among for among, cells in ranked.items() if set(cells[:2]) == set(pair)), None)
