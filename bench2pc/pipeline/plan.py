"""The cells of a run, and the jobs that measure them.

The stem of each of a run's files holds a fingerprint of all that the file's content depends on. So whatever changes,
just the cells that it affects get new names and are measured afresh, and going back finds the old records again.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench2pc import __version__
from bench2pc.backends import Backend, remote, runners
from bench2pc.backends.enclaves import Attestation
from bench2pc.backends.runners import Runner, names
from bench2pc.base.digests import file_stem, fingerprint
from bench2pc.base.errors import HostError, UserError
from bench2pc.base.groups import grouped
from bench2pc.base.networks import Network
from bench2pc.base.tuning import Tuning
from bench2pc.config import Config
from bench2pc.pipeline.paths import Paths
from bench2pc.records import journal, loader, provenance, views
from bench2pc.records.cell import circuit_label
from bench2pc.records.record import Record
from bench2pc.records.traffic import Sizes
from bench2pc.studies import resolve_each
from bench2pc.testbed.ssh.client import SshTestbed
from bench2pc.trial.builder import about
from bench2pc.workloads import Workload
from bench2pc.workloads.circuits import CircuitFile, Stats

Resolver = Callable[[Backend, str, Attestation | None], Runner]
# By the workloads' names.
Runners = dict[str, tuple[Runner, ...]]


@dataclass(frozen=True)
class Job:
    """One circuit on one network, in batches of one size. Its backends take turns, so that drift favours none."""

    stem: str
    # The stems of its circuit's and its link's files.
    circuit: str
    link: str
    workload: Workload
    network: Network
    batch: int

    @property
    def subject(self) -> str:
        return circuit_label(self.workload.name, self.batch, self.workload.form)


@dataclass(frozen=True)
class PlannedCell:
    stem: str
    job: Job
    runner: Runner
    # One that a filter leaves out is not measured, but what it has is reported.
    selected: bool = True

    @property
    def is_wanted(self) -> bool:
        return self.selected and not self.runner.unavailable

    def sizes(self, stats: Stats) -> Sizes:
        """The circuit's, as this cell's backend meets them."""
        workload = self.job.workload
        return workload.circuit(Path(), self.runner.backend.costed(workload.source, stats)).sizes(self.job.batch)


def _runners(config: Config, resolve: Resolver = runners.resolve) -> Runners:
    found: Runners = {}
    for chosen, workloads in grouped(config.workloads, lambda each: each.backends).items():
        backends = [each for each in config.backends if not chosen or {*names(each)} & {*chosen}]
        sources = [each.source for each in workloads]
        resolved = resolve_each(backends, sources, config.enclave_modes, config.attestation, resolve)
        found |= dict(zip([each.name for each in workloads], resolved, strict=True))
    return found


def _on_hosts(config: Config, network: Network) -> tuple[Runners, dict[str, Any]]:
    """The runners as the hosts have them, and the hosts' conditions if they can be reached."""
    try:
        with SshTestbed(network) as testbed:
            return _runners(config, functools.partial(remote.resolve, testbed)), testbed.conditions
    except HostError as error:
        why = str(error)
    return _runners(config, lambda each, mode, _: Runner(each, mode if each.enclave else None, unavailable=why)), {}


