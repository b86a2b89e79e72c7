"""A run's records, with what several tables and findings derive from them. Each is computed once."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bench2pc.records import frame
from bench2pc.records.calibration import Calibration
from bench2pc.records.cell import circuit_label
from bench2pc.records.record import Record
from bench2pc.records.record import metric as metric
from bench2pc.report import captions, frames, statistics, tables
from bench2pc.report.frames import BYTES, PROTOCOL, TIME, VIEWS, Cell, rows_of


@dataclass(frozen=True)
class Run:
    # Those of a large run are packed, so each pass over them costs time, and a list of them costs memory.
    records: Sequence[Record]

    @cached_property
    def trials(self) -> pd.DataFrame:
        return frame.trials(self.records)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return frames.summary(self.trials)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The summary, with words for each cell's backend (`label`), circuit (`subject`) and network (`heading`)."""
        rows = frames.medians_of(self.summary)
        subjects = (circuit_label(captions.circuit(row), row["batch"]) for row in rows)
        return self.summary.assign(
            label=[captions.backend(row) for row in rows],
            subject=[
                subject + machine for subject, machine in zip(subjects, tables.machines(self.summary), strict=True)
            ],
            heading=[captions.network(row) for row in rows],
        )

    @cached_property
    def cell_of_trial(self) -> "pd.Series[int]":
        return frames.cell_numbers(self.trials)

    @cached_property
    def counted(self) -> "pd.Series[bool]":
        """The trials that their cells' medians are of."""
        status = self.trials["status"]
        return (status == self.cell_of_trial.map(self.summary["status"])) & status.isin(("ok", "disturbed"))

    @cached_property
    def reporting(self) -> "pd.Series[bool]":
        """The counted trials whose reports were found sound. A pause can also hide a trial that failed."""
        return self.counted & self.trials[TIME.column].notna()

    def trial_metric(self, name: str) -> "pd.Series[float]":
        values = [metric(each, name) if used else None for each, used in zip(self.records, self.reporting, strict=True)]
        return pd.Series(values, dtype="float64")

    def metric(self, name: str) -> "pd.Series[float]":
        """For each cell, the median of a metric in the roles' reports."""
        return self.trial_metric(name).groupby(self.cell_of_trial).median()

    def cells_of(self, study: str, metrics: Iterable[str]) -> list[Cell]:
        """A study's available cells, each with its workload's `parameters` and with these metrics."""
        parameters = [self.records[first].get("parameters") for first in self.cell_of_trial.drop_duplicates().index]
        cells = self.cells.assign(parameters=pd.Series(parameters), **{name: self.metric(name) for name in metrics})
        return rows_of(cells[(cells["study"] == study) & (cells["status"] != "unavailable")])

    @cached_property
    def nodes(self) -> "pd.Series[int]":
        """For each cell, on how many nodes its counted trials ran."""
        return self.trials["node"].where(self.counted).groupby(self.cell_of_trial).nunique()

    @cached_property
    def links(self) -> list[Calibration]:
        stretches = itertools.groupby(each.get("link") for each in self.records)
        return list(dict.fromkeys(Calibration.from_json(link) for link, _ in stretches if link))

    @cached_property
    def winners(self) -> dict[str, pd.DataFrame]:
        columns = (*VIEWS, BYTES.column)
        return {name: self.worded(statistics.winners(self.trials, name, self.summary)) for name in columns}

    @cached_property
    def baseline(self) -> "pd.Series[Any] | None":
        """A cell of the backend that ratios are against: the most real enclave, or else the first that was measured."""
        measured = self.cells[self.cells["status"] == "ok"]
        modes = measured["enclave_mode"].map({"sgx-hw": 0, "sgx-sim": 1, "native": 2}).astype("float64").fillna(3)
        return None if measured.empty else measured.iloc[int((modes + 4 * (measured["timing"] != PROTOCOL)).argmin())]

    @cached_property
    def ratios(self) -> dict[str, pd.DataFrame]:
        """Each other backend over the baseline."""
        label = None if self.baseline is None else self.baseline["label"]
        columns = (TIME.column, BYTES.column)
        return {name: self.worded(statistics.ratios(self.trials, name, self.summary, label)) for name in columns}

    def worded(self, contests: pd.DataFrame) -> pd.DataFrame:
        keys = list(statistics.CONTEST)
        words = self.cells[[*keys, "subject", "heading"]].drop_duplicates(keys)
        # A column with no value at all has no type that the other side shares.
        alike = dict.fromkeys(keys, "string")
        return contests.astype(alike).merge(words.astype(alike), on=keys, how="left").astype({"batch": "int64"})
