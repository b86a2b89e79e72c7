"""A run's figures, as files or as matplotlib's objects. Only those that the data supports are made."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from bench2pc.base import plugins
from bench2pc.base.errors import UserError
from bench2pc.report import to_order
from bench2pc.report.figures import content, curves, dots, overview, phases, scaling, style, wins
from bench2pc.report.figures.content import Sketch
from bench2pc.report.figures.style import colour
from bench2pc.report.frames import BYTES, TIME, Measure
from bench2pc.report.run import Run

__all__ = ["Drawn", "colour", "comparison", "draw_all", "figure", "names", "of_studies", "ordered", "save"]


@dataclass(frozen=True)
class Drawn:
    name: str
    title: str
    caption: str


def of_studies(run: Run) -> list[Sketch]:
    """The `more` of the functions below. A study's `report` need not have `sketches`."""
    parts = (plugins.part(name, "report") for name in run.summary["study"].dropna().unique())
    return [sketch for part in parts if part and hasattr(part, "sketches") for sketch in part.sketches(run)]


def _sketches(trials: pd.DataFrame, summary: pd.DataFrame, more: Sequence[Sketch]) -> list[Sketch]:
    cells = content.labelled(summary)
    return [
        *overview.sketches(cells),
        *wins.sketches(trials, cells),
        *scaling.sketches(cells),
        *curves.sweeps(cells),
        *phases.sketches(trials, cells),
        dots.sketch("time", cells, TIME, dots.MOST_ROWS_IN_A_REPORT),
        dots.sketch("bytes", cells, BYTES, dots.MOST_ROWS_IN_A_REPORT),
        *more,
    ]


def names(trials: pd.DataFrame, summary: pd.DataFrame, more: Sequence[Sketch] = ()) -> list[str]:
    """The figures that the data supports. `time` and `bytes` are always among them."""
    return [sketch.name for sketch in _sketches(trials, summary, more)]


def figure(name: str, trials: pd.DataFrame, summary: pd.DataFrame, more: Sequence[Sketch] = ()) -> Figure:
    """One of the figures that `names` lists."""
    sketches = {sketch.name: sketch for sketch in _sketches(trials, summary, more)}
    if name not in sketches:
        raise UserError(f"these results have no figure {name!r}, only {', '.join(sketches)}")
    with style.applied():
        return style.settle(sketches[name].draw())


def ordered(run: Run, column: str, against: str | None = None) -> Figure:
    """Curves of one measure against an axis, or without an axis a mark for each cell."""
    cells, measure = content.labelled(to_order.with_shares(run.summary)), to_order.measure(column)
    sketch = curves.sketch(cells, measure, against) if against else dots.sketch(column, cells, measure)
    with style.applied():
        return style.settle(sketch.draw())


def save(drawn: Figure, path: Path) -> None:
    """In the format that the suffix names."""
    if (suffix := path.suffix.lower().removeprefix(".")) not in style.METADATA:
        raise UserError(f"{path}: a figure's name must end in .pdf, .svg or .png")
    with style.applied():
        drawn.savefig(path, metadata=style.METADATA[suffix])


def draw_all(trials: pd.DataFrame, summary: pd.DataFrame, folder: Path, more: Sequence[Sketch] = ()) -> list[Drawn]:
    """Writes each figure as `<name>.pdf`, `.svg` and `.png`."""
    sketches = _sketches(trials, summary, more)
    for sketch in sketches:
        _write(sketch, folder / sketch.name)
        # A figure's parts refer to each other, so only the collector frees its pixels.
        gc.collect(1)
    return [Drawn(sketch.name, sketch.title, " ".join(sketch.notes)) for sketch in sketches]


def comparison(summary: pd.DataFrame, measure: Measure, stem: Path) -> None:
    """Writes the dot plot of every cell to `stem`, as PNG, SVG and PDF."""
    _write(dots.sketch(stem.name, content.labelled(summary), measure), stem)


def _write(sketch: Sketch, stem: Path) -> None:
    with style.applied():
        style.save(style.settle(sketch.draw()), stem)
