"""Comparisons between cells: ratios with their intervals, and winners."""

import itertools
import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bench2pc.base.groups import distinct, grouped
from bench2pc.base.units import count, format_number
from bench2pc.cells import head_start
from bench2pc.cells.cell import DERIVED, Cell, Value
from bench2pc.cells.forms import better
from bench2pc.cells.measures import COLD_BYTES, FROM_COLD, FURTHER_BYTES, TIME, is_time
from bench2pc.records import intervals
from bench2pc.records.intervals import LEAST_FOR_RATIO

# Times closer than this name no winner, however steady: the order in which processes wake can cause as much.
LEAST_LEAD = 0.01
# A rival without an interval is behind only if it is this many times the leader's worst trial.
CLEAR_FACTOR = 2
HEAD_START = "head start"
# For each size of a workload, the times of two backends' trials.
Times = Mapping[int, tuple[Sequence[float], Sequence[float]]]


@dataclass(frozen=True)
class Ratio:
    """Of the geometric means of two cells' `ok` trials. `low` and `high` are NaN unless each has 3 of them."""

    above: Value
    below: Value
    estimate: float
    low: float = math.nan
    high: float = math.nan

    @property
    def is_derived(self) -> bool:
        return self.above.is_derived or self.below.is_derived

    @property
    def has_head_start(self) -> bool:
        """Whether work before `go` could explain why one of the two is ahead."""
        return bool(head_start.explains(self.above, self.below) or head_start.explains(self.below, self.above))

    @property
    def doubts(self) -> list[str]:
        return [mark for mark, holds in ((DERIVED, self.is_derived), (HEAD_START, self.has_head_start)) if holds]

    @property
    def marks(self) -> list[str]:
        forms = " over ".join(distinct(each.cell.form for each in (self.above, self.below)))
        return [forms, *self.doubts] if forms else self.doubts

    def __str__(self) -> str:
        ends = "no interval" if math.isnan(self.low) else f"{format_number(self.low)} to {format_number(self.high)}"
        return f"{format_number(self.estimate)} ({', '.join([ends, *self.marks])})"


def ratio(above: Value, below: Value) -> Ratio | None:
    """None unless both have values above 0, which were timed in the same way."""
    if not above.is_comparable(below) or not all(each.ok and min(each.ok) > 0 for each in (above, below)):
        return None
    if not intervals.possible(above.ok, below.ok):
        return Ratio(above, below, statistics.geometric_mean(above.ok) / statistics.geometric_mean(below.ok))
    found = intervals.ratio(above.ok, below.ok, (above.cell.pilot or 0, below.cell.pilot or 0))
    return Ratio(above, below, found.estimate, found.low, found.high)


@dataclass(frozen=True)
class Contest:
    """One measure on one circuit, batch, network and machine."""

    measure: str
    # One of its cells, which names the circuit and the network.
    place: Cell
    # Why there is a winner, or why not.
    reason: str
    # The cell with the least median. It is the winner too if the data separates it from every rival.
    fastest: Cell | None = None
    winner: Cell | None = None
    # The next of another backend: the variants and enclave modes of one backend are not each other's rivals.
    runner_up: Cell | None = None
    # The runner-up's over the fastest's.
    lead: Ratio | None = None
    # The rivals that the fastest is not separated from.
    tied_with: Sequence[Cell] = ()
    is_alone: bool = False
    # DERIVED or HEAD_START, if that is why there is no winner.
    withheld: str | None = None

    @property
    def lower_bound(self) -> bool:
        """Whether the fastest is an enclave that can lose its lead on SGX hardware."""
        return self.fastest is not None and self.fastest.lacks_hardware and is_time(self.measure)


