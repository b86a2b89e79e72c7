"""The records as data frames: a row for each trial, and a row for each cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench2pc.records import intervals
from bench2pc.records.cell import POOLED
from bench2pc.records.fields import COLUMNS, PER_INSTANCE, SEATS, SIZES, TIMES
from bench2pc.records.record import DEFAULT_TOLERANCE, STATUSES
from bench2pc.records.traits import IN_COLUMNS, Traits, in_entry, reserved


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
VIEWS = {"cold_ms": "from cold", "total_ms": "first", "steady_ms": "further", "online_ms": "online"}

# Trials are pooled only where all of these agree.
CELL = tuple(sorted(POOLED, key=list(COLUMNS).index))
# A row of the summary, with whatever a table or a figure adds to it.
Cell = dict[Any, Any]
_CIRCUIT = ("structure", "kind", "gates", "and_gates", "and_depth", "inputs", "outputs")
_NETWORK = ("bandwidth_mbit_s", "rtt_ms", "loss")
_DCAP = ("dcap_verify_ms", "dcap_quote_bytes", "dcap_collateral_bytes")
# These follow the other measures in summary.csv.
STEADY = ("steady_ms", "steady_payload_bytes")
MEASURES = tuple(name for name in (*TIMES, *SIZES) if name not in STEADY)
PROTOCOL, WHOLE_PROCESS = "protocol", "whole-process"

# A cell is unstable if the standard deviation of its times is more than this share of their mean.
UNSTABLE = 0.1
# An outlier is this many standard deviations from its cell's median, as estimated from the median absolute deviation,
_OUTLIER_DEVIATIONS = 3.5
_DEVIATION_PER_MAD = 1.4826
# and more than this share of the median, since a few trials can agree very closely by chance.
OUTLIER_SHARE = 0.1


def with_batch(frame: pd.DataFrame) -> pd.DataFrame:
    """Trials or cells, each with its batch and its costs per instance. One that has no batch is of one instance."""
    batch = frame["batch"].astype("float64").fillna(1).astype("int64") if "batch" in frame else 1
    shares = {each: frame[name].astype("float64") / batch for name, each in PER_INSTANCE.items()}
    return frame.assign(batch=batch, **shares)


def has_batches(frame: pd.DataFrame) -> bool:
    return "batch" in frame and bool((frame["batch"] > 1).any())


def cell_numbers(trials: pd.DataFrame) -> "pd.Series[int]":
    """For each trial, its cell's row in the summary."""
    return trials.groupby(list(CELL), sort=False, dropna=False).ngroup()


def rows_of(frame: pd.DataFrame) -> list[Cell]:
    """As `to_dict("records")`, which takes a fifth of a large report's time."""
    values, names = frame.to_numpy(dtype=object, copy=True), frame.columns.tolist()
    for place, kind in enumerate(frame.dtypes):
        if kind == "object" or getattr(kind, "na_value", None) is pd.NA:
            values[[each is pd.NA for each in values[:, place]], place] = None
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


def medians_of(summary: pd.DataFrame, *in_full: str) -> list[Cell]:
    """The cells without means, extremes and intervals, which are half of their columns, but for those of `in_full`."""
    spread = summary.columns.str.fullmatch(".*_(geomean|low|high|mean|std|min|max)")
    return rows_of(summary.loc[:, ~spread | summary.columns.str.startswith(in_full)])


def key(row: Any, names: Sequence[str] = CELL) -> tuple[Any, ...]:
    """Of a trial or a cell. None stands for NaN, which would not equal itself."""
    return tuple([None if (each := row[name]) is pd.NA or each != each else each for name in names])


def traits_of(cell: Any) -> Traits:
    """A frame has only some traits as columns, and leaves them empty for a reserved name."""
    own = {name: each for name in IN_COLUMNS if not pd.isna(each := cell.get(name)) and each}
    return reserved(cell["backend"]) | in_entry(own)


