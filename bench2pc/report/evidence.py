"""The tables that say how far the numbers can be trusted: winners, ratios, each cell's spread, and exceptions."""

import textwrap
from collections.abc import Iterator

from bench2pc.base.groups import firsts, grouped
from bench2pc.base.units import count, format_number
from bench2pc.cells import rows
from bench2pc.cells.cell import Cell, available
from bench2pc.cells.contests import CLEAR_FACTOR, LEAST_LEAD
from bench2pc.cells.forms import better
from bench2pc.cells.measures import BYTES, COLD_BYTES, FURTHER_BYTES, TIME
from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report import notes, show
from bench2pc.report.run import Run
from bench2pc.report.show import Entry
from bench2pc.report.table import Line, Table
from bench2pc.report.words import duration, flagged

_RATIOS = f"Ratios are of geometric means, with a 95% interval where both cells have {LEAST_FOR_RATIO} ok trials."
_LONGEST_DETAIL = 300
_RATIO_TABLES = {
    TIME: ("time", "Time"),
    COLD_BYTES: ("bytes", "Bytes from cold"),
    FURTHER_BYTES: ("further-bytes", "Further bytes"),
}


def winners(run: Run) -> Table:
    found = run.contests[TIME] if run.has_rivals else []
    lines = (
        Line(
            show.network(each.place),
            {"circuit": show.circuit(each.place)},
            {
                "winner": flagged(each.winner.label, [each.winner.form or ""]) if each.winner else "none",
                "why": each.reason,
                "second": each.runner_up.label if each.runner_up else "",
                "lead": show.ratio(each.lead),
            },
        )
        for each in found
    )
    said = [
        f"A winner has {LEAST_FOR_RATIO} ok trials, and every rival's ratio to it has its whole interval above "
        f"{1 + LEAST_LEAD:g}. A rival with fewer trials must take over {CLEAR_FACTOR} times as long in each.",
        f"The lead is the second least median's backend over the least's. {_RATIOS}",
        *notes.kin(run.cells),
        *notes.conditions(run.cells),
    ]
    return Table.of("winners", "Winners in time (total_ms)", lines, said, map(rows.contest, found))


def ratios(run: Run) -> Iterator[Table]:
    if not (baseline := run.baseline):
        return
    for measure, (name, what) in _RATIO_TABLES.items():
        known = {
            each.above.cell: show.ratio(each, "; ".join(notes.mishaps(each.above.cell, each.below.cell)))
            for each in run.ratios[measure]
        }
        if not known:
            continue
        compared = {cell.label for cell in known}
        cells = [cell for cell in better(run.cells, measure) if cell.label in compared]
        lines = (Line.across(cell, show.backend(cell), known.get(cell) or show.missing(cell)) for cell in cells)
        said = [f"Above 1, {baseline.label} costs less. {_RATIOS}", *notes.legend(cells)]
        if measure == TIME and baseline.lacks_hardware:
            said.append("On SGX hardware the enclave is slower, so these ratios are upper bounds.")
        if any(each.has_head_start for each in run.ratios[measure]):
            said.append(notes.HEAD_START)
        said += notes.derived(run.cells, [measure]) + notes.conditions(run.cells, measure == TIME)
        title = f"{what} relative to {baseline.label} ({measure})"
        yield Table.of(f"{name}-ratios", title, lines, said, map(rows.ratio, run.ratios[measure]))


def spread(run: Run) -> Table:
    """Both forms of a function have a row."""
    cells = available(run.cells)

    def row(cell: Cell) -> Line:
        time, interval = cell[TIME], cell[TIME].interval
        numbers = {
            "median": Entry(time.median, remarks=[", ".join(show.marks(time) or filter(None, [cell.form]))]),
            "mean": Entry(time.mean),
            "SD": Entry(time.std),
        }
        ends = Entry(interval.low, after=f" to {format_number(interval.high)}" if interval.high >= 0 else "")
        opening = {"stopped by": cell.stopped_by or "", "trials": show.trials(cell)}
        return Line.of(cell, {**opening, **numbers, "95% interval": ends})  # type: ignore[dict-item]

    def data(cell: Cell) -> rows.Data:
        time, size = cell[TIME], cell[BYTES]
        spreads = (rows.spread(time), rows.spread(size), rows.interval(time), rows.interval(size))
        closing = rows.steadiness(cell) | rows.fields(cell, "stopped_by", "lower_bound_ms")
        return rows.of(cell, rows.medians(cell, TIME, BYTES), *spreads, closing)

    said = [
        f"The interval is that of the geometric mean, from {LEAST_FOR_RATIO} ok trials on. "
        "A cell stops at the run's precision, at its time budget, or after its repetitions."
    ]
    if any(cell.stopped_by == "precision" and cell.pilot is None for cell in cells):
        said.append(
            "Some cells stopped as soon as their own interval was tight. "
            "Such an interval holds the truth less often than 95%."
        )
    said += [notes.UNSTEADY, *notes.closing(cells)]
    return Table.of("statistics", "Each cell's time, in ms (total_ms)", map(row, cells), said, map(data, cells))


def exceptions(run: Run) -> Table:
    """Each outlier, and each status that left a cell without a trial that it should have had."""
    missing, troubled, repeated = [], [], 0
    for cell in run.cells:
        for status, own in grouped(cell.attempts, lambda each: each["status"]).items():
            detail = next((each["detail"] for each in reversed(own) if "detail" in each), "")
            if status == "unavailable":
                missing.append((cell, status, detail, None))
            elif status == "disturbed" and cell.status != status:
                repeated += len(own)
            elif status != "ok":
                troubled.append((cell, status, detail, None if status == "skipped" else len(own)))
    outliers = (
        (cell, "outlier", f"took {duration(ms)} where the median is {duration(cell[TIME].median)}, and is kept", 1)
        for cell in run.cells
        for ms in cell.outliers
    )
    lines, data = [], []
    # A missing backend is the same news in every cell.
    for cell, what, detail, trials in (*firsts(missing, lambda each: (each[0].label, each[2])), *troubled, *outliers):
        found = {"what": what, "detail": textwrap.shorten(detail, _LONGEST_DETAIL, placeholder=" ...")}
        row = Line.of(cell, found | {"trials": show.whole(trials)})
        if cell.form:
            row = row._replace(keys={**row.keys, "circuit": show.circuit(cell, f"{cell.subject} ({cell.form})")})
        if what == "unavailable":
            row = Line("Not run on any network", {**row.keys, "circuit": ""}, row.items)
        lines.append(row)
        data.append(rows.fields(cell, *rows.IDENTITY[:-2]) | found | {"trials": trials, "form": cell.form})
    said = [
        f"Not listed: {count(repeated, 'disturbed attempt')} in cells with a better one. "
        "trials.csv has every attempt, with all of its detail.",
        *notes.conditions(run.cells, of_times=False),
    ]
    return Table.of("exceptions", "Outliers, and what was not measured", lines, said, data)
