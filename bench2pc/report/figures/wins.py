"""Who wins where: a tile for each circuit and network, coloured only where the data separates a winner."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report import captions, frames, statistics
from bench2pc.report.figures import content, style
from bench2pc.report.figures.content import NAME_CHARACTERS, Grid, Sketch
from bench2pc.report.frames import BYTES, TIME, rows_of

_MAX_ROWS, _MAX_NETWORKS = 60, 6


class _Tile(NamedTuple):
    words: str
    colour: str


def sketches(trials: pd.DataFrame, cells: pd.DataFrame) -> Iterator[Sketch]:
    measured = cells[cells["status"] == "ok"]
    if cells["label"].nunique() < 2 or not (measured["n"] >= LEAST_FOR_RATIO).any():
        return
    # An older summary lacks some of what a verdict needs.
    summary = cells if "output_checked" in cells else frames.summary(trials)
    questions = {"Least time": statistics.winners(trials, TIME.column, summary)}
    # The enclave asks for trust in its maker. Those who will not give it choose among the others.
    protocols = measured[measured["enclave_mode"].isna()]
    if 2 <= protocols["label"].nunique() < measured["label"].nunique():
        others = summary[summary["enclave_mode"].isna()]
        questions["Least time without an enclave"] = statistics.winners(trials, TIME.column, others)
    questions["Fewest bytes"] = statistics.winners(trials, BYTES.column, summary)
    if not any(found["winner"].notna().any() for found in questions.values()):
        return

    notes = [
        "A winner is named only where the data separates it from every rival. The factor is the runner-up's cost "
        "over the winner's, from their geometric means. Bytes are compared among the backends that finished."
    ]
    if any((found["winner"].notna() & found["lower_bound"]).any() for found in questions.values()):
        notes.append("*: on SGX hardware, this lead can be smaller, or lost.")
    grid = Grid.of(cells, _MAX_ROWS, _MAX_NETWORKS, notes)
    notes += [f"{link}." for link in grid.links] + content.caveats(cells, timed=True)
    notes += captions.warm_windows(cells)
    colours = {label: look.colour for label, look in style.looks(cells).items()}
    tiles = {question: _tiles(found, grid, colours) for question, found in questions.items()}
    yield Sketch("winners", "Who wins where", notes, lambda: _draw(tiles, grid, notes))


def _tiles(winners: pd.DataFrame, grid: Grid, colours: dict[str, str]) -> dict[tuple[int, int], _Tile]:
    columns = {(link["network"], link["link_type"]): column for column, link in enumerate(grid.links.values())}
    tiles: dict[tuple[int, int], _Tile] = {}
    for found in rows_of(winners):
        row = grid.rows.get((found["circuit"], found["batch"]))
        column = columns.get((found["network"], found["link_type"]))
        if row is None or column is None:
            continue
        if (column, row) in tiles:
            # Unlike machines, or unlike circuits of one name, are never compared.
            tile = _Tile("see the tables", style.BAND)
        elif pd.isna(found["winner"]):
            tile = _Tile("not measured" if pd.isna(found["fastest"]) else "no winner", style.BAND)
        else:
            lead = "" if pd.isna(found["ratio"]) else f"  {_factor(found['ratio'])}\N{MULTIPLICATION SIGN}"
            tile = _Tile(found["winner"] + "*" * found["lower_bound"] + lead, colours[found["winner"]])
        tiles[column, row] = tile
    return tiles


def _factor(ratio: float) -> str:
    """Two digits, and more for a narrow lead, which would otherwise read as 1."""
    if ratio < 1.005:
        return "<1.01"
    if ratio < 9.95:
        return f"{ratio:.2f}" if ratio < 1.995 else f"{ratio:.1f}"
    return f"{float(f'{ratio:.2g}'):,.0f}"


def _draw(questions: dict[str, dict[tuple[int, int], _Tile]], grid: Grid, notes: Sequence[str]) -> Figure:
    names, links = grid.names, grid.links.values()
    widths = [
        max(
            0.07 * len(question), len(links) * (0.12 + 0.056 * max([10, *(len(tile.words) for tile in tiles.values())]))
        )
        for question, tiles in questions.items()
    ]
    width = 0.5 + 0.066 * min(NAME_CHARACTERS, max(map(len, names))) + sum(widths)
    row_inches = 0.07 + 0.13 * max(len(name.splitlines()) for name in names)
    figure = style.sheet(width, 0.4 + row_inches * len(names), {}, notes)
    all_axes = figure.subplots(1, len(questions), width_ratios=widths)
    for axes, (question, tiles), inches in zip(all_axes, questions.items(), widths, strict=True):
        axes.set(xlim=(-0.5, len(links) - 0.5), ylim=(len(names) - 0.5, -0.5), frame_on=False)
        networks = [style.wrapped(link["network"], int(14 * inches / len(links))) for link in links]
        axes.set_xticks(range(len(links)), networks)
        axes.set_yticks(*((range(len(names)), names) if axes is all_axes[0] else ([], [])))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.set_title(question, weight="bold")
        _paint(axes, tiles)
    return figure


def _paint(axes: Axes, tiles: dict[tuple[int, int], _Tile]) -> None:
    squares = [[(x - 0.5, y - 0.5), (x + 0.5, y - 0.5), (x + 0.5, y + 0.5), (x - 0.5, y + 0.5)] for x, y in tiles]
    faces = [tile.colour for tile in tiles.values()]
    axes.add_collection(PolyCollection(squares, facecolors=faces, edgecolors="white", linewidths=1.2), autolim=False)
    for (x, y), tile in tiles.items():
        red, green, blue = to_rgb(tile.colour)
        is_dark = 0.299 * red + 0.587 * green + 0.114 * blue < 0.4
        ink = style.FAINT if tile.colour == style.BAND else "white" if is_dark else "black"
        axes.text(x, y, tile.words, ha="center", va="center", size=7, color=ink, in_layout=False)