def pilot(cell: Cell) -> int:
    """For the cell's intervals."""
    return 0 if pd.isna(count := cell.get("pilot", 0)) else int(count)


def samples(trials: pd.DataFrame, column: str) -> dict[tuple[Any, ...], list[float]]:
    """By each cell's `key`, the values of its `ok` trials. A cell that has none is left out."""
    valued = trials[list(CELL)].assign(value=_ok(trials, column)).dropna(subset="value")
    numbers = cell_numbers(valued)
    found: dict[tuple[Any, ...], list[float]] = {key(row): [] for row in rows_of(valued[~numbers.duplicated()])}
    by_number = list(found.values())
    for number, value in zip(numbers.tolist(), valued["value"].tolist(), strict=True):
        by_number[number].append(value)
    return found


def summary(trials: pd.DataFrame) -> pd.DataFrame:
    """Medians over each cell's `ok` trials. A cell with none shows its disturbed ones, under that status."""
    if trials.empty:
        return pd.DataFrame()
    trials = with_batch(trials).reset_index(drop=True)
    cell, status = cell_numbers(trials), trials["status"]
    first = trials[~cell.duplicated()].set_axis(cell.drop_duplicates().to_numpy())
    last = ["timing", "output_checked", *SEATS, "study", "caveat", *(name for name in IN_COLUMNS if trials[name].any())]
    first = pd.DataFrame(first[[*CELL, *_CIRCUIT, *_NETWORK, "size", *last]].to_dict("list"), index=first.index)

    # A trial that a pause cut off is disturbed and has no number, so it says less than any other status.
    telling = (status != "disturbed") | trials[TIME.column].notna()
    ranks = status[telling].map(STATUSES.index).astype("float64").groupby(cell).min().reindex(first.index)
    statuses = ranks.fillna(STATUSES.index("disturbed")).map(lambda rank: STATUSES[int(rank)])
    used = (status == cell.map(statuses)) & status.isin(("ok", "disturbed"))
    numbers = trials[[*TIMES, *SIZES]].astype("float64").where(used, axis=0).groupby(cell)

    columns: dict[str, Any] = {"status": statuses, "n": used.groupby(cell).sum()}
    columns |= {name: numbers[name].median() for name in MEASURES}
    for name in (TIME.column, BYTES.column):
        columns |= {f"{name}_{each}": numbers[name].agg(each) for each in ("mean", "std", "min", "max")}
    columns |= {count_column(each): (status == each).groupby(cell).sum() for each in STATUSES}
    cells = with_batch(first[list(CELL)].join(pd.DataFrame(columns)).join(first[[*_CIRCUIT, *_NETWORK]]))

    limits = trials[["lower_bound_ms", "timeout_s", "pilot", "programming_bits"]].astype("float64").groupby(cell).max()
    spreads = {name: _intervals(trials, name, cell, limits["pilot"].fillna(0)) for name in (*MEASURES, *STEADY)}
    cells = cells.join([spreads.pop(TIME.column), spreads.pop(BYTES.column)]).assign(
        unstable=(statuses == "ok") & (cells["total_ms_std"] > UNSTABLE * cells["total_ms_mean"]),
        outliers=outliers(trials).groupby(cell).sum(),
        stopped_by=trials["stopped_by"].groupby(cell).last(),
        lower_bound_ms=limits["lower_bound_ms"],
        timeout_s=limits["timeout_s"],
        size=first["size"].astype("float64"),
        **{name: first[name] for name in last},
        link_missed=trials["link_missed"].where(used).groupby(cell).first(),
        tolerance=tolerances(trials).where(used).groupby(cell).max(),
        **{name: numbers[name].median() for name in STEADY},
        steady_detail=trials["steady_detail"].where(used).groupby(cell).first(),
        pilot=limits["pilot"],
        programming_bits=limits["programming_bits"],
        input_bits=first["inputs"].astype("float64") + limits["programming_bits"].fillna(0),
    )
    named = ["adversary", "backend_version", "uplink_mbit_s", "jitter_ms", "bytes_from", "tolerated", "hidden_xors"]
    clock_ms = trials["clock_uncertainty_ms"].where(used).groupby(cell).median()
    about = trials[named].groupby(cell).first()
    about = about.assign(
        # One heading for a network, although its link may have been measured again.
        measured_link=trials["measured_link"].groupby(trials["network"]).transform("first").groupby(cell).first(),
        clock_uncertainty_ms=clock_ms,
        clock_doubt=clock_ms > cells["tolerance"].where(cells["tolerance"] < 1, DEFAULT_TOLERANCE) * cells[TIME.column],
        # All cells of a circuit have one name in a table, also those of a study's backends.
        one_party_input=first["circuit"].isin(of_one_party(trials)),
    )
    settings = trials[["evaluations", "security_bits", "security_parameter", *_DCAP]].astype("float64")
    return cells.join([settings.where(used, axis=0).groupby(cell).median(), *spreads.values(), about]).reset_index(
        drop=True
    )


