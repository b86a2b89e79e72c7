"""A table of the cells and measures that the user names."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bench2pc.base import patterns
from bench2pc.base.errors import UserError
from bench2pc.cells import measures, rows
from bench2pc.cells.best import standings
from bench2pc.cells.cell import Cell, checked
from bench2pc.cells.measures import BYTE_VIEWS, BYTES, RANKED_BYTES, TIME, VIEWS
from bench2pc.report import families, notes, views
from bench2pc.report.formats import latex, markdown, spreadsheet
from bench2pc.report.table import Table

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


def _heading(measure: str, names: Sequence[str]) -> str:
    whole = measures.whole(measure)
    if whole == BYTES and BYTE_VIEWS.keys() & names <= {BYTES}:
        return "bytes" if measure == whole else "bytes per instance"
    if whole in VIEWS or whole in BYTE_VIEWS:
        heading = f"{VIEWS[whole]}, ms" if whole in VIEWS else f"{BYTE_VIEWS[whole]}, bytes"
        return heading if measure == whole else f"{heading} per instance"
    return rows.column(measure)


def table(cells: Sequence[Cell], names: Sequence[str]) -> Table:
    """A row for each cell, and a column for each measure. What all rows share goes into the title."""
    usual = (TIME, BYTES, *views.with_values(cells, RANKED_BYTES))
    names = [checked(each, cells) for each in dict.fromkeys(names or usual)]
    found, with_forms = views.at_best(cells, names), any(cell.form for cell in cells)
    lines = [views.line(values, (_heading(name, names) for name in names)) for values in found]
    title = "Costs of secure two-party computation"
    if len({cell.subject for cell in cells}) == 1:
        title += f" on {cells[0].subject}"
        lines = [line._replace(keys={"backend": line.keys["backend"]}) for line in lines]
    said = [
        "Medians of the ok trials. Brackets hold the geometric mean's 95% interval, if three or more trials differ.",
        *notes.legend(cells),
        *notes.of_measures(cells, names),
        *notes.caveats(cells),
    ]
    data = (rows.at_best(values, with_forms, {"adversary": values[0].cell.adversary_class}) for values in found)
    return Table.of("bench2pc", title, lines, said, rows.marked(data, cells))


def of_families(cells: Sequence[Cell]) -> Table:
    if not (found := families.table(cells, list(standings(cells)))).rows:
        raise UserError("no circuit has backends of two families here, so there is nothing to set side by side")
    return replace(found, data=rows.marked(found.data, cells)).noting(*notes.doubts(cells), notes.setting(cells))


def text(table: Table, form: str) -> str:
    if form not in FORMATS:
        raise UserError(f"the format must be one of {', '.join(FORMATS)}")
    return FORMATS[form](table)
