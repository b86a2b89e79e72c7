"""A model for each backend: the terms of each measure, fitted to that backend's cells."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bench2pc.advisor.demand import Demand
from bench2pc.advisor.fit import Estimate, Fit, Terms
from bench2pc.advisor.samples import Sample, require_alike, samples_of
from bench2pc.base import units
from bench2pc.base.errors import UserError
from bench2pc.base.groups import distinct, grouped
from bench2pc.base.networks import Shape
from bench2pc.base.tcp import Link, Pipe
from bench2pc.base.tuning import INITIAL_CWND
from bench2pc.cells.cell import Cell
from bench2pc.cells.measures import BYTES
from bench2pc.records.traffic import Traffic, play
from bench2pc.records.traits import ADVERSARIES

BYTES_SHARE, BYTES_SLACK = 0.02, 200
# A prediction is withheld if other coefficients, which fit as well, would move it by more than this share.
MOST_DOUBT = 0.25
CONSTANT = "constant"
SENT = ("party0_sent_bytes", "party1_sent_bytes")
_PER_INSTANCE = ("gates", "ANDs", "input bits")
ONE_TIME_SENDING = "ms of sending half the one-time bytes"

# Each predicted quantity, and the fitted measures that it is the sum of.
_BYTES = {name: (name,) for name in ("payload_bytes", "one_time_payload_bytes", *SENT)}
_IN_PHASES = {
    "cold_ms": ("enclave_create_ms", "one_time_ms", "load_ms", "setup_ms", "online_ms"),
    "total_ms": ("setup_ms", "online_ms"),
    "online_ms": ("online_ms",),
    "steady_ms": ("load_ms", "setup_ms", "online_ms"),
}
# A backend that does not report one of these is predicted without it.
_OPTIONAL = ("enclave_create_ms", *SENT)
_WHOLE_PROCESS = {"whole_process_ms": ("total_ms",)}
QUANTITIES = (*_IN_PHASES, *_WHOLE_PROCESS, *_BYTES)


def bytes_agree(predicted: float, measured: float) -> bool:
    return abs(predicted - measured) <= max(BYTES_SHARE * measured, BYTES_SLACK)


@dataclass(frozen=True)
class Prediction:
    """Each of a backend's quantities is in one of the two."""

    values: Mapping[str, float]
    # Why there is no value.
    withheld: Mapping[str, str]


