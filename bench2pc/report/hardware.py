"""What SGX hardware could change: how much slower an enclave's computing would have to be to undo each of its wins."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bench2pc.report import captions, statistics, tables
from bench2pc.report.costs import conditions
from bench2pc.report.frames import VIEWS, key, medians_of, rows_of
from bench2pc.report.run import Run
from bench2pc.report.table import Table

_LUTSCH = "Lutsch et al., EDBT 2025, from their data"
# The largest of the published factors without hardening, and with it.
PLAIN, HARDENED = 3.4, 19
_PUBLISHED = (
    ("The thesis's evaluator, with paging, on a processor of 2015", "Felsen 2019: 1,937 over 570 ms", f"{PLAIN}"),
    ("Loads and stores at data-dependent addresses, on Ice Lake", _LUTSCH, "3.3"),
    ("Random reads within 8 MiB, on Ice Lake", _LUTSCH, "1.0"),
    ("Random reads in more memory, on Ice Lake", _LUTSCH, "1.2 to 2.0"),
    ("Hardening against load value injection, before Ice Lake", "rust-lang/rust, issue 108414", f"2 to {HARDENED}"),
)


def undoing(enclave: Any, rival: Any, view: str = "total_ms") -> float:
    """The factor on the enclave's compute time with which it would tie. From cold, creating and loading count too."""
    parts = ("evaluate_ms", *(("enclave_create_ms", "load_ms") if view == "cold_ms" else ()))
    return float(1 + (rival[view] - enclave[view]) / sum(enclave[name] for name in parts if enclave[name] > 0))


def slowdowns(run: Run) -> pd.DataFrame:
    """A row for each view in which an enclave without hardware beats all backends that have no enclave."""
    columns = ["circuit", "batch", "network", "label", "view", "rival", "evaluate_ms", "estimated_slowdown"]
    return pd.DataFrame(_wins(run), columns=[*columns, "subject", "heading"])


def _wins(run: Run) -> Iterator[dict[Any, Any]]:
    plain = run.cells["enclave_mode"].isna()
    records = run.records if run.cells["steady_ms"].notna().any() else ()
    later = pd.Series([[each.get("evaluate_ms") for each in one.get("further_evaluations", ())] for one in records])
    later_ms = later[run.counted].explode().astype("float64").groupby(run.cell_of_trial).median()
    rows = medians_of(run.cells.assign(later_ms=later_ms))
    cells = {(*key(cell, statistics.CONTEST), cell["label"]): cell for cell in rows}
    computing = (cell for cell in cells.values() if captions.lacks_hardware(cell) and cell["evaluate_ms"] > 0)
    for label in dict.fromkeys(cell["label"] for cell in computing):
        field = run.cells[plain | (run.cells["label"] == label)]
        for view in VIEWS:
            found = statistics.winners(run.trials, view, field)
            for row in rows_of(found[(found["winner"] == label) & found["runner_up"].notna()]):
                own, rival = (cells[*key(row, statistics.CONTEST), name] for name in (label, row["runner_up"]))
                own = own | {"evaluate_ms": own["later_ms"]} if view == "steady_ms" else own
                if own["evaluate_ms"] > 0:
                    yield own | {"view": view, "rival": rival["label"], "estimated_slowdown": undoing(own, rival, view)}


def all_tables(run: Run, found: pd.DataFrame) -> list[Table]:
    """`found` are the run's `slowdowns`."""
    columns, rows, groups = tables.pivot(
        (
            row["heading"],
            (row["subject"], row["label"]),
            VIEWS[row["view"]],
            f"{captions.factor(row['estimated_slowdown'])} ({row['rival']})",
        )
        for row in rows_of(found)
    )
    notes = [
        "These are estimates, and no measurements. Each is the factor on the enclave's compute time with which the "
        "backend in brackets, the quickest without an enclave, would tie. An entry is empty where the enclave does "
        "not win.",
        "The compute time is evaluate_ms. From cold it also has creating the enclave and all of load_ms, but no real "
        "attestation.",
        f"Published slowdowns reach {PLAIN} times, and {HARDENED} with hardening. The next table has their sources.",
        *conditions(run.cells),
    ]
    title, header = "Estimated slowdown of the enclave's computing that would undo its win", ["circuit", "backend"]
    published = Table(
        "hardware-published",
        "Published slowdowns of computing in an SGX enclave",
        ["work", "source", "published factor"],
        _PUBLISHED * bool(rows),
        2,
        ["None of these was measured here, and none is of this enclave's code."],
    )
    data = found.drop(columns=["subject", "heading"])
    return [Table("hardware", title, [*header, *columns], rows, 2, notes, groups, data), published]
