"""Measures a profile's link before it is used, and takes the machine's own delay out of its round trip."""

import json
import os
import platform
import statistics
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from bench2pc import programs
from bench2pc.errors import UserError
from bench2pc.networks import FRAME_BYTES, Network, Shape
from bench2pc.testbed.client import Testbed
from bench2pc.testbed.launch import Emulation, Launch, RoleLaunch, addresses
from bench2pc.testbed.tuning import SHORT_RTT_S

_PORT = 7766
_PING_FRAME_BYTES = 67
_GOODPUT_TOLERANCE = 0.05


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

    @property
    def emulation(self) -> Emulation:
        return Emulation(self.network.shape, self.link_type, self.overhead_s)

    @property
    def misses(self) -> list[str]:
        """Where the link is not what was asked for."""
        shape, misses = self.network.shape, []
        if shape is None:
            return []
        asked_ms, tolerance = _ping_s(shape) * 1e3, 0.10 if shape.rtt_s < SHORT_RTT_S else 0.02
        for name, rtt_ms in (("round trip", self.rtt_ms), ("round trip with busy cores", self.busy_rtt_ms)):
            if rtt_ms is not None and abs(rtt_ms / asked_ms - 1) > tolerance:
                misses.append(f"the {name} is {rtt_ms:.3f} ms, not within {tolerance:.0%} of {asked_ms:.3f} ms")
        goodput, ceiling = self.goodput_mbit_s, shape.ceiling_mbit_s
        # With loss, TCP backs off by design.
        if goodput is not None and not shape.loss and abs(goodput / ceiling - 1) > _GOODPUT_TOLERANCE:
            misses.append(f"the goodput is {goodput:.1f} Mbit/s, not within {_GOODPUT_TOLERANCE:.0%} of {ceiling:.1f}")
        return misses

    def to_json(self) -> dict[str, Any]:
        """Asked against achieved, as `bench2pc link --json` prints it."""
        shape = self.network.shape
        return {
            "network": self.network.name,
            "link_type": self.link_type,
            "shape": shape and asdict(shape),
            "asked_rtt_ms": shape and shape.rtt_s * 1e3,
            "rtt_ms": self.rtt_ms,
            "busy_rtt_ms": self.busy_rtt_ms,
            "overhead_ms": self.overhead_s * 1e3,
            "asked_mbit_s": shape and shape.bandwidth_bit_s / 1e6,
            "ceiling_mbit_s": shape and shape.ceiling_mbit_s,
            "goodput_mbit_s": self.goodput_mbit_s,
            "misses": self.misses,
            "node": self.node,
        }

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        return cls.from_json(json.loads(path.read_text()))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Calibration":
        network = Network(saved["network"], saved["shape"] and Shape(**saved["shape"]))
        measured = {name: saved[name] for name in ("rtt_ms", "busy_rtt_ms", "goodput_mbit_s")}
        return cls(network, saved["link_type"], saved["overhead_ms"] / 1e3, **measured, node=saved.get("node"))


def _ping_s(shape: Shape) -> float:
    """The round trip of one byte on a perfect link."""
    return shape.rtt_s + 2 * shape.sending_s(_PING_FRAME_BYTES)


def calibrate(testbed: Testbed, network: Network, shaper: str = "auto", goodput: bool = True) -> Calibration:
    """Without `goodput` it measures the idle round trip alone, which takes a fraction of the time."""
    shape = network.shape
    emulation = Emulation(shape, testbed.link_type(shape, shaper))
    if shape and shape.rtt_s < SHORT_RTT_S:
        overhead_s = _probe(testbed, emulation)[0] / 1e3 - _ping_s(shape)
        emulation = replace(emulation, overhead_s=min(max(overhead_s, 0.0), shape.rtt_s))
    idle_rtt_ms, _ = _probe(testbed, emulation)
    busy_rtt_ms, goodput_mbit_s = _probe(testbed, emulation, loaded=True) if goodput else (None, None)
    measured = (idle_rtt_ms, busy_rtt_ms, goodput_mbit_s)
    return Calibration(network, emulation.link_type, emulation.overhead_s, *measured, platform.node())


def _probe(testbed: Testbed, emulation: Emulation, loaded: bool = False) -> tuple[float, float | None]:
    """The median round trip in ms, and if `loaded`, the goodput too, both with a thread spinning on every core."""
    shape = emulation.shape
    rtt_s = _ping_s(shape) if shape else 0.0001
    options = {"round-trips": min(200, max(3, round(0.2 / rtt_s)))}
    if loaded:
        # cubic leaves slow start at about half the window, and then gains 5% a round trip.
        options["warm-up-ms"] = round(1e3 * max(0.2, 30 * rtt_s))
        options["stream-ms"] = round(1e3 * max(0.5, 10 * rtt_s, shape.sending_s(50 * FRAME_BYTES) if shape else 0))
    command = (
        str(programs.installed("bench2pc-netem")),
        "probe",
        f"{addresses(['server'])['server']}:{_PORT}",
        *(f"--{name}={value}" for name, value in options.items()),
    )
    busy_threads = len(os.sched_getaffinity(0)) if loaded else 0
    # The probe outranks the spinning threads, as otherwise it would measure the scheduler and not the link.
    roles = (
        RoleLaunch("server", "server", (*command, "--server"), listens=_PORT, urgent=loaded),
        RoleLaunch("client", "client", (*command, f"--busy-threads={busy_threads}"), urgent=loaded),
    )
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        launch = Launch(roles, (("client", "server"),), emulation, 60 + 100 * rtt_s, Path(scratch), Path(scratch))
        # Nobody reads this capture, and the faster the machine, the more of the disk it would take.
        seen = testbed.observe(replace(launch, keeps_capture=False))
    if seen.pause:
        raise UserError(f"the link could not be measured, as {seen.pause}: run again")
    if seen.status != "ok":
        raise UserError(f"the link could not be measured: {seen.detail}")
    metrics = seen.reports["client"]["metrics"]
    return statistics.median(metrics["rtt_ms"]), metrics.get("goodput_mbit_s")
