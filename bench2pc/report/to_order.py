"""A table or a figure of the cells and measures that the user names."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from bench2pc.base import patterns
from bench2pc.base.errors import UserError
from bench2pc.records.fields import PER_INSTANCE, SIZES, TIMES
from bench2pc.records.record import Record
from bench2pc.report import captions, tables
from bench2pc.report.formats import latex, markdown, spreadsheet
from bench2pc.report.frames import BYTES, TIME, VIEWS, Cell, Measure, rows_of, with_one_party_input
from bench2pc.report.run import Run
from bench2pc.report.table import Table

FORMATS = {"markdown": markdown.document, "csv": spreadsheet.document, "latex": latex.fragment}
MEASURES = (*TIMES, *SIZES, *PER_INSTANCE.values())
_WHOLE = {share: whole for whole, share in PER_INSTANCE.items()}


def chosen(run: Run, backends: Sequence[str], circuits: Sequence[str], networks: Sequence[str]) -> Iterator[Record]:
    """The records of the cells that match. An axis without patterns is kept whole."""
    cells = run.cells
    axes = {
        "backends": (backends, ["backend", "label"]),
        "circuits": (circuits, ["circuit", "subject"]),
        "networks": (networks, ["network"]),
    }
    for axis, (wanted, columns) in axes.items():
        if wanted:
            names = patterns.matching(f"these results' {axis}", run.cells[columns].to_numpy().ravel(), wanted)
            cells = cells[cells[columns].isin(names).any(axis=1)]
    if cells.empty:
        raise UserError("no cell matches all of the filters")
    return itertools.compress(run.records, run.cell_of_trial.isin(cells.index))


def measure(column: str) -> Measure:
    if column not in MEASURES:
        raise UserError(f"{column!r} is not a measure. There are {', '.join(MEASURES)}")
    known = {each.column: each for whole in (TIME, BYTES) for each in (whole, whole.per_instance)}
    return known.get(column) or Measure(column, f"Time, {VIEWS[column]}, in ms" if column in VIEWS else column)


def with_shares(cells: pd.DataFrame) -> pd.DataFrame:
    """Adds the intervals of the costs per instance."""
    ends = ((share, whole, end) for share, whole in _WHOLE.items() for end in ("_low", "_high"))
    return cells.assign(**{share + end: cells[whole + end] / cells["batch"] for share, whole, end in ends})


def _heading(column: str) -> str:
    whole = _WHOLE.get(column, column)
    words = f"{VIEWS[whole]}, ms" if whole in VIEWS else "bytes" if whole == BYTES.column else whole
    return words + " per instance" * (column in _WHOLE)


def _entry(cell: Cell, column: str) -> str:
    if cell["status"] != "ok":
        return ""
    ends = dict.fromkeys(captions.number(cell[f"{column}_{end}"], column) for end in ("low", "high"))
    # Sizes seldom vary, and an interval of no width says nothing.
    interval = [" to ".join(ends)] * (len(ends) > 1)
    return captions.flagged(captions.at_least(cell, column), interval)


def table(run: Run, columns: Sequence[str]) -> Table:
    """A row for each cell, and a column for each measure. What all rows share goes into the title."""
    columns = [measure(each).column for each in dict.fromkeys(columns or (TIME.column, BYTES.column))]
    cells = with_shares(run.cells)
    timed = any("_ms" in each for each in columns)
    keys = {"subject": "circuit", "label": "backend"}
    title = "Costs of secure two-party computation"
    if cells["subject"].nunique() == 1:
        title += f" on {cells['subject'].iloc[0]}"
        del keys["subject"]
    rows = [
        [*(cell[key] for key in keys), tables.trial_count(cell, timed), *(_entry(cell, each) for each in columns)]
        for cell in rows_of(cells)
    ]
    notes = [
        "Medians of the ok trials. Brackets hold the geometric mean's 95% interval, if three or more trials differ.",
        *tables.legend(cells),
        *captions.of_measures(cells, columns),
        *captions.caveats(cells),
    ]
    numbers = [each + end for each in columns for end in ("", "_low", "_high")]
    data = cells[[*tables.IDENTITY, "adversary"]].join(cells[numbers].where(cells["status"] == "ok", axis=0))
    data = with_one_party_input(data, cells)
    header = [*keys.values(), "trials", *map(_heading, columns)]
    return Table("bench2pc", title, header, rows, len(keys), notes, cells["heading"].tolist(), data)


def text(run: Run, columns: Sequence[str], form: str, notices: Sequence[str] = ()) -> str:
    if form not in FORMATS:
        raise UserError(f"the format must be one of {', '.join(FORMATS)}")
    found = table(run, columns)
    return str(FORMATS[form](replace(found, notes=[*found.notes, *notices])))  # type: ignore[operator]
