"""What the figures share of their content: the cells with their labels, the marks of measured values, the notes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench2pc.records.cell import circuit_label, marked_circuit
from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report import captions, tables
from bench2pc.report.figures.style import Look, wrapped
from bench2pc.report.frames import WHOLE_PROCESS, Cell, Measure, medians_of, of_one_party, rows_of, with_batch

_T = TypeVar("_T")
NAME_CHARACTERS = 45
# The face of a mark for each grade of value. An ordinary one has its backend's colour.
_FACES = {"few": "white", "disturbed": "#BBBBBB"}


@dataclass(frozen=True)
class Sketch:
    """A figure that the data supports, before it is drawn."""

    name: str
    title: str
    notes: Sequence[str]
    draw: Callable[[], Figure]


def labelled(summary: pd.DataFrame) -> pd.DataFrame:
    """The cells, each with its backend's `label` and its network's, `link`."""
    # An older summary lacks these.
    later = {name: math.nan for name in ("timing", "size", "lower_bound_ms", "timeout_s") if name not in summary}
    rows = medians_of(cells := with_batch(summary).assign(**later).reset_index(drop=True))
    return cells.assign(label=[captions.backend(row) for row in rows], link=[captions.network(row) for row in rows])


def quantity(measure: Measure, cells: pd.DataFrame) -> str:
    """Without the unit, which the ticks carry."""
    return measure.title_for(cells).removesuffix(", in ms").removesuffix(", in bytes")


def first(items: Sequence[_T], most: int, what: str, notes: list[str]) -> Sequence[_T]:
    """As many as can be read in one figure. A note says if there are more."""
    if len(items) > most:
        notes.append(f"Only the first {most} of {len(items):,} {what} are drawn. The tables have them all.")
    return items[:most]


@dataclass(frozen=True)
class Grid:
    """A figure's rows and columns: each circuit and batch with its row, and each network with one of its cells."""

    rows: dict[tuple[str, int], int]
    links: dict[str, Cell]
    of_one_party: Sequence[str]

    @classmethod
    def of(cls, cells: pd.DataFrame, most_rows: int, most_links: int, notes: list[str]) -> "Grid":
        circuits = list(dict.fromkeys(zip(cells["circuit"], cells["batch"], strict=True)))
        rows = {circuit: row for row, circuit in enumerate(first(circuits, most_rows, "circuits", notes))}
        links = first(rows_of(cells.drop_duplicates("link")), most_links, "networks", notes)
        return cls(rows, {cell["link"]: cell for cell in links}, of_one_party(cells))

    @property
    def names(self) -> list[str]:
        return [wrapped(self.label(*row), NAME_CHARACTERS) for row in self.rows]

    def label(self, circuit: str, batch: int) -> str:
        return circuit_label(marked_circuit(circuit, circuit in self.of_one_party), batch)


def _grade(cell: Cell) -> str:
    return "disturbed" if cell["status"] == "disturbed" else "few" if cell["n"] < LEAST_FOR_RATIO else "ordinary"


def plot_values(
    axes: Axes, cells: Sequence[Cell], places: Sequence[float], column: str, look: Look, *, upright: bool
) -> None:
    """Medians with their intervals, for cells that have a value. `upright` puts the values on the y axis."""
    order = 3 if look.is_broad else 4
    along, across = [], []
    for cell, place in zip(cells, places, strict=True):
        if (low := cell.get(f"{column}_low", math.nan)) < (high := cell.get(f"{column}_high", math.nan)):
            along += [low, high, math.nan]
            across += [place, place, math.nan]
    if along:
        points = (across, along) if upright else (along, across)
        axes.plot(*points, color=look.colour, linewidth=1, zorder=order, gid="intervals")
    for grade in dict.fromkeys(map(_grade, cells)):
        pairs = [(cell[column], place) for cell, place in zip(cells, places, strict=True) if _grade(cell) == grade]
        values, at = zip(*pairs, strict=True)
        face = _FACES.get(grade, look.colour)
        points_of_grade = (at, values) if upright else (values, at)
        axes.plot(*points_of_grade, **look.mark, markerfacecolor=face, markeredgewidth=0.9, zorder=order, gid=grade)


def mark_notes(cells: pd.DataFrame, column: str) -> list[str]:
    grades = {_grade(cell) for cell in rows_of(cells.loc[cells[column] > 0, ["status", "n"]])}
    if not grades:
        return ["No cell has a value to draw."]
    notes = ["Medians, with bars over the geometric means' 95% intervals, which a mark can hide."]
    notes += [f"Hollow: fewer than {LEAST_FOR_RATIO} trials, so no interval."] * ("few" in grades)
    return notes + ["Grey: all trials were disturbed."] * ("disturbed" in grades)


def has_twins(cells: pd.DataFrame) -> bool:
    return bool(cells.duplicated(["circuit", "batch", "label", "link"]).any())


def measure_notes(cells: pd.DataFrame, column: str) -> list[str]:
    timed = "_ms" in column
    notes = caveats(cells, timed=timed) + (captions.warm_windows(cells) if timed else [])
    notes += captions.cold_caveats(cells) if column == "cold_ms" else []
    return notes + (captions.rebuilding(cells) if column == "steady_ms" else [])


def caveats(cells: pd.DataFrame, *, timed: bool) -> list[str]:
    shown = cells[cells["status"] != "unavailable"]
    notes = captions.caveats(shown)
    if timed and any(map(captions.lacks_hardware, rows_of(shown.drop_duplicates("label")))):
        notes.insert(0, "Without SGX hardware, the enclave's compute time is only a lower bound.")
    if timed and len(whole := shown.loc[shown["timing"] == WHOLE_PROCESS, "label"].unique()):
        notes.append(f"{', '.join(whole)}: timed as a whole process, unlike the others.")
    notes += captions.closing_handshakes(shown) * timed
    # One that has marks as well is unavailable for batches, or for the workloads that it declines.
    unavailable, drawn = cells[cells["status"] == "unavailable"], set(shown["label"])
    declining = set(unavailable.loc[unavailable["batch"] == 1, "label"])
    if missing := [
        label + (" for some circuits" if label in declining else " in batches above 1") * (label in drawn)
        for label in unavailable["label"].unique()
    ]:
        notes.append(f"Unavailable: {', '.join(missing)}.")
    if not timed:
        notes += captions.bytes_caveats(shown)
    if mixed := sum(bool(tables.mishaps(cell)) for cell in medians_of(shown)):
        notes.append(f"Cells that also had trials time out or go wrong: {mixed:,}. Only their ok trials are drawn.")
    if has_twins(shown):
        notes.append("Some cells come more than once, from unlike machines or circuit files, and are not pooled.")
    return notes
