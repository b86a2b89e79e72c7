"""Network profiles: what a link is asked to be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bench2pc.base.units import format_rate, format_time

FRAME_BYTES = 1514
# What a frame holds beside the Ethernet, IPv4 and TCP headers, the last with timestamps.
SEGMENT_BYTES = 1448
BANDWIDTH_LIMITS = (100_000, 100_000_000_000)
# The bandwidth of a link that has only a round trip. No machine comes near it.
UNLIMITED = 10**13
_MOST_WINDOW_BYTES = 128 << 20
RTT_LIMITS = (0.0001, 2.0)
MAX_LOSS = 0.2
# With more, a delay could be drawn below 0.
MAX_JITTER = 0.4
# The buffers of a link without a rate are sized for this one.
_MACHINE_BIT_S = 25_000_000_000
FIELDS = ("bandwidth_mbit_s", "rtt_ms", "loss", "uplink_mbit_s", "jitter_ms")
# The link type of a network of hosts.
REAL = "real"


@dataclass(frozen=True)
class Shape:
    """Each direction has the whole bandwidth, half the round trip, the loss, and half the jitter's variance."""

    bandwidth_bit_s: int
    rtt_s: float
    loss: float = 0.0
    # From the role that connects to the role that listens, if that differs.
    uplink_bit_s: int | None = None
    # The round trip's standard deviation.
    jitter_s: float = 0.0

    def __post_init__(self) -> None:
        for name, rate in (("bandwidth", self.bandwidth_bit_s), ("uplink", self.uplink_bit_s)):
            if rate is not None and rate != UNLIMITED and not BANDWIDTH_LIMITS[0] <= rate <= BANDWIDTH_LIMITS[1]:
                raise ValueError("the {} must be from {} to {}".format(name, *map(format_rate, BANDWIDTH_LIMITS)))
        if not RTT_LIMITS[0] <= self.rtt_s <= RTT_LIMITS[1]:
            raise ValueError("the rtt must be from {} to {}".format(*map(format_time, RTT_LIMITS)))
        if not 0 <= self.loss <= MAX_LOSS:
            raise ValueError(f"the loss must be from 0% to {MAX_LOSS:.0%}")
        if not 0 <= self.jitter_s <= MAX_JITTER * self.rtt_s:
            raise ValueError(f"the jitter must be at most {MAX_JITTER:.0%} of the rtt")
        if self.window_bytes > _MOST_WINDOW_BYTES:
            raise ValueError("bandwidth times rtt must be at most 128 MiB")

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> "Shape | None":
        """From the `FIELDS` of a record, or of a data frame's row."""
        rate, rtt, loss, uplink, jitter = (each if (each := row.get(name)) and each > 0 else 0 for name in FIELDS)
        return (
            cls(round(rate * 1e6) or UNLIMITED, rtt / 1e3, loss, round(uplink * 1e6) or None, jitter / 1e3)
            if rtt
            else None
        )

    def as_row(self) -> dict[str, float | None]:
        rate = None if self.bandwidth_bit_s == UNLIMITED else self.bandwidth_bit_s / 1e6
        rest = (self.rtt_s * 1e3, self.loss, self.uplink_bit_s and self.uplink_bit_s / 1e6, self.jitter_s * 1e3 or None)
        return dict(zip(FIELDS, (rate, *rest), strict=True))

    @property
    def is_plain(self) -> bool:
        """One rate and one round trip say all about it."""
        return not (self.loss or self.uplink_bit_s or self.jitter_s or self.bandwidth_bit_s == UNLIMITED)

    @property
    def rates(self) -> tuple[int, int]:
        """Down and up."""
        return self.bandwidth_bit_s, self.uplink_bit_s or self.bandwidth_bit_s

    @property
    def delay_range_s(self) -> float:
        """Each crossing's delay is drawn evenly from this far on either side of its mean."""
        return self.jitter_s * math.sqrt(3 / 2)

    def __str__(self) -> str:
        loss = f", {self.loss * 100:g}% loss" if self.loss else ""
        rate = "no rate limit" if self.bandwidth_bit_s == UNLIMITED else format_rate(self.bandwidth_bit_s)
        rate += f" down, {format_rate(self.uplink_bit_s)} up" if self.uplink_bit_s else ""
        jitter = f" \N{PLUS-MINUS SIGN} {format_time(self.jitter_s)}" if self.jitter_s else ""
        return f"{rate}, {format_time(self.rtt_s)}{jitter}{loss}"

    @property
    def window_bytes(self) -> int:
        """The bandwidth-delay product."""
        if max(self.rates) == UNLIMITED:
            return min(_MOST_WINDOW_BYTES, math.ceil(_MACHINE_BIT_S * self.rtt_s / 8))
        return math.ceil(max(self.rates) * self.rtt_s / 8)

    @property
    def ceiling_mbit_s(self) -> float:
        """The most goodput that TCP can have."""
        return self.bandwidth_bit_s / 1e6 * SEGMENT_BYTES / FRAME_BYTES

    def sending_s(self, size_bytes: float) -> float:
        """In the quicker direction."""
        return size_bytes * 8 / max(self.rates)


@dataclass(frozen=True)
class Host:
    """A real machine. docs/hosts.md explains the fields."""

    ssh: str
    address: str | None = None
    env: tuple[tuple[str, str], ...] = ()
    program: str = "bench2pc"
    directory: str | None = None
    ssh_config: str | None = None


@dataclass(frozen=True)
class Network:
    name: str
    shape: Shape | None
    # A host for each site that has one: `party0`, `party1` or `enclave`. Such a network is real, and has no shape.
    hosts: tuple[tuple[str, Host], ...] = ()

    def __str__(self) -> str:
        hosts = ", ".join(dict.fromkeys(host.ssh for _, host in self.hosts))
        return f"{self.name} ({self.shape or hosts or 'no shaping'})"


@dataclass(frozen=True)
class Emulation:
    """How a link is made."""

    shape: Shape | None
    # `netem`, `delay-line`, `unshaped` or `real`.
    link_type: str
    # The part of the round trip that the machine adds by itself, and that the shaper therefore leaves out.
    overhead_s: float = 0.0


PROFILES = {
    network.name: network
    for network in (
        Network("lan", Shape(1_000_000_000, 0.001)),
        Network("wan", Shape(100_000_000, 0.1)),
        Network("unshaped", None),
    )
}
