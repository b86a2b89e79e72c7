"""The cells of a run, where their files are, and which of their trials are still to do.

A file's name holds a fingerprint of all that its content depends on. So whatever changes, just the cells that it
affects get new names and are measured afresh, and going back finds the old records again.
"""

import functools
import itertools
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench2pc import __version__, provenance
from bench2pc.circuits import Circuit, Stats
from bench2pc.config import Config
from bench2pc.digests import file_stem, fingerprint
from bench2pc.errors import UserError
from bench2pc.networks import Network
from bench2pc.pipeline import journal, stopping
from bench2pc.record import Record
from bench2pc.runners import Runner, names, resolve_each
from bench2pc.testbed.tuning import Tuning
from bench2pc.trial import MAX_ATTEMPTS
from bench2pc.workloads import Workload


@dataclass(frozen=True)
class Cell:
    stem: str
    runner: Runner
    # One that a filter leaves out is not measured, but what it has is reported.
    selected: bool = True


@dataclass(frozen=True)
class Job:
    """One circuit on one network, in batches of one size. Its backends take turns, so that drift favours none."""

    circuit: str
    link: str
    cells: tuple[Cell, ...]
    batch: int = 1


def _runners(config: Config) -> dict[str, tuple[Runner, ...]]:
    """By the workloads' names."""
    groups: dict[tuple[str, ...] | None, list[Workload]] = {}
    for workload in config.workloads:
        groups.setdefault(workload.backends, []).append(workload)
    found: dict[str, tuple[Runner, ...]] = {}
    for chosen, workloads in groups.items():
        backends = [each for each in config.backends if not chosen or {*names(each)} & {*chosen}]
        resolved = resolve_each(backends, [each.source for each in workloads], config.enclave_modes, config.attestation)
        found |= dict(zip([each.name for each in workloads], resolved, strict=True))
    return found


