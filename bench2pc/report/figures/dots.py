"""Figures: a panel for each network, a row for each circuit and batch, and a mark for each backend."""

import itertools
import textwrap
from collections.abc import Sequence

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter

from bench2pc.record import circuit_label
from bench2pc.report import captions
from bench2pc.report.frames import Measure, with_batch

# Okabe and Ito's palette, which colour-blind readers can tell apart. A backend has its colour everywhere.
_COLOURS = {"sgx": "#009E73", "yao": "#56B4E9", "gmw": "#E69F00", "aby-yao": "#0072B2", "aby-gmw": "#D55E00"}
_OTHER_COLOURS = ("#CC79A7", "#000000", "#999999")
_MARKERS = "osD^v<>PX"
_MAX_HEIGHT_INCHES = 200


def draw(summary: pd.DataFrame, measure: Measure) -> Figure:
    cells = with_batch(summary).assign(label=summary.apply(captions.backend, axis=1))
    shown = cells[cells["status"] != "unavailable"]
    styles, others = {}, itertools.cycle(_OTHER_COLOURS)
    for (label, backend), marker in zip(
        dict(shown[["label", "backend"]].to_numpy()).items(), itertools.cycle(_MARKERS)
    ):
        styles[label] = (_COLOURS.get(backend) or next(others), marker)
    circuits = list(dict.fromkeys(zip(cells["circuit"], cells["batch"], strict=True)))
    panels = [group for _, group in cells.groupby(["network", "link_type"], sort=False)]

    notes = ["Medians, with lines from the least to the greatest trial.", *captions.caveats(shown)]
    if (cells["status"] == "disturbed").any():
        notes.append("Hollow: all trials were disturbed.")
    unavailable = cells.loc[cells["status"] == "unavailable", "label"].unique()
    # One that has marks as well can be unavailable for nothing but batches.
    if missing := [label + " in batches above 1" * (label in styles) for label in unavailable]:
        notes.append(f"Unavailable: {', '.join(missing)}.")

    # Users' names stay text, whatever `$` they hold, and never reach TeX, whatever a matplotlibrc says.
    with mpl.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
        width = 3 + 4 * len(panels)
        height = min(_MAX_HEIGHT_INCHES, 2 + len(circuits) * (0.2 + 0.08 * len(styles)))
        figure = Figure(figsize=(width, height), layout="constrained")
        all_axes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, panel in zip(all_axes, panels, strict=True):
            _draw(axes, panel, measure, circuits, styles)
            axes.set_xlabel(measure.title_for(cells))
        keys = [Line2D([], [], color=colour, marker=marker, linestyle="") for colour, marker in styles.values()]
        figure.legend(keys, list(styles), loc="outside upper center", ncols=max(1, min(6, len(styles))), frameon=False)
        figure.supxlabel(textwrap.fill(" ".join(notes), 16 * width), fontsize=8, color="#444444")
    return figure


def _draw(
    axes: Axes,
    cells: pd.DataFrame,
    measure: Measure,
    circuits: Sequence[tuple[str, int]],
    styles: dict[str, tuple[str, str]],
) -> None:
    for _, cell in cells[cells["label"].isin(styles)].iterrows():
        colour, marker = styles[cell["label"]]
        y = circuits.index((cell["circuit"], cell["batch"])) + 0.8 * (
            (list(styles).index(cell["label"]) + 0.5) / len(styles) - 0.5
        )
        if cell[measure.column] > 0:
            axes.plot([cell[f"{measure.column}_min"], cell[f"{measure.column}_max"]], [y, y], color=colour)
            face = "white" if cell["status"] == "disturbed" else colour
            axes.plot(cell[measure.column], y, marker=marker, markersize=5, color=colour, markerfacecolor=face)
        else:
            words = f"{cell['label']}: {0 if cell[measure.column] == 0 else cell['status']}"
            axes.text(
                0.99, y, words, transform=axes.get_yaxis_transform(), ha="right", va="center", color=colour, size=7
            )
    for row in range(0, len(circuits), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#F3F3F3", zorder=0)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter() if measure.column.endswith("_bytes") else "{x:,.10g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(range(len(circuits)), [textwrap.fill(circuit_label(*row), 45) for row in circuits])
    axes.set_ylim(len(circuits) - 0.5, -0.5)
    axes.set_title(captions.network(cells.iloc[0]), fontsize=10)
    axes.grid(axis="x", color="#DDDDDD")


def colour(backend: str) -> str:
    return _COLOURS.get(backend, _OTHER_COLOURS[0])
