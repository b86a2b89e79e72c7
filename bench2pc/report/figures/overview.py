"""The headline: one family of circuits, with its time on two networks and its bytes."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from bench2pc.report.figures import content, series, style
from bench2pc.report.figures.content import Sketch
from bench2pc.report.frames import BYTES, TIME


def sketches(cells: pd.DataFrame) -> Iterator[Sketch]:
    """Of the parallel AND circuits, which the thesis's headline is about, or else of the family with the most ANDs."""
    candidates = [
        family
        for family in series.growing(cells, TIME.column)
        if family.cells.loc[family.cells[TIME.column] > 0, "label"].nunique() > 1
    ]
    if not candidates:
        return
    family = max(
        candidates,
        key=lambda each: (
            -each.batch,
            (each.structure, each.kind) == ("parallel", "and"),
            each.cells["and_gates"].max(),
        ),
    )
    # The networks with the shortest and the longest round trip.
    by_rtt = family.cells.sort_values("rtt_ms", na_position="first", kind="stable")["link"]
    links = list(dict.fromkeys([by_rtt.iloc[0], by_rtt.iloc[-1]]))
    timed = family.cells[family.cells["link"].isin(links)]
    sized = series.on_one_link(timed, BYTES.column)
    notes = content.mark_notes(timed, TIME.column)
    notes += dict.fromkeys([*series.sign_notes(timed, TIME.column), *series.sign_notes(sized, BYTES.column)])
    notes += content.caveats(timed, timed=True)

    def draw() -> Figure:
        looks = style.looks(cells)
        keys = style.keys({label: look for label, look in looks.items() if label in set(timed["label"])})
        figure = style.sheet(3 * (len(links) + 1), 2.6, keys | series.sign_keys(timed, TIME.column), notes)
        *time_axes, bytes_axes = figure.subplots(1, len(links) + 1)
        series.scale(time_axes, timed, TIME.column)
        for axes, link in zip(time_axes, links, strict=True):
            title = f"{content.quantity(TIME, timed)}\n{link}"
            series.panel(axes, family, timed[timed["link"] == link], TIME.column, looks, title)
        series.scale([bytes_axes], sized, BYTES.column)
        used = " and ".join(sized["network"].unique())
        series.panel(bytes_axes, family, sized, BYTES.column, looks, f"{content.quantity(BYTES, timed)}\non {used}")
        for axes in figure.axes:
            axes.set_xlabel(style.wrapped(f"{family.size_title} ({family.title})", 40))
        return figure

    yield Sketch("overview", f"Time and traffic against size: {family.title}", notes, draw)
