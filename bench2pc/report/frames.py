"""The records as data frames: a row for each trial, and a row for each cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench2pc.record import PER_INSTANCE, SETTINGS, SIZES, STATUSES, TIMES, Record


@dataclass(frozen=True)
class Measure:
    column: str
    title: str

    def title_for(self, summary: pd.DataFrame) -> str:
        return self.title.replace("one evaluation", "a whole batch") if has_batches(summary) else self.title

    @property
    def per_instance(self) -> "Measure":
        return Measure(PER_INSTANCE[self.column], self.title.replace("of one evaluation", "per instance"))


TIME = Measure("total_ms", "Time of one evaluation, in ms")
BYTES = Measure("payload_bytes", "TCP payload of one evaluation, in bytes")

# Text that a spreadsheet would run. Apostrophes count too, so that adding one can always be undone.
FORMULA = re.compile(r"'*\s*[=+@-]")

# Trials are pooled only where all of these agree.
CELL = (
    "circuit",
    "backend",
    "network",
    "enclave_mode",
    "link_type",
    "batch",
    "variant",
    "circuit_hash",
    "cpu",
    "kernel",
)
_CIRCUIT = ("structure", "kind", "gates", "and_gates", "and_depth", "inputs", "outputs")
_NETWORK = ("bandwidth_mbit_s", "rtt_ms", "loss")
_TRIAL = ("repetition", "attempt", "status", "detail", "link_lateness_ms", "bytes_cross_checked", "capture")
_PROVENANCE = ("seed", "timeout_s", "started_at", "load_average", "node", "cores", "version", "schema_version")
_CONDITIONS = ("huge_pages", "machine_id", "harness_hash")
_WHOLE = (*SIZES, *SETTINGS, "repetition", "attempt", "seed", "cores")


def trials(records: Sequence[Record]) -> pd.DataFrame:
    columns = [
        *CELL[:3],
        "status",
        *CELL[3:6],
        *TIMES,
        *SIZES,
        *SETTINGS,
        *_TRIAL,
        *_CIRCUIT,
        *_NETWORK,
        *CELL[6:],
        *_PROVENANCE,
        *_CONDITIONS,
    ]
    frame = pd.DataFrame(records, columns=list(dict.fromkeys(columns)), dtype=object)
    return with_batch(frame.astype(dict.fromkeys((*TIMES, *_NETWORK), "float64") | dict.fromkeys(_WHOLE, "UInt64")))


def with_batch(frame: pd.DataFrame) -> pd.DataFrame:
    """Trials or cells, each with its batch and its costs per instance. One that has no batch is of one instance."""
    batch = frame["batch"].astype("float64").fillna(1).astype("int64") if "batch" in frame else 1
    shares = {each: frame[name].astype("float64") / batch for name, each in PER_INSTANCE.items()}
    return frame.assign(batch=batch, **shares)


def has_batches(frame: pd.DataFrame) -> bool:
    return "batch" in frame and bool((frame["batch"] > 1).any())


def summary(trials: pd.DataFrame) -> pd.DataFrame:
    """Medians over each cell's `ok` trials. A cell with none shows its disturbed ones, under that status."""
    groups = with_batch(trials).groupby(list(CELL), sort=False, dropna=False)
    cells = pd.DataFrame([_cell(group) for _, group in groups])
    return cells if cells.empty else with_batch(cells)


def _cell(trials: pd.DataFrame) -> dict[str, Any]:
    counts = trials["status"].value_counts()
    # A trial that a pause cut off is disturbed and has no number, so it says less than any other status.
    telling = set(trials.loc[(trials["status"] != "disturbed") | trials[TIME.column].notna(), "status"])
    status = next((status for status in STATUSES if status in telling), "disturbed")
    used = trials[(trials["status"] == status) & (status in ("ok", "disturbed"))]
    numbers = used[[*TIMES, *SIZES]].astype("float64")
    row: dict[str, Any] = {name: trials[name].iloc[0] for name in CELL} | {"status": status, "n": len(used)}
    row |= {name: numbers[name].dropna().median() for name in (*TIMES, *SIZES)}
    for column in (TIME.column, BYTES.column):
        row |= {f"{column}_{statistic}": numbers[column].agg(statistic) for statistic in ("mean", "std", "min", "max")}
    row |= {count_column(status): int(counts.get(status, 0)) for status in STATUSES}
    return row | {name: trials[name].iloc[0] for name in (*_CIRCUIT, *_NETWORK)}


def count_column(status: str) -> str:
    return f"n_{status.replace('-', '_')}"


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defuse(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    text = {str(name): frame[name].map(defuse) for name in frame.select_dtypes(exclude="number")}
    return frame.assign(**text).to_csv(index=False, float_format="%.12g")
