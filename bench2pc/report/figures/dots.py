"""Every cell of a run: a panel for each network, a row for each circuit and batch, and a mark for each backend."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench2pc.report import captions
from bench2pc.report.figures import content, style
from bench2pc.report.figures.content import NAME_CHARACTERS, Grid, Sketch
from bench2pc.report.figures.style import Look
from bench2pc.report.frames import TIME, Cell, Measure, medians_of

_MAX_PANELS, _MAX_HEIGHT_INCHES = 12, 190
# A report's figure is to be read at a glance, or at least in a few screens. One that is made to order can have more.
MOST_ROWS, MOST_ROWS_IN_A_REPORT = 300, 60


def sketch(name: str, cells: pd.DataFrame, measure: Measure, most_rows: int = MOST_ROWS) -> Sketch:
    notes = content.mark_notes(cells, measure.column)
    grid = Grid.of(cells, most_rows, _MAX_PANELS, notes)
    notes += content.measure_notes(cells, measure.column)
    title = f"{content.quantity(measure, cells)}, for every circuit"
    return Sketch(name, title, notes, lambda: _draw(cells, measure, grid, notes))


def _draw(cells: pd.DataFrame, measure: Measure, grid: Grid, notes: Sequence[str]) -> Figure:
    looks, column = style.looks(cells), measure.column
    names, links = grid.names, list(grid.links)
    row_inches = max(0.1 + 0.09 * len(looks), *(0.14 * len(name.splitlines()) + 0.1 for name in names))
    width = max(6.5, 0.4 + 0.068 * min(NAME_CHARACTERS, max(map(len, names))) + 3.3 * len(links))
    figure = style.sheet(width, min(_MAX_HEIGHT_INCHES, 0.9 + row_inches * len(names)), style.keys(looks), notes)

    ends = [name for name in (column, f"{column}_low", f"{column}_high") if name in cells]
    low, high = powers = style.decades(cells[column])
    reach = [value for value in cells[ends].to_numpy("float64").ravel() if value > 0]
    # The words that stand in for a mark get room of their own, to the right of the scale.
    room = 1.5 if (cells[column] > 0).all() else 1.5 * 10 ** (0.75 * (high - low))
    for axes, link in zip(figure.subplots(1, len(links), squeeze=False)[0], links, strict=True):
        axes.set_xscale("log")
        axes.set_xlim(min([10.0**low, *reach]) / 1.5, max([10.0**high, *reach]) * room)
        style.log_ticks(axes.xaxis, powers, style.formatter(column), 6 if room == 1.5 else 4)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks(*((range(len(names)), names) if link == links[0] else ([], [])))
        axes.tick_params(axis="y", length=0)
        # A tall figure has its scale at both ends.
        axes.tick_params(axis="x", labeltop=row_inches * len(names) > 6)
        axes.grid(axis="x")
        bands = range(0, len(names), 2)
        axes.barh(bands, 1, height=1, color=style.BAND, zorder=0, transform=axes.get_yaxis_transform())
        axes.set_title(style.wrapped(link, 48))
        axes.set_xlabel(content.quantity(measure, cells))
        _marks(axes, medians_of(cells[cells["link"] == link], column), column, grid, looks)
    return figure


def _marks(axes: Axes, cells: Sequence[Cell], column: str, grid: Grid, looks: dict[str, Look]) -> None:
    for place, (label, look) in enumerate(looks.items()):
        offset = 0.84 * ((place + 0.5) / len(looks) - 0.5)
        own = [cell for cell in cells if cell["label"] == label and (cell["circuit"], cell["batch"]) in grid.rows]
        valued, heights = [], []
        for cell in own:
            y = grid.rows[cell["circuit"], cell["batch"]] + offset
            if cell[column] > 0:
                valued.append(cell)
                heights.append(y)
            else:
                words = f"{label}: {_instead(cell, column)}"
                at = axes.get_yaxis_transform()
                axes.text(0.99, y, words, transform=at, ha="right", va="center", size=6.5, in_layout=False)
        content.plot_values(axes, valued, heights, column, look, upright=False)


def _instead(cell: Cell, column: str) -> str:
    if cell[column] == 0:
        return "0"
    if column == TIME.column and cell["status"] == "skipped" and cell["lower_bound_ms"] > 0:
        return f"skipped, at least {captions.bound(cell['lower_bound_ms'])}"
    if cell["status"] == "timeout" and cell["timeout_s"] > 0:
        return f"timeout after {style.time_text(cell['timeout_s'] * 1e3)}"
    return "not reported" if cell["status"] == "ok" else str(cell["status"])
