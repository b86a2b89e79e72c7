"""Reads what a run has done so far: its circuits, and its cells' journals."""

from bench2pc.pipeline.plan import Plan, PlannedCell
from bench2pc.records import journal, loader
from bench2pc.records.record import Record
from bench2pc.workloads.circuits import CircuitFile, Stats


def circuit(plan: Plan, stem: str) -> CircuitFile:
    """Once the rule that makes it has run."""
    stats = Stats.from_json(plan.paths.stats_file(stem).read_text())
    return plan.circuits[stem].circuit(plan.paths.circuit_file(stem), stats)


def check_batches(plan: Plan) -> None:
    """Once the circuits are made, since only then are the sizes of some known."""
    for stem, workload in plan.circuits.items():
        circuit(plan, stem).stats.check_batch(workload.name, max(workload.batches), plan.config.evaluations)


def records(plan: Plan, cell: PlannedCell, notices: list[str] | None = None) -> list[Record]:
    """Every attempt at the repetitions that the config asks for, oldest first."""
    found = journal.read(plan.paths.journal_file(cell), notices, loader.OF_A_RUN)
    return [each for each in found if each["repetition"] < plan.config.repetitions]