@dataclass(frozen=True)
class BackendModel:
    # One of its cells, which says all about the backend.
    cell: Cell
    samples: Sequence[Sample]
    # None for the general terms, which assume nothing about the protocol.
    layout: Callable[[Demand, Link, float], Traffic] | None
    # The widest TCP window at `go`, in segments.
    window: float
    fits: Mapping[str, Fit]
    # False for an evaluation that finds TCP's window opened by earlier ones.
    slow_start: bool = True

    @classmethod
    def fit(cls, samples: Sequence[Sample]) -> "BackendModel":
        cell, steps = samples[0].cell, samples[0].cell.traits.get("layout")
        windows = (each.cell["max_cwnd_at_go"] for each in samples)
        window = max(each.median if each.ok else INITIAL_CWND for each in windows)
        layout = functools.lru_cache(1024)(functools.partial(play, cell.label, steps)) if steps else None
        if layout and not all(
            bytes_agree(layout(each.demand, Link.of(each.shape), window).payload_bytes, each.cell[BYTES].median)
            for each in samples
        ):
            layout = None
        fits: dict[str, Fit] = {}
        model = cls(cell, samples, layout, window, fits)
        # The bytes come first, since the terms of the times use them.
        for measure in distinct(measure for parts in model._sums.values() for measure in parts):
            if used := [each for each in samples if each.cell[measure].ok]:
                rows = [model.terms(measure, each.demand, each.shape) for each in used]
                values = [each.cell[measure].median - sum(model.given(measure, each.shape).values()) for each in used]
                fits[measure] = Fit.of(rows, values, floor=BYTES_SLACK if measure in _BYTES else 1.0)
        return model

    @cached_property
    def _sums(self) -> Mapping[str, Sequence[str]]:
        sums = {**_BYTES, **(_WHOLE_PROCESS if self.cell.is_whole_process else _IN_PHASES)}
        if "steady_ms" in sums and not self.cell.traits.get("layout", {"reloads": False}).get("reloads"):
            sums["steady_ms"] = sums["total_ms"]
        lacking = [name for name in _OPTIONAL if not any(each.cell[name].ok for each in self.samples)]
        sums = {quantity: tuple(each for each in parts if each not in lacking) for quantity, parts in sums.items()}
        return {quantity: parts for quantity, parts in sums.items() if parts}

    @cached_property
    def _why_not_repeating(self) -> str | None:
        return next(filter(None, (each.cell.steady_detail for each in self.samples)), None)

    def terms(self, measure: str, demand: Demand, shape: Shape) -> Terms:
        link = replace(Link.of(shape), slow_start=self.slow_start)
        work = {
            CONSTANT: 1,
            "gates": demand.gates,
            "ANDs": demand.and_gates,
            "AND layers": demand.and_depth,
            "input bits": sum(demand.input_bits),
        }
        if measure == "one_time_payload_bytes":
            return {CONSTANT: 1}
        if measure == "one_time_ms":
            return {"ms of round trip": link.rtt_ms, CONSTANT: 1}
        if measure == "enclave_create_ms":
            return {name: work[name] for name in (CONSTANT, "gates")}
        if measure == "load_ms":
            return work
        # A backend may bit-slice them, so they need not cost what the first does.
        work |= {f"{name} of further instances": work[name] * (demand.batch - 1) for name in _PER_INSTANCE}
        if self.layout:
            traffic = self.layout(demand, link, self.window)
            sent = (traffic.by_sender.get(role) for role in self.cell.party_roles)
            sizes = {"payload_bytes": traffic.payload_bytes, **dict(zip(SENT, sent, strict=False))}
            if (size := sizes.get(measure)) is not None:
                return {"bytes of the layout": size}
            if measure not in _BYTES:
                return {"ms on the link": getattr(traffic, measure), **work}
        if measure in _BYTES:
            whole = demand.whole
            inputs = {f"input bits of party {party}": bits for party, bits in enumerate(whole.input_bits)}
            gates = {CONSTANT: 1, "ANDs": whole.and_gates, "AND layers": whole.and_depth}
            return {**gates, **inputs, "output bits": whole.outputs}
        payload_bytes = self.estimate("payload_bytes", demand, shape).value
        return {
            "ms of round trip": link.rtt_ms,
            "AND layers times ms of round trip": demand.and_depth * link.rtt_ms,
            "ms of sending and slow start": max(0, Pipe(link, self.window).send(0, payload_bytes) - link.rtt_ms / 2),
            **work,
        }

    def given(self, measure: str, shape: Shape) -> Terms:
        """Terms that count in full. Two networks cannot tell a third term of the one-time work from the other two."""
        if measure != "one_time_ms" or "one_time_payload_bytes" not in self.fits:
            return {}
        each_way = self.fits["one_time_payload_bytes"].coefficients[CONSTANT] / 2
        return {ONE_TIME_SENDING: Link.of(shape).sending_ms(each_way)}

    def estimate(self, measure: str, demand: Demand, shape: Shape) -> Estimate:
        fitted = self.fits[measure].estimate(self.terms(measure, demand, shape))
        return replace(fitted, value=fitted.value + sum(self.given(measure, shape).values()))

    def predict(self, demand: Demand, shape: Shape) -> Prediction:
        estimates = {measure: self.estimate(measure, demand, shape) for measure in self.fits}
        values, withheld = {}, {}
        for quantity, measures in self._sums.items():
            if missing := [measure for measure in measures if measure not in estimates]:
                withheld[quantity] = f"the backend reports no {missing[0]}"
                continue
            parts = [estimates[measure] for measure in measures]
            if quantity == "steady_ms":
                if self._why_not_repeating:
                    withheld[quantity] = f"no further evaluation. {self._why_not_repeating.removesuffix('.')}"
                    continue
                parts = [replace(self, slow_start=False).estimate(measure, demand, shape) for measure in measures]
            needed = [parts] if self.layout or quantity in _BYTES else [[estimates["payload_bytes"]], parts]
            if term := next(filter(None, map(open_term, needed)), None):
                cells = units.count(len(self.samples), "cell")
                withheld[quantity] = f"the results ({cells}) are too few or too alike to determine the term '{term}'"
            else:
                values[quantity] = sum(part.value for part in parts)
        return Prediction(values, withheld)

    def link_ms(self, measure: str, demand: Demand, shape: Shape) -> Terms:
        """What the layout's time on the link is made of: each part is what it adds to a link without it."""
        if not self.layout or measure not in ("setup_ms", "online_ms"):
            return {}
        real = Link.of(shape)
        links = Link(real.rtt_ms, 0, slow_start=False), replace(real, slow_start=False), real
        rounds, sending, whole = (getattr(self.layout(demand, link, self.window), measure) for link in links)
        return {"round trips": rounds, "sending": sending - rounds, "slow start": whole - sending}


