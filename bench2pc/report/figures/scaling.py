"""Time and bytes against a circuit's size."""

from collections.abc import Iterator, Sequence

from bench2pc.base.groups import distinct
from bench2pc.cells.cell import Cell
from bench2pc.cells.measures import BYTES, TIME
from bench2pc.report.figures import content, series, style
from bench2pc.report.figures.content import Sketch
from bench2pc.workloads.sources import FUNCTIONS, STRUCTURES

_MAX_PANELS = 36


def sketches(cells: Sequence[Cell]) -> Iterator[Sketch]:
    """For time, a figure for each structure. For bytes, which the network does not change, one for them all."""
    looks, timed = style.looks(cells), series.growing(cells, TIME)
    headings = distinct(cell.heading for cell in cells)
    # From a fixed list, because it goes into the names of files.
    for structure in (*STRUCTURES, "universal", *FUNCTIONS):
        if own := [family for family in timed if family.structure == structure]:
            every, said = (family.on(link, family.title) for link in headings for family in own), list[str]()
            panels = content.first([panel for panel in every if panel.places], _MAX_PANELS, "panels", said)
            across, against = len(own) if len(own) in (2, 3, 4) else 3, f"size: {structure} circuits"
            yield series.sketch(f"time-by-size-{structure}", against, panels, TIME, looks, said, across)
    if sized := series.growing(cells, BYTES):
        links = distinct(cell.heading for family in sized for cell in family.cells)
        words = "Each value is from the first of these networks that gave one:" if len(links) > 1 else "Measured on"
        said = [f"{words} {'; '.join(links)}."]
        families = content.first(sized, _MAX_PANELS, "panels", said)
        panels = [family.panel(family.title, series.on_one_link(family.cells, BYTES)) for family in families]
        yield series.sketch("bytes-by-size", "size", panels, BYTES, looks, said, 3)
