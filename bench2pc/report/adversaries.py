"""Backends beside those that resist the same adversary, and what resisting a cheating peer costs."""

from collections.abc import Sequence
from dataclasses import replace

from bench2pc.base.groups import grouped
from bench2pc.cells import contests, rows
from bench2pc.cells.cell import Cell, available
from bench2pc.cells.contests import Contest
from bench2pc.cells.measures import BYTES, TIME, VIEWS, unit
from bench2pc.records.traits import ADVERSARIES
from bench2pc.report import notes, show, views
from bench2pc.report.run import Run
from bench2pc.report.show import Entry
from bench2pc.report.table import Line, Table

_NO_FIGURE = {"disturbed": "was disturbed", "skipped": "was skipped", "timeout": "timed out"}
# Each has an adversary, and an enclave or none.
_KINDS = {
    "semi-honest, best": ("semi-honest", False),
    "malicious, best without an enclave": ("malicious", False),
    "malicious, with an enclave": ("malicious", True),
}


def among_equals(run: Run) -> list[Contest]:
    """Among each adversary's backends, in each view and in bytes. Empty unless both have some."""
    kinds = grouped(available(run.cells), lambda cell: cell.adversary)
    if not kinds.keys() >= set(ADVERSARIES):
        return []
    return [
        each
        for kind in sorted(ADVERSARIES)
        for view in (*VIEWS, BYTES)
        for each in contests.contests(kinds[kind], view)
    ]


def data(contest: Contest) -> rows.Data:
    return {"adversary": contest.place.adversary, "view": contest.measure} | rows.contest(contest)


def winners(run: Run) -> Table:
    def row(each: Contest) -> Line:
        column = show.view(each.measure) if each.measure in VIEWS else "bytes"
        outcome = f"{each.fastest.label}, alone" if each.fastest and each.is_alone else views.outcome(each)
        return Line.across(each.place, column, outcome, adversary=str(each.place.adversary))

    found = [each for each in among_equals(run) if each.fastest]
    said = [
        "The number is the runner-up's cost over the winner's. The CSV file has each reason and interval.",
        "Bytes are compared among the backends that finished.",
        *notes.conditions(run.cells),
    ]
    title = "Winners among the backends that resist the same adversary"
    return Table.of("winners-by-adversary", title, map(row, found), said, map(data, found))


def _best(cells: Sequence[Cell], measure: str) -> tuple[Cell | None, Entry]:
    """With the cells that might have been the best. What is too slow to finish can still send the least."""
    doubted = _NO_FIGURE if measure == BYTES else ["disturbed"]
    unknown = [f"{cell.label} {_NO_FIGURE[cell.status]}" for cell in cells if cell.status in doubted]
    valued = (cell for cell in cells if cell[measure].ok)
    if not (best := min(valued, key=lambda cell: cell[measure].median, default=None)):
        return None, Entry(instead="; ".join(unknown))
    return best, replace(show.flagged(best[measure]), after="; ".join([f", {best.label}", *unknown]))


def price(run: Run) -> Table:
    """Only for circuits that have a malicious rival without an enclave."""
    timed, lines = (cell for cell in run.cells if not cell.is_whole_process), []
    for own in grouped(timed, lambda cell: (cell.heading, cell.subject)).values():
        kinds = grouped(own, lambda cell: (cell.adversary, bool(cell.enclave_mode)))
        for measure in (TIME, BYTES):
            (first, base, entry), *others = (
                (name, *_best(kinds.get(kind, ()), measure)) for name, kind in _KINDS.items()
            )
            if base and others[0][1]:
                items = {first: entry}
                for name, cell, entry in others:
                    ratio = show.ratio(contests.ratio(cell[measure], base[measure])) if cell else Entry()
                    which = "with" if _KINDS[name][1] else "without"
                    items |= {name: entry, f"{which} one, times the semi-honest": ratio}
                keys = {"circuit": show.circuit(base), "in": unit(measure)}
                lines.append(Line(show.network(base), keys, items))
    said = ["Medians of the first evaluation, and ratios with their 95% intervals.", *notes.conditions(run.cells)]
    return Table.of("adversary-cost", "What resisting a cheating peer costs", lines, said)
