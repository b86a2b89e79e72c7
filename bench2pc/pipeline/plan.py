"""The cells of a run, and the jobs that measure them."""

import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench2pc import __version__
from bench2pc.backends import Backend, remote, runners
from bench2pc.backends.enclaves import Attestation
from bench2pc.backends.runners import Runner, names
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import HostError, UserError
from bench2pc.base.networks import Network
from bench2pc.config import Config
from bench2pc.pipeline import identity
from bench2pc.pipeline.paths import Paths
from bench2pc.records import provenance
from bench2pc.records.traffic import Sizes
from bench2pc.studies import resolve_each
from bench2pc.testbed.ssh.client import SshTestbed
from bench2pc.trial.builder import about
from bench2pc.workloads import Workload
from bench2pc.workloads.circuits import Stats

Resolver = Callable[[Backend, str, Attestation | None], Runner]


@dataclass(frozen=True)
class PlannedCell:
    stem: str
    runner: Runner
    # One that a filter leaves out is not measured, but what it has is reported.
    selected: bool = True


@dataclass(frozen=True)
class Job:
    """One circuit on one network, in batches of one size. Its backends take turns, so that drift favours none."""

    circuit: str
    link: str
    cells: tuple[PlannedCell, ...]
    batch: int = 1


def _runners(config: Config, resolve: Resolver = runners.resolve) -> dict[str, tuple[Runner, ...]]:
    """By the workloads' names."""
    groups: dict[tuple[str, ...] | None, list[Workload]] = {}
    for workload in config.workloads:
        groups.setdefault(workload.backends, []).append(workload)
    found: dict[str, tuple[Runner, ...]] = {}
    for chosen, workloads in groups.items():
        backends = [each for each in config.backends if not chosen or {*names(each)} & {*chosen}]
        sources = [each.source for each in workloads]
        resolved = resolve_each(backends, sources, config.enclave_modes, config.attestation, resolve)
        found |= dict(zip([each.name for each in workloads], resolved, strict=True))
    return found


def _on_hosts(config: Config, network: Network) -> tuple[dict[str, tuple[Runner, ...]], dict[str, Any]]:
    """The runners as the hosts have them, and the hosts' conditions if they can be reached."""
    try:
        with SshTestbed(network) as testbed:
            return _runners(config, functools.partial(remote.resolve, testbed)), testbed.conditions
    except HostError as error:
        why = str(error)
    return _runners(config, lambda each, mode, _: Runner(each, mode if each.enclave else None, unavailable=why)), {}


@dataclass(frozen=True)
class Plan:
    """Circuits, links and jobs are keyed by the stems of their files."""

    config: Config
    created_at: datetime
    runners: tuple[Runner, ...]
    circuits: dict[str, Workload]
    links: dict[str, Network]
    jobs: dict[str, Job]
    conditions: Mapping[str, Any]
    # Whether the jobs go to a cluster's nodes. The conditions are then those of the code alone.
    cluster: bool = False
    # For each link of real hosts, their conditions. It is missing if they could not be reached.
    hosts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, config: Config, cluster: bool = False) -> "Plan":
        if cluster and any(each.hosts for each in config.networks):
            raise UserError("a network of hosts cannot be run through a cluster: leave out one or the other")
        here = _runners(config) if not all(each.hosts for each in config.networks) else {}
        circuits = {identity.of_circuit(each): each for each in config.workloads}
        conditions = provenance.harness() if cluster else provenance.conditions()
        links, on_link, hosts = {}, {}, dict[str, Any]()
        for network in config.networks:
            found, known = _on_hosts(config, network) if network.hosts else (here, {})
            link = identity.of_link(network, config.shaper, conditions | known)
            links[link], on_link[link] = network, found
            hosts |= {link: known} if known else {}
        runners = {id(runner): runner for found in on_link.values() for own in found.values() for runner in own}
        identities = {key: (runner.label, runner.identity()) for key, runner in runners.items()}
        jobs = {}
        for (link, network), (circuit, workload) in itertools.product(links.items(), circuits.items()):
            # The tolerance decides which trials are ok.
            own = on_link[link][workload.name]
            shared = (circuit, link, config.seed, config.tolerance, config.evaluations)
            for batch in workload.batches:
                job, stems = identity.of_job(workload, network, batch, shared, [identities[id(each)] for each in own])
                cells = (PlannedCell(stem, each.for_batch(batch)) for stem, each in zip(stems, own, strict=True))
                jobs[job] = Job(circuit, link, tuple(cells), batch)
        return cls(
            config, datetime.now(UTC), tuple(runners.values()), circuits, links, jobs, conditions, cluster, hosts
        )

    def check_conditions(self) -> None:
        """Call it before keeping anything under a name that the plan has given."""
        if self.cluster and not self.paths.file.exists():
            raise UserError("the run that submitted this job has ended")
        now = provenance.conditions()
        if changed := [name for name, value in self.conditions.items() if value != now[name]]:
            raise UserError(f"{' and '.join(changed)} changed during the run. Run again, to measure afresh")

    @functools.cached_property
    def paths(self) -> Paths:
        config = self.config
        cells = [(cell.stem, cell.runner.unavailable, about(cell.runner.backend)) for _, cell in self.cells]
        shown = fingerprint(cells, config.repetitions, config.timeout_s, config.precision, config.budget_s, __version__)
        return Paths(config.name, shown, fingerprint(self.created_at.isoformat()) if self.cluster else None)

    @functools.cached_property
    def cells(self) -> list[tuple[Job, PlannedCell]]:
        return [(job, cell) for job in self.jobs.values() for cell in job.cells]

    @functools.cached_property
    def job_of(self) -> dict[str, Job]:
        return {cell.stem: job for job, cell in self.cells}

    def costed(self, cell: PlannedCell, stats: Stats) -> Sizes:
        """The circuit's sizes as the cell's backend meets them."""
        job = self.job_of[cell.stem]
        workload = self.circuits[job.circuit]
        return workload.circuit(Path(), cell.runner.backend.costed(workload.source, stats)).sizes(job.batch)
