"""The tables that say how far the numbers can be trusted: winners, ratios, each cell's spread, and exceptions."""

import textwrap
from typing import Any

import pandas as pd

from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report import captions, frames, tables
from bench2pc.report.costs import conditions
from bench2pc.report.frames import BYTES, OUTLIER_SHARE, TIME, UNSTABLE, medians_of, rows_of
from bench2pc.report.run import Run
from bench2pc.report.statistics import CLEAR_FACTOR, LEAST_LEAD
from bench2pc.report.table import Table

_RATIOS = f"Ratios are of geometric means, with a 95% interval where both cells have {LEAST_FOR_RATIO} ok trials."
_WORDS = ["subject", "heading"]
_LONGEST_DETAIL = 300
_STOPPED_BY_OWN_SPREAD = (
    "Some cells stopped as soon as their own interval was tight. Such an interval holds the truth less often than 95%."
)


def winners(run: Run) -> Table:
    found = run.winners[TIME.column]
    if run.cells.loc[run.cells["status"] != "unavailable", "label"].nunique() < 2:
        found = found.iloc[:0]
    rows = [
        [
            row["subject"],
            "none" if pd.isna(row["winner"]) else row["winner"],
            row["reason"],
            "" if pd.isna(row["runner_up"]) else row["runner_up"],
            captions.ratio(row),
        ]
        for row in rows_of(found)
    ]
    notes = [
        f"A winner has {LEAST_FOR_RATIO} ok trials, and every rival's ratio to it has its whole interval above "
        f"{1 + LEAST_LEAD:g}. A rival with fewer trials must take over {CLEAR_FACTOR} times as long in each.",
        f"The lead is the second least median's backend over the least's. {_RATIOS}",
        *conditions(run.cells),
    ]
    header = ["circuit", "winner", "why", "second", "lead"]
    data = found.drop(columns=[*_WORDS, "tied_with"])
    return Table("winners", "Winners in time (total_ms)", header, rows, 4, notes, found["heading"].tolist(), data)


def ratios(run: Run) -> list[Table]:
    if (baseline := run.baseline) is None:
        return []
    own = rows_of(run.cells[run.cells["label"] == baseline["label"]])
    baselines = {(cell["heading"], cell["subject"]): cell for cell in own}

    def entry(cell: Any, known: dict[Any, Any]) -> str:
        if not (row := known.get((cell["heading"], cell["subject"], cell["label"]))):
            return tables.no_number(cell)
        mishaps = map(tables.mishaps, filter(None, (cell, baselines.get((cell["heading"], cell["subject"])))))
        return captions.flagged(captions.ratio(row), mishaps, "; ")

    made = []
    for name, column in (("time", TIME.column), ("bytes", BYTES.column)):
        found = run.ratios[column]
        known = {(row["heading"], row["subject"], row["numerator"]): row for row in rows_of(found)}
        others = run.cells[run.cells["label"].isin(found["numerator"])]
        columns, rows, groups = tables.pivot(
            (cell["heading"], (cell["subject"],), cell["label"], entry(cell, known)) for cell in medians_of(others)
        )
        notes = [f"Above 1, {baseline['label']} costs less. {_RATIOS}", *tables.legend(others)]
        if name == "time" and captions.lacks_hardware(baseline):
            notes.append("On SGX hardware the enclave is slower, so these ratios are upper bounds.")
        notes += conditions(run.cells, name == "time")
        title = f"{name.capitalize()} relative to {baseline['label']} ({column})"
        data = found.drop(columns=_WORDS)
        made.append(Table(f"{name}-ratios", title, ["circuit", *columns], rows, 1, notes, groups, data))
    return made


