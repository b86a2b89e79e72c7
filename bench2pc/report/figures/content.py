"""What the figures share of their content: rows and columns, the marks of measured values, and the notes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench2pc.base.groups import distinct, firsts, grouped
from bench2pc.cells import measures
from bench2pc.cells.cell import DERIVED, Cell, available, has_batches, labels
from bench2pc.records.cell import circuit_label, marked_circuit
from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report import notes
from bench2pc.report.figures.style import INK, Look, wrapped
from bench2pc.report.words import listing

_T = TypeVar("_T")
NAME_CHARACTERS, _MOST_NAMED = 45, 6
# The face of a mark for each grade of value. An ordinary one has its backend's colour.
_FACES = {"few": "white", "disturbed": "#BBBBBB"}
# It is drawn across the mark of a derived value.
_STROKE: dict[str, Any] = {
    "marker": (2, 2, -45),
    "markersize": 11,
    "markeredgewidth": 0.8,
    "color": INK,
    "linestyle": "",
}
_GRADES = {
    "few": f"Hollow: fewer than {LEAST_FOR_RATIO} trials, so no interval.",
    "disturbed": "Grey: all trials were disturbed.",
}


@dataclass(frozen=True)
class Sketch:
    """A figure that the data supports, before it is drawn."""

    name: str
    title: str
    notes: Sequence[str]
    draw: Callable[[], Figure]


def quantity(measure: str, cells: Sequence[Cell]) -> str:
    return measures.title(measure, has_batches(cells))


def valued(cells: Iterable[Cell], measure: str) -> list[Cell]:
    """Those that have a place on a logarithmic scale."""
    return [cell for cell in cells if cell[measure].median > 0]


def first(items: Sequence[_T], most: int, what: str, said: list[str]) -> Sequence[_T]:
    """As many as can be read in one figure. A note says if there are more."""
    if len(items) > most:
        said.append(f"Only the first {most} of {len(items):,} {what} are drawn. The tables have them all.")
    return items[:most]


def row_name(cell: Cell) -> str:
    """Cells from several machines share a row."""
    return circuit_label(marked_circuit(cell.circuit, cell.one_party_input), cell.batch)


@dataclass(frozen=True)
class Grid:
    """A figure's rows and columns: each `row_name` with its row, and each network's heading with one of its cells."""

    rows: dict[str, int]
    links: dict[str, Cell]

    @classmethod
    def of(cls, cells: Sequence[Cell], most_rows: int, most_links: int, said: list[str]) -> "Grid":
        circuits = first(firsts(cells, row_name), most_rows, "circuits", said)
        links = first(firsts(cells, lambda cell: cell.heading), most_links, "networks", said)
        return cls({row_name(cell): row for row, cell in enumerate(circuits)}, {cell.heading: cell for cell in links})

    def has(self, cell: Cell) -> bool:
        return cell.heading in self.links and row_name(cell) in self.rows

    @property
    def names(self) -> list[str]:
        return [wrapped(name, NAME_CHARACTERS) for name in self.rows]


def _grade(cell: Cell) -> str:
    return "disturbed" if cell.status == "disturbed" else "few" if cell.n < LEAST_FOR_RATIO else "ordinary"


def plot_values(axes: Axes, places: Mapping[Cell, float], measure: str, look: Look, *, upright: bool) -> None:
    """Medians with their intervals, for cells that have a value. `upright` puts the values on the y axis."""
    order = 3 if look.is_broad else 4
    along, across = [], []
    for cell, place in places.items():
        if (interval := cell[measure].interval).low < interval.high:
            along += [interval.low, interval.high, math.nan]
            across += [place, place, math.nan]
    if along:
        points = (across, along) if upright else (along, across)
        axes.plot(*points, color=look.colour, linewidth=1, zorder=order, gid="intervals")
    for (grade, derived), cells in grouped(places, lambda cell: (_grade(cell), cell[measure].is_derived)).items():
        values, at = [cell[measure].median for cell in cells], [places[cell] for cell in cells]
        points, face = (at, values) if upright else (values, at), _FACES.get(grade, look.colour)
        axes.plot(*points, **look.mark, markerfacecolor=face, markeredgewidth=0.9, zorder=order, gid=grade)
        if derived:
            axes.plot(*points, **_STROKE, zorder=5, gid=DERIVED)


def mark_notes(cells: Sequence[Cell], measure: str) -> list[str]:
    if not (grades := set(map(_grade, valued(cells, measure)))):
        return ["No cell has a value to draw."]
    meaning = "Medians, with bars over the geometric means' 95% intervals, which a mark can hide."
    said = [meaning, *(words for grade, words in _GRADES.items() if grade in grades)]
    if any(cell[measure].is_derived for cell in valued(cells, measure)):
        said.append("Struck through: derived.")
    return said + form_notes(cells, measure)


def form_notes(cells: Sequence[Cell], measure: str) -> list[str]:
    """Which form of each function is drawn."""
    if not (formed := [cell for cell in valued(cells, measure) if cell.form]):
        return []
    deep = grouped((cell for cell in formed if cell.form == "depth"), lambda cell: cell.network)
    parts = [
        f"depth on {network} for {listing(names)} with {circuits}"
        for network, own in deep.items()
        for circuits, names in grouped(labels(own), partial(_circuits_of, own)).items()
    ]
    if on_words := labels(cell for cell in formed if cell.is_on_words):
        parts.insert(0, f"words for {listing(on_words)}")
    if any(cell.form == "size" for cell in formed):
        parts.append("size for all others" if parts else "size for all")
    return [f"Forms in {measure}: {'; '.join(parts)}."]


def _circuits_of(cells: Sequence[Cell], label: str) -> str:
    names = distinct(row_name(cell) for cell in cells if cell.label == label)
    return listing(names) if len(names) <= _MOST_NAMED else f"{len(names):,} circuits, which the tables name"


def one_of_twins(cells: Sequence[Cell]) -> list[Cell]:
    return firsts(cells, lambda cell: (cell.circuit, cell.batch, cell.label, cell.heading, cell.form))


def caveats(cells: Sequence[Cell], *drawn: str) -> list[str]:
    """For a figure of the measures that are `drawn`."""
    shown = available(cells)
    said = notes.of_measures(shown, drawn) + notes.caveats(shown) + notes.unavailable(cells)
    if mixed := len(notes.mishaps(*shown)):
        said.append(f"Cells that also had trials time out or go wrong: {mixed:,}. Only their ok trials are drawn.")
    if len(one_of_twins(shown)) < len(shown):
        said.append("Some cells come more than once, from unlike machines or circuit files, and are not pooled.")
    return said
