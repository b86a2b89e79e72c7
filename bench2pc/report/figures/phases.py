"""Where a single evaluation's time goes. Bars show shares, because stacks on a logarithmic scale would mislead."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.legend_handler import HandlerTuple
from matplotlib.patches import Patch

from bench2pc.report import captions
from bench2pc.report.figures import content, series, style
from bench2pc.report.figures.content import Grid, Sketch
from bench2pc.report.frames import WHOLE_PROCESS, Cell, rows_of

_CREATING = "enclave_create_ms"
_PHASES = {"one_time_ms": "one-time", "load_ms": "load", "setup_ms": "setup", "online_ms": "online"}
# Pale, because a backend's own colour can be black or grey.
_PALE = {_CREATING: "#F2E2B0", "one_time_ms": "#E4E4E4", "load_ms": "#B4B4B4"}
_MAX_CIRCUITS, _MAX_PANELS = 14, 4
# Of a panel's width, in bars: the rest holds the time in words.
_PANEL = 1.75


def sketches(trials: pd.DataFrame, cells: pd.DataFrame) -> Iterator[Sketch]:
    """Everything comes from `cells`. Programs written for release 5a3ecd4 pass `trials` too."""
    smaller = [family.cells[family.cells["x"] < family.cells["x"].max()] for family in series.families(cells)]
    kept = cells.drop([row for part in smaller for row in part.index])
    notes = [
        "The shares of the phases' medians in the time from a cold start (cold_ms). Beside each bar is that time's "
        "median, and its geometric mean's 95% interval. Setup and online make up the compared time. An enclave has "
        "no setup."
    ]
    notes += ["Of circuits that differ only in size, the largest is drawn."] * (len(kept) < len(cells))
    shown = kept[kept["status"] != "unavailable"]
    grid = Grid.of(shown, _MAX_CIRCUITS, _MAX_PANELS, notes)
    drawn = [
        cell | {_CREATING: cell[_CREATING] if cell[_CREATING] > 0 else 0}
        for cell in rows_of(shown.drop_duplicates(["circuit", "batch", "label", "link"]))
        if (cell["circuit"], cell["batch"]) in grid.rows and cell["link"] in grid.links
    ]
    if any(map(_has_phases, drawn)):
        notes += content.caveats(kept, timed=True)
        notes += ["Of those, the first is drawn."] * content.has_twins(shown)
        title = "The phases of the time from a cold start"
        yield Sketch("phases", title, notes, lambda: _draw(drawn, grid, notes))


def _has_phases(cell: Cell) -> bool:
    known = all(cell[phase] >= 0 for phase in _PHASES) and cell["cold_ms"] > 0
    return bool(known and cell["status"] == "ok" and cell["timing"] != WHOLE_PROCESS)


def _fill(phase: str, colour: str) -> dict[str, Any]:
    hatch = "/////" if phase == "setup_ms" else None
    return {"facecolor": _PALE.get(phase, colour), "hatch": hatch, "edgecolor": "white", "linewidth": 0}


def _draw(cells: Sequence[Cell], grid: Grid, notes: Sequence[str]) -> Figure:
    links = list(grid.links)
    # Each circuit has a row for its name, and one for each of its backends.
    rows: dict[tuple[str, int, str | None], float] = {}
    for circuit, place in grid.rows.items():
        labels = dict.fromkeys(cell["label"] for cell in cells if (cell["circuit"], cell["batch"]) == circuit)
        for label in (None, *labels):
            rows[*circuit, label] = len(rows) + 0.4 * place
    colours = list(dict.fromkeys(style.colour_of(cell) for cell in cells if _has_phases(cell)))
    creating = {_CREATING: "creating the enclave"} if any(cell[_CREATING] for cell in cells) else {}
    keys = {
        words: tuple(Patch(**_fill(phase, colour)) for colour in colours[: 1 if phase in _PALE else None])
        for phase, words in (creating | _PHASES).items()
    }
    width = max(6.5, 0.4 + 0.068 * max(len(cell["label"]) for cell in cells) + 3.7 * len(links))
    legend = {"handler_map": {tuple: HandlerTuple(ndivide=None, pad=0)}, "handlelength": 4}
    figure = style.sheet(width, 0.8 + 0.145 * (max(rows.values()) + 1), keys, notes, **legend)

    for axes, link in zip(figure.subplots(1, len(links), squeeze=False)[0], links, strict=True):
        axes.set(xlim=(0, _PANEL), ylim=(max(rows.values()) + 0.7, -0.7), yticks=[])
        axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
        axes.spines["left"].set_visible(False)
        axes.spines["bottom"].set_bounds(0, 1)
        axes.set_title(style.wrapped(link, 55), loc="left")
        axes.set_xlabel("Share of the time from a cold start", loc="left")
        if link == links[0]:
            _name_rows(axes, rows, grid, 50 * len(links))
        _bars(axes, [cell for cell in cells if cell["link"] == link], rows)
    return figure


def _name_rows(axes: Axes, rows: dict[tuple[str, int, str | None], float], grid: Grid, characters: int) -> None:
    for (circuit, batch, label), y in rows.items():
        if label is None:
            after = grid.label(circuit, batch).removeprefix(circuit)
            room = characters - len(after)
            name = (circuit if len(circuit) <= room else f"{circuit[: room - 1]}…") + after
            axes.text(0, y, name, va="center", size=7.5, weight="bold", in_layout=False, zorder=5)
        else:
            axes.text(-0.03, y, label, va="center", ha="right", size=7.5)
    # A long name runs on over the next panel.
    axes.set_zorder(1)


def _bars(axes: Axes, cells: Sequence[Cell], rows: dict[tuple[str, int, str | None], float]) -> None:
    shapes: dict[tuple[str, str], list[list[tuple[float, float]]]] = {}
    for cell in cells:
        y = rows[cell["circuit"], cell["batch"], cell["label"]]
        if not _has_phases(cell):
            words = "no phases" if cell["status"] == "ok" else cell["status"]
            axes.text(0.01, y, words, va="center", size=7, color=style.FAINT, in_layout=False)
            continue
        left, whole = 0.0, sum(cell[phase] for phase in (_CREATING, *_PHASES))
        for phase in (_CREATING, *_PHASES):
            if (right := left + cell[phase] / whole) > left:
                corners = [(left, y - 0.4), (right, y - 0.4), (right, y + 0.4), (left, y + 0.4)]
                shapes.setdefault((phase, _PALE.get(phase) or style.colour_of(cell)), []).append(corners)
            left = right
        axes.text(1.03, y, _time_words(cell), va="center", size=7, in_layout=False)
    for (phase, colour), polygons in shapes.items():
        axes.add_collection(PolyCollection(polygons, **_fill(phase, colour), gid=phase), autolim=False)


def _time_words(cell: Cell) -> str:
    median = captions.duration(cell["cold_ms"])
    if pd.isna(cell.get("cold_ms_low")):
        return f"{median} (n = {cell['n']})"
    low, high = captions.duration(cell["cold_ms_low"]), captions.duration(cell["cold_ms_high"])
    unit = median[median.index(" ") :]
    if low.endswith(unit) and high.endswith(unit):
        low, high = low.removesuffix(unit), high.removesuffix(unit)
    return f"{median} ({low} to {high})"
