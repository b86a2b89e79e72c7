"""What the model knows of a circuit."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench2pc.base.errors import UserError
from bench2pc.records.cell import circuit_label, marked_circuit
from bench2pc.records.record import Record, values
from bench2pc.workloads import Workload, study_source
from bench2pc.workloads.circuits import CircuitFile
from bench2pc.workloads.sources import UserFile

_NEEDED = ("gates", "and_gates", "and_depth", "outputs", "owners", "receivers")


def made(workload: Workload) -> CircuitFile:
    """For its statistics and seats alone: a built-in circuit's file is gone again."""
    if isinstance(source := workload.source, UserFile):
        return workload.circuit(source.path, source.stats)
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        return workload.make(Path(scratch, "circuit.txt"))


@dataclass(frozen=True)
class Demand:
    gates: int
    and_gates: int
    and_depth: int
    # Of party 0 and party 1, with a universal circuit's programming.
    input_bits: tuple[int, int]
    outputs: int
    receivers: tuple[int, ...] = (0, 1)
    programming_bits: int = 0
    # The sizes above are of one instance.
    batch: int = 1
    one_party_input: bool = False

    @classmethod
    def of(cls, workload: Workload, batch: int = 1) -> "Demand":
        if study_source.CIRCUIT not in study_source.families(workload.source):
            raise UserError(f"{workload.name} is a study's workload, and the advisor predicts only circuits")
        workload.check_batch(batch)
        circuit = made(workload)
        circuit.stats.check_batch(workload.name, batch)
        stats, seats = circuit.stats, circuit.seats
        inputs = _by_party(stats.all_groups, [seats.owner(group) for group in range(len(stats.all_groups))])
        return cls(
            stats.gates,
            stats.and_gates,
            stats.and_depth,
            inputs,
            stats.outputs,
            seats.receivers,
            stats.programming_bits,
            batch,
            circuit.has_one_party_input,
        )

    @classmethod
    def in_record(cls, record: Record) -> "Demand | None":
        """None for a record that lacks any of the sizes."""
        groups, programming_bits = record.get("input_groups"), record.get("programming_bits", 0)
        gates, and_gates, and_depth, outputs, owners, receivers = needed = values(record, *_NEEDED)
        if None in needed or groups is None or len(groups) != len(owners) or not {0, 1} >= {*receivers} > set():
            return None
        sizes = (gates, and_gates, and_depth, _by_party(groups, owners), outputs)
        return cls(*sizes, tuple(receivers), programming_bits, record["batch"], record["one_party_input"])

    def label(self, circuit: str) -> str:
        return circuit_label(marked_circuit(circuit, self.one_party_input), self.batch)

    @property
    def whole(self) -> "Demand":
        """The batch as one circuit. Its instances lie side by side, so it has their depth."""
        count, (first, second) = self.batch, self.input_bits
        sizes = (count * self.gates, count * self.and_gates, self.and_depth, (count * first, count * second))
        return Demand(*sizes, count * self.outputs, self.receivers, count * self.programming_bits)

    @property
    def universal_gates(self) -> int:
        """A switch has one programming bit and a universal gate four, and a universal circuit has nothing else."""
        return (self.programming_bits - self.gates) // 3 if self.programming_bits else 0


def _by_party(groups: Sequence[int], owners: Sequence[int]) -> tuple[int, int]:
    second = sum(bits for bits, owner in zip(groups, owners, strict=True) if owner == 1)
    return sum(groups) - second, second
