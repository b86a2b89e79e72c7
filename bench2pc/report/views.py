"""The four views side by side, in time and in bytes, and who wins in each."""

from collections.abc import Iterable, Mapping, Sequence

from bench2pc.base.units import format_number
from bench2pc.cells import measures, rows
from bench2pc.cells.cell import DERIVED, Cell, Value, available
from bench2pc.cells.contests import Contest
from bench2pc.cells.forms import better
from bench2pc.cells.measures import BYTE_VIEWS, RANKED_BYTES, TIME, VIEWS
from bench2pc.report import notes, shapes, show, words
from bench2pc.report.run import Run
from bench2pc.report.show import Entry
from bench2pc.report.table import Item, Line, Table

_EFFORT = {
    "online_rounds": "online rounds",
    "setup_ms": "setup ms",
    "setup_payload_bytes": "setup bytes",
    "cpu_ms": "processor ms",
    "party0_cpu_ms": "of party 0",
    "party1_cpu_ms": "of party 1",
}
_MEDIANS = "Medians, with the 95% intervals of their geometric means."


def with_values(cells: Sequence[Cell], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(cell[name].trials for cell in cells)]


def at_best(cells: Sequence[Cell], names: Iterable[str]) -> list[list[Value]]:
    """For each backend on each circuit and network, the value of each measure at the form that is better in it."""
    found: dict[object, dict[str, Value]] = {}
    for name in (names := list(names)):
        for cell in better(cells, name):
            found.setdefault((cell.job, cell.label, cell.subject) if cell.form else cell, {})[name] = cell[name]
    # A form that was not run names no machine, and so can have a row of its own.
    return [[own.get(name) or next(iter(own.values())).cell[name] for name in names] for own in found.values()]


def line(values: Sequence[Value], headings: Iterable[str]) -> Line:
    """The trials are those of the first value's cell. A value of the other form brings its own flags."""
    cell = values[0].cell
    items: dict[str, Item] = {"trials": show.trials(cell, any(measures.is_time(each.measure) for each in values))}
    for heading, value in zip(headings, values, strict=True):
        # Sizes seldom vary, and an interval of no width says nothing.
        digits, interval = words.digits(value.measure), value.interval
        entry = show.result(value, digits(interval.low) != digits(interval.high))
        items[heading] = entry if value.cell is cell else entry.remarking(", ".join(value.flags.values()))
    return Line.of(cell, items)


def data(cells: Sequence[Cell], names: Sequence[str]) -> list[rows.Data]:
    with_forms = any(cell.form for cell in cells)

    def row(values: Sequence[Value]) -> rows.Data:
        cell = values[0].cell
        closing = {"lower_bound": cell.lacks_hardware, **rows.medians(cell, "dcap_verify_ms")}
        found = rows.at_best(values, with_forms, rows.fields(cell, *shapes.COLUMNS))
        return found | closing | rows.fields(cell, "steady_detail")

    return list(map(row, at_best(cells, names)))


def _table(run: Run, name: str, title: str, columns: Mapping[str, str], said: Sequence[str]) -> Table:
    cells = available(run.cells)
    lines = (line(values, columns.values()) for values in at_best(cells, columns))
    said = [_MEDIANS, *notes.legend(cells), *said, *notes.of_measures(cells, columns), *notes.backends(cells)]
    return Table.of(name, title, lines, said, data(cells, list(columns)))


def tables(run: Run) -> list[Table]:
    """Of time, and of bytes."""
    times, sizes = ({view: show.view(view) for view in each} for each in (VIEWS, BYTE_VIEWS))
    said = notes.without_further(run.cells)
    return [
        _table(run, "views", "Four views of time, in ms", times, said),
        _table(run, "bytes-views", "Four views of the TCP payload, in bytes", sizes, said),
    ]


def effort(run: Run) -> Table:
    columns = {name: _EFFORT[name] for name in with_values(run.cells, _EFFORT)}
    said = ["The setup is all that comes before the online view."]
    return _table(run, "effort", "Online rounds, setup and processor time", columns, said)


def contests(run: Run, views: Iterable[str] = VIEWS) -> list[Contest]:
    """Those of each view that was measured, one view after another."""
    measured = [view for view in views if any(each.fastest for each in run.contests[view])]
    return [each for view in measured or list(views)[:1] for each in run.contests[view]]


def outcome(contest: Contest) -> str:
    if not (winner := contest.winner):
        return words.flagged("none", [contest.withheld or ""]) if contest.fastest else ""
    if not (lead := contest.lead):
        return words.flagged(winner.label, [winner.form or ""])
    by = words.flagged(format_number(lead.estimate), [f"over {DERIVED}"] if lead.is_derived else ())
    return f"{words.flagged(winner.label, [winner.form or ''])}, by {by}"


def outcome_notes(found: Sequence[Contest], cells: Sequence[Cell]) -> list[str]:
    said = ["The number is the runner-up's cost over the winner's. The CSV file has each reason and interval."]
    if any(each.measure in RANKED_BYTES for each in found):
        said.append("Bytes are compared among the backends that finished.")
    if any(each.withheld and each.measure == TIME for each in found):
        said.append(notes.HEAD_START)
    said += notes.kin(cells)
    return said + notes.of_measures(cells, {each.measure for each in found}) + notes.backends(cells)


def winners(run: Run) -> list[Table]:
    """In time, and in bytes."""

    def table(name: str, title: str, views: Iterable[str]) -> Table:
        found = contests(run, views) if run.has_rivals else []
        lines = (Line.across(each.place, show.view(each.measure), outcome(each)) for each in found)
        numbers = (rows.contest(each) | {"view": each.measure} for each in found)
        said = outcome_notes(found, run.cells) + notes.without_further(run.cells)
        return Table.of(name, title, lines, said, numbers)

    return [
        table("winners-by-view", "Winners in each view", VIEWS),
        table("bytes-winners", "Who sends least", RANKED_BYTES),
    ]


def break_even(run: Run) -> Table:
    lines = (
        Line(
            show.network(each.early),
            {
                "circuit": show.circuit(each.early),
                "less from cold": show.backend(each.early),
                "less in the long run": show.backend(each.late),
            },
            {"from evaluation": Entry(each.evaluations, words.WHOLE, remarks=[", ".join(each.marks)])},
        )
        for each in run.crossovers
    )
    said = [
        "On one connection, n evaluations send the bytes from cold and n - 1 times the further ones. From the number "
        "shown, the second backend has sent less in all. Pairs that never change places are left out.",
        *notes.derived(run.cells, RANKED_BYTES),
        *notes.conditions(run.cells, of_times=False),
    ]
    title = "The evaluations at which backends change places in bytes"
    return Table.of("bytes-break-even", title, lines, said, map(rows.crossover, run.crossovers))
