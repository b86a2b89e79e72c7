"""Runs the trials that a job is missing, and journals each as soon as it is done."""

import functools
import os
import shutil
import tempfile
import time
from pathlib import Path

from bench2pc.base import disk
from bench2pc.base.digests import fingerprint
from bench2pc.pipeline import done, links, patience, policy, stopping
from bench2pc.pipeline.plan import Job, Plan, PlannedCell
from bench2pc.pipeline.progress import Progress
from bench2pc.records import journal
from bench2pc.records.cell import circuit_label
from bench2pc.records.record import Record
from bench2pc.trial import Trial, builder
from bench2pc.workloads.study_source import StudyFile

# Room for a record apart from its outputs, of which it has up to three copies.
_RECORD_BYTES = 128 << 10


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
                earlier = records[cell.stem]
                trial = Trial(
                    *(circuit, cell.runner, link, case(repetition), config.timeout_s, config.seed, repetition, labels),
                    tolerance=config.tolerance,
                    earlier=tuple(earlier),
                    further=further(repetition),
                    most_attempts=config.attempts,
                    cluster=plan.cluster,
                )
                for result in trial.attempts(testbed, capture):
                    earlier.append(record := _keep(plan, cell, trial, capture, result, earlier))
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


def _keep(plan: Plan, cell: PlannedCell, trial: Trial, capture: Path, result: Record, earlier: list[Record]) -> Record:
    """A full disk ends the run, but not before the record has taken the reserve's place."""
    ended_ns = time.monotonic_ns()
    plan.check_conditions()
    stops = trial.repetition + 1 < plan.config.repetitions and stopping.is_precise(plan.config, [*earlier, result])
    abridge = isinstance(trial.circuit, StudyFile) or trial.labels.get("structure") == "wide"
    record = builder.kept(result, None, stopping.PILOT if stops else 0, abridge)
    try:
        record = builder.kept(record, _keep_capture(plan, cell, capture, record, earlier))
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
