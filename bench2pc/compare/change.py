"""What became of one cell between two runs."""

import statistics
from dataclasses import dataclass
from enum import StrEnum

from bench2pc.compare.cells import Cell
from bench2pc.records import intervals
from bench2pc.records.intervals import Interval
from bench2pc.records.record import FAILURES
from bench2pc.report.statistics import CLEAR_FACTOR


class Verdict(StrEnum):
    WORSE = "worse"
    BETTER = "better"
    WITHIN = "within threshold"
    UNCLEAR = "unclear"
    TOO_FEW = "too few trials"
    NOT_MEASURED = "not measured"
    SAME = "same trials"
    LINK_MISSED = "link missed"


@dataclass(frozen=True)
class Side:
    cell: Cell
    n: int
    geometric_mean: float | None
    payload_bytes: float | None


@dataclass(frozen=True)
class Change:
    old: Side
    new: Side
    ratio: Interval | None
    verdict: Verdict
    more_bytes: bool
    now_fails: bool

    @property
    def regression(self) -> bool:
        return self.verdict is Verdict.WORSE or self.more_bytes or self.now_fails

    @property
    def undecided(self) -> bool:
        """Whether it may hide a regression. One that never ran before, or that lacks the measure, cannot."""
        if self.regression or self.verdict in (Verdict.BETTER, Verdict.WITHIN):
            return False
        if self.verdict is not Verdict.NOT_MEASURED:
            return True
        lacks = all("ok" in side.cell.statuses and side.geometric_mean is None for side in (self.old, self.new))
        return self.old.cell.has_run and not lacks

    @property
    def added_bytes(self) -> float | None:
        old, new = self.old.payload_bytes, self.new.payload_bytes
        return None if old is None or new is None else new - old


def judge(ratio: Interval, threshold: float) -> Verdict:
    """Only an interval that lies wholly on one side of the threshold decides."""
    if ratio.low > 1 + threshold:
        return Verdict.WORSE
    if ratio.high < 1 / (1 + threshold):
        return Verdict.BETTER
    return Verdict.WITHIN if ratio.high <= 1 + threshold else Verdict.UNCLEAR


def between(old: Cell, new: Cell, measure: str, threshold: float) -> Change:
    # A trial that both sides have, as after a restored cache, says nothing of a change.
    own = new.without(old)
    copied = own != new and not own.has_run
    before, after, ratio = _side(old, measure), _side(new if copied else own, measure), None
    if copied:
        verdict = Verdict.SAME
    elif before.geometric_mean is None or after.geometric_mean is None:
        verdict = Verdict.NOT_MEASURED
    else:
        earlier, later = old.values(measure), own.values(measure)
        pilots = [max(each.distinct("pilot"), default=0) for each in (own, old)]
        ratio = intervals.ratio(later, earlier, pilots) if intervals.possible(later, earlier) else None
        verdict = judge(ratio, threshold) if ratio else Verdict.TOO_FEW
        # Few trials give no interval, or a wide one, however far apart they are.
        if min(later) > max(CLEAR_FACTOR, 1 + threshold) * max(earlier):
            verdict = Verdict.WORSE
        elif verdict is not Verdict.WORSE and any(each.get("link_missed") for each in old.attempts + own.attempts):
            verdict = Verdict.LINK_MISSED
    more_bytes = (
        before.payload_bytes is not None
        and after.payload_bytes is not None
        and after.payload_bytes > before.payload_bytes * (1 + threshold)
    )
    return Change(before, after, ratio, verdict, more_bytes, _now_fails(old, new))


def _side(cell: Cell, measure: str) -> Side:
    """A measure that is 0, as the setup time of a backend without setup, has no ratio."""
    values, sizes = cell.values(measure), cell.values("payload_bytes")
    mean = statistics.geometric_mean(values) if values and min(values) > 0 else None
    return Side(cell, len(values), mean, statistics.median(sizes) if sizes else None)


def _now_fails(old: Cell, new: Cell) -> bool:
    """Whether a cell that worked fails in a way that it did not. A shorter timeout excuses running out of time."""
    failures = {*FAILURES, "out-of-memory", "unavailable"}
    if min(new.distinct("timeout_s"), default=0) >= max(old.distinct("timeout_s"), default=0):
        failures |= {"timeout", "skipped"}
    return "ok" in old.statuses and bool(failures & new.statuses.keys() - old.statuses.keys())
