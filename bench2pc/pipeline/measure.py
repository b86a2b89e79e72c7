"""Runs the trials that a job is missing, and journals each as soon as it is done."""

import functools
import hashlib
import os
import shutil
import tempfile
import time
from pathlib import Path

from bench2pc import disk
from bench2pc.pipeline import journal, links
from bench2pc.pipeline.plan import Cell, Job, Plan
from bench2pc.pipeline.progress import Progress
from bench2pc.record import Record, circuit_label
from bench2pc.tasks import TaskCircuit
from bench2pc.testbed.client import Testbed
from bench2pc.trial import Trial

# Room for a record apart from its outputs, of which it has up to three copies.
_RECORD_BYTES = 128 << 10
_KEPT_OUTPUT_BITS = 4096


def turns(plan: Plan, job: Job, repetition: int) -> tuple[Cell, ...]:
    """Another backend goes first in each repetition, and in the first repetition of each job."""
    first = (list(plan.jobs.values()).index(job) + repetition) % len(job.cells)
    return job.cells[first:] + job.cells[:first]


def run_job(plan: Plan, job: Job) -> None:
    records = {cell.stem: plan.records(cell) for cell in job.cells}
    to_do = {cell.stem: plan.to_do(cell, records[cell.stem]) for cell in job.cells}
    if not any(to_do.values()):
        return
    plan.check_batches()
    config, circuit, link = plan.config, plan.circuit(job.circuit), links.of_this_machine(plan, job.link)
    labels = plan.circuits[job.circuit].source.labels
    case = functools.lru_cache(maxsize=1)(functools.partial(circuit.seeded_case, config.seed, batch=job.batch))
    progress = Progress(plan)

    plan.check_conditions()
    for cell in job.cells:
        cell.runner.check_unchanged()
    # Random, so that no file system can compress it away.
    disk.write(plan.reserve_file, os.urandom(_RECORD_BYTES + 3 * circuit.stats.outputs * job.batch))

    with Testbed() as testbed, tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        capture = Path(scratch, "capture.pcap")
        for repetition in range(config.repetitions):
            for cell in turns(plan, job, repetition):
                if repetition not in to_do[cell.stem]:
                    continue
                what = f"{circuit_label(circuit.name, job.batch)} on {link.network.name}, {cell.runner.label}"
                progress.show(what)
                trial = Trial(
                    circuit, cell.runner, link, case(repetition), config.timeout_s, config.seed, repetition, labels
                )
                for record in trial.attempts(testbed, capture, to_do[cell.stem][repetition]):
                    ended_ns = time.monotonic_ns()
                    plan.check_conditions()
                    record["attempt"] = sum(earlier["repetition"] == repetition for earlier in records[cell.stem])
                    record["cluster"] = plan.cluster
                    if isinstance(circuit, TaskCircuit):
                        _abridge_output(record)
                    _keep(plan, cell, capture, record, records[cell.stem], ended_ns)
                    records[cell.stem].append(record)
                    if record["status"] not in ("ok", "disturbed"):
                        progress.note(f"{record['status']}: {what}: {record['detail']}")
                    to_do[cell.stem] = plan.to_do(cell, records[cell.stem])
                    if repetition not in to_do[cell.stem]:
                        break
                progress.update(job, cell, records[cell.stem])
    plan.reserve_file.unlink()
    progress.clear()


def _abridge_output(record: Record) -> None:
    """A long output that was found right follows from the seed, and would be most of a run's records."""
    if record["status"] in ("ok", "disturbed") and len(record["output"] or "") > _KEPT_OUTPUT_BITS:
        record["output_sha256"] = hashlib.sha256(record["output"].encode()).hexdigest()
        for holder in (record, *record["reports"].values()):
            holder["output"] = None


def _keep(plan: Plan, cell: Cell, capture: Path, record: Record, earlier: list[Record], ended_ns: int) -> None:
    """A full disk ends the run, but not before the record has taken the reserve's place."""
    record["capture"] = None
    try:
        record["capture"] = _keep_capture(plan, cell, capture, record, earlier)
        journal.append(plan.journal_file(cell), record, ended_ns)
    except OSError:
        plan.reserve_file.unlink(missing_ok=True)
        journal.append(plan.journal_file(cell), record, ended_ns)
        raise


def _keep_capture(plan: Plan, cell: Cell, capture: Path, record: Record, earlier: list[Record]) -> str | None:
    """Keeps the capture if the config wants it, and returns its path within the results folder."""
    first = record["status"] == "ok" and not any(each["capture"] for each in earlier if each["status"] == "ok")
    if not capture.exists() or not {"all": True, "first": first, "none": False}[plan.config.captures]:
        return None
    name = f"captures/{cell.stem}-{record['repetition']}-{record['attempt']}.pcap"
    (plan.results / "captures").mkdir(exist_ok=True)
    with disk.replacing(plan.results / name) as partial:
        shutil.move(capture, partial)
    return name
