"""Who wins where: a tile for each circuit and network, coloured only where the data separates a winner."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from bench2pc.cells.cell import DERIVED, labels, measured
from bench2pc.cells.contests import HEAD_START, Contest, contests
from bench2pc.cells.measures import COLD_BYTES, FURTHER_BYTES, TIME
from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report.figures import content, style
from bench2pc.report.figures.content import NAME_CHARACTERS, Grid, Sketch
from bench2pc.report.notes import HEAD_START as HEAD_START_NOTE
from bench2pc.report.notes import kin
from bench2pc.report.run import Run
from bench2pc.report.words import factor, flagged

_MAX_ROWS, _MAX_NETWORKS = 60, 6


class _Tile(NamedTuple):
    words: str
    colour: str


def sketches(run: Run) -> Iterator[Sketch]:
    cells, ok = run.cells, measured(run.cells)
    if len(labels(cells)) < 2 or not any(cell.n >= LEAST_FOR_RATIO for cell in ok):
        return
    questions = {"Least time": run.contests[TIME]}
    # The enclave asks for trust in its maker. Those who will not give it choose among the others.
    protocols = [cell for cell in cells if not cell.enclave_mode]
    if 2 <= len(labels(measured(protocols))) < len(labels(ok)):
        questions["Least time without an enclave"] = contests(protocols, TIME)
    for question, measure in (("Fewest bytes from cold", COLD_BYTES), ("Fewest further bytes", FURTHER_BYTES)):
        if any(each.fastest for each in run.contests[measure]):
            questions[question] = run.contests[measure]
    if not (won := [each for found in questions.values() for each in found if each.winner]):
        return

    notes = [
        "A winner is named only where the data separates it from every rival. The factor is the runner-up's cost "
        "over the winner's, from their geometric means. Bytes are compared among the backends that finished.",
        *kin(cells),
    ]
    if any(each.lower_bound for each in won):
        notes.append("*: on SGX hardware, this lead can be smaller, or lost.")
    if any(each.withheld == HEAD_START for found in questions.values() for each in found):
        notes.append(HEAD_START_NOTE)
    grid = Grid.of(cells, _MAX_ROWS, _MAX_NETWORKS, notes)
    notes += [f"{link}." for link in grid.links] + content.caveats(
        cells, *{found[0].measure for found in questions.values()}
    )
    colours = {label: look.colour for label, look in style.looks(cells).items()}
    tiles = {question: _tiles(found, grid, colours) for question, found in questions.items()}
    yield Sketch("winners", "Who wins where", notes, lambda: _draw(tiles, grid, notes))


def _tiles(found: Sequence[Contest], grid: Grid, colours: dict[str, str]) -> dict[tuple[int, int], _Tile]:
    tiles: dict[tuple[int, int], _Tile] = {}
    for each in (each for each in found if grid.has(each.place)):
        at = list(grid.links).index(each.place.heading), grid.rows[content.row_name(each.place)]
        if at in tiles:
            # Unlike machines, or unlike circuits of one name, are never compared.
            tiles[at] = _Tile("see the tables", style.BAND)
        elif not each.winner:
            tiles[at] = _Tile(
                flagged("no winner", [each.withheld or ""]) if each.fastest else "not measured", style.BAND
            )
        else:
            lead = f"  {_factor(each.lead.estimate)}\N{MULTIPLICATION SIGN}" if each.lead else ""
            marks = [each.winner.form or "", f"over {DERIVED}" if each.lead and each.lead.is_derived else ""]
            words = flagged(f"{each.winner.label}{'*' if each.lower_bound else ''}{lead}", marks)
            tiles[at] = _Tile(words, colours[each.winner.label])
    return tiles


def _factor(ratio: float) -> str:
    """Two digits, and more for a narrow lead, which would otherwise read as 1."""
    if ratio < 1.005:
        return "<1.01"
    return f"{ratio:.2f}" if ratio < 1.995 else factor(ratio)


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
    all_axes = figure.subplots(1, len(questions), width_ratios=widths, squeeze=False)[0]
    for axes, (question, tiles), inches in zip(all_axes, questions.items(), widths, strict=True):
        axes.set(xlim=(-0.5, len(links) - 0.5), ylim=(len(names) - 0.5, -0.5), frame_on=False)
        networks = [style.wrapped(link.network, int(14 * inches / len(links))) for link in links]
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
