"""Time and bytes against a circuit's size."""

import math
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from bench2pc.base.groups import distinct
from bench2pc.cells.cell import Cell
from bench2pc.cells.measures import BYTES, TIME
from bench2pc.report.figures import content, series, style
from bench2pc.report.figures.content import Sketch
from bench2pc.report.figures.series import Panel
from bench2pc.report.figures.style import Look
from bench2pc.workloads.sources import FUNCTIONS, STRUCTURES

_MAX_PANELS = 36


def sketches(cells: Sequence[Cell]) -> Iterator[Sketch]:
    """For time, a figure for each structure. For bytes, which the network does not change, one for them all."""
    looks, timed = style.looks(cells), series.growing(cells, TIME)
    # From a fixed list, because it goes into the names of files.
    for structure in (*STRUCTURES, "universal", *FUNCTIONS):
        if own := [family for family in timed if family.structure == structure]:
            every = (
                family.on(link, family.title) for link in distinct(cell.heading for cell in cells) for family in own
            )
            panels, columns = [panel for panel in every if panel.places], len(own) if len(own) in (2, 3, 4) else 3
            yield _sketch(f"time-by-size-{structure}", f": {structure} circuits", TIME, panels, columns, looks, [])
    if sized := series.growing(cells, BYTES):
        panels = [family.panel(family.title, series.on_one_link(family.cells, BYTES)) for family in sized]
        links = distinct(cell.heading for family in sized for cell in family.cells)
        words = "Each value is from the first of these networks that gave one:" if len(links) > 1 else "Measured on"
        yield _sketch("bytes-by-size", "", BYTES, panels, 3, looks, [f"{words} {'; '.join(links)}."])


def _sketch(
    name: str,
    subject: str,
    measure: str,
    all_panels: Sequence[Panel],
    columns: int,
    looks: dict[str, Look],
    said: list[str],
) -> Sketch:
    panels = content.first(all_panels, _MAX_PANELS, "panels", said)
    cells = [cell for panel in panels for cell in panel.cells]
    said = [*content.mark_notes(cells, measure), *series.sign_notes(cells, measure), *said]
    said += content.measure_notes(cells, measure)
    quantity = content.quantity(measure, cells)

    def draw() -> Figure:
        across = min(columns, len(panels))
        down = math.ceil(len(panels) / across)
        figure = style.sheet(max(5.5, 0.9 + 2.6 * across), 2.6 * down, series.keys(cells, measure, looks), said)
        all_axes = [figure.add_subplot(down, across, place + 1) for place in range(len(panels))]
        series.draw(all_axes, panels, measure, looks)
        for place, axes in enumerate(all_axes):
            if place % across:
                axes.tick_params(axis="y", labelleft=False)
            else:
                axes.set_ylabel(quantity)
        return figure

    return Sketch(name, f"{quantity} against size{subject}", said, draw)