def spread(run: Run) -> Table:
    cells = run.cells[run.cells["status"] != "unavailable"]
    columns = ["total_ms", "total_ms_mean", "total_ms_std"]

    def row(cell: Any) -> list[str]:
        ends = [captions.number(cell[f"total_ms_{end}"], TIME.column) for end in ("low", "high")]
        return [
            cell["subject"],
            cell["label"],
            "" if pd.isna(cell["stopped_by"]) else cell["stopped_by"],
            tables.trial_count(cell),
            *(captions.number(cell[column], column) for column in columns),
            " to ".join(ends) if all(ends) else "",
        ]

    notes = [
        f"The interval is that of the geometric mean, from {LEAST_FOR_RATIO} ok trials on. "
        "A cell stops at the run's precision, at its time budget, or after its repetitions.",
        *[_STOPPED_BY_OWN_SPREAD] * bool(((cells["stopped_by"] == "precision") & cells["pilot"].isna()).any()),
        f"unstable: the standard deviation is over {UNSTABLE:.0%} of the mean. "
        f"An outlier is far from the other trials, and over {OUTLIER_SHARE:.0%} from their median. It is kept.",
        *tables.legend(cells),
        *conditions(cells),
    ]
    header = ["circuit", "backend", "stopped by", "trials", "median", "mean", "SD", "95% interval"]
    numbers = [name for name in cells.columns if name.startswith((TIME.column, BYTES.column)) and "_per_" not in name]
    data = cells[[*tables.IDENTITY, *numbers, "unstable", "outliers", "stopped_by", "lower_bound_ms"]]
    rows = list(map(row, medians_of(cells, TIME.column)))
    return Table(
        "statistics", "Each cell's time, in ms (total_ms)", header, rows, 3, notes, cells["heading"].tolist(), data
    )


def exceptions(run: Run) -> Table:
    """Each outlier, and each status that left a cell without a trial that it should have had."""
    trials, cell_status = run.trials.assign(cell=run.cell_of_trial), run.cell_of_trial.map(run.cells["status"])
    repeated = (trials["status"] == "disturbed") & (cell_status != "disturbed")
    troubled = trials[(trials["status"] != "ok") & ~repeated]
    # A missing backend is the same news in every cell.
    missing = troubled[troubled["status"] == "unavailable"].drop_duplicates(
        ["backend", "enclave_mode", "variant", "detail"]
    )
    entries = [(int(row["cell"]), "unavailable", 0, row["detail"]) for row in rows_of(missing)]
    ran = troubled[troubled["status"] != "unavailable"].groupby(["cell", "status"], sort=False)
    for row in rows_of(ran.agg(trials=("backend", "size"), detail=("detail", "last")).reset_index()):
        entries.append((row["cell"], row["status"], row["trials"] * (row["status"] != "skipped"), row["detail"]))
    far = frames.outliers(trials)
    for place, ms in zip(run.cell_of_trial[far], trials.loc[far, TIME.column], strict=True):
        median = captions.duration(run.cells[TIME.column].iloc[place])
        entries.append((place, "outlier", 1, f"took {captions.duration(ms)} where the median is {median}, and is kept"))

    cells = run.cells.iloc[[cell for cell, *_ in entries]]
    rows, groups = [], []
    for cell, (_, what, count, detail) in zip(rows_of(cells), entries, strict=True):
        words = textwrap.shorten(detail, _LONGEST_DETAIL, placeholder=" ...") if isinstance(detail, str) else ""
        everywhere = what == "unavailable"
        rows.append(["" if everywhere else cell["subject"], cell["label"], what, words, str(count or "")])
        groups.append("Not run on any network" if everywhere else cell["heading"])
    notes = [
        f"Not listed: {captions.count(int(repeated.sum()), 'disturbed attempt')} in cells with a better one. "
        "trials.csv has every attempt, with all of its detail.",
        *conditions(run.cells, of_times=False),
    ]
    header = ["circuit", "backend", "what", "detail", "trials"]
    data = cells[tables.IDENTITY[:-2]].assign(**{header[place]: [row[place] for row in rows] for place in (2, 3, 4)})
    return Table("exceptions", "Outliers, and what was not measured", header, rows, 4, notes, groups, data)
