"""The four views of time side by side: as tables, and as one screen for the terminal."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence

from bench2pc.base.groups import distinct, grouped
from bench2pc.base.units import format_number
from bench2pc.cells import rows
from bench2pc.cells.cell import Cell, available
from bench2pc.cells.contests import Contest
from bench2pc.cells.measures import BYTES, TIME, VIEWS
from bench2pc.report import notes, shapes, show, words
from bench2pc.report.formats.markdown import markdown_text
from bench2pc.report.run import Run
from bench2pc.report.table import Line, Table

_SCREEN_COLUMNS = 120
_NETWORKS_ACROSS = 2


def data(cell: Cell) -> rows.Data:
    closing = {"lower_bound": cell.lacks_hardware, **rows.medians(cell, "dcap_verify_ms")}
    sizes, why = rows.fields(cell, *shapes.COLUMNS), rows.fields(cell, "steady_detail")
    return rows.of(cell, sizes, rows.results(cell, *VIEWS), closing, why)


def _notes(cells: Sequence[Cell]) -> list[str]:
    meanings = " ".join(notes.VIEW_MEANINGS.values())
    return [meanings, *notes.of_views(cells), *notes.without_further(cells), *notes.conditions(cells)]


def table(run: Run) -> Table:
    cells = available(run.cells)
    lines = (
        Line.of(cell, {"trials": show.trials(cell)} | {show.view(view): show.result(cell[view]) for view in VIEWS})
        for cell in cells
    )
    said = ["Medians, with the 95% intervals of their geometric means.", *notes.legend(cells), *_notes(cells)]
    return Table.of("views", "Four views of time, in ms", lines, said, map(data, cells))


def contests(run: Run) -> list[Contest]:
    """Those of each view that was measured, one view after another."""
    views = [view for view in VIEWS if any(each.fastest for each in run.contests[view])] or list(VIEWS)[:1]
    return [each for view in views for each in run.contests[view]]


def outcome(contest: Contest) -> str:
    if not contest.winner:
        return "none" if contest.fastest else ""
    return contest.winner.label + (f", by {format_number(contest.lead.estimate)}" if contest.lead else "")


def winners(run: Run) -> Table:
    found = contests(run) if run.has_rivals else []
    lines = (Line.across(each.place, show.view(each.measure), outcome(each)) for each in found)
    said = ["The number is the runner-up's time over the winner's. The CSV file has each reason and interval."]
    numbers = (rows.contest(each) | {"view": each.measure} for each in found)
    return Table.of("winners-by-view", "Winners in each view", lines, said + _notes(run.cells), numbers)


def screen(run: Run) -> str:
    """A line for each circuit and backend, with two networks across. It follows tables in Markdown."""
    cells = available(run.cells)
    won = {(each.winner, each.measure) for each in contests(run)}
    headings, lines = distinct(cell.heading for cell in cells), ["Four views of time: medians, in ms"]
    for start in range(0, len(headings), _NETWORKS_ACROSS):
        across = headings[start : start + _NETWORKS_ACROSS]
        lines += _block([cell for cell in cells if cell.heading in across], across, won)
    marks = "A star marks a winner, and ! a cell with under 3 trials, trials that went wrong, or a link that missed."
    said = notes.unavailable(run.cells) + _notes(cells) + notes.doubts(cells)
    wrapped = (textwrap.fill(note, _SCREEN_COLUMNS) for note in (marks, *map(markdown_text, said)))
    return "\n".join([*lines, "", *wrapped]) + "\n"


def _block(cells: Sequence[Cell], headings: Sequence[str], won: set[tuple[Cell | None, str]]) -> Iterator[str]:
    def entry(cell: Cell | None, view: str) -> str:
        if not cell or not cell.is_ok:
            return f"{cell.status} " if cell and view == TIME else ""
        marks = ("*" if (cell, view) in won else "") + ("!" if cell.flags else "")
        return (show.result(cell[view], with_interval=False).main or "-") + (marks or " ")

    def row(own: Sequence[Cell]) -> list[str]:
        on = {cell.heading: cell for cell in own}
        times = (entry(on.get(heading), view) for heading, view in itertools.product(headings, VIEWS))
        sizes = (show.median(cell[BYTES]).main for cell in own)
        return [f"  {markdown_text(own[0].label)}", *times, next(filter(None, sizes), "")]

    circuits = grouped(cells, lambda cell: words.flagged(markdown_text(cell.subject), [shapes.described(cell)]))
    body = {name: list(map(row, grouped(own, lambda cell: cell.label).values())) for name, own in circuits.items()}
    header = ["", *(f"{name} " for _ in headings for name in VIEWS.values()), "bytes"]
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
    for circuit, lines in body.items():
        yield from (circuit, *map(line, lines))
