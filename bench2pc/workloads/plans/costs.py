"""A backend's table of costs, and the time that it gives for some work on a link. No measure comes from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec

from bench2pc.base.networks import SEGMENT_BYTES, UNLIMITED, Shape
from bench2pc.base.tuning import INITIAL_CWND
from bench2pc.records.calibration import Route

# For each unit of work, its gates on whole arrays and their lanes.
Units = Mapping[str, tuple[int, int]]
# A table has those of a schedule of gates, or those of a listing.
GATE_UNITS = (
    *("arithmetic_input", "arithmetic_local", "product_bit", "arithmetic_output"),
    *("boolean_input", "boolean_xor", "boolean_move", "boolean_and", "boolean_vector", "boolean_output"),
    *("yao_input0", "yao_input1", "yao_xor", "yao_move", "yao_and"),
    *("arithmetic_to_yao", "yao_to_boolean", "boolean_to_yao", "boolean_to_arithmetic", "round"),
)
LISTING_UNITS = (
    *("ot", "reverse_ot", "arithmetic_local", "correction", "product_bit", "output_bit"),
    *("boolean_xor", "boolean_move", "boolean_and", "vector_bit"),
    *("yao_label", "yao_xor", "yao_move", "yao_and", "yao_half", "round"),
)
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=1000)]


class Unit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/backends.md explains the fields."""

    bytes: _Amount = 0
    words: _Amount = 0
    ns: _Amount = 0
    gate_ns: _Amount = 0
    rounds: _Count = 0
    setup_rounds: _Count = 0
    setup_ms: _Amount = 0
    slowness: _Amount = 1
    start_units: _Amount = 0
    start_bytes: _Amount = 0
    start_ns: _Amount = 0


Table = Mapping[str, Unit]


def is_for_listings(table: Table) -> bool:
    return "ot" in table


class Wire(NamedTuple):
    """What a plan depends on of a link."""

    round_s: float
    byte_s: float

    @classmethod
    def of(cls, shape: Shape | None, routes: Sequence[Route] = ()) -> "Wire":
        """An emulated link counts as it was asked for, so that its plan is the same in every run."""
        if shape:
            return cls(shape.rtt_s / 2, 0 if min(shape.rates) == UNLIMITED else 8 / min(shape.rates))
        rates = [rate for route in routes for rate in (route.down_mbit_s, route.up_mbit_s) if rate]
        return cls(max((route.rtt_ms for route in routes), default=0) / 2e3, 8e-6 / min(rates) if rates else 0)


@dataclass(frozen=True)
class Prices:
    """In seconds."""

    table: Table
    wire: Wire
    batch: int
    ring: int

    def sent_bytes(self, name: str, lanes: int) -> float:
        return lanes * self.batch * (self.table[name].bytes + self.table[name].words * self.ring / 8)

    def of_work(self, units: Units) -> float:
        total = 0.0
        for name, (gates, lanes) in units.items():
            unit = self.table[name]
            total += (gates * unit.gate_ns + lanes * self.batch * unit.ns) / 1e9
            total += self.sent_bytes(name, lanes) * unit.slowness * self.wire.byte_s
        return total

    def of_rounds(self, rounds: float) -> float:
        return rounds * (self.wire.round_s + self.table["round"].ns / 1e9)

    def _slow_start_s(self, sent: float) -> float:
        trip_s = 2 * self.wire.round_s
        window = min(sent, trip_s / self.wire.byte_s) if self.wire.byte_s else sent
        return trip_s * math.log2(1 + window / (INITIAL_CWND * SEGMENT_BYTES))

    def of_plan(self, units: Units, rounds: int) -> float:
        """With what no step answers for: the start of each kind of work, and TCP's, until its window fills the link."""
        used = [
            (self.table[name], min(lanes * self.batch, self.table[name].start_units))
            for name, (_, lanes) in units.items()
        ]
        early = max((first * unit.start_bytes for unit, first in used), default=0)
        start_s = early * self.wire.byte_s + self._slow_start_s(early)
        start_s += self._slow_start_s(sum(self.sent_bytes(name, lanes) for name, (_, lanes) in units.items()))
        for unit, first in used:
            start_s += unit.setup_ms / 1e3 + unit.setup_rounds * self.wire.round_s + first * unit.start_ns / 1e9
        return start_s + self.of_work(units) + self.of_rounds(rounds)
