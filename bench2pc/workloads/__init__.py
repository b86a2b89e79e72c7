"""What is evaluated. A `CircuitSource` says how to make a circuit, and a study's is a `StudySource`.

A `Workload` is a source with what the user chose for it: a name, seats, batches and backends. It makes a `CircuitFile`,
which trials run on.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from bench2pc.workloads import batches
from bench2pc.workloads.circuits import CircuitFile, Seats, Stats
from bench2pc.workloads.sources import CircuitSource, Generated, UserFile
from bench2pc.workloads.study_source import StudyFile, StudySource


@dataclass(frozen=True)
class Workload:
    name: str
    source: CircuitSource
    # None for the usual ones.
    seats: Seats | None = None
    # The sizes of the batches that a run measures it in.
    batches: tuple[int, ...] = (1,)
    # The backends that a run measures it with, by name or with their variant. None for all.
    backends: tuple[str, ...] | None = None

    def check_batch(self, batch: int) -> None:
        """Refuses what is known to be too much before the circuit is made. `Stats.check_batch` has the last word."""
        source = self.source
        if isinstance(source, UserFile):
            source.stats.check_batch(self.name, batch)
        elif isinstance(source, Generated):
            and_gates = source.gates if source.kind == "and" else 0
            batches.check(self.name, batch, gates=source.gates, and_gates=and_gates)

    def make(self, path: Path) -> CircuitFile:
        self.source.write(path)
        return self.circuit(path, self.source.stats(path) if isinstance(self.source, StudySource) else Stats.of(path))

    def circuit(self, path: Path, stats: Stats) -> CircuitFile:
        """The circuit that `make` has made."""
        if isinstance(self.source, StudySource):
            return StudyFile(self.name, path, stats, self.seats or self.source.seats, self.source)
        if isinstance(self.source, UserFile):
            stats = replace(stats, input_ports=self.source.stats.input_ports, no_numbers=self.source.stats.no_numbers)
        return CircuitFile(self.name, path, stats, self.seats or Seats.usual(stats))
