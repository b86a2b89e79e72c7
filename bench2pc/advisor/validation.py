"""Holds a model's predictions against measurements that were left out of its fit."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from bench2pc.advisor.model import BackendModel, Model, bytes_agree, fit_each
from bench2pc.advisor.samples import Sample, samples_of
from bench2pc.base.groups import distinct
from bench2pc.base.tcp import Link
from bench2pc.cells.cell import Cell
from bench2pc.cells.measures import VIEWS

TIME_TARGET = 0.10
SHORTEST_MS = 50
# The runs within the reference that its model is not fitted to.
LEFT_OUT = ("functions", "held-out")


@dataclass(frozen=True)
class Comparison:
    """A prediction that was withheld is None, and counts as a miss."""

    label: str
    circuit: str
    network: str
    new_circuit: bool
    new_network: bool
    measured_total_ms: float
    predicted_total_ms: float | None
    measured_payload_bytes: float
    predicted_payload_bytes: float | None
    measured_cold_ms: float | None
    predicted_cold_ms: float | None
    measured_online_ms: float | None
    predicted_online_ms: float | None
    measured_steady_ms: float | None = None
    predicted_steady_ms: float | None = None
    # What the backend's layout gives with nothing fitted: the time on the link alone.
    layout_total_ms: float | None = None

    @property
    def bound_by_computing(self) -> bool:
        return self.layout_total_ms is not None and 2 * self.layout_total_ms < self.measured_total_ms

    def error(self, quantity: str = "total_ms") -> float:
        predicted, measured = (getattr(self, f"{side}_{quantity}") for side in ("predicted", "measured"))
        return float("inf") if predicted is None else float(predicted / measured - 1)

    @property
    def bytes_agree(self) -> bool:
        predicted = self.predicted_payload_bytes
        return predicted is not None and bytes_agree(predicted, self.measured_payload_bytes)


@dataclass(frozen=True)
class Validation:
    comparisons: Sequence[Comparison]
    # What was not compared, and why.
    notes: Sequence[str] = ()

    def time_errors(self, quantity: str = "total_ms") -> list[float]:
        """Of the cells that took more than SHORTEST_MS."""
        long = (each for each in self.comparisons if (getattr(each, f"measured_{quantity}") or 0) > SHORTEST_MS)
        return [abs(each.error(quantity)) for each in long]

    def median_error(self, quantity: str = "total_ms") -> float | None:
        return statistics.median(errors) if (errors := self.time_errors(quantity)) else None

    @property
    def byte_misses(self) -> list[Comparison]:
        return [each for each in self.comparisons if not each.bytes_agree]

    @property
    def met(self) -> bool:
        """Without a cell that is long enough, the target for the time is not shown to be met."""
        return (error := self.median_error()) is not None and error < TIME_TARGET and not self.byte_misses

    def to_json(self) -> dict[str, Any]:
        error = None if self.median_error() == math.inf else self.median_error()
        return {"met": self.met, "median_time_error": error, "byte_misses": len(self.byte_misses), **asdict(self)}


def validate(model: Model, cells: Sequence[Cell]) -> Validation:
    """Compares each of the cells, but for those whose circuit and network were in the fit together."""
    samples, left_out = samples_of(cells)
    contenders, skipped, kept = {each.samples[0].contender for each in model.backends}, Counter[str](), []
    fitted = {_place(each) for backend in model.backends for each in backend.samples}
    for each in samples:
        if each.contender not in contenders:
            skipped[f"of {each.cell.label}, which the fit lacks,"] += 1
        elif _place(each) in fitted:
            skipped["that are in the fit"] += 1
        else:
            kept.append(each)
    notes = [f"{count:,} ok trials {reason} were not compared." for reason, count in left_out.items()]
    notes += [f"{count:,} cells {reason} were not compared." for reason, count in skipped.items()]
    return Validation(list(_compared(model.backends, kept)), notes)


def cross_validate(model: Model) -> Validation:
    """Predicts each circuit of the fit from a fit to all the others."""
    comparisons: list[Comparison] = []
    for backend in model.backends:
        for circuit in distinct(each.cell.circuit_hash for each in backend.samples):
            rest = fit_each(each for each in backend.samples if each.cell.circuit_hash != circuit)
            comparisons += _compared(rest, [each for each in backend.samples if each.cell.circuit_hash == circuit])
    return Validation(comparisons)


def _place(sample: Sample) -> tuple[object, ...]:
    return sample.contender, sample.cell.circuit_hash, sample.demand.batch, sample.shape


def _compared(models: Iterable[BackendModel], samples: Sequence[Sample]) -> Iterator[Comparison]:
    for model in models:
        circuits, shapes = {each.cell.circuit_hash for each in model.samples}, {each.shape for each in model.samples}
        for each in (each for each in samples if each.contender == model.samples[0].contender):
            cell, values = each.cell, dict(model.predict(each.demand, each.shape).values)
            if "whole_process_ms" in values:
                values["total_ms"] = values["whole_process_ms"]
            numbers: dict[str, Any] = {}
            for name in ("payload_bytes", *VIEWS):
                numbers[f"measured_{name}"] = cell[name].median if cell[name].ok else None
                numbers[f"predicted_{name}"] = values.get(name)
            if model.layout:
                traffic = model.layout(each.demand, Link.of(each.shape), model.window)
                numbers["layout_total_ms"] = traffic.setup_ms + traffic.online_ms
            is_new = (cell.circuit_hash not in circuits, each.shape not in shapes)
            yield Comparison(cell.label, each.demand.label(cell.circuit), cell.network, *is_new, **numbers)
