"""Gathers a run's records, in the config's order."""

from collections.abc import Iterator, Mapping
from typing import Any

from bench2pc.base.units import format_number, format_time
from bench2pc.pipeline import done, policy, stopping
from bench2pc.pipeline.plan import Job, Plan, PlannedCell
from bench2pc.records import loader, record
from bench2pc.records.calibration import Calibration
from bench2pc.records.record import Record
from bench2pc.trial.blank import about, blank


def links(plan: Plan) -> dict[str, Calibration]:
    return {stem: Calibration.read(plan.paths.link_file(stem)) for stem in plan.links}


def records(plan: Plan) -> list[Record]:
    return list(each_record(plan))


def each_record(plan: Plan) -> Iterator[Record]:
    """Every attempt, and one record for each cell that is unavailable or skipped."""
    calibrations, config = links(plan), plan.config
    limits: Record = {"repetitions": config.repetitions, "precision": config.precision, "budget_s": config.budget_s}
    for job, cell in plan.cells:
        for each in _of_cell(plan, job, cell, calibrations[job.link]):
            yield loader.checked({**each, **limits})


def _of_cell(plan: Plan, job: Job, cell: PlannedCell, link: Calibration) -> list[Mapping[str, Any]]:
    if not cell.runner.unavailable and (found := done.records(plan, cell)):
        complete = len({each["repetition"] for each in found}) == plan.config.repetitions
        today = {
            **about(cell.runner.backend),
            "stopped_by": "repetitions" if complete else stopping.reason(plan.config, found),
        }
        # What a real link was like afterwards belongs to the trials that began with the same measurement.
        after, before = link.to_json(), link.to_json().get("routes")
        return [
            {name: value for name, value in each.items() if name != "traits"}
            | today
            | ({"link": after} if before and each["link"].get("routes") == before else {})
            for each in sorted(found, key=lambda each: each["repetition"])
        ]
    labels, timeout_s = plan.circuits[job.circuit].source.labels, plan.config.timeout_s
    known = blank(done.circuit(plan, job.circuit), labels, cell.runner, link, job.batch)
    if cell.runner.unavailable:
        return [known | {"status": "unavailable", "detail": cell.runner.unavailable}]
    if bound_s := policy.skip_bound_s(plan, cell):
        detail = f"rounds and bytes alone take {format_number(bound_s)} s, and the timeout is {format_time(timeout_s)}"
        return [
            known | {"status": "skipped", "detail": detail, "lower_bound_ms": bound_s * 1e3, "timeout_s": timeout_s}
        ]
    return []


def failures(plan: Plan) -> list[Record]:
    """The trials whose last attempt failed or was wrong."""
    cells = (cell for _, cell in plan.cells if cell.selected and not cell.runner.unavailable)
    last = ({each["repetition"]: each for each in done.records(plan, cell)} for cell in cells)
    return [each for trials in last for each in trials.values() if each["status"] in record.FAILURES]
