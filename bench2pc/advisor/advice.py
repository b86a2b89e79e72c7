"""The answer for one circuit on one network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from bench2pc.advisor import break_even, extrapolation, verdict
from bench2pc.advisor.backend_model import QUANTITIES, TIMES
from bench2pc.advisor.break_even import BreakEven
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import Entrant, Model
from bench2pc.advisor.outlook import Outlook
from bench2pc.advisor.usage import Usage
from bench2pc.advisor.verdict import BYTE_SCENARIOS, SCENARIOS, Choice
from bench2pc.base.groups import distinct, grouped
from bench2pc.base.networks import Shape
from bench2pc.records.cell import one_party_note
from bench2pc.report.notes import closing_handshakes
from bench2pc.report.words import listing
from bench2pc.workloads import Workload

# The quantities by which backends are ranked.
RANKED = (*SCENARIOS.values(), *BYTE_SCENARIOS.values())
# A second form is not shown for a lead of less than this share.
_SAME = 0.01


@dataclass(frozen=True)
class Advice:
    model: Model
    circuit: str
    # One for each form of the function.
    demands: Sequence[Demand]
    shape: Shape
    usage: Usage

    @classmethod
    def of(cls, model: Model, workload: Workload, batch: int, shape: Shape, usage: Usage, adversary: str) -> "Advice":
        """From the backends that can run the workload, and that resist the adversary."""
        demands = Demand.of_forms(workload, batch)
        return cls(model.running(demands).against(adversary), workload.name, demands, shape, usage)

    @cached_property
    def outlooks(self) -> list[Outlook]:
        """Each backend in each form that is its better one in some view."""
        every = [
            Outlook(entrant, demand, self.shape)
            for entrant in self.model.backends
            for demand in self.demands
            if entrant.is_on_words == demand.is_on_words
        ]
        return [each for forms in grouped(every, lambda each: each.entrant).values() for each in _better(forms)]

    @cached_property
    def cheapest(self) -> list[Choice]:
        return list(verdict.choices(self.outlooks, SCENARIOS))

    @cached_property
    def fewest_bytes(self) -> list[Choice]:
        return list(verdict.choices(self.outlooks, BYTE_SCENARIOS))

    @cached_property
    def search(self) -> break_even.Search:
        return break_even.Search(self.outlooks)

    @cached_property
    def break_even(self) -> list[BreakEven]:
        return self.search.points()

    @property
    def determines_a_time(self) -> bool:
        """Whether the results are enough for any time at all, be it one that is withheld for its model's misses."""
        return any(
            each.stored(name)
            or (
                each.entrant.model and not isinstance(each.entrant.model.determined(name, each.demand, self.shape), str)
            )
            for each in self.outlooks
            for name in TIMES
        )

    @property
    def unpredicted(self) -> list[str]:
        """What a reader must know of the backends on words that have not been measured on this question."""
        unknown = (
            each for each in self.outlooks if each.entrant.is_on_words and not each.sample() and not each.failure
        )
        said = []
        if all(each.is_on_words for each in self.demands):
            said.append("This function is too large for gates, so only backends on words can run it.")
        if names := distinct(each.entrant.backend for each in unknown):
            said.append(
                f"The advisor cannot predict {listing(names)}. A backend on words can cost far less than any on gates. "
                f"To measure one, give `bench2pc trial` this function, this network and `--backend {names[0]}`. "
                "To have it compared here, run it from a config, and name the results with --results."
            )
        return said

    @property
    def extrapolations(self) -> list[str]:
        return extrapolation.warnings(self.outlooks)

    @property
    def caveats(self) -> list[str]:
        warned = grouped((each for each in self.model.backends if each.caveat), lambda each: each.caveat)
        return [f"{', '.join(each.label for each in own)}: {words}" for words, own in warned.items()]

    @property
    def notes(self) -> list[str]:
        notes = [one_party_note([self.circuit])] if self.demands[0].one_party_input else []
        general = (each for each in self.model.backends if each.model and not each.model.layout)
        notes += [*self.unpredicted, *self.model.notes, *map(_why_general, general)]
        notes += closing_handshakes([each.cell for each in self.model.fitted], [("this link", self.shape.rtt_s * 1e3)])
        if any(each.lacks_hardware for each in self.model.backends):
            notes.append(
                "Without SGX hardware attestation is mock, so the enclave's time from cold leaves out a real one."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        first, *others = map(_statistics, sorted(self.demands, key=lambda each: each.is_on_words))
        return {
            "kind": "prediction",
            "circuit": self.circuit,
            "statistics": first,
            "other_forms": others,
            "bandwidth_mbit_s": self.shape.bandwidth_bit_s / 1e6,
            "rtt_ms": self.shape.rtt_s * 1e3,
            **asdict(self.usage),
            "predictions": self.rows(self.shape),
            "cheapest": [asdict(choice) for choice in self.cheapest],
            "fewest_bytes": [asdict(choice) for choice in self.fewest_bytes],
            "break_even": [asdict(point) for point in self.break_even],
            "extrapolations": self.extrapolations,
            "model": list(self.terms()),
            "notes": self.notes,
        }

    def rows(self, shape: Shape) -> list[dict[str, Any]]:
        """A column holds only predicted, only measured or only a cell's derived values, and is named so."""
        outlooks = self.outlooks
        if shape != self.shape:
            outlooks = [Outlook(each.entrant, each.demand, shape) for each in outlooks]
        stored = [
            {f"{found.basis}_{name}": found.value for name in QUANTITIES if (found := each.stored(name))}
            for each in outlooks
        ]
        columns = dict.fromkeys(name for own in stored for name in own)
        return [self._row(each) | columns | own for each, own in zip(outlooks, stored, strict=True)]

    def _row(self, outlook: Outlook) -> dict[str, Any]:
        entrant, load = outlook.entrant, self.usage.of(outlook)
        answers = {name: outlook.predicted(name) for name in outlook.quantities}
        values = {name: each for name, each in answers.items() if not isinstance(each, str)}
        derived = (name for name in values if entrant.model and entrant.model.is_derived(name))
        reasons = grouped(outlook.withheld(*RANKED).items(), lambda item: item[1])
        withheld = (f"{', '.join(name for name, _ in own)}: {why}" for why, own in reasons.items())
        unused = (f"{name}: {why}" for name, why in answers.items() if name not in values and outlook.stored(name))
        row = {
            "label": outlook.label,
            "backend": entrant.backend,
            "enclave_mode": entrant.enclave_mode,
            "form": outlook.demand.form,
            **{f"predicted_{name}": each for name, each in (dict.fromkeys(QUANTITIES) | values | load.values).items()},
            "derived": ", ".join(f"predicted_{name}" for name in derived) or None,
            "adversary": entrant.adversary,
            "withheld": "; ".join(withheld) or None,
            "measured_only": "; ".join(unused) or None,
            "extrapolates": ", ".join(extrapolation.outside(outlook)) or None,
            "trust": entrant.trust,
            "caveat": entrant.caveat,
        }
        return row | {"link_carries_it": load.link_carries_it, "load_rests_on": load.rests_on} if load.rests_on else row

    def terms(self) -> Iterator[dict[str, Any]]:
        """A measure is the sum of `coefficient` times `value` over its rows."""
        for outlook in self.outlooks:
            if not (model := outlook.entrant.model):
                continue
            for measure, fit in model.fits.items():
                given = model.given(measure, self.shape)
                for term, value in {**model.terms(measure, outlook.demand, self.shape), **given}.items():
                    yield {
                        "label": outlook.label,
                        "measure": measure,
                        "term": term,
                        "coefficient": fit.coefficients.get(term, 1.0),
                        "fitted": term not in given,
                        "value": value,
                        "cells": fit.cells,
                        "median_error": fit.error,
                    }


def _statistics(demand: Demand) -> dict[str, Any]:
    return asdict(demand) | dict.fromkeys(("gates", "and_gates", "and_depth") if demand.is_on_words else ())


def _better(forms: Sequence[Outlook]) -> list[Outlook]:
    """A form stays if it is the cheapest in a view, or if it is withheld there and could be."""
    kept = set[Outlook]()
    for quantity in RANKED if len(forms) > 1 else ():
        values = verdict.ranking(forms, quantity)
        best = min(values.values(), default=math.inf)
        as_good = [each for each in forms if each in values and values[each] <= (1 + _SAME) * best]
        if kept.isdisjoint(as_good):
            kept.update(as_good[:1])
        # Of two withheld forms, only the lesser bound holds for the backend.
        bounds = {each: each.least(quantity) for each in verdict.unranked(forms, quantity)}
        least = min(bounds.values(), default=math.inf)
        if least < best and not any(each in kept and bound == least for each, bound in bounds.items()):
            kept.add(min(bounds, key=bounds.__getitem__))
    return [each for each in forms if each in kept or not kept]


def _why_general(entrant: Entrant) -> str:
    known = "layout" in entrant.traits
    why = "its measured bytes differ from its layout" if known else "bench2pc has no layout of its messages"
    return f"{entrant.label} is modelled with general terms, since {why}."
