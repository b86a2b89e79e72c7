"""The best of several backends: of those that resist one adversary, or of a family."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bench2pc.base.groups import distinct, grouped
from bench2pc.cells import contests, head_start
from bench2pc.cells.cell import MOST_REAL_FIRST, Cell, Value, available
from bench2pc.cells.contests import Ratio
from bench2pc.cells.forms import better
from bench2pc.cells.measures import FROM_COLD, TIME
from bench2pc.records import traits
from bench2pc.records.cell import backend_label
from bench2pc.records.views import VIEWS

_NO_FIGURE = {
    "disturbed": "was disturbed",
    "skipped": "was skipped",
    "timeout": "timed out",
    "out-of-memory": "ran out of memory",
    "failed": "failed",
}
# What is too slow to finish cannot have the least of these. It can still send least, or be quickest online.
_WHOLE_TIMES = (TIME, "cold_ms")


@dataclass(frozen=True)
class Best:
    """The least median, which need not be a winner."""

    # None if no cell has a result that counts.
    value: Value | None
    # Words for each backend that might have been the best, and has no result that counts.
    doubts: Sequence[str] = ()
    has_head_start: bool = False

    @classmethod
    def of(cls, cells: Iterable[Cell], measure: str) -> "Best":
        """Of the cells of one job."""
        alike = [cell for cell in cells if measure in FROM_COLD or not cell.is_whole_process]
        values = [cell[measure] for cell in (better(alike, measure) if any(cell.form for cell in alike) else alike)]
        right = sorted((each for each in values if each.ok and not _fault(each.cell)), key=lambda each: each.median)
        doubts = [f"{each.cell.label} {why}" for each in values if (why := _doubt(each, bool(right)))]
        if not right:
            return cls(None, doubts)
        return cls(right[0], doubts, any(head_start.explains(right[0], other) for other in right[1:]))

    def over(self, other: "Best") -> Ratio | None:
        return contests.ratio(self.value, other.value) if self.value and other.value else None


def _fault(cell: Cell) -> str | None:
    if cell.statuses["wrong-output"]:
        return "gave a wrong output"
    return "has no checked output" if cell.is_ok and not cell.output_checked else None


def _doubt(value: Value, has_best: bool) -> str | None:
    cell = value.cell
    if has_best and value.measure in _WHOLE_TIMES and cell.status in ("skipped", "timeout"):
        return _fault(cell)
    return _fault(cell) or _NO_FIGURE.get(cell.status)


@dataclass(frozen=True)
class Family:
    """Its cells on one job and machine. They have one enclave mode, and resist one adversary."""

    cells: Sequence[Cell]

    @cached_property
    def place(self) -> Cell:
        """The cell that names the circuit, the network and the machine."""
        return next((cell for cell in self.cells if cell.machine), self.cells[0])

    @property
    def label(self) -> str:
        return backend_label(self.place.family, self.place.enclave_mode)

    @cached_property
    def backends(self) -> list[str]:
        return distinct(cell.backend for cell in self.cells)

    @cached_property
    def absent(self) -> list[str]:
        """Its built-in backends that could run this job, and have no cell here."""
        place = self.place
        if place.study:
            return []
        return [
            name
            for name, entry in traits.built_in_entries().items()
            if entry.get("family") == place.family
            and name not in self.backends
            and (place.program_hash or not traits.takes_only_words(entry))
        ]


@dataclass(frozen=True)
class Standing:
    """A family's best in one measure, beside the enclave's."""

    family: Family
    measure: str
    best: Best
    # That of the most real enclave on this job. None for that enclave itself, and where there is none.
    enclave: "Standing | None" = None

    @cached_property
    def ratio(self) -> Ratio | None:
        return self.best.over(self.enclave.best) if self.enclave else None


class InView(NamedTuple):
    time: Standing
    size: Standing


def standings(cells: Iterable[Cell]) -> Iterator[InView]:
    """By job, view and family, with the enclaves first. A job needs two families, and a view something to say."""
    for field in contests.meeting(available(cells)):
        own = grouped(field, lambda cell: (cell.family, cell.enclave_mode, cell.adversary_class))
        families = sorted(map(Family, own.values()), key=lambda each: MOST_REAL_FIRST.index(each.place.enclave_mode))
        for view in VIEWS.values() if len(families) > 1 else ():
            if view.time == TIME or any(cell[name].trials for cell in field for name in (view.time, view.bytes)):
                pairs = map(InView, _beside_the_enclave(families, view.time), _beside_the_enclave(families, view.bytes))
                yield from (pair for pair in pairs if any(each.best.value or each.best.doubts for each in pair))


def _beside_the_enclave(families: Sequence[Family], measure: str) -> list[Standing]:
    found = [Standing(each, measure, Best.of(each.cells, measure)) for each in families]
    # A run without hardware never stands in for one with it, even where that has no result.
    mode = families[0].place.enclave_mode
    enclaves = [each for each in found if mode and each.family.place.enclave_mode == mode]
    enclave = min(enclaves, key=_least_first, default=None)
    return [each if each is enclave else Standing(each.family, measure, each.best, enclave) for each in found]


def _least_first(standing: Standing) -> tuple[bool, float]:
    return (False, value.median) if (value := standing.best.value) else (True, 0)
