"""Which of a cell's trials are still to do: skipping, stopping early, and trying again."""

from collections.abc import Sequence
from datetime import datetime

from bench2pc.pipeline import done, stopping
from bench2pc.pipeline.plan import Plan, PlannedCell
from bench2pc.records.record import Record
from bench2pc.workloads.circuits import Stats


def skip_bound_s(plan: Plan, cell: PlannedCell, stats: Stats | None = None) -> float | None:
    """The time that the link alone would take, if that exceeds the timeout. Unknown until the circuit is made."""
    job = plan.job_of[cell.stem]
    if stats is None and not plan.paths.stats_file(job.circuit).exists():
        return None
    stats = stats or done.circuit(plan, job.circuit).stats
    least_s = cell.runner.backend.costs.least_s(plan.costed(cell, stats), plan.links[job.link].shape)
    return least_s if least_s > plan.config.timeout_s else None


def to_do(plan: Plan, cell: PlannedCell, records: Sequence[Record]) -> dict[int, int]:
    """The repetitions that are not settled, each with the attempts that it has left."""
    if cell.runner.unavailable or not cell.selected or skip_bound_s(plan, cell):
        return {}
    attempts: dict[int, list[Record]] = {repetition: [] for repetition in range(plan.config.repetitions)}
    for record in records:
        attempts[record["repetition"]].append(record)
    if stopping.reason(plan.config, records):
        again = (repetition for repetition, made in attempts.items() if made and _reopened(plan, made[-1]))
        return dict.fromkeys(again, plan.config.attempts)
    left = {repetition: _attempts_left(plan, made) for repetition, made in attempts.items()}
    return {repetition: count for repetition, count in left.items() if count}


def _reopened(plan: Plan, last: Record) -> bool:
    """Whether the user has asked for another attempt, by `retry_failed` or by a longer timeout."""
    retried = plan.config.retry_failed and datetime.fromisoformat(last["started_at"]).astimezone() < plan.created_at
    outlasted = last["status"] == "timeout" and last["timeout_s"] < plan.config.timeout_s
    return last["status"] != "ok" and (retried or outlasted)


def _attempts_left(plan: Plan, attempts: Sequence[Record]) -> int:
    if not attempts or _reopened(plan, attempts[-1]):
        return plan.config.attempts
    disturbed = stopping.disturbed_in_a_row(attempts)
    return max(0, plan.config.attempts - disturbed) if disturbed else 0
