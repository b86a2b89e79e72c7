"""Measures a profile's link before it is used, and takes the machine's own delay out of its round trip."""

import os
import platform
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from bench2pc.base.errors import HostError, UserError
from bench2pc.base.networks import FRAME_BYTES, REAL, Emulation, Network
from bench2pc.base.tuning import SHORT_RTT_S
from bench2pc.records.calibration import Calibration, Route, ping_s
from bench2pc.testbed.interface import Testbed
from bench2pc.testbed.launch import Launch, Observation, RoleLaunch

TRIES = 3
_PROBES = 3
_PORT = 7766
# They give the standard deviation to about 5%.
_JITTER_ROUND_TRIPS = 150
_REAL_ROUND_TRIPS = 7
_REAL_LINK = Emulation(None, REAL)
# Slowing most of a probe's round trips takes at least this share of its time.
_STARVED = 0.2


def calibrate(
    testbed: Testbed, network: Network, shaper: str = "auto", goodput: bool = True, tries: int = TRIES
) -> Calibration:
    """The first try that meets the profile, or else the one with the fewest misses.

    Without `goodput` it measures the idle round trip alone, which takes a fraction of the time.
    """
    found = [_try(testbed, network, shaper, goodput)]
    while found[-1].misses and len(found) < tries:
        found.append(_try(testbed, network, shaper, goodput))
    return min(reversed(found), key=lambda link: len(link.misses))


def still_holds(testbed: Testbed, link: Calibration) -> bool:
    """Whether it met its profile, and its round trip does now."""
    if link.link_type == REAL:
        now = routes(testbed, goodput=False)
        return len(now) == len(link.routes) and all(map(Route.is_like, now, link.routes))
    if link.misses or link.network.shape is None:
        return not link.misses
    steady = replace(link.emulation, shape=replace(link.network.shape, jitter_s=0))
    checks = (replace(link, rtt_ms=_rtt_ms(probe(testbed, steady))) for _ in range(2))
    return any(not each.misses for each in checks)


def routes(testbed: Testbed, goodput: bool = True) -> tuple[Route, ...]:
    """Of a real network."""
    found = []
    for names, sites in testbed.routes().items():
        rtt_ms, rates = _rtt_ms(probe(testbed, _REAL_LINK, sites=sites)), []
        for upload in (False, True) if goodput else ():
            rates.append(_goodput(probe(testbed, _REAL_LINK, True, upload, sites, rtt_ms / 1e3)))
        found.append(Route(*names, rtt_ms, *rates))
    return tuple(found)


def _try(testbed: Testbed, network: Network, shaper: str, goodput: bool) -> Calibration:
    if network.hosts:
        found = routes(testbed, goodput)
        return Calibration(network, REAL, 0.0, max((each.rtt_ms for each in found), default=0.0), routes=found)
    shape, starved = network.shape and replace(network.shape, jitter_s=0), False
    emulation = Emulation(shape, testbed.link_type(shape, shaper))
    if shape and shape.rtt_s < SHORT_RTT_S:
        probes = [probe(testbed, emulation) for _ in range(_PROBES)]
        # Whatever else runs can only add to the machine's own delay. Taking off too much would flatter every backend.
        samples_ms = sorted(ms for each in probes for ms in _round_trips_ms(each))
        overhead_s = samples_ms[len(samples_ms) // 4] / 1e3 - ping_s(shape)
        emulation = replace(emulation, overhead_s=min(max(overhead_s, 0.0), shape.rtt_s))
        starved = all(each.starvation.ns > _STARVED * (each.end_ns - each.go_ns) for each in probes)
    idle_rtt_ms = statistics.median(_rtt_ms(probe(testbed, emulation)) for _ in range(_PROBES if shape else 1))
    link = Calibration(
        network, emulation.link_type, emulation.overhead_s, idle_rtt_ms, node=platform.node(), starved=starved
    )
    if not goodput:
        return link
    loaded = probe(testbed, emulation, loaded=True)
    link = replace(link, busy_rtt_ms=_rtt_ms(loaded), goodput_mbit_s=_goodput(loaded))
    if shape and shape.uplink_bit_s:
        link = replace(link, uplink_goodput_mbit_s=_goodput(probe(testbed, emulation, loaded=True, upload=True)))
    if shape != network.shape:
        link = replace(link, jitter_ms=statistics.stdev(_round_trips_ms(probe(testbed, link.emulation))))
    return link


def _round_trips_ms(seen: Observation) -> list[float]:
    return list(seen.reports["client"]["metrics"]["rtt_ms"])


def _rtt_ms(seen: Observation) -> float:
    return statistics.median(_round_trips_ms(seen))


def _goodput(seen: Observation) -> float:
    return max(float(each["metrics"].get("goodput_mbit_s", 0)) for each in seen.reports.values())


def probe(
    testbed: Testbed,
    emulation: Emulation,
    loaded: bool = False,
    upload: bool = False,
    sites: tuple[str, str] = ("party1", "party0"),
    rtt_s: float = 0.0001,
    port: int = _PORT,
) -> Observation:
    """Times round trips, and if `loaded`, the goodput too. An emulated link then has a thread spinning on every core.

    `sites` are the client's and the server's, and `rtt_s` is what is known of a link without a shape.
    """
    shape, real = emulation.shape, emulation.link_type == REAL
    rtt_s = ping_s(shape) if shape else rtt_s
    count = min(200, max(3, round(0.2 / rtt_s)) if loaded else max(1, round(0.05 / rtt_s)))
    options = {"round-trips": _JITTER_ROUND_TRIPS if shape and shape.jitter_s else _REAL_ROUND_TRIPS if real else count}
    if loaded:
        # cubic leaves slow start at about half the window, and then gains 5% a round trip.
        options["warm-up-ms"] = round(1e3 * max(0.2, 30 * rtt_s))
        frames_s = 50 * FRAME_BYTES * 8 / shape.rates[upload] if shape else 0
        options["stream-ms"] = round(1e3 * max(0.5, 10 * rtt_s, frames_s))
    machines = {"server": sites[1], "client": sites[0]}
    words = [f"--{name}={value}" for name, value in options.items()]
    if upload:
        words.append("--upload")

    def role(name: str, last: str, listens: int | None = None) -> RoleLaunch:
        address = testbed.addresses(machines, name)["server"]
        command = (testbed.program("bench2pc-netem", machines[name]), "probe", f"{address}:{port}", *words, last)
        # The probe outranks the spinning threads, as otherwise it would measure the scheduler and not the link.
        return RoleLaunch(name, name, command, listens, urgent=True)

    busy_threads = len(os.sched_getaffinity(0)) if loaded and not real else 0
    roles = (role("server", "--server", port), role("client", f"--busy-threads={busy_threads}"))
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        timeout_s = (20 if real else 60) + (100 + _JITTER_ROUND_TRIPS) * rtt_s
        launch = Launch(roles, (("client", "server"),), emulation, timeout_s, Path(scratch), Path(scratch))
        # Nobody reads this capture, and the faster the machine, the more of the disk it would take.
        seen = testbed.observe(
            replace(launch, keeps_capture=False, addresses=testbed.addresses(machines), sites=machines)
        )
    if real and seen.status != "ok":
        raise HostError(f"{sites[0]} cannot reach {sites[1]} at {roles[1].command[2]}: {seen.detail}")
    if seen.pause and not real:
        raise UserError(f"the link could not be measured, as {seen.pause}: run again")
    if seen.status != "ok":
        raise UserError(f"the link could not be measured: {seen.detail}")
    return seen
