"""Calibrates a run's links. A calibration holds only for its machine, and each job checks it first."""

import functools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bench2pc.base import disk
from bench2pc.base.digests import file_stem, fingerprint
from bench2pc.base.errors import HostError
from bench2pc.base.networks import REAL
from bench2pc.pipeline import patience
from bench2pc.pipeline.plan import Plan
from bench2pc.records import provenance
from bench2pc.records.calibration import Calibration
from bench2pc.testbed.interface import Testbed
from bench2pc.trial import calibration, testbeds

_say = functools.partial(print, flush=True)


def measure(plan: Plan, stem: str) -> None:
    """Writes the link's file. One whose hosts are gone gets a file without figures, which each job tries to replace."""
    if plan.links[stem].hosts:
        _keep(plan.paths.link_file(stem), Calibration(plan.links[stem], REAL, 0.0, 0.0))
    else:
        patience.wait_for_quiet(plan, _say)
    with surviving_hosts(plan, stem), opened(plan, stem) as testbed:
        link = of_this_machine(plan, stem, testbed)
        if plan.cluster:
            _keep(plan.paths.link_file(stem), link)


def measure_after(plan: Plan) -> None:
    """Measures the real links again, once their trials are done."""
    for stem in plan.hosts:
        if (link := Calibration.read(path := plan.paths.link_file(stem))).routes:
            _say(f"Measuring the link {plan.links[stem]} after its trials")
            with surviving_hosts(plan, stem), opened(plan, stem) as testbed:
                _keep(path, replace(link, routes_after=calibration.routes(testbed)))


@contextmanager
def surviving_hosts(plan: Plan, stem: str) -> Iterator[None]:
    """A host that is lost ends this work, but not the run."""
    try:
        yield
    except HostError as error:
        _say(words := f"On {plan.links[stem].name}, {error}")
        with plan.paths.lost_file.open("a") as file:
            print(words, file=file)


@contextmanager
def opened(plan: Plan, stem: str) -> Iterator[Testbed]:
    network = plan.links[stem]
    if network.hosts and stem not in plan.hosts:
        raise HostError("the hosts could not be used when the run began")
    with testbeds.opened(network) as testbed:
        if network.hosts and not plan.hosts[stem].items() <= testbed.setting(None).items():
            raise HostError("a host has changed during the run. Run again, to measure afresh")
        yield testbed


def _keep(path: Path, link: Calibration) -> None:
    disk.write(path, json.dumps(link.to_json(), indent=2))


def of_this_machine(plan: Plan, stem: str, testbed: Testbed) -> Calibration:
    """The stored one, if it met its profile and still does. On a cluster, each node has its own."""
    path = _file(plan, stem)
    stored = Calibration.read(path) if path.exists() else None
    if stored and calibration.still_holds(testbed, stored):
        return replace(stored, routes_after=())
    _say(f"Measuring the link {plan.links[stem]}" + (" again" if stored and stored.rtt_ms else ""))
    # A machine that cannot make the link would otherwise spend most of each job on it.
    tries = 1 if stored and stored.misses else calibration.TRIES
    link = calibration.calibrate(testbed, plan.links[stem], plan.config.shaper, tries=tries)
    plan.check_conditions()
    for miss in link.misses:
        _say(f"Warning: on {link.network.name}, {miss}")
    _keep(path, link)
    return link


def _file(plan: Plan, stem: str) -> Path:
    if not plan.cluster:
        return plan.paths.link_file(stem)
    here = provenance.conditions()
    return plan.paths.link_file(f"{stem}-{file_stem(here['node'], key=fingerprint(here))}")
