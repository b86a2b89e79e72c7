"""What SGX hardware could change: how much slower an enclave's computing would have to be to undo each of its wins."""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bench2pc.base.groups import grouped
from bench2pc.cells import rows
from bench2pc.cells.cell import Cell, labels
from bench2pc.cells.contests import contests
from bench2pc.cells.measures import TIME, VIEWS
from bench2pc.report import notes, show, words
from bench2pc.report.show import Entry
from bench2pc.report.table import Line, Table

_LUTSCH = "Lutsch et al., EDBT 2025, from their data"
# The largest of the published factors without hardening, and with it.
PLAIN, HARDENED = 3.4, 19
_PUBLISHED = (
    ("The thesis's evaluator, with paging, on a processor of 2015", "Felsen 2019: 1,937 over 570 ms", f"{PLAIN}"),
    ("Loads and stores at data-dependent addresses, on Ice Lake", _LUTSCH, "3.3"),
    ("Random reads within 8 MiB, on Ice Lake", _LUTSCH, "1.0"),
    ("Random reads in more memory, on Ice Lake", _LUTSCH, "1.2 to 2.0"),
    ("Hardening against load value injection, before Ice Lake", "rust-lang/rust, issue 108414", f"2 to {HARDENED}"),
)
COLUMNS = (
    "circuit",
    "batch",
    "network",
    "label",
    "view",
    "rival",
    "evaluate_ms",
    "estimated_slowdown",
    "rival_form",
    "derived",
    "caveat",
)


class Win(NamedTuple):
    enclave: Cell
    rival: Cell
    view: str = TIME

    @property
    def evaluate_ms(self) -> float:
        if self.view != "steady_ms":
            return self.enclave["evaluate_ms"].median
        further: list[float] = [ms for each in self.enclave.counted for ms in each.get("further_evaluate_ms", ())]
        return statistics.median(further or [0])

    @property
    def slowdown(self) -> float:
        """The factor on its compute time with which it would tie. From cold, creating and loading count too."""
        before = (self.enclave[name].median for name in ("enclave_create_ms", "load_ms") if self.view == "cold_ms")
        lead_ms = self.rival[self.view].median - self.enclave[self.view].median
        return 1 + lead_ms / sum(ms for ms in (self.evaluate_ms, *before) if ms > 0)

    @property
    def rival_words(self) -> str:
        return ", ".join([self.rival.label, *self.rival[self.view].marks])

    def data(self) -> rows.Data:
        rival = self.rival
        own = (self.view, rival.label, self.evaluate_ms, self.slowdown, rival.form, rival[self.view].is_derived)
        row = rows.fields(self.enclave, *COLUMNS[:4]) | dict(zip(COLUMNS[4:-1], own, strict=True))
        return row | rows.caveat(self.enclave, rival)


def wins(cells: Sequence[Cell]) -> Iterator[Win]:
    """Each view in which an enclave without hardware beats all backends that have no enclave."""
    for label in labels(cell for cell in cells if cell.lacks_hardware and cell["evaluate_ms"].median > 0):
        field = [cell for cell in cells if not cell.enclave_mode or cell.label == label]
        for view in VIEWS:
            for each in contests(field, view):
                won = each.winner and each.runner_up and Win(each.winner, each.runner_up, view)
                if won and won.enclave.label == label and won.evaluate_ms > 0:
                    yield won


def sturdiest(found: Sequence[Win]) -> list[Win]:
    """A family of enclaves keeps a win for as long as one of its backends does."""

    def place(win: Win) -> tuple[object, ...]:
        cell = win.enclave
        return cell.job, cell.machine, win.view, cell.family, cell.enclave_mode, cell.variant

    return [max(own, key=lambda win: win.slowdown) for own in grouped(found, place).values()]


def tables(cells: Sequence[Cell], found: Sequence[Win]) -> Iterator[Table]:
    """`found` are the cells' `wins`."""
    if not found:
        return
    lines = (
        Line.of(each.enclave, {show.view(each.view): Entry(each.slowdown, words.factor, remarks=[each.rival_words])})
        for each in found
    )
    said = [
        "These are estimates, and no measurements. Each is the factor on the enclave's compute time with which the "
        "backend in brackets, the quickest without an enclave, would tie. An entry is empty where the enclave does "
        "not win.",
        "The compute time is evaluate_ms. From cold it also has creating the enclave and all of load_ms, but no real "
        "attestation.",
        f"Published slowdowns reach {PLAIN} times, and {HARDENED} with hardening. The next table has their sources.",
        *notes.derived((each.rival for each in found), {each.view for each in found}),
        *notes.conditions(cells),
    ]
    title = "Estimated slowdown of the enclave's computing that would undo its win"
    yield Table.of("hardware", title, lines, said, map(Win.data, found))
    title, header = "Published slowdowns of computing in an SGX enclave", ["work", "source", "published factor"]
    said = ["None of these was measured here, and none is of this enclave's code."]
    yield Table("hardware-published", title, header, _PUBLISHED, 2, said)
