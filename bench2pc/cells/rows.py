"""Cells, contests and ratios as rows of plain values, for CSV files, JSON and the API's frames."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from bench2pc.cells.cell import Cell, Value
from bench2pc.cells.contests import Contest, Ratio
from bench2pc.cells.gather import SETTINGS
from bench2pc.cells.measures import BYTES, TIME
from bench2pc.records.fields import COLUMNS, MEASURES, PER_INSTANCE
from bench2pc.records.record import STATUSES
from bench2pc.records.traits import IN_COLUMNS, for_row

Data = dict[str, Any]

# The columns with which a table's CSV file says what a row is.
IDENTITY = ("circuit", "batch", "backend", "enclave_mode", "variant", "network", "link_type", "timing", "status", "n")
PLACE = ("circuit", "batch", "network", "link_type", "circuit_hash", "cpu", "kernel")
RATIO = (*PLACE, "numerator", "denominator", "ratio", "low", "high")
CONTEST = (*PLACE, "winner", "fastest", "runner_up", "ratio", "low", "high", "lower_bound", "reason")
_OPENING = (
    *("circuit", "backend", "network", "enclave_mode", "link_type", "batch", "variant", "circuit_hash"),
    *("cpu", "kernel", "status", "n"),
)
_CLOSING = (
    *("stopped_by", "lower_bound_ms", "timeout_s", "size", "timing", "output_checked", "owners", "receivers", "study"),
    *("caveat", "link_missed", "tolerance", "steady_detail", "pilot", "programming_bits", "input_bits", "adversary"),
    *("backend_version", "uplink_mbit_s", "jitter_ms", "hidden_xors", "measured_link", "clock_doubt"),
    "one_party_input",
)
# These open trials.csv too. The other measures close a row, so that a new one moves no column.
_EARLY = [name for name in itertools.takewhile(lambda name: name != "detail", COLUMNS) if name in MEASURES]


def fields(cell: Cell, *names: str) -> Data:
    return {name: getattr(cell, name) for name in names}


def of(cell: Cell, *parts: Data) -> Data:
    """A row of a table's CSV file, which opens by saying what the cell is."""
    return fields(cell, *IDENTITY) | {name: value for part in parts for name, value in part.items()}


def medians(cell: Cell, *measures: str) -> Data:
    return {name: cell[name].median for name in measures}


def ends(*values: Value) -> Data:
    return {f"{each.measure}_{end}": getattr(each.interval, end) for each in values for end in ("low", "high")}


def results(cell: Cell, *measures: str) -> Data:
    """Each measure with its interval. They are empty unless the cell has `ok` trials."""
    return {key: number for name in measures for key, number in ({name: cell[name].result} | ends(cell[name])).items()}


def spread(value: Value) -> Data:
    least, most = (pick(value.trials, default=math.nan) for pick in (min, max))
    found = {"mean": value.mean, "std": value.std, "min": least, "max": most}
    return {f"{value.measure}_{name}": number for name, number in found.items()}


def interval(value: Value) -> Data:
    return {f"{value.measure}_geomean": value.interval.estimate} | ends(value)


def steadiness(cell: Cell) -> Data:
    return {"unstable": cell.unstable, "outliers": len(cell.outliers)}


def summary(cell: Cell) -> Data:
    """A row of summary.csv."""
    values = {name: cell[name] for name in (*SETTINGS, *MEASURES)}
    row = fields(cell, *_OPENING) | {name: values[name].median for name in _EARLY}
    row |= spread(cell[TIME]) | spread(cell[BYTES])
    row |= {f"n_{status.replace('-', '_')}": cell.statuses[status] for status in STATUSES}
    row |= fields(cell, "structure", "kind", "gates", "and_gates", "and_depth", "inputs", "outputs")
    row |= fields(cell, "bandwidth_mbit_s", "rtt_ms", "loss") | medians(cell, *PER_INSTANCE.values())
    row |= interval(cell[TIME]) | interval(cell[BYTES]) | steadiness(cell) | fields(cell, *_CLOSING)
    row |= {name: " ".join(map(str, getattr(cell, name) or ())) or None for name in ("owners", "receivers")}
    row |= {name: next(iter(cell.distinct(name)), None) for name in ("bytes_from", "tolerated")}
    row |= dict.fromkeys(IN_COLUMNS) | for_row(cell.backend, cell.traits)
    for name, value in values.items():
        row |= {name: value.median} | (interval(value) if name in MEASURES else {})
    return row


def estimate(found: Ratio | None) -> Data:
    numbers = (found.estimate, found.low, found.high) if found else (math.nan,) * 3
    return dict(zip(("ratio", "low", "high"), numbers, strict=True))


def ratio(found: Ratio) -> Data:
    above, below = found.above.cell, found.below.cell
    return fields(above, *PLACE) | {"numerator": above.label, "denominator": below.label} | estimate(found)


def contest(found: Contest) -> Data:
    named = {name: (cell := getattr(found, name)) and cell.label for name in ("winner", "fastest", "runner_up")}
    why = {"lower_bound": found.lower_bound, "reason": found.reason}
    return fields(found.place, *PLACE) | named | estimate(found.lead) | why


def marked(rows: Iterable[Data], cells: Sequence[Cell]) -> list[Data]:
    """Adds `link_missed` and `one_party_input` if any cell has them, as far as a row's columns tell its cells."""
    rows = list(rows)
    names = [name for name in ("circuit", "batch", "network") if rows and name in rows[0]]
    if missed := {tuple(fields(cell, *names).values()): cell.link_missed for cell in cells if cell.link_missed}:
        rows = [row | {"link_missed": missed.get(tuple(row[name] for name in names))} for row in rows]
    if "circuit" in names and (circuits := {cell.circuit for cell in cells if cell.one_party_input}):
        rows = [row | {"one_party_input": row["circuit"] in circuits} for row in rows]
    return rows
