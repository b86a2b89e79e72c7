"""What a table holds: values, which only a format turns into text, and names that know what they stand for."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from bench2pc.base.units import format_number
from bench2pc.cells import measures
from bench2pc.cells.best import Best
from bench2pc.cells.cell import Cell, Flag, Value
from bench2pc.cells.contests import HEAD_START, Ratio
from bench2pc.cells.measures import BYTE_VIEWS, BYTES, TIME, VIEWS
from bench2pc.report import words

# Less slow start than this share of a time goes unsaid.
LEAST_SLOW_START = 0.01


class Name(str):
    """Words for the `choice` on an `axis` that a reader can filter by."""

    axis: str
    choice: str

    def __new__(cls, text: str, axis: str, choice: str) -> Self:
        name = super().__new__(cls, text)
        name.axis, name.choice = axis, choice
        return name


def circuit(cell: Cell, text: str = "") -> Name:
    return Name(text or cell.subject, "circuit", cell.circuit)


def backend(cell: Cell, text: str = "") -> Name:
    return Name(text or cell.label, "backend", cell.label)


def network(cell: Cell, text: str = "") -> Name:
    return Name(text or cell.heading, "network", cell.network)


def view(measure: str, text: str = "") -> Name:
    title = (VIEWS | BYTE_VIEWS)[measure]
    return Name(text or title, "view", title)


def marks(value: Value) -> list[str]:
    """Its own, and the share of slow start in a first evaluation's time."""
    share = value.cell.slow_start_share if measures.whole(value.measure) == TIME else 0
    return [*value.marks, f"{share:.0%} slow start"] if share >= LEAST_SLOW_START else value.marks


@dataclass(frozen=True, slots=True)
class Entry:
    """A table's number, which may be missing."""

    number: float | None = None
    digits: Callable[[float], str] = format_number
    # Each of these two gets brackets of its own.
    interval: tuple[float, float] = (math.nan, math.nan)
    remarks: Sequence[str] = ()
    # What stands in place of a missing number, and what follows the brackets.
    instead: str = ""
    after: str = ""
    is_lower_bound: bool = False
    # The page shows its interval and trials on request.
    value: Value | None = None

    @property
    def main(self) -> str:
        if self.number is None or math.isnan(self.number):
            return self.instead
        return (words.AT_LEAST if self.is_lower_bound else "") + self.digits(self.number)

    @property
    def rest(self) -> str:
        ends = "" if math.isnan(self.interval[0]) else " to ".join(map(self.digits, self.interval))
        return " ".join(f"({each})" for each in (ends, *self.remarks) if each)

    def remarking(self, more: str) -> "Entry":
        return replace(self, remarks=[*self.remarks, more])

    def __str__(self) -> str:
        return (f"{self.main} {rest}" if (rest := self.rest) else self.main) + self.after


def whole(number: float | None) -> Entry:
    return Entry(number, words.WHOLE)


def median(value: Value) -> Entry:
    """The bare number, for a row that has its cell's `trials` too."""
    return Entry(value.median, words.digits(value.measure), remarks=[", ".join(value.marks)])


def missing(cell: Cell) -> Entry:
    """What stands in place of a measure that the cell lacks."""
    if cell.status == "skipped" and cell.lower_bound_ms > 0:
        return Entry(instead="skipped", remarks=[f"{words.AT_LEAST} {words.bound(cell.lower_bound_ms)}"])
    return Entry(instead="" if cell.is_ok else cell.status)


def flagged(value: Value, without: Iterable[Flag] = ()) -> Entry:
    """The median with its flags, or the cell's status."""
    if not value.trials:
        return missing(value.cell)
    flags = ", ".join([*marks(value), *(text for flag, text in value.flags.items() if flag not in without)])
    return Entry(value.median, words.digits(value.measure), remarks=[flags], value=value)


def best(found: Best) -> Entry:
    if not found.value:
        return Entry()
    entry = replace(flagged(found.value), is_lower_bound=found.value.is_lower_bound)
    return entry.remarking(HEAD_START) if found.has_head_start else entry


def result(value: Value, with_interval: bool = True) -> Entry:
    """The median of `ok` trials with its interval, for a row that has its cell's `trials` too."""
    ends = (value.interval.low, value.interval.high) if with_interval else (math.nan, math.nan)
    digits, remarks = words.digits(value.measure), [", ".join(marks(value) if value.ok else ())]
    return Entry(value.result, digits, ends, remarks, is_lower_bound=value.is_lower_bound, value=value)


def trials(cell: Cell, of_times: bool = True) -> Entry:
    flags = cell[TIME if of_times else BYTES].flags
    remark = ", ".join(text for flag, text in flags.items() if flag is not Flag.FEW_TRIALS)
    return Entry(cell.n, words.WHOLE, remarks=[remark]) if cell.n else missing(cell)


def ratio(found: Ratio | None, remark: str = "") -> Entry:
    if not found:
        return Entry()
    remarks = ["no interval" if math.isnan(found.low) else "", ", ".join(found.marks), remark]
    return Entry(found.estimate, interval=(found.low, found.high), remarks=remarks)
