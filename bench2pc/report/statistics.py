"""Comparisons between cells: ratios with their intervals, and winners. docs/statistics.md gives the rules."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench2pc.records import intervals
from bench2pc.records.intervals import LEAST_FOR_RATIO, Interval
from bench2pc.records.record import STATUSES
from bench2pc.report import captions, frames
from bench2pc.report.frames import PROTOCOL, TIME, Cell

# Cells are compared only where all of these agree.
JOB = ("circuit", "batch", "network", "link_type", "circuit_hash")
MACHINE = ("cpu", "kernel")
CONTEST = (*JOB, *MACHINE)
# Times closer than this name no winner, however steady: the order in which processes wake can cause as much.
LEAST_LEAD = 0.01
# A rival without an interval is behind only if it is this many times the leader's worst trial.
CLEAR_FACTOR = 2
# For each size of a workload, the times of two backends' trials. The least and the most are enough.
Times = Mapping[int, tuple[Sequence[float], Sequence[float]]]

_UNKNOWN = Interval(math.nan, math.nan, math.nan)
_OF_AN_ENTRANT = (
    *frames.CELL,
    *("label", "subject", "status", "timing", "output_checked", "pilot", "lower_bound_ms", "timeout_s"),
    *map(frames.count_column, STATUSES),
)


@dataclass
class _Entrant:
    """A cell, with the trials that a comparison needs."""

    cell: Cell
    values: list[float]
    slowest_wall_ms: float = 0

    @property
    def label(self) -> str:
        return captions.backend(self.cell)


def _ratio(above: _Entrant, below: _Entrant) -> Interval:
    samples = (above.values, below.values)
    if above.cell["timing"] != below.cell["timing"] or not all(sample and min(sample) > 0 for sample in samples):
        return _UNKNOWN
    if intervals.possible(*samples):
        return intervals.ratio(*samples, (frames.pilot(above.cell), frames.pilot(below.cell)))
    return Interval(statistics.geometric_mean(samples[0]) / statistics.geometric_mean(samples[1]), math.nan, math.nan)


def ratio(trials: pd.DataFrame, numerator_cell: Any, denominator_cell: Any, column: str = TIME.column) -> Interval:
    """The ratio of two cells' geometric means, over their `ok` trials. The cells are rows of the summary.

    `low` and `high` are NaN unless each cell has 3 trials. All is NaN if one has none, or if `timing` differs.
    """
    cells = (dict(numerator_cell), dict(denominator_cell))
    values = frames.samples(trials[trials["circuit"].isin([cell["circuit"] for cell in cells])], column)
    return _ratio(*(_Entrant(cell, values.get(frames.key(cell), [])) for cell in cells))


def as_columns(found: Interval) -> dict[str, float]:
    """A ratio as a row has it, and as `captions.ratio` reads it."""
    return {"ratio": found.estimate, "low": found.low, "high": found.high}


def _contests(trials: pd.DataFrame, column: str, summary: pd.DataFrame | None) -> Iterator[list[_Entrant]]:
    cells = frames.summary(trials) if summary is None else summary
    values = frames.samples(trials, column)
    # These matter only against a rival that timed out.
    rivalled = trials["circuit"].isin(cells.loc[cells["status"] == "timeout", "circuit"] if len(cells) else ())
    valued = trials.loc[rivalled & trials[column].notna(), [*frames.CELL, "status", "wall_ms", TIME.column]]
    walls_ms = frames.samples(valued.assign(wall_ms=valued[["wall_ms", TIME.column]].max(axis=1)), "wall_ms")
    jobs: dict[tuple[Any, ...], dict[tuple[Any, ...], list[_Entrant]]] = {}
    for cell in frames.rows_of(cells.filter(_OF_AN_ENTRANT)):
        entrant = _Entrant(cell, values.get(key := frames.key(cell), []), max(walls_ms.get(key, [0])))
        jobs.setdefault(frames.key(cell, JOB), {}).setdefault(frames.key(cell, MACHINE), []).append(entrant)
    for machines in jobs.values():
        # A cell that was not run names no machine, and is a rival on each.
        not_run = machines.pop((None, None), [])
        for ran in machines.values() or [[]]:
            yield ran + not_run


def ratios(
    trials: pd.DataFrame, column: str = TIME.column, summary: pd.DataFrame | None = None, over: str | None = None
) -> pd.DataFrame:
    """A row for each ordered pair of backends that have `ok` trials of one circuit, batch and network.

    `over` is the label of the one denominator that is wanted, which saves the other pairs' t tests.
    """
    rows = [
        (*frames.key(above.cell, CONTEST), above.label, below.label, found.estimate, found.low, found.high)
        for entrants in _contests(trials, column, summary)
        for above, below in itertools.permutations(entrants, 2)
        if over in (None, below.label) and not math.isnan((found := _ratio(above, below)).estimate)
    ]
    return pd.DataFrame(rows, columns=[*CONTEST, "numerator", "denominator", "ratio", "low", "high"])


def winners(trials: pd.DataFrame, column: str = TIME.column, summary: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each circuit, batch and network. `fastest` has the least median, and `runner_up` the next
    of another backend: the variants and enclave modes of one backend are not each other's rivals.

    `winner` is `fastest` if the data separates it from every rival, and else NA. `reason` says which, in words.
    `ratio`, `low` and `high` are the runner-up's over the fastest's. `lower_bound` is true where the fastest is an
    enclave without SGX hardware and `column` is a time: on hardware it can lose that lead. `tied_with` lists the
    rivals that the fastest is not separated from. `summary`, if it is at hand, saves making it again.
    """
    rows = [
        dict(zip(CONTEST, frames.key(entrants[0].cell, CONTEST), strict=True)) | _decide(entrants, column)
        for entrants in _contests(trials, column, summary)
    ]
    outcome = ["winner", "fastest", "runner_up", "ratio", "low", "high", "lower_bound", "reason", "tied_with"]
    return pd.DataFrame(rows, columns=[*CONTEST, *outcome])


