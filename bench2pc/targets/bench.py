"""What all rows measure with: circuits, programs, and trials in which the backends take turns."""

import json
import statistics
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench2pc import studies
from bench2pc.backends.parts import Option
from bench2pc.backends.runners import Runner
from bench2pc.base.networks import PROFILES
from bench2pc.config import DEFAULT_TIMEOUT_S
from bench2pc.config.workload_text import parse_workload
from bench2pc.records.calibration import Calibration
from bench2pc.records.record import metric
from bench2pc.testbed.interface import Testbed
from bench2pc.trial import Trial
from bench2pc.trial.calibration import calibrate
from bench2pc.workloads import Workload
from bench2pc.workloads.circuits import CircuitFile
from bench2pc.workloads.sources import CONSTRUCTIONS, Universal
from bench2pc.workloads.study_source import WORDS

MILLION = 1_000_000
# The square that is nearest to ten million, so that parallel circuits can have it too.
TEN_MILLION = 3162**2

# One trial that stays disturbed ends the whole measurement.
_ATTEMPTS = 40
# Of a trial that measures further evaluations.
_EVALUATIONS = 3

Figures = dict[str, Any]
Command = Sequence[str | Path | int]


class BenchmarkError(Exception):
    """Something that should have been measured went wrong."""


def median(figures: Sequence[Figures], *names: str) -> float:
    """Of a figure of each, or of the sum of several. Each is a field, or else a metric in the roles' reports."""
    found: list[list[Any]] = [[each.get(name, metric(each, name)) for name in names] for each in figures]
    return float(statistics.median(map(sum, found)))


def figures_of(command: Command) -> Figures:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"{command[0]} failed: {done.stderr.strip()}")
    figures: Figures = json.loads(done.stdout)
    return figures


class Bench:
    def __init__(self, kernels: Path, repetitions: int, scratch: Path, testbed: Testbed) -> None:
        self.kernels, self.repetitions, self.scratch, self.testbed = kernels, repetitions, scratch, testbed
        self.capture = scratch / "capture.pcap"
        self._circuits: dict[object, CircuitFile] = {}
        self._links: dict[str, Calibration] = {}

    def circuit(self, workload: str | Workload, runner: Runner | None = None) -> CircuitFile:
        """Takes what the command line does, or a workload that only a config can name.

        Of several forms it makes the first that the runner takes.
        """
        if (key := (workload, bool(runner and WORDS in runner.backend.scope.accepts))) not in self._circuits:
            parsed = parse_workload(workload) if isinstance(workload, str) else workload
            form = runner.backend.forms(parsed)[0] if runner else parsed
            self._circuits[key] = form.make(self.scratch / f"{len(self._circuits)}.txt")
        return self._circuits[key]

    @staticmethod
    def runner(name: str, workload: str, mode: str = "native", **options: Option) -> Runner:
        """A built-in backend or a study's. It must have been built, as that cannot happen while measuring."""
        backend = studies.known_backends()[name].with_options(options)
        return studies.resolve_for(backend, parse_workload(workload).source, mode)

    @staticmethod
    def hidden(workload: str) -> dict[str, Workload]:
        """As a universal circuit of each construction."""
        sources = {each: Universal(each, parse_workload(workload).source) for each in CONSTRUCTIONS}
        return {construction: Workload(source.name, source) for construction, source in sources.items()}

    def in_turn(self, works: Sequence[Callable[[], Figures]]) -> list[list[Figures]]:
        """Each work's figures. A different one starts each round, so that drift favours none."""
        figures: list[list[Figures]] = [[] for _ in works]
        for repetition in range(self.repetitions):
            for offset in range(len(works)):
                index = (repetition + offset) % len(works)
                figures[index].append(works[index]())
        return figures

    def programs(self, *commands: Command) -> list[list[Figures]]:
        """The figures of programs that each print one JSON object."""
        return self.in_turn([partial(figures_of, command) for command in commands])

    def usages(self, *commands: Command) -> list[list[Figures]]:
        """The `wall_ms` and `peak_rss_bytes` of any programs."""
        return self.programs(*((self.kernels, "usage", "--", *command) for command in commands))

    def trial(
        self,
        workload: str | Workload,
        runner: Runner,
        network: str,
        batch: int = 1,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        views: Sequence[str] = ("first",),
    ) -> Callable[[], Figures]:
        """A function that runs one trial, with its output checked."""
        if network not in self._links:
            self._links[network] = calibrate(self.testbed, PROFILES[network], goodput=False)
        circuit = self.circuit(workload, runner)
        case = circuit.seeded_case(0, 0, batch)
        further = circuit.further_cases(0, 0, batch, _EVALUATIONS if "further" in views else 1)
        link = self._links[network]
        trial = Trial(circuit, runner, link, case, timeout_s, further=further, most_attempts=_ATTEMPTS, views=views)

        def run() -> Figures:
            *_, record = trial.attempts(self.testbed, self.capture)
            if record["status"] != "ok":
                raise BenchmarkError(f"{runner.label} on {circuit.name}: {record['status']}: {record['detail']}")
            return dict(record)

        return run

    def trials(self, workload: str, chosen: Sequence[Runner], network: str) -> dict[str, list[Figures]]:
        """By the runners' labels. Those that are unavailable are left out."""
        able = [runner for runner in chosen if not runner.unavailable]
        records = self.in_turn([self.trial(workload, runner, network) for runner in able])
        return {runner.label: each for runner, each in zip(able, records, strict=True)}
