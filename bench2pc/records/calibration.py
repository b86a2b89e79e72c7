"""What a link achieved, beside what was asked of it."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from bench2pc.base.networks import FRAME_BYTES, SEGMENT_BYTES, UNLIMITED, Emulation, Network, Shape
from bench2pc.base.tuning import SHORT_RTT_S
from bench2pc.base.units import format_number

_PING_FRAME_BYTES = 67
_GOODPUT_TOLERANCE = 0.05
_JITTER_TOLERANCE = 0.2
# A real link that moves by more than this share, and this much in time, is no longer the same.
_DRIFT = 0.25
_DRIFT_MS = 0.2


@dataclass(frozen=True)
class Route:
    """The real link between two hosts, as measured. Up is from the one that connects."""

    connects: str
    listens: str
    rtt_ms: float
    down_mbit_s: float | None = None
    up_mbit_s: float | None = None

    def __str__(self) -> str:
        rates = ((self.down_mbit_s, "down"), (self.up_mbit_s, "up"))
        parts = [f"{format_number(rate)} Mbit/s {way}" for rate, way in rates if rate]
        return ", ".join([f"{self.connects} to {self.listens} {format_number(self.rtt_ms)} ms", *parts])

    def is_like(self, other: "Route") -> bool:
        rates = ((self.down_mbit_s, other.down_mbit_s), (self.up_mbit_s, other.up_mbit_s))
        same_rtt = math.isclose(self.rtt_ms, other.rtt_ms, rel_tol=_DRIFT, abs_tol=_DRIFT_MS)
        return same_rtt and all(math.isclose(one, two, rel_tol=_DRIFT) for one, two in rates if one and two)


@dataclass(frozen=True)
class Calibration:
    network: Network
    link_type: str
    overhead_s: float
    # Medians, with the cores idle and with all of them busy. The goodput is measured with busy cores.
    rtt_ms: float
    busy_rtt_ms: float | None = None
    goodput_mbit_s: float | None = None
    # Where it was measured.
    node: str | None = None
    # Whether other programs held up every probe of the machine's own delay.
    starved: bool = False
    uplink_goodput_mbit_s: float | None = None
    # The round trip's standard deviation. All the other figures are measured with the jitter off.
    jitter_ms: float | None = None
    # Of a real network, before the trials and after them.
    routes: tuple[Route, ...] = ()
    routes_after: tuple[Route, ...] = ()

    @property
    def emulation(self) -> Emulation:
        return Emulation(self.network.shape, self.link_type, self.overhead_s)

    @property
    def misses(self) -> list[str]:
        """Where the link is not what was asked for."""
        shape, misses = self.network.shape, []
        if shape is None:
            pairs = zip(self.routes, self.routes_after, strict=False)
            return [f"the link changed from {old} to {new}" for old, new in pairs if not old.is_like(new)]
        asked_ms, tolerance = ping_s(shape) * 1e3, 0.10 if shape.rtt_s < SHORT_RTT_S else 0.02
        for name, rtt_ms in (("round trip", self.rtt_ms), ("round trip with busy cores", self.busy_rtt_ms)):
            if rtt_ms is not None and abs(rtt_ms / asked_ms - 1) > tolerance:
                misses.append(f"the {name} is {rtt_ms:.3f} ms, not within {tolerance:.0%} of {asked_ms:.3f} ms")
        goodputs = {"goodput": self.goodput_mbit_s, "uplink's goodput": self.uplink_goodput_mbit_s}
        for (name, goodput), rate in zip(goodputs.items(), shape.rates, strict=True):
            # With loss, TCP backs off by design.
            if goodput is None or shape.loss or rate == UNLIMITED:
                continue
            if abs(goodput / (ceiling := rate / 1e6 * SEGMENT_BYTES / FRAME_BYTES) - 1) > _GOODPUT_TOLERANCE:
                misses.append(
                    f"the {name} is {goodput:.1f} Mbit/s, not within {_GOODPUT_TOLERANCE:.0%} of {ceiling:.1f}"
                )
        if self.jitter_ms is not None and abs(self.jitter_ms / (asked := shape.jitter_s * 1e3) - 1) > _JITTER_TOLERANCE:
            misses.append(
                f"the jitter is {self.jitter_ms:.3f} ms, not within {_JITTER_TOLERANCE:.0%} of {asked:.3f} ms"
            )
        if self.starved:
            misses.append("the machine was too busy to measure its own delay")
        return misses

    def to_json(self) -> dict[str, Any]:
        """Asked against achieved, as `bench2pc link --json` prints it."""
        shape = self.network.shape
        later = ("uplink_goodput_mbit_s", "jitter_ms", "routes", "routes_after")
        rated = shape and shape.bandwidth_bit_s != UNLIMITED
        return {
            "network": self.network.name,
            "link_type": self.link_type,
            "shape": shape and {name: each for name, each in asdict(shape).items() if each or name == "loss"},
            "asked_rtt_ms": shape and shape.rtt_s * 1e3,
            "rtt_ms": self.rtt_ms,
            "busy_rtt_ms": self.busy_rtt_ms,
            "overhead_ms": self.overhead_s * 1e3,
            "asked_mbit_s": shape.bandwidth_bit_s / 1e6 if shape and rated else None,
            "ceiling_mbit_s": shape.ceiling_mbit_s if shape and rated else None,
            "goodput_mbit_s": self.goodput_mbit_s,
            "misses": self.misses,
            "node": self.node,
            "starved": self.starved,
            **{name: json.loads(msgspec.json.encode(each)) for name in later if (each := getattr(self, name))},
        }

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        return cls.from_json(json.loads(path.read_text()))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Calibration":
        """Raises KeyError, TypeError or ValueError for what `to_json` cannot have written."""
        network = {"name": saved["network"], "shape": saved["shape"]}
        return msgspec.convert(saved | {"network": network, "overhead_s": saved["overhead_ms"] / 1e3}, cls)


def ping_s(shape: Shape) -> float:
    """The round trip of one byte on a perfect link."""
    return shape.rtt_s + sum(_PING_FRAME_BYTES * 8 / rate for rate in shape.rates)
