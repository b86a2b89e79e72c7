"""The measurements that a model is fitted to, or checked against."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bench2pc.advisor.demand import Demand
from bench2pc.base.errors import UserError
from bench2pc.base.networks import REAL, Shape
from bench2pc.records import provenance
from bench2pc.records.cell import backend_label, pool
from bench2pc.records.record import Record, values
from bench2pc.records.traits import Traits

_PHASES = ("one_time_ms", "load_ms", "setup_ms", "online_ms", "cold_ms", "enclave_create_ms", "steady_ms")
SENT = ("party0_sent_bytes", "party1_sent_bytes")
_MEASURES = ("total_ms", "payload_bytes", "one_time_payload_bytes", "max_cwnd_at_go", *SENT)


@dataclass(frozen=True)
class Contender:
    """A backend in one mode and with one set of options. Each gets a model of its own."""

    backend: str
    enclave_mode: str | None = None
    variant: str | None = None
    whole_process: bool = False
    traits: Traits = field(default_factory=Traits, compare=False)
    party_roles: tuple[str, ...] = field(default=(), compare=False)

    @property
    def label(self) -> str:
        return backend_label(self.backend, self.enclave_mode, self.variant)


@dataclass(frozen=True)
class Cell:
    contender: Contender
    circuit: str
    circuit_hash: str
    demand: Demand
    network: str
    shape: Shape
    cpu: str | None
    # Over the `ok` trials. A measure that the backend does not report is absent.
    medians: Mapping[str, float]
    # Why the backend did not repeat, when it was asked to.
    steady_detail: str | None = None
    code_hash: str | None = None
    processor: str | None = None


def cells_of(records: Iterable[Record]) -> tuple[list[Cell], Counter[str]]:
    """The cells that the model can describe, and how many `ok` trials were left out for each reason."""
    groups: defaultdict[tuple[object, ...], list[Record]] = defaultdict(list)
    left_out: Counter[str] = Counter()
    for record in records:
        if record["status"] != "ok":
            continue
        if reason := _beyond_the_model(record):
            left_out[reason] += 1
            continue
        # Several runs may give one name to unlike networks.
        cell = (pool(record), Demand.in_record(record), _shape(record))
        groups[cell, record.get("code_hash"), provenance.processor_of(record)].append(record)
    return [_cell(trials) for trials in groups.values()], left_out


def require_alike(cells: Iterable[Cell]) -> None:
    """A backend's model is of one processor, and cannot fit two versions of one cell."""
    of_contender, of_place = dict[Contender, Cell](), dict[tuple[object, ...], Cell]()
    for cell in cells:
        first = of_contender.setdefault(cell.contender, cell)
        twin = of_place.setdefault((cell.contender, cell.circuit_hash, cell.demand, cell.shape), cell)
        if first.cpu != cell.cpu or twin.processor != cell.processor:
            unlike = f"on two processors, {(first if first.cpu != cell.cpu else twin).processor} and {cell.processor}"
        elif twin.code_hash != cell.code_hash:
            unlike = f"on {cell.circuit} with two versions of the code"
        else:
            continue
        raise UserError(f"{cell.contender.label} was measured {unlike}. A model is of one, so give the results of one")


def _beyond_the_model(record: Record) -> str | None:
    if record.get("study"):
        return "of a study"
    if record.get("rtt_ms") is None:
        return "on real hosts" if record["link_type"] == REAL else "on an unshaped link"
    if record.get("link_missed"):
        return "on a link that missed its profile"
    if record["loss"]:
        return "on a link with loss"
    if not (shape := Shape.of_row(record)) or not shape.is_plain:
        return "on a link with an uplink, with jitter or without a rate"
    return None if Demand.in_record(record) else "from a trials.csv or a version without each party's input bits"


def _contender(record: Record) -> Contender:
    whole_process = record.get("timing") == "whole-process"
    name = (record["backend"], record.get("enclave_mode"), record.get("variant"))
    return Contender(*name, whole_process, record["traits"], tuple(record["party_roles"][:2]))


def _shape(record: Record) -> Shape:
    bandwidth_mbit_s, rtt_ms = values(record, "bandwidth_mbit_s", "rtt_ms")
    return Shape(round(bandwidth_mbit_s * 1e6), round(rtt_ms / 1e3, 12))


def _cell(trials: list[Record]) -> Cell:
    first = trials[0]
    contender, demand = _contender(first), Demand.in_record(first)
    assert demand is not None
    names = _MEASURES if contender.whole_process else (*_MEASURES, *_PHASES)
    found = {name: [each for trial in trials if (each := values(trial, name)[0]) is not None] for name in names}
    medians = {name: float(statistics.median(each)) for name, each in found.items() if each}
    return Cell(
        contender,
        first["circuit"],
        first.get("circuit_hash", ""),
        demand,
        first["network"],
        _shape(first),
        first.get("cpu"),
        medians,
        first.get("steady_detail"),
        first.get("code_hash"),
        provenance.processor_of(first),
    )