def _cells(config: Config, link: str, network: Network, found: Runners) -> Iterator[PlannedCell]:
    # Many workloads share one runner.
    distinct = {id(runner): runner for own in found.values() for runner in own}
    identities = {key: runner.identity() for key, runner in distinct.items()}
    for whole, workload in ((each, form) for each in config.workloads for form in each.forms):
        if not (takers := [each for each in found[whole.name] if workload in each.backend.forms(whole)]):
            continue
        own = [workload.name, workload.form] if workload.form else [workload.name]
        circuit = file_stem(*own, key=fingerprint(*own, workload.source.identity()))
        for batch in workload.batches:
            names = own if batch == 1 else [*own, f"batch {batch}"]
            # The tolerance decides which trials are ok.
            settings = (config.seed, config.tolerance, views.measured(config.views, config.evaluations))
            key = fingerprint(names, workload.seats, workload.inputs_hash, (circuit, link, *settings))
            job = Job(file_stem(*names, network.name, key=key), circuit, link, workload, network, batch)
            for runner in takers:
                if runner.backend.study and not runner.unavailable and len(runner.backend.forms(whole)) > 1:
                    raise UserError(
                        f"{runner.label} is a study's backend, whose tables show one form of a function: "
                        f"give {workload.name} `optimise: size` or `depth`, or other `backends`"
                    )
                stem = file_stem(*names, runner.label, network.name, key=fingerprint(key, identities[id(runner)]))
                yield PlannedCell(stem, job, runner.for_workload(workload, batch))


@dataclass(frozen=True)
class Plan:
    """Circuits, links and jobs are keyed by the stems of their files."""

    config: Config
    created_at: datetime
    cells: tuple[PlannedCell, ...]
    conditions: Mapping[str, Any]
    # Whether the jobs go to a cluster's nodes. The conditions are then those of the code alone.
    cluster: bool
    # For each link of real hosts, their conditions. It is missing if they could not be reached.
    hosts: Mapping[str, Mapping[str, Any]]

    @classmethod
    def of(cls, config: Config, cluster: bool = False) -> "Plan":
        if cluster and any(each.hosts for each in config.networks):
            raise UserError("a network of hosts cannot be run through a cluster: leave out one or the other")
        here = _runners(config) if not all(each.hosts for each in config.networks) else {}
        conditions = provenance.harness() if cluster else provenance.conditions()
        cells, hosts = list[PlannedCell](), {}
        for network in config.networks:
            found, known = _on_hosts(config, network) if network.hosts else (here, {})
            key = fingerprint(network, Tuning(network.shape).sysctls, (config.shaper, conditions | known))
            cells += _cells(config, link := file_stem(network.name, key=key), network, found)
            if known:
                hosts[link] = known
        return cls(config, datetime.now(UTC), tuple(cells), conditions, cluster, hosts)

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
        cells = [(cell.stem, cell.runner.unavailable, about(cell.runner.backend)) for cell in self.cells]
        shown = fingerprint(cells, config.repetitions, config.timeout_s, config.precision, config.budget_s, __version__)
        return Paths(config.name, shown, fingerprint(self.created_at.isoformat()) if self.cluster else None)

    @functools.cached_property
    def jobs(self) -> dict[str, list[PlannedCell]]:
        return grouped(self.cells, lambda cell: cell.job.stem)

    @functools.cached_property
    def circuits(self) -> dict[str, Workload]:
        return {cell.job.circuit: cell.job.workload for cell in self.cells}

    @functools.cached_property
    def links(self) -> dict[str, Network]:
        return {cell.job.link: cell.job.network for cell in self.cells}

    def circuit(self, stem: str) -> CircuitFile:
        """Once the rule that makes it has run."""
        stats = Stats.from_json(self.paths.stats_file(stem).read_text())
        return self.circuits[stem].circuit(self.paths.circuit_file(stem), stats)

    def check_batches(self, stem: str, stats: Stats) -> None:
        """Raises UserError if the circuit's largest batch is too much, unless its cells are unavailable for that."""
        workload = self.circuits[stem]
        if batches := [batch for batch in workload.batches if not workload.excess(batch)]:
            stats.check_batch(workload.name, max(batches), self.config.evaluations)

    def records(self, cell: PlannedCell, notices: list[str] | None = None) -> list[Record]:
        """Every attempt so far at the repetitions that the config asks for, oldest first."""
        found = journal.read(self.paths.journal_file(cell.stem), notices, loader.OF_A_RUN)
        return [each for each in found if each["repetition"] < self.config.repetitions]