def meeting(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """The cells of each job on each machine."""
    for rivals in grouped(cells, lambda cell: cell.job).values():
        machines = grouped(rivals, lambda cell: cell.machine)
        # A cell that was not run names no machine, and is a rival on each.
        not_run = machines.pop(None, [])
        for ran in machines.values() or [[]]:
            yield ran + not_run


def _fields(cells: Iterable[Cell], measure: str) -> Iterator[list[Cell]]:
    """The cells that meet, each backend at its better form."""
    return meeting(better(cells, measure))


def _pairs(cells: Iterable[Cell], measure: str) -> Iterator[tuple[Value, Value]]:
    for field in _fields(cells, measure):
        yield from itertools.permutations((cell[measure] for cell in field), 2)


def ratios(cells: Iterable[Cell], measure: str, over: str | None = None) -> list[Ratio]:
    """Of each ordered pair of rivals, or only of those whose denominator has the label `over`."""
    pairs = (pair for pair in _pairs(cells, measure) if over in (None, pair[1].cell.label))
    return list(filter(None, itertools.starmap(ratio, pairs)))


def leads(cells: Iterable[Cell], measure: str) -> Iterator[tuple[Cell, Cell]]:
    """Each cell with each rival that the data puts behind it."""
    for one, other in _pairs(cells, measure):
        comparable = one.ok and (other.ok or other.cell.status in ("timeout", "skipped"))
        if comparable and one.is_comparable(other) and _is_behind(other, one) and not unfair(one, other):
            yield one.cell, other.cell


def contests(cells: Iterable[Cell], measure: str) -> list[Contest]:
    return [_decide(field, measure) for field in _fields(cells, measure)]


def _decide(field: Sequence[Cell], measure: str) -> Contest:
    whole_process = all(cell.is_whole_process for cell in field if cell[measure].ok)
    alike = [cell for cell in field if cell.is_whole_process == whole_process or measure in FROM_COLD]
    if not (ranked := sorted((cell for cell in alike if cell[measure].ok), key=lambda cell: cell[measure].median)):
        return Contest(measure, field[0], "no backend has an ok trial")

    first = ranked[0]
    # These have no value, but might have had the least.
    unknown = ("disturbed", "timeout", "skipped") if is_time(measure) else ("disturbed",)
    own = _own_side(first, ranked, field)
    others = [cell for cell in ranked if cell.backend not in own]
    rivals = others + [cell for cell in alike if cell.status in unknown and cell.backend not in own]
    if rivals:
        doubt = _doubt(first[measure], rivals)
    elif len(ranked) > 1:
        doubt = f"only {first.backend} was measured, and its variants are not rivals"
    else:
        doubt = f"only {first.label} was measured"
    unsound = dict(filter(None, (unfair(first[measure], cell[measure]) for cell in reversed(rivals))))
    tied = (
        []
        if doubt or DERIVED in unsound
        else [cell for cell in rivals if not _is_behind(cell[measure], first[measure])]
    )
    withheld = None
    if tied:
        doubt = f"{first.label} is not separated from {', '.join(cell.label for cell in tied)}"
    elif unsound and not doubt:
        withheld = DERIVED if DERIVED in unsound else HEAD_START
        doubt = unsound[withheld]

    reasons = [doubt or "ahead of every other"]
    if not doubt:
        reasons += [_without_interval(cell[measure]) for cell in rivals if len(cell[measure].ok) < LEAST_FOR_RATIO]
        if first.lacks_hardware and is_time(measure):
            reasons.append("without SGX hardware, its compute time is a lower bound")
    if absent := [cell for cell in field if cell.is_available and cell.backend not in own and cell not in rivals]:
        reasons.append(f"not compared: {', '.join(_why_absent(cell[measure]) for cell in absent)}")
    second = others[0] if others else None
    lead = ratio(second[measure], first[measure]) if second else None
    winner = None if doubt else first
    return Contest(measure, field[0], "; ".join(reasons), first, winner, second, lead, tied, not rivals, withheld)


def _own_side(first: Cell, ranked: Sequence[Cell], field: Sequence[Cell]) -> set[str]:
    """The backends that are not its rivals.

    An enclave's family sends the same messages, so a tie within it would hide its lead over every other family.
    """
    if first.enclave_mode and any(cell.family != first.family for cell in ranked):
        return {cell.backend for cell in field if cell.enclave_mode and cell.family == first.family}
    return {first.backend}


def unfair(first: Value, rival: Value) -> tuple[str, str] | None:
    """Why a lead says nothing, however steady it is: in a word, and in full."""
    if first.is_derived:
        return DERIVED, f"the value of {first.cell.label} is derived"
    if rival.is_derived and not _least_possible(rival) > max(first.trials):
        return DERIVED, f"the value of {rival.cell.label} is derived, and its real one could be the least"
    if what := head_start.explains(first, rival):
        return HEAD_START, f"a head start in {what} could explain {first.cell.label}'s lead over {rival.cell.label}"
    return None


def _least_possible(derived: Value) -> float:
    """What a span of its own would have measured at the least."""
    cell = derived.cell
    if derived.measure == "cold_ms":
        # It is a sum of spans that can overlap.
        return max(min(cell[part].trials, default=0) for part in (TIME, "one_time_ms", "load_ms"))
    if derived.measure == "online_ms" and cell["setup_ms"].median == 0:
        # Nothing says how much of it is setup.
        return 0
    # After a barrier, the setup would have opened the window.
    slow_start_ms = max(cell["slow_start_ms"].trials, default=0) if derived.measure == "online_ms" else 0
    return (min(derived.trials, default=0) - slow_start_ms) / CLEAR_FACTOR


def _why_absent(value: Value) -> str:
    cell = value.cell
    if value.ok:
        return f"{cell.label} is {cell.timing}"
    return f"{cell.label} {'has no such figure' if cell.is_ok else f'ended as {cell.status}'}"


def _without_interval(rival: Value) -> str:
    if rival.ok:
        return f"{rival.cell.label} has {count(len(rival.ok), 'trial')}"
    return f"{rival.cell.label} {'timed out' if rival.cell.status == 'timeout' else 'was skipped'}"


def _doubt(first: Value, rivals: Sequence[Cell]) -> str | None:
    """Why `first` cannot be the winner, whatever its lead."""
    cell = first.cell
    for status in ("wrong-output", "failed", "timeout", "out-of-memory"):
        if times := cell.statuses[status]:
            return f"{cell.label} also had {count(times, 'trial')} with the status {status}"
    if not cell.output_checked:
        return f"nobody checked the output of {cell.label}"
    if len(first.ok) < LEAST_FOR_RATIO:
        return f"{cell.label} has only {count(len(first.ok), 'trial')}"
    if disturbed := [each.label for each in rivals if each.status == "disturbed"]:
        return f"only disturbed trials of {', '.join(disturbed)}"
    return None


def _is_behind(rival: Value, first: Value) -> bool:
    if rival.cell.status == "skipped":
        # The bound is one on the whole evaluation, and says nothing of a phase.
        return first.measure in (TIME, "cold_ms", "steady_ms") and rival.cell.lower_bound_ms > max(first.ok)
    if rival.cell.status == "timeout":
        # The timeout covers a whole trial, from the first process start.
        longest_ms = max(first.cell["wall_ms"].ok + first.cell[TIME].ok)
        return first.measure in (TIME, "cold_ms") and rival.cell.timeout_s * 1e3 >= CLEAR_FACTOR * longest_ms
    if (found := ratio(rival, first)) and not math.isnan(found.low):
        return found.low > (1 + LEAST_LEAD if is_time(first.measure) else 1)
    # A role's own metric can be below 0.
    return min(rival.ok) > max(CLEAR_FACTOR * max(first.ok), max(first.ok))


def break_even_evaluations(one: tuple[float, float], other: tuple[float, float]) -> int | None:
    """Each is a cost from cold and that of a further evaluation, so that n evaluations cost cold + (n - 1) x further.

    The least n at which the one that costs more from cold has cost less in all. None if that never happens.
    """
    lead, gain = other[0] - one[0], one[1] - other[1]
    return math.floor(lead / gain) + 2 if lead * gain > 0 else None


@dataclass(frozen=True)
class Crossover:
    """`early` sends less from cold, and `late` has sent less in all from this many evaluations on."""

    early: Cell
    late: Cell
    evaluations: int

    @property
    def is_derived(self) -> bool:
        return any(cell[name].is_derived for cell in (self.early, self.late) for name in (COLD_BYTES, FURTHER_BYTES))

    @property
    def marks(self) -> list[str]:
        forms = " form, then ".join(distinct((self.early.form, self.late.form)))
        return list(filter(None, (forms, DERIVED * self.is_derived)))


def crossovers(cells: Iterable[Cell]) -> Iterator[Crossover]:
    """Each pair of rivals that change places in bytes. A connection keeps to one form, the better in the long run."""
    for field in _fields(cells, FURTHER_BYTES):
        costs = {cell: (cell[COLD_BYTES].result, cell[FURTHER_BYTES].result) for cell in field}
        known = sorted((cell for cell in field if not math.isnan(sum(costs[cell]))), key=costs.__getitem__)
        for early, late in itertools.combinations(known, 2):
            if evaluations := break_even_evaluations(costs[early], costs[late]):
                yield Crossover(early, late, evaluations)


def overtaken_at(times: Times) -> int | None:
    """From this size on, every trial of the second backend was quicker than every trial of the first."""
    unsure = max((size for size, (first, second) in times.items() if max(second) >= min(first)), default=0)
    return min((size for size in times if size > unsure), default=None)
