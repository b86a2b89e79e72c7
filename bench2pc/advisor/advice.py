"""The answer for one circuit on one network."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from bench2pc.advisor import break_even, extrapolation
from bench2pc.advisor.break_even import MARGIN, SCENARIOS, BreakEven
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import QUANTITIES, BackendModel, Model, Prediction
from bench2pc.advisor.usage import Usage
from bench2pc.base.networks import Shape
from bench2pc.cells import rows
from bench2pc.cells.cell import Cell
from bench2pc.records.cell import one_party_note
from bench2pc.report.notes import closing_handshakes


def trust(cell: Cell) -> str:
    words = cell.traits.get("trust", "Not known to bench2pc: see the backend's own documentation.")
    if not cell.lacks_hardware:
        return words
    return (
        f"{words} The fit is to {cell.enclave_mode} mode, without SGX hardware: that mode protects nothing from "
        "the host, and its compute time is only a lower bound for real SGX."
    )


@dataclass(frozen=True)
class Choice:
    scenario: str
    # `all`, or `without an enclave`.
    among: str
    backend: str
    predicted_ms: float
    trust: str
    # The backends that are predicted to be within MARGIN of it.
    too_close_to_call: Sequence[str]
    # The backends that have no prediction, and so might be cheaper.
    not_compared: Sequence[str]


@dataclass(frozen=True)
class Advice:
    model: Model
    circuit: str
    demand: Demand
    shape: Shape
    usage: Usage

    @cached_property
    def predictions(self) -> dict[str, Prediction]:
        """By the backend's label."""
        return {each.cell.label: each.predict(self.demand, self.shape) for each in self.model.backends}

    @cached_property
    def break_even(self) -> list[BreakEven]:
        return break_even.find(self.model.backends, self.demand, self.shape)

    @property
    def extrapolations(self) -> list[str]:
        return extrapolation.warnings(self.model.backends, self.demand, self.shape)

    @property
    def notes(self) -> list[str]:
        cells = [each.cell for each in self.model.backends]
        notes = [one_party_note([self.circuit])] if self.demand.one_party_input else []
        notes += [*self.model.notes, *(_why_general(each.cell) for each in self.model.backends if not each.layout)]
        notes += closing_handshakes(cells, [("this link", self.shape.rtt_s * 1e3)])
        if any(cell.lacks_hardware for cell in cells):
            notes.append("The enclave's time from cold is a lower bound, as attestation is mock without SGX hardware.")
        return notes

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "prediction",
            "circuit": self.circuit,
            "statistics": asdict(self.demand),
            "bandwidth_mbit_s": self.shape.bandwidth_bit_s / 1e6,
            "rtt_ms": self.shape.rtt_s * 1e3,
            **asdict(self.usage),
            "predictions": [self.row(each, self.shape) for each in self.model.backends],
            "cheapest": [asdict(choice) for choice in self.cheapest],
            "break_even": [asdict(point) for point in self.break_even],
            "extrapolations": self.extrapolations,
            "model": list(self.terms()),
            "notes": self.notes,
        }

    @cached_property
    def cheapest(self) -> list[Choice]:
        timed, found = [each.cell for each in self.model.backends if not each.cell.is_whole_process], []
        for scenario, quantity in SCENARIOS.items():
            times = {
                cell: ms for cell in timed if (ms := self.predictions[cell.label].values.get(quantity)) is not None
            }
            for among, rivals in break_even.fields(timed).items():
                if not (ranked := sorted((cell for cell in rivals if cell in times), key=times.__getitem__)):
                    break
                best, *others = ranked
                close = [cell.label for cell in others if times[cell] <= (1 + MARGIN) * times[best]]
                unknown = [cell.label for cell in rivals if cell not in times]
                found.append(Choice(scenario, among, best.label, times[best], trust(best), close, unknown))
                if not best.enclave_mode:
                    break
        return found

    def row(self, model: BackendModel, shape: Shape) -> dict[str, Any]:
        """Its columns are named apart from the measured ones, so that joining the two cannot mix them."""
        prediction = model.predict(self.demand, shape)
        values = {
            **dict.fromkeys(QUANTITIES),
            **prediction.values,
            **self.usage.of(prediction.values, self.demand.batch),
        }
        return {
            **rows.fields(model.cell, "label", "backend", "enclave_mode"),
            **{f"predicted_{name}": value for name, value in values.items()},
            "adversary": model.cell.adversary,
            "withheld": "; ".join(dict.fromkeys(prediction.withheld.values())) or None,
            "extrapolates": ", ".join(extrapolation.outside(model, self.demand, shape)) or None,
            "trust": trust(model.cell),
        }

    def terms(self) -> Iterator[dict[str, Any]]:
        """A measure is the sum of `coefficient` times `value` over its rows."""
        for model in self.model.backends:
            for measure, fit in model.fits.items():
                given = model.given(measure, self.shape)
                for term, value in {**model.terms(measure, self.demand, self.shape), **given}.items():
                    yield {
                        "label": model.cell.label,
                        "measure": measure,
                        "term": term,
                        "coefficient": fit.coefficients.get(term, 1.0),
                        "fitted": term not in given,
                        "value": value,
                        "cells": fit.cells,
                        "median_error": fit.error,
                    }


def _why_general(cell: Cell) -> str:
    known = "layout" in cell.traits
    why = "its measured bytes differ from its layout" if known else "bench2pc has no layout of its messages"
    return f"{cell.label} is modelled with general terms, since {why}."
