"""The four views of time side by side: as tables, and as one screen for the terminal."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from bench2pc.report import captions, shapes, tables
from bench2pc.report.costs import conditions
from bench2pc.report.formats.markdown import markdown_text
from bench2pc.report.frames import BYTES, VIEWS, Cell, medians_of, rows_of
from bench2pc.report.run import Run
from bench2pc.report.table import Table

MEANINGS = " ".join(captions.VIEW_MEANINGS.values())
_SCREEN_COLUMNS = 120
_NETWORKS_ACROSS = 2


def frame(run: Run) -> pd.DataFrame:
    """A row for each available cell. A view is empty unless the cell has `ok` trials with it."""
    cells = run.cells[run.cells["status"] != "unavailable"]
    numbers = [f"{view}{end}" for view in VIEWS for end in ("", "_low", "_high")]
    mock = [captions.lacks_hardware(cell) for cell in rows_of(cells[["enclave_mode"]])]
    return cells.assign(**{name: cells[name].where(cells["status"] == "ok") for name in numbers}, lower_bound=mock)[
        ["label", *tables.IDENTITY, *shapes.COLUMNS, *numbers, "lower_bound", "dcap_verify_ms", "steady_detail"]
    ]


def without_further(cells: pd.DataFrame) -> list[str]:
    ok = cells[cells["status"] == "ok"]
    if ok["study"].isna().any() and ok["steady_ms"].isna().all() and ok["steady_detail"].isna().all():
        return ["No further evaluation was measured. A config asks for them with its key evaluations."]
    reasons = ok.dropna(subset="steady_detail").groupby("steady_detail", sort=False)["label"].unique()
    return [f"{captions.listing(labels)}: no further evaluation. {why}" for why, labels in reasons.items()]


def _notes(cells: pd.DataFrame) -> list[str]:
    return [
        MEANINGS,
        *captions.cold_caveats(cells),
        *captions.rebuilding(cells),
        *without_further(cells),
        *conditions(cells),
    ]


def _time(cell: Cell, view: str) -> str:
    return captions.at_least(cell, view) if cell["status"] == "ok" else ""


def table(run: Run) -> Table:
    cells = run.cells[run.cells["status"] != "unavailable"]

    def entry(cell: Cell, view: str) -> str:
        ends = [captions.number(cell[f"{view}_{end}"], view) for end in ("low", "high")]
        return captions.flagged(_time(cell, view), [" to ".join(ends)] * all(ends))

    rows = [
        [cell["subject"], cell["label"], tables.trial_count(cell), *(entry(cell, view) for view in VIEWS)]
        for cell in medians_of(cells, *VIEWS)
    ]
    notes = ["Medians, with the 95% intervals of their geometric means.", *tables.legend(cells), *_notes(cells)]
    header, data = ["circuit", "backend", "trials", *VIEWS.values()], frame(run).drop(columns="label")
    return Table("views", "Four views of time, in ms", header, rows, 2, notes, cells["heading"].tolist(), data)


def winners_frame(run: Run) -> pd.DataFrame:
    """The winners of each view that was measured, one view after another."""
    found = [run.winners[view].assign(view=view) for view in VIEWS]
    return pd.concat([each for each in found if each["fastest"].notna().any()] or found[:1], ignore_index=True)


def winners(run: Run) -> Table:
    found = winners_frame(run)
    if run.cells.loc[run.cells["status"] != "unavailable", "label"].nunique() < 2:
        found = found.iloc[:0]

    def entry(row: Any) -> str:
        if pd.isna(row["winner"]):
            return "" if pd.isna(row["fastest"]) else "none"
        return str(row["winner"]) + f", by {captions.number(row['ratio'])}" * bool(pd.notna(row["ratio"]))

    columns, rows, groups = tables.pivot(
        (row["heading"], (row["subject"],), VIEWS[row["view"]], entry(row)) for row in rows_of(found)
    )
    notes = ["The number is the runner-up's time over the winner's. The CSV file has each reason and interval."]
    data = found.drop(columns=["subject", "heading", "tied_with"])
    title, header = "Winners in each view", ["circuit", *columns]
    return Table("winners-by-view", title, header, rows, len(header), notes + _notes(run.cells), groups, data)


def screen(run: Run) -> str:
    """A line for each circuit and backend, with two networks across. It follows tables in Markdown."""
    cells = run.cells[run.cells["status"] != "unavailable"]
    won = {(row["subject"], row["heading"], row["winner"], row["view"]) for row in rows_of(winners_frame(run))}
    headings, lines = cells["heading"].unique().tolist(), ["Four views of time: medians, in ms"]
    for start in range(0, len(headings), _NETWORKS_ACROSS):
        across = headings[start : start + _NETWORKS_ACROSS]
        lines += _block(cells[cells["heading"].isin(across)], across, won)
    marks = "A star marks a winner, and ! a cell with under 3 trials, trials that went wrong, or a link that missed."
    missing = run.cells.loc[~run.cells["label"].isin(cells["label"]), "label"].unique()
    notes = [f"Unavailable: {', '.join(missing)}."] * bool(len(missing)) + _notes(cells)
    return (
        "\n".join([*lines, "", *(textwrap.fill(note, _SCREEN_COLUMNS) for note in (marks, *map(markdown_text, notes)))])
        + "\n"
    )


def _block(cells: pd.DataFrame, headings: Sequence[str], won: set[tuple[Any, ...]]) -> Iterator[str]:
    def entry(cell: Cell | None, view: str) -> str:
        if cell is None or cell["status"] != "ok":
            return f"{cell['status']} " if cell and view == "total_ms" else ""
        mark = "*" * ((cell["subject"], cell["heading"], cell["label"], view) in won)
        return (_time(cell, view) or "-") + (mark + "!" * bool(tables.marks(cell, of_times=False)) or " ")

    lines: dict[str, dict[str, dict[str, Cell]]] = {}
    for cell in medians_of(cells):
        circuit = captions.flagged(markdown_text(cell["subject"]), [shapes.words(cell)])
        lines.setdefault(circuit, {}).setdefault(cell["label"], {})[cell["heading"]] = cell
    header, body = ["", *(f"{name} " for _ in headings for name in VIEWS.values()), "bytes"], dict[str, Any]()
    for circuit, backends in lines.items():
        for label, own in backends.items():
            entries = (entry(own.get(heading), view) for heading, view in itertools.product(headings, VIEWS))
            sizes = (captions.number(each[BYTES.column], BYTES.column) for each in own.values())
            body.setdefault(circuit, []).append([f"  {markdown_text(label)}", *entries, next(filter(None, sizes), "")])
    widths = [1 + max(map(len, column)) for column in zip(header, *itertools.chain(*body.values()), strict=True)]
    spans = [sum(widths[start : start + len(VIEWS)]) for start in range(1, len(widths) - 1, len(VIEWS))]
    headings = list(map(markdown_text, headings))
    # A network's name stands above its four columns, which make room for it.
    for place, (heading, span) in enumerate(zip(headings, spans, strict=True)):
        widths[1 + place * len(VIEWS)] += max(0, len(heading) + 3 - span) + 2

    def line(row: Sequence[str]) -> str:
        return (row[0].ljust(widths[0]) + "".join(map(str.rjust, row[1:], widths[1:]))).rstrip()

    yield ""
    yield " " * widths[0] + "".join(
        f"{heading} ".rjust(max(span, len(heading) + 3) + 2) for heading, span in zip(headings, spans, strict=True)
    )
    yield line(header)
    for circuit, rows in body.items():
        yield from (circuit, *map(line, rows))
