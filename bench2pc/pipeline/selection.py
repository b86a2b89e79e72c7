"""Narrows a plan to the part of its matrix that the config's `only` names."""

from collections.abc import Callable
from dataclasses import replace

from bench2pc.base import patterns
from bench2pc.pipeline.plan import Plan, PlannedCell

_NAMES: dict[str, Callable[[PlannedCell], list[str]]] = {
    "circuits": lambda cell: [cell.job.workload.name],
    "networks": lambda cell: [cell.job.network.name],
    "backends": lambda cell: [cell.runner.backend.name, cell.runner.label],
}


def narrowed(plan: Plan) -> Plan:
    """Call it in the run's directory. What other parts have measured there stays in the plan, for the report."""
    left_out: set[str] = set()
    for axis, wanted in plan.config.only.items():
        known = (name for cell in plan.cells for name in _NAMES[axis](cell))
        chosen = patterns.matching(f"the config's {axis}", known, wanted)
        left_out |= {cell.stem for cell in plan.cells if chosen.isdisjoint(_NAMES[axis](cell))}
    cells = [replace(cell, selected=cell.stem not in left_out) for cell in plan.cells]
    # Skipped and unavailable cells have no journal, and stay beside those that do.
    begun = {cell.job.stem for cell in cells if not cell.selected and plan.paths.journal_file(cell.stem).exists()}
    kept = tuple(cell for cell in cells if cell.selected or cell.job.stem in begun)
    links = {cell.job.link for cell in kept}
    return replace(plan, cells=kept, hosts={link: own for link, own in plan.hosts.items() if link in links})