def open_term(parts: Sequence[Estimate]) -> str | None:
    """What the cells leave too open for the sum of these to be a prediction, if anything."""
    if sum(part.doubt for part in parts) <= MOST_DOUBT * max(parts[0].floor, sum(part.value for part in parts)):
        return None
    return max(parts, key=lambda part: part.doubt).open_term


@dataclass(frozen=True)
class Model:
    backends: Sequence[BackendModel]
    # What a reader should know about the records.
    notes: Sequence[str] = ()

    @classmethod
    def fit(cls, cells: Sequence[Cell]) -> "Model":
        samples, left_out = samples_of(cells)
        notes = [f"{count:,} ok trials {reason} were left out of the fit." for reason, count in left_out.items()]
        if not samples:
            needed = "The advisor needs ok trials on a shaped link without loss, and has none."
            raise UserError(" ".join([needed, *notes]))
        require_alike(samples)
        used = [each.cell for each in samples]
        backends = {cell.backend for cell in used}
        if absent := distinct(cell.backend for cell in cells if cell.backend not in backends):
            notes.append(f"The results have no usable trial of {', '.join(absent)}, so nothing is predicted there.")
        if len(cpus := sorted(distinct(cell.cpu for cell in used))) > 1:
            notes.append(f"The backends were measured on different processors: {'; '.join(cpus)}.")
        if len({(cell.label, cell.code_hash) for cell in used}) > len({cell.label for cell in used}):
            notes.append("The fit has cells from several runs, whose code differs.")
        return cls(fit_each(samples), notes)

    def against(self, adversary: str) -> "Model":
        """Of the backends that are built to resist that peer. Any that says nothing counts as semi-honest."""
        if adversary not in ADVERSARIES:
            raise UserError(f"the adversary must be {' or '.join(ADVERSARIES)}")
        kept = [each for each in self.backends if adversary in (ADVERSARIES[0], each.cell.adversary)]
        if not kept:
            raise UserError(f"no backend in the results resists a {adversary} peer")
        notes = list(self.notes)
        if others := [each.cell.label for each in self.backends if not any(each is one for one in kept)]:
            notes.append(f"Left out, as they do not resist a {adversary} peer: {', '.join(others)}.")
            if all(each.cell.enclave_mode for each in kept):
                notes.append(
                    "The results have no protocol that does, so nothing here shows that an enclave is cheaper."
                )
        return Model(kept, notes)


def fit_each(samples: Iterable[Sample]) -> list[BackendModel]:
    return [BackendModel.fit(own) for own in grouped(samples, lambda each: each.contender).values()]
