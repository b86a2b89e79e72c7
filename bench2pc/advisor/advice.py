"""The answer for one circuit on one network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from bench2pc.advisor import break_even, extrapolation
from bench2pc.advisor.break_even import MARGIN, SCENARIOS, BreakEven
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import QUANTITIES, BackendModel, Model, Prediction
from bench2pc.advisor.samples import Contender
from bench2pc.advisor.usage import Usage
from bench2pc.base.networks import Shape
from bench2pc.records.cell import one_party_note
from bench2pc.report.notes import closing_handshakes


def trust(contender: Contender) -> str:
    words = contender.cell.traits.get("trust", "Not known to bench2pc: see the backend's own documentation.")
    if not (cell := contender.cell).lacks_hardware:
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
    circuit: str
    demand: Demand
    shape: Shape
    model: Model
    # By the backend's label.
    predictions: Mapping[str, Prediction]
    cheapest: Sequence[Choice]
    break_even: Sequence[BreakEven]
    extrapolations: Sequence[str]
    usage: Usage = field(default_factory=Usage)

    @classmethod
    def of(cls, model: Model, circuit: str, demand: Demand, shape: Shape, usage: Usage | None = None) -> "Advice":
        predictions = {each.contender.label: each.predict(demand, shape) for each in model.backends}
        return cls(
            circuit,
            demand,
            shape,
            model,
            predictions,
            list(_choices([each.contender for each in model.backends], predictions)),
            break_even.find(model.backends, demand, shape),
            extrapolation.warnings(model.backends, demand, shape),
            usage or Usage(),
        )

    @property
    def notes(self) -> list[str]:
        cells = [each.contender.cell for each in self.model.backends]
        notes = [one_party_note([self.circuit])] if self.demand.one_party_input else []
        notes += [*self.model.notes, *filter(None, map(basis, self.model.backends))]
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
            "predictions": [prediction_row(each, self.demand, self.shape, self.usage) for each in self.model.backends],
            "cheapest": [asdict(choice) for choice in self.cheapest],
            "break_even": [asdict(point) for point in self.break_even],
            "extrapolations": self.extrapolations,
            "model": [row for each in self.model.backends for row in term_rows(each, self.demand, self.shape)],
            "notes": self.notes,
        }


def _choices(contenders: Sequence[Contender], predictions: Mapping[str, Prediction]) -> Iterator[Choice]:
    timed = [each for each in contenders if not each.whole_process]
    plain = [each for each in timed if not each.cell.enclave_mode]
    for scenario, quantity in SCENARIOS.items():
        for among, rivals in (("all", timed), ("without an enclave", plain)):
            times = {each: ms for each in rivals if (ms := predictions[each.label].values.get(quantity)) is not None}
            if not times:
                break
            best, *others = sorted(times, key=times.__getitem__)
            close = [each.label for each in others if times[each] <= (1 + MARGIN) * times[best]]
            unknown = [each.label for each in rivals if each not in times]
            yield Choice(scenario, among, best.label, times[best], trust(best), close, unknown)
            if not best.cell.enclave_mode:
                break


def prediction_row(model: BackendModel, demand: Demand, shape: Shape, usage: Usage | None = None) -> dict[str, Any]:
    """Its columns are named apart from the measured ones, so that joining the two cannot mix them."""
    prediction = model.predict(demand, shape)
    daily = (usage or Usage()).of(prediction.values, demand.batch)
    return {
        "label": model.contender.label,
        "backend": model.contender.cell.backend,
        "enclave_mode": model.contender.cell.enclave_mode,
        **{f"predicted_{quantity}": prediction.values.get(quantity) for quantity in QUANTITIES},
        **{f"predicted_{name}": value for name, value in daily.items()},
        "adversary": model.contender.cell.adversary,
        "withheld": "; ".join(dict.fromkeys(prediction.withheld.values())) or None,
        "extrapolates": ", ".join(extrapolation.outside(model, demand, shape)) or None,
        "trust": trust(model.contender),
    }


def term_rows(model: BackendModel, demand: Demand, shape: Shape) -> Iterator[dict[str, Any]]:
    """A measure is the sum of `coefficient` times `value` over its rows."""
    for measure, fit in model.fits.items():
        given = model.given(measure, shape)
        for term, value in {**model.terms(measure, demand, shape), **given}.items():
            yield {
                "label": model.contender.label,
                "measure": measure,
                "term": term,
                "coefficient": fit.coefficients.get(term, 1.0),
                "fitted": term not in given,
                "value": value,
                "cells": fit.cells,
                "median_error": fit.error,
            }


def basis(model: BackendModel) -> str | None:
    """Why a backend has the general terms, if it does."""
    if model.layout:
        return None
    known = "layout" in model.contender.cell.traits
    why = "its measured bytes differ from its layout" if known else "bench2pc has no layout of its messages"
    return f"{model.contender.label} is modelled with general terms, since {why}."
