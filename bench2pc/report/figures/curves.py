"""A measure against the round trip, the bandwidth, the batch or the gates, with the places where backends cross."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench2pc.base.errors import UserError
from bench2pc.base.networks import FIELDS, Shape
from bench2pc.records.cell import circuit_label
from bench2pc.report import captions
from bench2pc.report.figures import content, series, style
from bench2pc.report.figures.content import Sketch
from bench2pc.report.frames import TIME, Cell, Measure, rows_of
from bench2pc.report.statistics import LEAST_LEAD

AXES = {"gates": "Gates", "rtt_ms": "Round trip, ms", "bandwidth_mbit_s": "Bandwidth, Mbit/s", "batch": "Batch"}
_MOST_PANELS, _MOST_NAMED, _LEAST_FOR_A_SWEEP = 12, 6, 3
_RING = {"marker": "o", "markersize": 10, "markerfacecolor": "none", "color": style.INK, "linestyle": ""}


class Crossing(NamedTuple):
    x: float
    y: float
    ahead_below: str
    ahead_above: str


def _order(one: Cell, other: Cell, column: str) -> int:
    """Negative if the first costs less, and 0 if the intervals overlap. A cell without one counts by its median."""
    (low, high), (other_low, other_high) = (
        [cell[column + end] if cell[column + end] > 0 else cell[column] for end in ("_low", "_high")]
        for cell in (one, other)
    )
    return int(low > other_high * (1 + LEAST_LEAD)) - int(other_low > high * (1 + LEAST_LEAD))


def crossings(cells: pd.DataFrame, column: str) -> Iterator[Crossing]:
    """Where two backends' lines meet, between two values of `x` at which the data puts them in opposite orders."""
    measured = cells[(cells["status"] == "ok") & (cells[column] > 0)]
    lines = [
        {cell["x"]: cell for cell in rows_of(own)}
        for _, own in measured.groupby("label", sort=False)
        if own["x"].is_unique
    ]
    for first, second in itertools.combinations(lines, 2):
        pairs = [(first[x], second[x]) for x in sorted(first.keys() & second.keys())]
        if not pairs or pairs[0][0]["timing"] != pairs[0][1]["timing"]:
            continue
        decided = [(place, order) for place, pair in enumerate(pairs) if (order := _order(*pair, column))]
        gaps = [math.log(one[column] / other[column]) for one, other in pairs]
        for (start, before), (end, after) in itertools.pairwise(decided):
            if before != after and (met := [at for at in range(start, end) if gaps[at] * gaps[at + 1] <= 0]):
                at = met[0]
                share, left, right = gaps[at] / (gaps[at] - gaps[at + 1]), pairs[at][0], pairs[at + 1][0]
                x, y = (left[name] * (right[name] / left[name]) ** share for name in ("x", column))
                below, above = (cell["label"] for cell in pairs[at][::after])
                yield Crossing(x, y, below, above)


def _title(cell: Cell, against: str) -> str:
    """All that stays the same along a curve."""
    if against == "batch":
        return f"{captions.circuit(cell)}\n{cell['link']}"
    shape = Shape.of_row(cell)
    assert shape
    rate, *rest = str(shape).rsplit(", ", 1 + bool(shape.loss))
    if against == "rtt_ms":
        fixed = [rate, *[f"{cell['jitter_ms']:g} ms jitter"] * bool(shape.jitter_s), *rest[1:]]
    else:
        fixed = [*[f"{cell['uplink_mbit_s']:g} Mbit/s up"] * bool(shape.uplink_bit_s), *rest]
    return f"{circuit_label(captions.circuit(cell), cell['batch'])}\n{', '.join([*fixed, cell['link_type']])}"


def _panels(cells: pd.DataFrame, column: str, against: str, least: int) -> list[tuple[str, pd.DataFrame]]:
    if against == "gates":
        found = [
            (f"{family.title}\n{link}", own)
            for family in series.families(cells)
            for link, own in family.cells.groupby("link", sort=False)
        ]
    elif against in cells and (placed := cells[cells[against] > 0].assign(x=cells[against]))["x"].nunique() >= least:
        fixed = ["link"] if against == "batch" else ["batch", "link_type", *(set(FIELDS) & set(cells) - {against})]
        groups = placed.groupby(["circuit", *fixed], sort=False, dropna=False)
        found = [(_title(own.iloc[0].to_dict(), against), own) for _, own in groups if len(own) >= least]
    else:
        found = []
    return [(title, own) for title, own in found if own.loc[own[column] > 0, "x"].nunique() >= least]


def sketch(cells: pd.DataFrame, measure: Measure, against: str) -> Sketch:
    if against not in AXES:
        raise UserError(f"a figure can be drawn against {', '.join(AXES)}")
    if not (panels := _panels(cells, measure.column, against, 2)):
        raise UserError(f"there is no curve: no two cells with a {measure.column} differ in {against} alone")
    return _sketch(panels, style.looks(cells), measure, against)


def sweeps(cells: pd.DataFrame) -> Iterator[Sketch]:
    for against in ("rtt_ms", "bandwidth_mbit_s"):
        if panels := _panels(cells, TIME.column, against, _LEAST_FOR_A_SWEEP):
            yield _sketch(panels, style.looks(cells), TIME, against)


def _sketch(
    all_panels: Sequence[tuple[str, pd.DataFrame]], looks: dict[str, style.Look], measure: Measure, against: str
) -> Sketch:
    notes: list[str] = []
    panels, column = content.first(all_panels, _MOST_PANELS, "panels", notes), measure.column
    cells, met = pd.concat(own for _, own in panels), [list(crossings(own, column)) for _, own in panels]
    notes += [*content.mark_notes(cells, column), *series.sign_notes(cells, column)]
    named = [
        f"{title.splitlines()[0]}: " * (len(panels) > 1)
        + f"{each.ahead_above} overtakes {each.ahead_below} at about {captions.factor(each.x)}."
        for (title, _), own in zip(panels, met, strict=True)
        for each in own
    ]
    notes += ["A crossing is interpolated between measured points."] * bool(named) + named * (len(named) <= _MOST_NAMED)
    notes += content.measure_notes(cells, column)
    quantity = content.quantity(measure, cells)

    def draw() -> Figure:
        across = min(2 if len(panels) == 4 else 3, len(panels))
        down = math.ceil(len(panels) / across)
        keys = style.keys({label: look for label, look in looks.items() if label in set(cells["label"])})
        keys |= series.sign_keys(cells, column) | ({"crossing": Line2D([], [], **_RING)} if named else {})  # type: ignore[arg-type]
        figure = style.sheet(1.2 + 2.8 * across, 2.7 * down, keys, notes)
        all_axes = [figure.add_subplot(down, across, place + 1) for place in range(len(panels))]
        series.scale(all_axes, cells, column)
        for place, (axes, (title, own), rings) in enumerate(zip(all_axes, panels, met, strict=True)):
            family = series.Family(str(own["structure"].iloc[0]), "", 1, own)
            series.panel(axes, family, own, column, looks, title)
            axes.set_xlabel(family.size_title if against == "gates" else AXES[against])
            axes.plot([each.x for each in rings], [each.y for each in rings], **_RING, zorder=6, gid="crossings")  # type: ignore[arg-type]
            axes.set_ylabel("" if place % across else quantity)
        return figure

    axis = AXES[against].partition(",")[0].lower()
    return Sketch(f"time-by-{axis.replace(' ', '-')}", f"{quantity} against {axis}", notes, draw)
