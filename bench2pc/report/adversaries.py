"""Backends beside those that resist the same adversary, and what resisting a cheating peer costs."""

import pandas as pd

from bench2pc.records.traits import ADVERSARIES
from bench2pc.report import captions, statistics, tables
from bench2pc.report.costs import conditions
from bench2pc.report.frames import BYTES, PROTOCOL, TIME, VIEWS, Cell, rows_of
from bench2pc.report.run import Run
from bench2pc.report.table import Table

_CONTESTS = VIEWS | {BYTES.column: "bytes"}
_NO_FIGURE = {"disturbed": "was disturbed", "skipped": "was skipped", "timeout": "timed out"}


def winners_frame(run: Run) -> pd.DataFrame:
    """The winners among each adversary's backends, in each view and in bytes. Empty unless both have some."""
    cells = run.summary[run.summary["status"] != "unavailable"]
    if cells["adversary"].nunique() < len(ADVERSARIES):
        return pd.DataFrame(columns=["adversary", "view", *run.winners[TIME.column].columns])
    found = (
        run.worded(statistics.winners(run.trials, view, own)).assign(adversary=adversary, view=view)
        for adversary, own in cells.groupby("adversary")
        for view in _CONTESTS
    )
    return pd.concat([each.dropna(axis=1, how="all") for each in found], ignore_index=True).reindex(
        columns=["adversary", "view", *run.winners[TIME.column].columns]
    )


def winners(run: Run) -> Table:
    found = winners_frame(run).dropna(subset="fastest")

    def entry(row: Cell) -> str:
        if pd.isna(row["winner"]):
            return f"{row['fastest']}, alone" if " was measured" in row["reason"].partition(";")[0] else "none"
        return str(row["winner"]) + f", by {captions.number(row['ratio'])}" * bool(pd.notna(row["ratio"]))

    columns, rows, groups = tables.pivot(
        (row["heading"], (row["subject"], row["adversary"]), _CONTESTS[row["view"]], entry(row))
        for row in rows_of(found)
    )
    notes = [
        "The number is the runner-up's cost over the winner's. The CSV file has each reason and interval.",
        "Bytes are compared among the backends that finished.",
    ]
    header, data = ["circuit", "adversary", *columns], found.drop(columns=["subject", "heading", "tied_with"])
    title = "Winners among the backends that resist the same adversary"
    return Table("winners-by-adversary", title, header, rows, len(header), notes + conditions(run.cells), groups, data)


def price(run: Run) -> Table:
    """Only for circuits that have a malicious rival without an enclave."""
    cells = run.cells[run.cells["status"].isin(("ok", *_NO_FIGURE)) & (run.cells["timing"] == PROTOCOL)]
    semi_honest, malicious = ADVERSARIES
    kinds = {
        "semi-honest, best": (cells["adversary"] == semi_honest) & cells["enclave_mode"].isna(),
        "malicious, best without an enclave": (cells["adversary"] == malicious) & cells["enclave_mode"].isna(),
        "malicious, with an enclave": (cells["adversary"] == malicious) & cells["enclave_mode"].notna(),
    }
    rivalled = cells["subject"].isin(cells.loc[kinds["malicious, best without an enclave"], "subject"])
    rows, groups = [], []
    for (heading, subject), own in cells[rivalled].groupby(["heading", "subject"], sort=False):
        is_ok = own["status"] == "ok"
        entrants = [own[kind[own.index] & is_ok] for kind in kinds.values()]
        if entrants[0].empty or entrants[1].empty:
            continue
        for column, unit in ((TIME.column, "ms"), (BYTES.column, "bytes")):
            best = [None if each.empty else rows_of(each.nsmallest(1, column))[0] for each in entrants]
            # One of these might have been the best. What is too slow to finish can still send the least.
            doubted = ~is_ok if column == BYTES.column else own["status"] == "disturbed"
            unknown = [rows_of(own[kind[own.index] & doubted]) for kind in kinds.values()]
            row = [str(subject), unit]
            for cell, missing in zip(best, unknown, strict=True):
                words = [f"{tables.entry(cell, column)}, {cell['label']}"] if cell else []
                row.append("; ".join([*words, *(f"{each['label']} {_NO_FIGURE[each['status']]}" for each in missing)]))
                if cell is not best[0]:
                    ratio = None if cell is None else statistics.ratio(run.trials, cell, best[0], column)
                    row.append(captions.ratio(statistics.as_columns(ratio)) if ratio else "")
            rows.append(row)
            groups.append(str(heading))
    first, *others = kinds
    header = ["circuit", "in", first, *(name for kind in others for name in (kind, "times the semi-honest"))]
    notes = ["Medians of the first evaluation, and ratios with their 95% intervals.", *conditions(run.cells)]
    return Table("adversary-cost", "What resisting a cheating peer costs", header, rows, 2, notes, groups)