def leads(trials: pd.DataFrame, column: str, summary: pd.DataFrame) -> Iterator[tuple[Cell, Cell]]:
    """Each cell with each rival that the data puts behind it."""
    for entrants in _contests(trials, column, summary):
        for one, other in itertools.permutations(entrants, 2):
            comparable = one.values and (other.values or other.cell["status"] in ("timeout", "skipped"))
            if comparable and one.cell["timing"] == other.cell["timing"] and _is_behind(other, one, column):
                yield one.cell, other.cell


def _decide(entrants: Sequence[_Entrant], column: str) -> dict[str, Any]:
    is_time = "_ms" in column
    timings = {each.cell["timing"] for each in entrants if each.values}
    alike = [each for each in entrants if (each.cell["timing"] == PROTOCOL) == (PROTOCOL in timings)]
    measured = sorted((each for each in alike if each.values), key=lambda each: statistics.median(each.values))
    if not measured:
        return {"lower_bound": False, "reason": "no backend has an ok trial", "tied_with": ()}

    first = measured[0]
    # These have no value, but might have had the least.
    unknown = ("disturbed", "timeout", "skipped") if is_time else ("disturbed",)
    variants = [each for each in entrants if each.cell["backend"] == first.cell["backend"]]
    others = [each for each in measured if each.cell["backend"] != first.cell["backend"]]
    unmeasured = (each for each in alike if each.cell["status"] in unknown)
    rivals = others + [each for each in unmeasured if each.cell["backend"] != first.cell["backend"]]
    doubt = _doubt(first, rivals)
    if not rivals and len(measured) > 1:
        doubt = f"only {first.cell['backend']} was measured, and its variants are not rivals"
    tied = () if doubt else tuple(each.label for each in rivals if not _is_behind(each, first, column))
    if tied:
        doubt = f"{first.label} is not separated from {', '.join(tied)}"
    lower_bound = is_time and captions.lacks_hardware(first.cell)
    reasons = [doubt or "ahead of every other"]
    if not doubt:
        reasons += filter(None, map(_without_interval, rivals))
        reasons += ["without SGX hardware, its compute time is a lower bound"] * lower_bound
    compared = {id(each) for each in (*variants, *rivals)}
    if absent := [each for each in entrants if id(each) not in compared and each.cell["status"] != "unavailable"]:
        reasons.append(f"not compared: {', '.join(map(_why_absent, absent))}")

    lead = _ratio(others[0], first) if others else _UNKNOWN
    return {
        "winner": None if doubt else first.label,
        "fastest": first.label,
        "runner_up": others[0].label if others else None,
        **as_columns(lead),
        "lower_bound": lower_bound,
        "reason": "; ".join(reasons),
        "tied_with": tied,
    }


def _why_absent(entrant: _Entrant) -> str:
    if entrant.values:
        return f"{entrant.label} is {entrant.cell['timing']}"
    status = entrant.cell["status"]
    return f"{entrant.label} {'has no such figure' if status == 'ok' else f'ended as {status}'}"


def _without_interval(rival: _Entrant) -> str | None:
    if not rival.values:
        return f"{rival.label} {'timed out' if rival.cell['status'] == 'timeout' else 'was skipped'}"
    return (
        f"{rival.label} has {captions.count(len(rival.values), 'trial')}"
        if len(rival.values) < LEAST_FOR_RATIO
        else None
    )


def _doubt(first: _Entrant, rivals: Sequence[_Entrant]) -> str | None:
    """Why `first` cannot be the winner, whatever its lead."""
    if not rivals:
        return f"only {first.label} was measured"
    for status in ("wrong-output", "failed", "timeout", "out-of-memory"):
        if count := first.cell[frames.count_column(status)]:
            return f"{first.label} also had {captions.count(count, 'trial')} with the status {status}"
    if not first.cell["output_checked"]:
        return f"nobody checked the output of {first.label}"
    if len(first.values) < LEAST_FOR_RATIO:
        return f"{first.label} has only {captions.count(len(first.values), 'trial')}"
    if disturbed := [each.label for each in rivals if each.cell["status"] == "disturbed"]:
        return f"only disturbed trials of {', '.join(disturbed)}"
    return None


def _is_behind(rival: _Entrant, first: _Entrant, column: str) -> bool:
    if rival.cell["status"] == "skipped":
        # The bound is one on the whole evaluation, and says nothing of a phase.
        return column in (TIME.column, "cold_ms", "steady_ms") and bool(
            rival.cell["lower_bound_ms"] > max(first.values)
        )
    if rival.cell["status"] == "timeout":
        # The timeout covers a whole trial, from the first process start.
        outlasted = rival.cell["timeout_s"] * 1e3 >= CLEAR_FACTOR * first.slowest_wall_ms
        return column in (TIME.column, "cold_ms") and bool(outlasted)
    if intervals.possible(rival.values, first.values):
        return _ratio(rival, first).low > 1 + LEAST_LEAD * ("_ms" in column)
    return min(rival.values) > CLEAR_FACTOR * max(first.values)


def overtaken_at(times: Times) -> int | None:
    """From this size on, every trial of the second backend was quicker than every trial of the first."""
    unsure = max((size for size, (first, second) in times.items() if max(second) >= min(first)), default=0)
    return min((size for size in times if size > unsure), default=None)
