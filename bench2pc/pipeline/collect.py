"""Gathers a run's records, in the config's order."""

from collections.abc import Iterator

from bench2pc.base.units import format_number, format_time
from bench2pc.pipeline import done, policy, stopping
from bench2pc.pipeline.plan import Job, Plan, PlannedCell
from bench2pc.records.calibration import Calibration
from bench2pc.records.record import FAILURES, Record
from bench2pc.trial import builder


def each_record(plan: Plan) -> Iterator[Record]:
    """Every attempt, and one record for each cell that is unavailable or skipped."""
    links, config = {stem: Calibration.read(plan.paths.link_file(stem)) for stem in plan.links}, plan.config
    for job, cell in plan.cells:
        limits: Record = {"repetitions": config.repetitions, "precision": config.precision, "budget_s": config.budget_s}
        if not cell.runner.unavailable and (found := done.records(plan, cell)):
            complete = len({each["repetition"] for each in found}) == config.repetitions
            limits["stopped_by"] = "repetitions" if complete else stopping.reason(config, found)
            found.sort(key=lambda each: each["repetition"])
        else:
            found = _not_run(plan, job, cell, links[job.link])
        yield from (builder.shown(each, cell.runner.backend, links[job.link], limits) for each in found)


def _not_run(plan: Plan, job: Job, cell: PlannedCell, link: Calibration) -> list[Record]:
    outcome: Record = {"status": "unavailable", "detail": cell.runner.unavailable}
    if not cell.runner.unavailable:
        if not (bound_s := policy.skip_bound_s(plan, cell)):
            return []
        timeout_s = plan.config.timeout_s
        detail = f"rounds and bytes alone take {format_number(bound_s)} s, and the timeout is {format_time(timeout_s)}"
        outcome = {"status": "skipped", "detail": detail, "lower_bound_ms": bound_s * 1e3, "timeout_s": timeout_s}
    circuit, labels = done.circuit(plan, job.circuit), plan.circuits[job.circuit].source.labels
    return [builder.built(circuit, labels, cell.runner, link, job.batch, outcome)]


def failures(plan: Plan) -> list[Record]:
    """The trials whose last attempt failed or was wrong."""
    cells = (cell for _, cell in plan.cells if cell.selected and not cell.runner.unavailable)
    last = ({each["repetition"]: each for each in done.records(plan, cell)} for cell in cells)
    return [each for trials in last for each in trials.values() if each["status"] in FAILURES]
