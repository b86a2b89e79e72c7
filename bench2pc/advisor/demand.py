"""What the model knows of a circuit."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench2pc.base.errors import UserError
from bench2pc.cells.cell import Cell
from bench2pc.records.cell import circuit_label, marked_circuit
from bench2pc.records.traffic import Sizes
from bench2pc.records.traits import WORDS
from bench2pc.workloads import Workload, study_source
from bench2pc.workloads.circuits import CircuitFile
from bench2pc.workloads.sources import UserFile


def made(workload: Workload) -> CircuitFile:
    """For its statistics and seats alone: a built-in circuit's file is gone again."""
    if isinstance(source := workload.source, UserFile):
        return workload.circuit(source.path, source.stats)
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        return workload.make(Path(scratch, "circuit.txt"))


@dataclass(frozen=True)
class Demand(Sizes):
    one_party_input: bool = field(default=False, compare=False)
    # With these, equal demands are the same circuit, batch and seats.
    circuit_hash: str | None = None
    owners: tuple[int, ...] = ()
    # Of a function with several forms, which it is. The form on words has 0 gates.
    form: str | None = field(default=None, compare=False)

    @classmethod
    def of(cls, workload: Workload, batch: int = 1) -> "Demand":
        if {study_source.CIRCUIT, WORDS}.isdisjoint(study_source.families(workload.source)):
            raise UserError(f"{workload.name} is a study's workload, and the advisor predicts only circuits")
        workload.check_batch(batch)
        circuit = made(workload)
        circuit.stats.check_batch(workload.name, batch)
        owners = tuple(map(circuit.seats.owner, range(len(circuit.stats.all_groups))))
        sizes, is_lopsided = vars(circuit.sizes(batch)), circuit.has_one_party_input
        return cls(**sizes, one_party_input=is_lopsided, circuit_hash=circuit.stats.hash, owners=owners)

    @classmethod
    def of_forms(cls, workload: Workload, batch: int) -> list["Demand"]:
        """Without the forms that are too large to be run."""
        return [replace(cls.of(each, batch), form=each.form) for each in workload.forms if not each.excess(batch)]

    @classmethod
    def of_cell(cls, cell: Cell) -> "Demand | None":
        """None unless its records say how many input bits each party has."""
        groups, owners, receivers = cell.input_groups, cell.owners or (), tuple(sorted(cell.receivers or ()))
        gates, and_gates, depth = (0, 0, 0) if cell.is_on_words else (cell.gates, cell.and_gates, cell.and_depth)
        if gates is None or and_gates is None or depth is None or cell.outputs is None:
            return None
        if groups is None or len(groups) != len(owners) or not {0, 1} >= {*receivers} > set():
            return None
        sizes = (gates, and_gates, depth, _by_party(groups, owners), cell.outputs)
        known = (cell.one_party_input, cell.circuit_hash, tuple(owners))
        return cls(*sizes, receivers, cell.programming_bits or 0, cell.batch, *known)

    @property
    def is_on_words(self) -> bool:
        return self.form == WORDS

    def label(self, circuit: str) -> str:
        return circuit_label(marked_circuit(circuit, self.one_party_input), self.batch)


def _by_party(groups: Sequence[int], owners: Sequence[int]) -> tuple[int, int]:
    second = sum(bits for bits, owner in zip(groups, owners, strict=True) if owner == 1)
    return sum(groups) - second, second
