"""Cells, contests and ratios as rows of plain values, for CSV files, JSON and the API's frames."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from bench2pc.base.groups import distinct
from bench2pc.cells.cell import Cell, Value
from bench2pc.cells.contests import Contest, Crossover, Ratio
from bench2pc.cells.gather import SETTINGS
from bench2pc.cells.measures import BYTES, TIME, whole
from bench2pc.records.fields import COLUMNS, MEASURES, PER_INSTANCE
from bench2pc.records.record import STATUSES
from bench2pc.records.traits import IN_COLUMNS, for_row

Data = dict[str, Any]

# The columns with which a table's CSV file says what a row is.
IDENTITY = ("circuit", "batch", "backend", "enclave_mode", "variant", "network", "link_type", "timing", "status", "n")
PLACE = ("circuit", "batch", "network", "link_type", "circuit_hash", "cpu", "kernel")
RATIO = (
    *(*PLACE, "numerator", "denominator", "ratio", "low", "high"),
    *("numerator_form", "denominator_form", "derived", "head_start", "caveat"),
)
CONTEST = (
    *(*PLACE, "winner", "fastest", "runner_up", "ratio", "low", "high", "lower_bound", "reason"),
    *("fastest_form", "runner_up_form", "derived", "caveat"),
)
CROSSOVER = (*PLACE, "early", "late", "evaluations", "early_form", "late_form", "derived", "caveat")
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
_LATEST = ("program_hash", "sharings", "family")
# These open trials.csv too. The other measures close a row, so that a new one moves no column.
_EARLY = [name for name in itertools.takewhile(lambda name: name != "detail", COLUMNS) if name in MEASURES]
# The columns and headings that no field of a record names.
_TAKEN = {
    *_OPENING,
    *_CLOSING,
    *_LATEST,
    "adversary_class",
    "label",
    "trials",
    "notes",
    "bytes",
    "unstable",
    "outliers",
}


def column(measure: str) -> str:
    """A role's own metric never takes the place of another column."""
    return f"metrics.{measure}" if measure in _TAKEN else measure


def fields(cell: Cell, *names: str) -> Data:
    return {name: getattr(cell, name) for name in names}


def caveat(*cells: Cell | None) -> Data:
    said = distinct(f"{cell.backend}: {cell.caveat}" for cell in cells if cell and cell.caveat)
    return {"caveat": " ".join(said) or None}


def _derived(values: Iterable[Value]) -> Data:
    return {"derived": " ".join(each.measure for each in values if each.is_derived) or None}


def of(cell: Cell, *parts: Data) -> Data:
    """A row of a table's CSV file, which opens by saying what the cell is."""
    row = fields(cell, *IDENTITY) | {name: value for part in parts for name, value in part.items()}
    if TIME in map(whole, row):
        row |= medians(cell, "slow_start_ms")
    return row | fields(cell, "form") | _derived(cell[name] for name in row)


def at_best(values: Sequence[Value], with_forms: bool, *parts: Data) -> Data:
    """A row of `results` whose values may be of different forms. The first value's cell opens it."""
    row = of(values[0].cell, *parts, *(results(each.cell, each.measure) for each in values))
    del row["form"]
    for each in values:
        if whole(each.measure) == TIME:
            row |= medians(each.cell, "slow_start_ms")
        if with_forms:
            row[f"{column(each.measure)}_form"] = each.cell.form
    return row | _derived(values) | fields(values[0].cell, "caveat")


def medians(cell: Cell, *measures: str) -> Data:
    return {name: cell[name].median for name in measures}


def ends(*values: Value) -> Data:
    return {f"{column(each.measure)}_{end}": getattr(each.interval, end) for each in values for end in ("low", "high")}


def results(cell: Cell, *measures: str) -> Data:
    """Each measure with its interval. They are empty unless the cell has `ok` trials."""
    parts = ({column(name): cell[name].result} | ends(cell[name]) for name in measures)
    return {key: number for part in parts for key, number in part.items()}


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
    return row | fields(cell, "form", "adversary_class") | _derived(values.values()) | fields(cell, *_LATEST)


def estimate(found: Ratio | None) -> Data:
    numbers = (found.estimate, found.low, found.high) if found else (math.nan,) * 3
    return dict(zip(("ratio", "low", "high"), numbers, strict=True))


def ratio(found: Ratio) -> Data:
    above, below = found.above.cell, found.below.cell
    row = fields(above, *PLACE) | {"numerator": above.label, "denominator": below.label} | estimate(found)
    row |= {"numerator_form": above.form, "denominator_form": below.form}
    return row | {"derived": found.is_derived, "head_start": found.has_head_start} | caveat(above, below)


def crossover(found: Crossover) -> Data:
    early, late = found.early, found.late
    row = fields(early, *PLACE) | {"early": early.label, "late": late.label, "evaluations": found.evaluations}
    return row | {"early_form": early.form, "late_form": late.form, "derived": found.is_derived} | caveat(early, late)


def contest(found: Contest) -> Data:
    named = {name: (cell := getattr(found, name)) and cell.label for name in ("winner", "fastest", "runner_up")}
    why = {"lower_bound": found.lower_bound, "reason": found.reason}
    first, second = found.fastest, found.runner_up
    marks: Data = {"fastest_form": first and first.form, "runner_up_form": second and second.form}
    marks["derived"] = any(cell[found.measure].is_derived for cell in (first, second) if cell)
    return fields(first or found.place, *PLACE) | named | estimate(found.lead) | why | marks | caveat(first, second)


def marked(rows: Iterable[Data], cells: Sequence[Cell]) -> list[Data]:
    """Adds `link_missed` and `one_party_input` if any cell has them, as far as a row's columns tell its cells."""
    rows = list(rows)
    names = [name for name in ("circuit", "batch", "network") if rows and name in rows[0]]
    if missed := {tuple(fields(cell, *names).values()): cell.link_missed for cell in cells if cell.link_missed}:
        rows = [row | {"link_missed": missed.get(tuple(row[name] for name in names))} for row in rows]
    if "circuit" in names and (circuits := {cell.circuit for cell in cells if cell.one_party_input}):
        rows = [row | {"one_party_input": row["circuit"] in circuits} for row in rows]
    return rows
