"""Which of a cell's trials are still to do: skipping, stopping early, and trying again."""

from collections.abc import Sequence
from datetime import datetime

from bench2pc.base.groups import grouped
from bench2pc.pipeline import stopping
from bench2pc.pipeline.plan import Plan, PlannedCell
from bench2pc.records.record import Record
from bench2pc.workloads.circuits import Stats


def skip_bound_s(plan: Plan, cell: PlannedCell, stats: Stats | None = None) -> float | None:
    """The time that the link alone would take, if that exceeds the timeout. Unknown until the circuit is made."""
    if stats is None and not plan.paths.stats_file(cell.job.circuit).exists():
        return None
    sizes = cell.sizes(stats or plan.circuit(cell.job.circuit).stats)
    least_s = cell.runner.backend.costs.least_s(sizes, cell.job.network.shape)
    return least_s if least_s > plan.config.timeout_s else None


def to_do(plan: Plan, cell: PlannedCell, records: Sequence[Record]) -> list[int]:
    """The repetitions that are not settled."""
    if not cell.is_wanted or skip_bound_s(plan, cell):
        return []
    config, attempts = plan.config, grouped(records, lambda record: record["repetition"])
    left = {number for number, made in attempts.items() if _reopened(plan, made[-1])}
    if not stopping.reason(config, records):
        left |= {number for number, made in attempts.items() if 0 < stopping.disturbed_in_a_row(made) < config.attempts}
        left |= set(range(config.repetitions)) - attempts.keys()
    return sorted(left)


def _reopened(plan: Plan, last: Record) -> bool:
    """Whether the user has asked for another attempt, by `retry_failed` or by a longer timeout."""
    retried = plan.config.retry_failed and datetime.fromisoformat(last["started_at"]).astimezone() < plan.created_at
    outlasted = last["status"] == "timeout" and last["timeout_s"] < plan.config.timeout_s
    return last["status"] != "ok" and (retried or outlasted)
