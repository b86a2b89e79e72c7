"""A run's figures, as files or as matplotlib's objects."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from bench2pc.report.figures import dots
from bench2pc.report.figures.dots import colour
from bench2pc.report.frames import BYTES, TIME, Measure

__all__ = ["Drawn", "colour", "comparison", "draw_all", "figure", "names"]

_MEASURES = {"time": TIME, "bytes": BYTES}


@dataclass(frozen=True)
class Drawn:
    name: str
    title: str
    caption: str


def names(trials: pd.DataFrame, summary: pd.DataFrame) -> list[str]:
    """The figures that the data supports."""
    return list(_MEASURES)


def figure(name: str, trials: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    return dots.draw(summary, _MEASURES[name])


def draw_all(trials: pd.DataFrame, summary: pd.DataFrame, folder: Path) -> list[Drawn]:
    """Writes each figure that the data supports as `<name>.pdf`, `.svg` and `.png`."""
    for name, measure in _MEASURES.items():
        comparison(summary, measure, folder / name)
    return [Drawn(name, measure.title_for(summary), "Medians.") for name, measure in _MEASURES.items()]


def comparison(summary: pd.DataFrame, measure: Measure, stem: Path) -> None:
    """Writes `stem` as PNG, SVG and PDF."""
    with mpl.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
        drawing = dots.draw(summary, measure)
        for suffix in ("png", "svg", "pdf"):
            drawing.savefig(stem.with_suffix(f".{suffix}"), dpi=150)
