"""Runs the trials that a job is missing, and journals each as soon as it is done."""

import functools
import hashlib
import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from bench2pc.base import disk
from bench2pc.base.digests import fingerprint
from bench2pc.pipeline import done, links, patience, policy, stopping
from bench2pc.pipeline.plan import Job, Plan, PlannedCell
from bench2pc.pipeline.progress import Progress
from bench2pc.records import journal, loader
from bench2pc.records.cell import circuit_label
from bench2pc.records.record import Record
from bench2pc.trial import Trial
from bench2pc.workloads.study_source import StudyFile

# Room for a record apart from its outputs, of which it has up to three copies.
_RECORD_BYTES = 128 << 10
_KEPT_OUTPUT_BITS = 4096


def turns(plan: Plan, job: Job, repetition: int) -> tuple[PlannedCell, ...]:
    """Another backend goes first in each repetition, and in the first repetition of each job."""
    first = (list(plan.jobs.values()).index(job) + repetition) % len(job.cells)
    return job.cells[first:] + job.cells[:first]


def run_job(plan: Plan, job: Job) -> None:
    records = {cell.stem: done.records(plan, cell) for cell in job.cells}
    to_do = {cell.stem: policy.to_do(plan, cell, records[cell.stem]) for cell in job.cells}
    if not any(to_do.values()):
        return
    done.check_batches(plan)
    config, circuit = plan.config, done.circuit(plan, job.circuit)
    labels = plan.circuits[job.circuit].source.labels
    case = functools.lru_cache(maxsize=1)(functools.partial(circuit.seeded_case, config.seed, batch=job.batch))
    later = functools.partial(circuit.further_cases, config.seed, batch=job.batch, evaluations=config.evaluations)
    further, progress = functools.lru_cache(maxsize=1)(later), Progress(plan)
    abridges = isinstance(circuit, StudyFile) or labels.get("structure") == "wide"

    plan.check_conditions()
    for cell in job.cells:
        cell.runner.check_unchanged()
    # Random, so that no file system can compress it away.
    disk.write(plan.paths.reserve_file, os.urandom(_RECORD_BYTES + 3 * circuit.stats.outputs * job.batch))

    with links.opened(plan, job.link) as testbed, tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        if not plan.links[job.link].hosts:
            patience.wait_for_quiet(plan, progress.note)
        capture, link = Path(scratch, "capture.pcap"), links.of_this_machine(plan, job.link, testbed)
        for repetition in range(config.repetitions):
            for cell in turns(plan, job, repetition):
                if repetition not in to_do[cell.stem]:
                    continue
                what = f"{circuit_label(circuit.name, job.batch)} on {link.network.name}, {cell.runner.label}"
                progress.show(what)
                trial = Trial(
                    circuit, cell.runner, link, case(repetition), config.timeout_s, config.seed, repetition, labels
                )
                earlier = records[cell.stem]
                trial = replace(trial, tolerance=config.tolerance, earlier=tuple(earlier), further=further(repetition))
                for result in trial.attempts(testbed, capture, to_do[cell.stem][repetition]):
                    ended_ns = time.monotonic_ns()
                    plan.check_conditions()
                    attempt = sum(each["repetition"] == repetition for each in earlier)
                    abridged = _abridged(result) if abridges else {}
                    of_run: Record = {"attempt": attempt, "attempts": config.attempts, "cluster": plan.cluster}
                    record = loader.amended(result, {**of_run, "capture": None, **abridged})
                    if repetition + 1 < config.repetitions and stopping.is_precise(config, [*earlier, record]):
                        record = loader.amended(record, {"pilot": stopping.PILOT})
                    earlier.append(_keep(plan, cell, capture, record, earlier, ended_ns))
                    if record["status"] not in ("ok", "disturbed"):
                        progress.note(f"{record['status']}: {what}: {record['detail']}")
                    if record["status"] == "disturbed":
                        patience.wait_for_quiet(plan, progress.note)
                    to_do[cell.stem] = policy.to_do(plan, cell, records[cell.stem])
                    if repetition not in to_do[cell.stem]:
                        break
                progress.update(job, cell, records[cell.stem])
    plan.paths.reserve_file.unlink()
    progress.clear()


def _abridged(record: Record) -> Record:
    """A long output that was found right follows from the seed, and would be most of a run's records."""
    if record["status"] not in ("ok", "disturbed") or len(record["output"] or "") <= _KEPT_OUTPUT_BITS:
        return {}
    reports = {role: report | {"output": None} for role, report in record["reports"].items()}
    return {"output": None, "output_sha256": hashlib.sha256(record["output"].encode()).hexdigest(), "reports": reports}


def _keep(plan: Plan, cell: PlannedCell, capture: Path, record: Record, earlier: list[Record], ended_ns: int) -> Record:
    """A full disk ends the run, but not before the record has taken the reserve's place."""
    try:
        record = loader.amended(record, {"capture": _keep_capture(plan, cell, capture, record, earlier)})
        journal.append(plan.paths.journal_file(cell), record, ended_ns)
        return record
    except OSError:
        plan.paths.reserve_file.unlink(missing_ok=True)
        journal.append(plan.paths.journal_file(cell), record, ended_ns)
        raise


def _keep_capture(plan: Plan, cell: PlannedCell, capture: Path, record: Record, earlier: list[Record]) -> str | None:
    """Keeps the capture if the config wants it, and returns its path within the results folder."""
    first = record["status"] == "ok" and not any(each.get("capture") for each in earlier if each["status"] == "ok")
    if not capture.exists() or not {"all": True, "first": first, "none": False}[plan.config.captures]:
        return None
    # The start is in the name, as a trial whose journal is gone may still have its capture here.
    name = f"captures/{cell.stem}-{record['repetition']}-{record['attempt']}.{fingerprint(record['started_at'])}.pcap"
    (plan.paths.results / "captures").mkdir(exist_ok=True)
    with disk.replacing(plan.paths.results / name) as partial:
        shutil.move(capture, partial)
    return name
