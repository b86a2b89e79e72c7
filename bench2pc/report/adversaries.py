"""Backends beside those that resist the same adversary, and what resisting a cheating peer costs."""

from collections.abc import Sequence
from dataclasses import replace

from bench2pc.base.groups import grouped
from bench2pc.cells import contests, rows
from bench2pc.cells.best import Best
from bench2pc.cells.cell import Cell, available
from bench2pc.cells.contests import Contest
from bench2pc.cells.measures import COLD_BYTES, FURTHER_BYTES, RANKED_BYTES, TIME, VIEWS
from bench2pc.report import notes, show, views
from bench2pc.report.run import Run
from bench2pc.report.show import Entry
from bench2pc.report.table import Line, Table
from bench2pc.report.words import flagged

_BASE = "semi-honest"
# Each class, with the headings of its best backend and of that one's ratio.
_PRICED = {
    "malicious": ("malicious, least without trusted hardware", "without it, times the semi-honest"),
    "malicious, with trusted hardware": ("malicious, with trusted hardware", "with it, times the semi-honest"),
}
_IN = {TIME: "ms", COLD_BYTES: "bytes from cold", FURTHER_BYTES: "further bytes"}


def classes(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    """The cells of each class that is stated. Empty unless there are several."""
    found = grouped((cell for cell in available(cells) if cell.adversary_class), lambda cell: str(cell.adversary_class))
    return dict(sorted(found.items())) if len(found) > 1 else {}


def among_equals(run: Run) -> list[Contest]:
    """Within each class, in each view of time and in bytes."""
    kinds = classes(run.cells).values()
    return [each for own in kinds for view in (*VIEWS, *RANKED_BYTES) for each in contests.contests(own, view)]


def changes_in_bytes(run: Run) -> list[str]:
    """On each circuit, where the backend that sends least in a class gives way to the next."""
    said: dict[tuple[str, str | None], str] = {}
    for own in grouped(run.cells, lambda cell: (cell.heading, cell.subject, cell.adversary_class)).values():
        # Unless a backend plans for it, bytes hardly depend on the network, so the first that has them speaks for all.
        where = f" on {own[0].network}" if any(cell.sharings for cell in own) else ""
        if (key := (own[0].subject + where, own[0].adversary_class)) in said or not (
            found := list(contests.crossovers(own))
        ):
            continue
        least = min((cell for cell in own if cell[FURTHER_BYTES].ok), key=lambda cell: cell[COLD_BYTES].median).label
        steps = [f"{least} sends least at first"]
        while later := [each for each in found if each.early.label == least]:
            change = min(later, key=lambda each: (each.evaluations, each.late[FURTHER_BYTES].median))
            least = change.late.label
            steps.append(flagged(f"{least} from {change.evaluations:,} evaluations on", change.marks))
        if len(steps) > 1:
            said[key] = f"{flagged(key[0], [key[1] or ''])}: {', then '.join(steps)}."
    return list(said.values())


def data(contest: Contest) -> rows.Data:
    return {"adversary": contest.place.adversary_class, "view": contest.measure} | rows.contest(contest)


def winners(run: Run) -> Table:
    def row(each: Contest) -> Line:
        column = show.view(each.measure, "" if each.measure in VIEWS else _IN[each.measure])
        outcome = f"{each.fastest.label}, alone" if each.fastest and each.is_alone else views.outcome(each)
        return Line.across(each.place, column, outcome, adversary=str(each.place.adversary_class))

    found = [each for each in among_equals(run) if each.fastest]
    title, said = "Winners among the backends that resist the same adversary", views.outcome_notes(found, run.cells)
    return Table.of("winners-by-adversary", title, map(row, found), said, map(data, found))


def _named(best: Best) -> Entry:
    if not best.value:
        return Entry(instead="; ".join(best.doubts))
    return replace(show.best(best), after="; ".join([f", {best.value.cell.label}", *best.doubts]))


def price(run: Run) -> Table:
    """Only for circuits that have a malicious rival without an enclave."""
    lines = []
    for own in grouped(run.cells, lambda cell: (cell.heading, cell.subject)).values():
        kinds = grouped(own, lambda cell: cell.adversary_class)
        for measure, unit in _IN.items():
            best = {kind: Best.of(kinds.get(kind, ()), measure) for kind in (_BASE, *_PRICED)}
            if (base := best[_BASE].value) and best["malicious"].value:
                items = {f"{_BASE}, least": _named(best[_BASE])}
                for kind, (heading, times) in _PRICED.items():
                    items |= {heading: _named(best[kind]), times: show.ratio(best[kind].over(best[_BASE]))}
                lines.append(Line(show.network(base.cell), {"circuit": show.circuit(base.cell), "in": unit}, items))
    said = [
        "Each class's least median, which need not be a winner, and ratios with their 95% intervals. "
        "Times are of the first evaluation.",
        notes.HEAD_START,
        *notes.derived(run.cells, _IN),
        *notes.conditions(run.cells),
    ]
    return Table.of("adversary-cost", "What resisting a cheating peer costs", lines, said)
