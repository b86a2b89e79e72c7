"""One backend's figures for one circuit on one network, and where each comes from."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from bench2pc.advisor.backend_model import QUANTITIES, SENT, SIZES, Miss, is_near
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import Entrant
from bench2pc.advisor.samples import Sample, samples_of
from bench2pc.base.networks import Shape
from bench2pc.base.tcp import Link
from bench2pc.base.tuning import INITIAL_CWND
from bench2pc.records.record import FAILURES
from bench2pc.records.traffic import play

Basis = Literal["measured", "modelled", "derived"]
_OF_A_WHOLE_PROCESS = ("cold_ms", "whole_process_ms", "cpu_ms", "cold_payload_bytes", "payload_bytes", *SENT)
_GAVE_NO_RESULT = ("timeout", "out-of-memory", *FAILURES)


@dataclass(frozen=True)
class Figure:
    value: float
    # A derived one is put together from other spans, in a cell or by the model, and wins nothing.
    basis: Basis


@dataclass(frozen=True, eq=False)
class Outlook:
    entrant: Entrant
    demand: Demand
    shape: Shape
    _predicted: dict[str, float | str] = field(default_factory=dict, init=False)

    @cached_property
    def label(self) -> str:
        return self.entrant.label + (f" [{self.demand.form}]" if self.demand.form else "")

    @cached_property
    def quantities(self) -> tuple[str, ...]:
        """Those that a backend of its kind has."""
        if self.entrant.is_whole_process:
            return _OF_A_WHOLE_PROCESS
        return tuple(name for name in QUANTITIES if name != "whole_process_ms")

    @cached_property
    def _of_circuit(self) -> list[Sample]:
        """The cells of this very circuit, batch and seats, with those on this link first."""
        cells = (cell for cell in self.entrant.cells if cell.circuit_hash == self.demand.circuit_hash)
        same = (each for each in samples_of(cells, self.entrant.is_on_words)[0] if each.demand == self.demand)
        return sorted(same, key=lambda each: each.shape != self.shape)

    def sample(self, quantity: str = "total_ms") -> Sample | None:
        """The cell that has it, as a span of its own if any does. A payload is the same on every link.

        On words it need not be, since a backend may plan its sharings for the link.
        """
        on_any_link = quantity in SIZES and not self.entrant.is_on_words
        fitting = (each for each in self._of_circuit if each.shape == self.shape or on_any_link)
        having = (each for each in fitting if each.of(quantity).ok)
        return min(having, key=lambda each: each.of(quantity).is_derived, default=None)

    def stored(self, quantity: str) -> Figure | None:
        if quantity not in self.quantities or not (sample := self.sample(quantity)):
            return None
        value = sample.of(quantity)
        return Figure(value.median, "derived" if value.is_derived else "measured")

    @cached_property
    def failure(self) -> str | None:
        """The status of a cell that tried this very thing in vain. No model overrules that."""
        for cell in () if any(each.shape == self.shape for each in self._of_circuit) else self.entrant.cells:
            if cell.status in _GAVE_NO_RESULT and cell.shape == self.shape and Demand.of_cell(cell) == self.demand:
                return cell.status
        return None

    def predicted(self, quantity: str) -> float | str:
        """What the model says, or why that is withheld."""
        if quantity not in self._predicted:
            self._predicted[quantity] = self._predict(quantity)
        return self._predicted[quantity]

    def _predict(self, quantity: str) -> float | str:
        if self.failure:
            return f"its trials of this circuit on this link ended as {self.failure}"
        if self.entrant.is_on_words:
            return "the advisor cannot predict a backend on words, and the results have no such figure on this link"
        if not (model := self.entrant.model):
            statuses = ", ".join(sorted({cell.status for cell in self.entrant.cells} - {"ok"}))
            return "the results have no usable trial of it" + (f" ({statuses})" if statuses else "")
        found, sample = model.predict(quantity, self.demand, self.shape), self.sample(quantity)
        if isinstance(found, str) or not sample or (measured := sample.value(quantity)) is None:
            return found
        return found if is_near(quantity, found, measured) else str(Miss(sample, found, measured))

    def figure(self, quantity: str) -> Figure | None:
        """The best that is known. If there is none, `predicted` says why."""
        stored = self.stored(quantity)
        if quantity not in self.quantities or (stored and stored.basis == "measured"):
            return stored
        if isinstance(value := self.predicted(quantity), str) or not (model := self.entrant.model):
            return stored
        return (stored or Figure(value, "derived")) if model.is_derived(quantity) else Figure(value, "modelled")

    def ranked(self, quantity: str) -> float | None:
        """The figure, if it may be compared with another backend's."""
        return found.value if (found := self.figure(quantity)) and found.basis != "derived" else None

    def withheld(self, *quantities: str) -> dict[str, str]:
        """Why each has no figure."""
        lacking = (name for name in quantities if name in self.quantities and not self.figure(name))
        return {name: str(self.predicted(name)) for name in lacking}

    def least(self, quantity: str) -> float:
        """What it cannot be less than. That is endless if it does not deliver in this view at all."""
        model = self.entrant.model
        if self.failure in FAILURES or (quantity.startswith("steady_") and model and model.why_not_repeating):
            return math.inf
        # An evaluation from cold has a first one in it.
        first = self.stored({"cold_ms": "total_ms", "cold_payload_bytes": "payload_bytes"}.get(quantity, quantity))
        known = first.value if first and quantity.startswith("cold_") else 0
        bound = self._bound(quantity, self.demand, self.shape)
        # A bound that one of its cells undercuts proves nothing.
        holds = bound > known and all(
            (value := each.value(quantity)) is None or self._bound(quantity, each.demand, each.shape) <= value
            for each in self.entrant.samples
        )
        return bound if holds else known

    def _bound(self, quantity: str, demand: Demand, shape: Shape) -> float:
        """Without computing, headers or slow start."""
        if self.entrant.is_on_words:
            return 0
        link, model = replace(Link.of(shape), slow_start=False, headers=False), self.entrant.model
        view = "online" if quantity == "online_ms" else "first"
        if self.entrant.lower_bound and view == "first":
            traffic = self.entrant.lower_bound.traffic(demand, link)
        elif model and model.layout:
            traffic = model.layout(demand, link, INITIAL_CWND, view)
        elif not model and (steps := self.entrant.traits.get("layout")):
            traffic = play(self.label, steps, demand, link, INITIAL_CWND, view)
        else:
            return 0
        # A layout knows only the mean width of a circuit's layers.
        return traffic.payload_bytes - 2 * demand.and_depth - 8 if quantity in SIZES else traffic.total_ms
