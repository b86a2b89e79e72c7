"""A table of the cells and measures that the user names."""

from collections.abc import Callable, Sequence

from bench2pc.base import patterns
from bench2pc.base.errors import UserError
from bench2pc.cells import measures, rows
from bench2pc.cells.cell import Cell
from bench2pc.cells.measures import BYTES, TIME, VIEWS
from bench2pc.report import notes, show, words
from bench2pc.report.formats import latex, markdown, spreadsheet
from bench2pc.report.table import Line, Table

FORMATS: dict[str, Callable[[Table], str]] = {
    "markdown": markdown.document,
    "csv": spreadsheet.document,
    "latex": latex.fragment,
}


def chosen(
    cells: Sequence[Cell], backends: Sequence[str], circuits: Sequence[str], networks: Sequence[str]
) -> list[Cell]:
    """Those that match. An axis without patterns is kept whole."""
    axes = {
        "backends": (backends, ["backend", "label"]),
        "circuits": (circuits, ["circuit", "subject"]),
        "networks": (networks, ["network"]),
    }
    kept = list(cells)
    for axis, (wanted, names) in axes.items():
        if wanted:
            called = {cell: [getattr(cell, name) for name in names] for cell in cells}
            known = [each for own in called.values() for each in own]
            matching = set(patterns.matching(f"these results' {axis}", known, wanted))
            kept = [cell for cell in kept if matching.intersection(called[cell])]
    if not kept:
        raise UserError("no cell matches all of the filters")
    return kept


def _heading(measure: str) -> str:
    whole = measures.whole(measure)
    heading = f"{VIEWS[whole]}, ms" if whole in VIEWS else "bytes" if whole == BYTES else whole
    return heading if measure == whole else f"{heading} per instance"


def table(cells: Sequence[Cell], names: Sequence[str]) -> Table:
    """A row for each cell, and a column for each measure. What all rows share goes into the title."""
    names = [measures.checked(each) for each in dict.fromkeys(names or (TIME, BYTES))]
    timed, one_circuit = any(map(measures.is_time, names)), len({cell.subject for cell in cells}) == 1

    def row(cell: Cell) -> Line:
        items = {"trials": show.trials(cell, timed)}
        for name in names:
            # Sizes seldom vary, and an interval of no width says nothing.
            digits, interval = words.digits(name), cell[name].interval
            items[_heading(name)] = show.result(cell[name], digits(interval.low) != digits(interval.high))
        line = Line.of(cell, items)
        return line._replace(keys={"backend": line.keys["backend"]}) if one_circuit else line

    said = [
        "Medians of the ok trials. Brackets hold the geometric mean's 95% interval, if three or more trials differ.",
        *notes.legend(cells),
        *notes.of_measures(cells, names),
        *notes.caveats(cells),
    ]
    data = (rows.of(cell, rows.fields(cell, "adversary"), rows.results(cell, *names)) for cell in cells)
    title = "Costs of secure two-party computation" + (f" on {cells[0].subject}" if one_circuit else "")
    return Table.of("bench2pc", title, map(row, cells), said, rows.marked(data, cells))


def text(table: Table, form: str) -> str:
    if form not in FORMATS:
        raise UserError(f"the format must be one of {', '.join(FORMATS)}")
    return FORMATS[form](table)
