"""The headline: one family of circuits, with its time on two networks and its bytes."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from bench2pc.base.groups import distinct
from bench2pc.cells.cell import Cell, labels
from bench2pc.cells.measures import BYTES, TIME
from bench2pc.report.figures import content, series, style
from bench2pc.report.figures.content import Sketch


def sketches(cells: Sequence[Cell]) -> Iterator[Sketch]:
    """Of the parallel AND circuits, which the thesis's headline is about, or else of the family with the most ANDs."""
    family = max(
        (each for each in series.growing(cells, TIME) if len(labels(content.valued(each.cells, TIME))) > 1),
        key=lambda each: (
            -each.batch,
            (each.structure, each.kind) == ("parallel", "and"),
            max(cell.and_gates or 0 for cell in each.cells),
        ),
        default=None,
    )
    if not family:
        return
    # The networks with the shortest and the longest round trip.
    by_rtt = sorted(family.cells, key=lambda cell: cell.rtt_ms or 0)
    links = distinct([by_rtt[0].heading, by_rtt[-1].heading])
    timed = [cell for cell in family.cells if cell.heading in links]
    sized = series.on_one_link(timed, BYTES)
    said = content.mark_notes(timed, TIME)
    said += distinct([*series.sign_notes(timed, TIME), *series.sign_notes(sized, BYTES)])
    said += content.caveats(timed, timed=True)

    def draw() -> Figure:
        looks = style.looks(cells)
        figure = style.sheet(3 * (len(links) + 1), 2.6, series.keys(timed, TIME, looks), said)
        *time_axes, bytes_axes = figure.subplots(1, len(links) + 1)
        series.draw(time_axes, [family.on(link, content.quantity(TIME, timed)) for link in links], TIME, looks)
        used = " and ".join(distinct(cell.network for cell in sized))
        series.draw([bytes_axes], [family.panel(f"{content.quantity(BYTES, timed)}\non {used}", sized)], BYTES, looks)
        for axes in figure.axes:
            axes.set_xlabel(style.wrapped(f"{family.size_title} ({family.title})", 40))
        return figure

    yield Sketch("overview", f"Time and traffic against size: {family.title}", said, draw)
