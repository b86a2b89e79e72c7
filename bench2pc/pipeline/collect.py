"""Gathers a run's records, in the config's order."""

from bench2pc import record
from bench2pc.calibration import Calibration
from bench2pc.pipeline import stopping
from bench2pc.pipeline.plan import Cell, Job, Plan
from bench2pc.record import Record
from bench2pc.units import format_number, format_time


def links(plan: Plan) -> dict[str, Calibration]:
    return {stem: Calibration.read(plan.link_file(stem)) for stem in plan.links}


def records(plan: Plan) -> list[Record]:
    """Every attempt, and one record for each cell that is unavailable or skipped."""
    calibrations, config = links(plan), plan.config
    settings = {"repetitions": config.repetitions, "precision": config.precision, "budget_s": config.budget_s}
    return [
        each | settings
        for job in plan.jobs.values()
        for cell in job.cells
        for each in _of_cell(plan, job, cell, calibrations[job.link])
    ]


def _of_cell(plan: Plan, job: Job, cell: Cell, link: Calibration) -> list[Record]:
    if not cell.runner.unavailable and (found := plan.records(cell)):
        complete = len({each["repetition"] for each in found}) == plan.config.repetitions
        stopped_by = "repetitions" if complete else stopping.reason(plan.config, found)
        return [each | {"stopped_by": stopped_by} for each in sorted(found, key=lambda each: each["repetition"])]
    labels, timeout_s = plan.circuits[job.circuit].source.labels, plan.config.timeout_s
    blank = record.blank(plan.circuit(job.circuit), labels, cell.runner, link, job.batch)
    if cell.runner.unavailable:
        return [blank | {"status": "unavailable", "detail": cell.runner.unavailable}]
    if bound_s := plan.skip_bound_s(cell):
        detail = f"rounds and bytes alone take {format_number(bound_s)} s, and the timeout is {format_time(timeout_s)}"
        return [
            blank | {"status": "skipped", "detail": detail, "lower_bound_ms": bound_s * 1e3, "timeout_s": timeout_s}
        ]
    return []


def failures(plan: Plan) -> list[Record]:
    """The trials whose last attempt failed or was wrong."""
    cells = (cell for job in plan.jobs.values() for cell in job.cells if cell.selected and not cell.runner.unavailable)
    last = {(cell.stem, each["repetition"]): each for cell in cells for each in plan.records(cell)}
    return [each for each in last.values() if each["status"] in record.FAILURES]
