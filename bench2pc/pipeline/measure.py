"""Runs the trials that a job is missing, and journals each as soon as it is done."""

import functools
import os
import shutil
import tempfile
import time
from pathlib import Path

from bench2pc.base import disk
from bench2pc.base.digests import fingerprint
from bench2pc.pipeline import links, patience, policy, stopping
from bench2pc.pipeline.plan import Plan, PlannedCell
from bench2pc.pipeline.progress import Progress
from bench2pc.records import journal
from bench2pc.records.record import Record
from bench2pc.trial import Trial, builder
from bench2pc.workloads.study_source import DrawnFile

# Room for a record apart from its outputs, of which it has up to three copies.
_RECORD_BYTES = 128 << 10


def turns(plan: Plan, stem: str, repetition: int) -> list[PlannedCell]:
    """Another backend goes first in each repetition, and in the first repetition of each job."""
    cells = plan.jobs[stem]
    first = (list(plan.jobs).index(stem) + repetition) % len(cells)
    return cells[first:] + cells[:first]


def run_job(plan: Plan, stem: str) -> None:
    config, cells = plan.config, plan.jobs[stem]
    records = {cell.stem: plan.records(cell) for cell in cells}
    to_do = {cell.stem: policy.to_do(plan, cell, records[cell.stem]) for cell in cells}
    if not any(to_do.values()):
        return
    # The sizes of some circuits are known only once they are made.
    for made in plan.circuits:
        plan.check_batches(made, plan.circuit(made).stats)
    job = cells[0].job
    circuit, labels = plan.circuit(job.circuit), job.workload.labels
    case = functools.lru_cache(maxsize=1)(functools.partial(circuit.seeded_case, config.seed, batch=job.batch))
    later = functools.partial(circuit.further_cases, config.seed, batch=job.batch, evaluations=config.evaluations)
    further, progress = functools.lru_cache(maxsize=1)(later), Progress(plan)

    plan.check_conditions()
    for cell in cells:
        cell.runner.check_unchanged()
    # Random, so that no file system can compress it away.
    disk.write(plan.paths.reserve_file, os.urandom(_RECORD_BYTES + 3 * circuit.stats.outputs * job.batch))

    with links.opened(plan, job.link) as testbed, tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        if not job.network.hosts:
            patience.wait_for_quiet(plan, progress.note)
        capture, link = Path(scratch, "capture.pcap"), links.of_this_machine(plan, job.link, testbed)
        for repetition in range(config.repetitions):
            for cell in turns(plan, stem, repetition):
                if repetition not in to_do[cell.stem]:
                    continue
                what = f"{job.subject} on {link.network.name}, {cell.runner.label}"
                progress.show(what)
                earlier = records[cell.stem]
                trial = Trial(
                    *(circuit, cell.runner, link, case(repetition), config.timeout_s, config.seed, repetition, labels),
                    tolerance=config.tolerance,
                    earlier=tuple(earlier),
                    further=further(repetition),
                    most_attempts=config.attempts,
                    cluster=plan.cluster,
                    views=config.views,
                )
                for result in trial.attempts(testbed, capture):
                    earlier.append(record := _keep(plan, cell, trial, capture, result, earlier))
                    if record["status"] not in ("ok", "disturbed"):
                        progress.note(f"{record['status']}: {what}: {record['detail']}")
                    if record["status"] == "disturbed":
                        patience.wait_for_quiet(plan, progress.note)
                    to_do[cell.stem] = policy.to_do(plan, cell, earlier)
                    if repetition not in to_do[cell.stem]:
                        break
                progress.update(cell, earlier)
    plan.paths.reserve_file.unlink()
    progress.clear()


def _keep(plan: Plan, cell: PlannedCell, trial: Trial, capture: Path, result: Record, earlier: list[Record]) -> Record:
    """A full disk ends the run, but not before the record has taken the reserve's place."""
    ended_ns = time.monotonic_ns()
    plan.check_conditions()
    stops = trial.repetition + 1 < plan.config.repetitions and stopping.is_precise(plan.config, [*earlier, result])
    abridge = isinstance(trial.circuit, DrawnFile) or trial.labels.get("structure") == "wide"
    record = builder.kept(result, None, stopping.PILOT if stops else 0, abridge)
    try:
        record = builder.kept(record, _keep_capture(plan, cell, capture, record, earlier))
        journal.append(plan.paths.journal_file(cell.stem), record, ended_ns)
        return record
    except OSError:
        plan.paths.reserve_file.unlink(missing_ok=True)
        journal.append(plan.paths.journal_file(cell.stem), record, ended_ns)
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