def tolerances(trials: pd.DataFrame) -> "pd.Series[float]":
    """Endless where it was off, and missing for a trial whose starvation was not measured."""
    return trials["tolerance"].mask(trials["tolerance"].isna() & trials["taken_ms"].notna(), math.inf)


def with_link_missed(frame: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Marks each row that may be of a cell whose link missed its profile, as far as its columns tell."""
    names = [name for name in ("circuit", "batch", "network") if name in frame]
    missed = rows_of(summary.dropna(subset="link_missed")) if "link_missed" in summary else []
    words = {key(cell, names): cell["link_missed"] for cell in missed}
    found = [words.get(key(row, names)) for row in rows_of(frame[names])] if names else next(iter(words.values()), None)
    return frame.assign(link_missed=pd.Series(found, index=frame.index, dtype=object))


def of_one_party(frame: pd.DataFrame) -> list[str]:
    """Of trials or cells, the circuits in which a party has no input that matters."""
    return (
        frame.loc[frame["one_party_input"].eq(True), "circuit"].unique().tolist() if "one_party_input" in frame else []
    )


def with_one_party_input(frame: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Adds the column if the run has such a circuit, and the frame's rows have circuits."""
    names = of_one_party(summary)
    return frame.assign(one_party_input=frame["circuit"].isin(names)) if names and "circuit" in frame else frame


def _ok(trials: pd.DataFrame, column: str) -> "pd.Series[float]":
    return trials[column].astype("float64").where(trials["status"] == "ok")


def _intervals(trials: pd.DataFrame, name: str, cell: "pd.Series[int]", pilots: "pd.Series[float]") -> pd.DataFrame:
    samples: list[list[float]] = [[] for _ in pilots]
    for number, value in zip(cell.tolist(), _ok(trials, name).tolist(), strict=True):
        samples[number] += [value] * (not math.isnan(value))
    found = map(intervals.of_measure, samples, pilots.astype(int).tolist())
    rows = [(each.estimate, each.low, each.high) for each in found]
    return pd.DataFrame(rows, columns=[f"{name}_{end}" for end in ("geomean", "low", "high")])


def outliers(trials: pd.DataFrame) -> "pd.Series[bool]":
    """Which `ok` trials took a time far from their cell's. They are counted and listed, and stay in every statistic."""
    times, cell = _ok(trials, TIME.column), cell_numbers(trials)
    median = times.groupby(cell).transform("median")
    distance = (times - median).abs()
    deviation = _DEVIATION_PER_MAD * distance.groupby(cell).transform("median")
    return (distance > _OUTLIER_DEVIATIONS * deviation) & (distance > OUTLIER_SHARE * median)


def count_column(status: str) -> str:
    return f"n_{status.replace('-', '_')}"
