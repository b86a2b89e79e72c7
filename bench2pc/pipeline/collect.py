"""Gathers a run's records, in the config's order."""

from bench2pc import record
from bench2pc.calibration import Calibration
from bench2pc.pipeline.plan import Plan
from bench2pc.record import Record


def links(plan: Plan) -> dict[str, Calibration]:
    return {stem: Calibration.read(plan.link_file(stem)) for stem in plan.links}


def records(plan: Plan) -> list[Record]:
    """Every attempt, and one record for each cell whose backend is unavailable."""
    calibrations, found = links(plan), []
    for job in plan.jobs.values():
        for cell in job.cells:
            if cell.runner.unavailable:
                labels = plan.circuits[job.circuit].source.labels
                blank = record.blank(plan.circuit(job.circuit), labels, cell.runner, calibrations[job.link], job.batch)
                found.append(blank | {"status": "unavailable", "detail": cell.runner.unavailable})
            else:
                found += sorted(plan.records(cell), key=lambda each: each["repetition"])
    return found


def failures(plan: Plan) -> list[Record]:
    """The trials whose last attempt failed or was wrong."""
    cells = (cell for job in plan.jobs.values() for cell in job.cells if not cell.runner.unavailable)
    last = {(cell.stem, each["repetition"]): each for cell in cells for each in plan.records(cell)}
    return [each for each in last.values() if each["status"] in record.FAILURES]
