"""Holds a model's predictions against measurements that were left out of its fit."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bench2pc.advisor.cells import Cell, cells_of
from bench2pc.advisor.model import BackendModel, Model, bytes_agree, fit_each
from bench2pc.base.tcp import Link
from bench2pc.records.record import Record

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


def validate(model: Model, records: Sequence[Record]) -> Validation:
    """Compares each of the records' cells, but for those whose circuit and network were in the fit together."""
    cells, left_out = cells_of(records)
    models, skipped, kept = {each.contender: each for each in model.backends}, Counter[str](), []
    fitted = {
        (cell.contender, cell.circuit_hash, cell.demand.batch, cell.shape)
        for each in model.backends
        for cell in each.cells
    }
    for cell in cells:
        if cell.contender not in models:
            skipped[f"of {cell.contender.label}, which the fit lacks,"] += 1
        elif (cell.contender, cell.circuit_hash, cell.demand.batch, cell.shape) in fitted:
            skipped["that are in the fit"] += 1
        else:
            kept.append(cell)
    notes = [f"{count:,} ok trials {reason} were not compared." for reason, count in left_out.items()]
    notes += [f"{count:,} cells {reason} were not compared." for reason, count in skipped.items()]
    return Validation(list(_compared(model.backends, kept)), notes)


def cross_validate(model: Model) -> Validation:
    """Predicts each circuit of the fit from a fit to all the others."""
    comparisons: list[Comparison] = []
    for backend in model.backends:
        for circuit in dict.fromkeys(cell.circuit_hash for cell in backend.cells):
            rest = fit_each(cell for cell in backend.cells if cell.circuit_hash != circuit)
            comparisons += _compared(rest, [cell for cell in backend.cells if cell.circuit_hash == circuit])
    return Validation(comparisons)


def _compared(models: Iterable[BackendModel], cells: Sequence[Cell]) -> Iterator[Comparison]:
    for model in models:
        circuits, shapes = {cell.circuit_hash for cell in model.cells}, {cell.shape for cell in model.cells}
        for cell in cells:
            if cell.contender == model.contender:
                values = model.predict(cell.demand, cell.shape).values
                traffic = model.layout and model.layout(cell.demand, Link.of(cell.shape), model.window)
                yield Comparison(
                    cell.contender.label,
                    cell.demand.label(cell.circuit),
                    cell.network,
                    cell.circuit_hash not in circuits,
                    cell.shape not in shapes,
                    cell.medians["total_ms"],
                    values.get("total_ms", values.get("whole_process_ms")),
                    cell.medians["payload_bytes"],
                    values.get("payload_bytes"),
                    cell.medians.get("cold_ms"),
                    values.get("cold_ms"),
                    cell.medians.get("online_ms"),
                    values.get("online_ms"),
                    cell.medians.get("steady_ms"),
                    values.get("steady_ms"),
                    traffic.setup_ms + traffic.online_ms if traffic else None,
                )
