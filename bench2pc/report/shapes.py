"""A circuit's shape decides the comparison: GMW pays for its depth, and every backend for its input bits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from bench2pc.report import captions, statistics, tables
from bench2pc.report.frames import PROTOCOL, TIME, Cell, medians_of, rows_of
from bench2pc.report.run import Run
from bench2pc.report.table import Table

COLUMNS = ("and_depth", "input_bits")
_WHOLE = "{:,.0f}".format
_MOST_KINDS = 10


def words(cell: Any) -> str:
    """Empty for a workload that is no circuit."""
    if any(pd.isna(cell[name]) for name in COLUMNS):
        return ""
    return f"AND depth {_WHOLE(cell['and_depth'])}, {captions.count(int(cell['input_bits']), 'input bit')}"


def added_to(table: Table, run: Run) -> Table:
    """A table whose rows are circuits gets two more columns."""
    cells = run.cells.dropna(subset=list(COLUMNS))
    if table.header[0] != "circuit" or "AND depth" in table.header or cells.empty:
        return table
    sizes = {
        name: [_WHOLE(cell[each]) for each in COLUMNS]
        for cell in rows_of(cells.drop_duplicates("subject"))
        for name in (cell["subject"], captions.circuit(cell))
    }
    data = table.data
    if data is not None and COLUMNS[0] not in data:
        known = cells.drop_duplicates("circuit").set_index("circuit")
        data = data.assign(**{name: data["circuit"].map(known[name]) for name in COLUMNS})
    programmed = ["Input bits include a universal circuit's programming."] * bool(cells["programming_bits"].any())
    return replace(
        table,
        header=[*table.header, "AND depth", "input bits"],
        rows=[[*row, *sizes.get(row[0], ["", ""])] for row in table.rows],
        notes=[*programmed, *table.notes],
        data=data,
    )


def _kind(cell: Cell) -> str:
    name = str(cell["circuit"] if pd.isna(cell["structure"]) else cell["structure"])
    return captions.circuit({**cell, "circuit": name})


def of_wins(run: Run, contests: pd.DataFrame) -> Iterator[str]:
    """For each winner, the circuits that it wins on."""
    circuits = run.cells.dropna(subset=list(COLUMNS)).drop_duplicates("subject")
    for winner, won in contests.groupby("winner", sort=False):
        if not (own := circuits[circuits["subject"].isin(won["subject"])]).empty:
            kinds = list(dict.fromkeys(map(_kind, rows_of(own))))
            named = captions.listing(kinds) if len(kinds) <= _MOST_KINDS else f"{len(kinds):,} kinds of"
            depth, bits = (captions.span(own[name], _WHOLE) for name in COLUMNS)
            only = ", none of which has an AND" * (not own["and_gates"].any())
            yield f"{winner} wins on {named} circuits{only} (AND depth {depth}; {bits} input bits)."


def rankings(run: Run, heading: str) -> tuple[list[str], list[str]]:
    """On the largest circuit of each kind: the backends that change places, and each kind's order of the first time."""
    cells = run.cells[(run.cells["heading"] == heading) & (run.cells["status"] != "unavailable")]
    cells = cells[cells["timing"] == PROTOCOL]
    measured = cells[cells["status"] == "ok"].dropna(subset=list(COLUMNS))
    by_size = measured.sort_values(["and_gates", "gates", "batch"], ascending=[True, True, False], kind="stable")
    largest = {_kind(cell): cell["subject"] for cell in medians_of(by_size)}
    kinds = {subject: kind for kind, subject in list(largest.items())[-_MOST_KINDS:]}
    if len(kinds) < 2:
        return [], []
    cells = cells[cells["subject"].isin(kinds)]
    trials = run.trials[run.cell_of_trial.isin(cells.index)]
    leads: dict[tuple[str, str], list[str]] = {}
    for ahead, behind in statistics.leads(trials, TIME.column, cells):
        leads.setdefault((ahead["label"], behind["label"]), []).append(kinds[ahead["subject"]])
    changes: dict[tuple[str, str, str], list[str]] = {}
    for (one, other), where in leads.items():
        if (elsewhere := leads.get((other, one))) and (len(where), one) < (len(elsewhere), other):
            changes.setdefault((one, captions.listing(where), captions.listing(elsewhere)), []).append(other)
    return [
        f"{one} is ahead of {captions.listing(others)} on {where}, and behind on {elsewhere}."
        for (one, where, elsewhere), others in changes.items()
    ], [_order(rows_of(each.sort_values(TIME.column))) for _, each in cells.groupby("subject", sort=False)]


def _order(cells: Sequence[Cell]) -> str:
    def place(cell: Cell) -> str:
        if cell["status"] != "ok":
            return f"{cell['label']} {cell['status']}"
        return captions.flagged(f"{cell['label']} {captions.duration(cell[TIME.column])}", tables.marks(cell, False))

    return f"{cells[0]['subject']} ({words(cells[0])}): {', '.join(map(place, cells))}."