@dataclass(frozen=True)
class Plan:
    """Circuits, links and jobs are keyed by the stems of their files. Paths are relative to the run's directory."""

    config: Config
    created_at: datetime
    runners: tuple[Runner, ...]
    circuits: dict[str, Workload]
    links: dict[str, Network]
    jobs: dict[str, Job]
    conditions: Mapping[str, Any]
    # Whether the jobs go to a cluster's nodes. The conditions are then those of the code alone.
    cluster: bool = False

    @classmethod
    def of(cls, config: Config, cluster: bool = False) -> "Plan":
        runners_of = _runners(config)
        circuits = {
            file_stem(each.name, key=fingerprint(each.name, each.source.identity())): each for each in config.workloads
        }
        conditions = provenance.harness() if cluster else provenance.conditions()
        testbed = (config.shaper, conditions)
        links = {
            file_stem(each.name, key=fingerprint(each, Tuning(each.shape).sysctls, testbed)): each
            for each in config.networks
        }
        runners = {id(runner): runner for found in runners_of.values() for runner in found}
        identities = {key: runner.identity() for key, runner in runners.items()}
        jobs = {}
        for (link, network), (circuit, workload) in itertools.product(links.items(), circuits.items()):
            for batch in workload.batches:
                # A batch of 1 adds nothing to a name.
                size = [f"batch {batch}"] * (batch > 1)
                shared = fingerprint(circuit, workload.seats, link, config.seed, *size)
                cells = tuple(
                    Cell(
                        file_stem(
                            workload.name,
                            *size,
                            runner.label,
                            network.name,
                            key=fingerprint(shared, identities[id(runner)]),
                        ),
                        runner.for_batch(batch),
                    )
                    for runner in runners_of[workload.name]
                )
                jobs[file_stem(workload.name, *size, network.name, key=shared)] = Job(circuit, link, cells, batch)
        return cls(config, datetime.now(UTC), tuple(runners.values()), circuits, links, jobs, conditions, cluster)

    def check_conditions(self) -> None:
        """Call it before keeping anything under a name that the plan has given."""
        if self.cluster and not self.file.exists():
            raise UserError("the run that submitted this job has ended")
        now = provenance.conditions()
        if changed := [name for name, value in self.conditions.items() if value != now[name]]:
            raise UserError(f"{' and '.join(changed)} changed during the run. Run again, to measure afresh")

    @property
    def results(self) -> Path:
        return Path("results", self.config.name)

    @property
    def plots(self) -> Path:
        return Path("plots", self.config.name)

    @property
    def work(self) -> Path:
        """Holds only what can be made again without measuring."""
        return self.results / "work"

    @property
    def submission(self) -> Path:
        """On a cluster, it exists for as long as this very run wants its jobs."""
        return self.work / "submissions" / fingerprint(self.created_at.isoformat())

    @property
    def file(self) -> Path:
        """Where the steps read the plan."""
        return (self.submission if self.cluster else self.work) / "plan.pickle"

    def circuit_file(self, stem: str) -> Path:
        return self.work / "circuits" / f"{stem}.txt"

    def stats_file(self, stem: str) -> Path:
        return self.work / "circuits" / f"{stem}.json"

    def link_file(self, stem: str) -> Path:
        return self.results / "links" / f"{stem}.json"

    def job_marker(self, stem: str) -> Path:
        return self.work / "measured" / stem

    def journal_file(self, cell: Cell) -> Path:
        return self.results / "records" / f"{cell.stem}.jsonl"

    @property
    def reserve_file(self) -> Path:
        """Holds room on the disk for the record of the trial that is under way. A node runs one trial at a time."""
        return self.submission / f"reserve-{fingerprint(platform.node())}" if self.cluster else self.work / "reserve"

    @property
    def report_marker(self) -> Path:
        """Exists while the tables and figures show this very plan."""
        cells = [(cell.stem, cell.runner.unavailable) for job in self.jobs.values() for cell in job.cells]
        config = self.config
        limits = (config.repetitions, config.timeout_s, config.precision, config.budget_s)
        return self.work / "rendered" / fingerprint(cells, limits, __version__)

    def circuit(self, stem: str) -> Circuit:
        """Once the rule that makes it has run."""
        return self.circuits[stem].circuit(self.circuit_file(stem), Stats.from_json(self.stats_file(stem).read_text()))

    def check_batches(self) -> None:
        """Once the circuits are made, since only then are the sizes of some known."""
        for stem, workload in self.circuits.items():
            self.circuit(stem).stats.check_batch(workload.name, max(workload.batches))

    def records(self, cell: Cell) -> list[Record]:
        """Every attempt at the repetitions that the config asks for, oldest first."""
        return [each for each in journal.read(self.journal_file(cell)) if each["repetition"] < self.config.repetitions]

    @functools.cached_property
    def _job_of(self) -> dict[str, Job]:
        return {cell.stem: job for job in self.jobs.values() for cell in job.cells}

    def costed(self, cell: Cell, stats: Stats) -> Stats:
        """The circuit's sizes as the cell's backend meets them."""
        return cell.runner.backend.costed(self.circuits[self._job_of[cell.stem].circuit].source, stats)

    def skip_bound_s(self, cell: Cell, stats: Stats | None = None) -> float | None:
        """The time that the link alone would take, if that exceeds the timeout. Unknown until the circuit is made."""
        job = self._job_of[cell.stem]
        if stats is None and not self.stats_file(job.circuit).exists():
            return None
        stats = stats or Stats.from_json(self.stats_file(job.circuit).read_text())
        least_s = cell.runner.backend.least_s(self.costed(cell, stats), self.links[job.link].shape, job.batch)
        return least_s if least_s > self.config.timeout_s else None

    def to_do(self, cell: Cell, records: Sequence[Record]) -> dict[int, int]:
        """The repetitions that are not settled, each with the attempts that it has left."""
        if cell.runner.unavailable or not cell.selected or self.skip_bound_s(cell):
            return {}
        attempts: dict[int, list[Record]] = {repetition: [] for repetition in range(self.config.repetitions)}
        for record in records:
            attempts[record["repetition"]].append(record)
        if stopping.reason(self.config, records):
            return {
                repetition: MAX_ATTEMPTS for repetition, made in attempts.items() if made and self._reopened(made[-1])
            }
        left = {repetition: self._attempts_left(made) for repetition, made in attempts.items()}
        return {repetition: count for repetition, count in left.items() if count}

    def _reopened(self, last: Record) -> bool:
        """Whether the user has asked for another attempt, by `retry_failed` or by a longer timeout."""
        retried = self.config.retry_failed and datetime.fromisoformat(last["started_at"]) < self.created_at
        outlasted = last["status"] == "timeout" and last["timeout_s"] < self.config.timeout_s
        return last["status"] != "ok" and (retried or outlasted)

    def _attempts_left(self, attempts: Sequence[Record]) -> int:
        if not attempts or self._reopened(attempts[-1]):
            return MAX_ATTEMPTS
        in_a_row = itertools.takewhile(lambda record: record["status"] == "disturbed", reversed(attempts))
        disturbed = sum(1 for _ in in_a_row)
        return max(0, MAX_ATTEMPTS - disturbed) if disturbed else 0
