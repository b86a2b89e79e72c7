"""Families of circuits that differ only in size, and the panel that draws a cost against that size."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, ScaledTranslation

from bench2pc.records.cell import circuit_label, marked_circuit
from bench2pc.report.figures import content, style
from bench2pc.report.figures.style import Look
from bench2pc.report.frames import TIME, Cell, of_one_party, rows_of

_KINDS = {"and": "all AND", "xor": "all XOR", "mixed": "AND and XOR"}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# An arrow that rises from a bar. The bar is at the mark's own place.
_AT_LEAST = Path.make_compound_path(
    Path([(-0.25, 0), (0.25, 0)]), Path([(0, 0), (0, 1)]), Path([(-0.25, 0.65), (0, 1), (0.25, 0.65)])
)
# No backend has these marks, and no line joins them, so they cannot pass for measurements.
_SIGNS: dict[str, dict[str, Any]] = {
    "timeout": {"marker": "x", "markersize": 5.5},
    "skipped": {"marker": _AT_LEAST, "markersize": 16, "markerfacecolor": "none"},
    "other": {"marker": "+", "markersize": 6},
}
# The share of a panel's height that is set aside for cells that have no place on the scale.
_STRIP = 0.09


@dataclass(frozen=True)
class Family:
    structure: str
    kind: str
    batch: int
    cells: pd.DataFrame

    @property
    def title(self) -> str:
        name, marked = f"{self.structure}, {_KINDS.get(self.kind, self.kind)}", of_one_party(self.cells)
        all_marked = bool(self.cells["circuit"].isin(marked).all())
        return circuit_label(marked_circuit(name, all_marked), self.batch)

    @property
    def size_title(self) -> str:
        return "Size n of the hidden function" if self.structure == "universal" else "Gates"


def families(cells: pd.DataFrame) -> list[Family]:
    """Each has its cells' sizes in the column `x`. A user's file and a hidden named function belong to none."""
    sized = cells.assign(x=cells["size"].where(cells["structure"] == "universal", cells["gates"]).astype("float64"))
    groups = sized[sized["x"] > 0].groupby(["structure", "kind", "batch"], sort=False)
    return [Family(str(key[0]), str(key[1]), int(group["batch"].iloc[0]), group) for key, group in groups]


def growing(cells: pd.DataFrame, column: str) -> list[Family]:
    """The families in which some backend has a value at two sizes or more."""
    return [
        family
        for family in families(cells)
        if (family.cells[family.cells[column] > 0].groupby(["label", "link"])["x"].nunique() > 1).any()
    ]


def on_one_link(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    """For each circuit and backend, the cell on the first network that gave a value, or else on the first."""
    best_first = cells.assign(
        _rank=(cells["status"] != "ok") * 1 + cells[column].isna() * 2, _place=range(len(cells))
    ).sort_values(["_rank", "_place"])
    return best_first.drop_duplicates(["circuit", "batch", "label"]).sort_values("_place")


def one_link_note(cells: pd.DataFrame) -> str:
    links = list(cells["link"].unique())
    if len(links) == 1:
        return f"Measured on {links[0]}."
    return f"Each value is from the first of these networks that gave one: {'; '.join(links)}."


def _signs_for(column: str) -> dict[str, dict[str, Any]]:
    """A skipped cell has a bound on its time alone. Elsewhere an arrow would claim one too."""
    return _SIGNS if column == TIME.column else _SIGNS | {"skipped": {"marker": "_", "markersize": 4.5}}


def _sign(cell: Cell) -> str:
    return str(cell["status"]) if cell["status"] in _SIGNS else "other"


def _height(cell: Cell, column: str) -> float:
    """Where a cell without a value is marked. NaN if it has no place on the scale."""
    if column != TIME.column:
        return math.nan
    return float({"skipped": cell["lower_bound_ms"], "timeout": cell["timeout_s"] * 1e3}.get(cell["status"], math.nan))


def _without_value(cells: pd.DataFrame, column: str) -> list[Cell]:
    return rows_of(cells[~(cells[column] > 0) & (cells["status"] != "unavailable")])


def sign_keys(cells: pd.DataFrame, column: str) -> dict[str, Line2D]:
    words = {"timeout": "timed out", "skipped": "skipped", "other": "no value"}
    found = set(map(_sign, _without_value(cells, column)))
    centred = {"marker": _AT_LEAST.transformed(Affine2D().translate(0, -0.5)), "markersize": 8}
    marks = _SIGNS | {"skipped": _SIGNS["skipped"] | centred} if column == TIME.column else _signs_for(column)
    return {
        text: Line2D([], [], color=style.FAINT, linestyle="", **marks[sign])
        for sign, text in words.items()
        if sign in found
    }


def sign_notes(cells: pd.DataFrame, column: str) -> list[str]:
    missing = _without_value(cells, column)
    placed = {_sign(cell) for cell in missing if _height(cell, column) > 0}
    notes = ["A timeout is marked at its limit, and is no measurement."] * ("timeout" in placed)
    notes += ["A skipped cell was not run: its arrow starts at the least time that the link allows."] * (
        "skipped" in placed
    )
    return notes + ["Marks in the grey strip have no value."] * any(not _height(cell, column) > 0 for cell in missing)


def scale(all_axes: Sequence[Axes], cells: pd.DataFrame, column: str) -> None:
    """Gives the panels one y axis, which has room for all the cells."""
    heights = [_height(cell, column) for cell in _without_value(cells, column)]
    low, high = powers = style.decades([*cells[column], *heights])
    has_strip, margin = not all(height > 0 for height in heights), 0.04 * (high - low)
    span = (high - low + 2 * margin) / (1 - _STRIP * has_strip)
    for axes in all_axes:
        axes.set_yscale("log")
        axes.set_ylim(10 ** (low - margin), 10 ** (low - margin + span))
        style.log_ticks(axes.yaxis, powers, style.formatter(column), 9)
        if has_strip:
            axes.fill_between([0, 1], 1 - _STRIP, 1, transform=axes.transAxes, color=style.BAND, linewidth=0, zorder=2)


def _size_text(size: float) -> str:
    if size < 1000:
        return f"{size:g}"
    factor, power = f"{size:.0e}".split("e")
    return f"{factor}\N{MULTIPLICATION SIGN}" * (factor != "1") + "10" + str(int(power)).translate(_SUPERSCRIPTS)


def panel(axes: Axes, family: Family, cells: pd.DataFrame, column: str, looks: dict[str, Look], title: str) -> None:
    """Draws some of the family's cells."""
    low, high = powers = style.decades(family.cells["x"])
    axes.set_xscale("log")
    axes.set_xlim(10 ** (low - 0.07 * (high - low)), 10 ** (high + 0.07 * (high - low)))
    style.log_ticks(axes.xaxis, powers, _size_text, 7 if high - low > 2 else 6)
    axes.grid()
    axes.set_title(style.wrapped(title, 38))
    axes.set_xlabel(family.size_title)

    cells = cells[cells["status"] != "unavailable"].sort_values("x", kind="stable")
    for label, own in cells.groupby("label", sort=False):
        look = looks[str(label)]
        # A line passes through ok values alone, and through none if two circuits have one size.
        if own["x"].is_unique:
            line = own[column].where((own["status"] == "ok") & (own[column] > 0))
            width, order = (2, 3) if look.is_broad else (1.1, 4)
            axes.plot(own["x"], line, color=look.colour, linewidth=width, zorder=order, gid="line")
        valued = own[own[column] > 0]
        content.plot_values(axes, rows_of(valued), valued["x"].tolist(), column, look, upright=True)
    _signs(axes, _without_value(cells, column), column, looks)


def _signs(axes: Axes, cells: Sequence[Cell], column: str, looks: dict[str, Look]) -> None:
    counts, placed = Counter(cell["x"] for cell in cells), Counter[float]()
    for cell in cells:
        # Side by side, where several backends have no value at one size.
        place = placed[cell["x"]] - (counts[cell["x"]] - 1) / 2
        placed[cell["x"]] += 1
        shift = ScaledTranslation(place * 6 / 72, 0, axes.figure.dpi_scale_trans)
        height, sign = _height(cell, column), _sign(cell)
        y, at = (height, axes.transData) if height > 0 else (1 - _STRIP / 2, axes.get_xaxis_transform())
        mark = Line2D([cell["x"]], [y], color=looks[cell["label"]].colour, linestyle="", **_signs_for(column)[sign])
        mark.set(transform=at + shift, zorder=5, gid=sign, clip_on=False, in_layout=False)
        axes.add_artist(mark)
