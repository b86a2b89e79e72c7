"""Lists a plan's cells, and the time, memory and disk that they are expected to take. It writes no results."""

import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tabulate import tabulate

from bench2pc.base.units import format_number
from bench2pc.pipeline import estimate, policy
from bench2pc.pipeline.plan import Plan, PlannedCell
from bench2pc.records.cell import circuit_label
from bench2pc.workloads.circuits import Stats
from bench2pc.workloads.numpy_source import NumpySource
from bench2pc.workloads.sources import Generated, UserFile

# For calibrating a link, and for rendering.
_LINK_S = 4.0
_REPORT_S = 10.0
_REPORT_BYTES = 4 << 20


def forecast(plan: Plan) -> dict[str, Any]:
    """Call it in the run's directory. It counts only what is still to do."""
    stats = {stem: _stats(plan, stem) for stem in plan.circuits}
    jobs = [[_cell(plan, cell, stats[cell.job.circuit]) for cell in job if cell.selected] for job in plan.jobs.values()]
    cells = [cell for job in jobs for cell in job]
    open_jobs = sum(any(cell["trials"] for cell in job) for job in jobs)
    new_links = sum(not plan.paths.link_file(stem).exists() for stem in plan.links)
    around_s = estimate.JOB_S * open_jobs + _LINK_S * new_links + (_REPORT_S if open_jobs else 0)
    new_circuits = [stats[stem] for stem in plan.circuits if not plan.paths.stats_file(stem).exists()]
    return {
        "name": plan.config.name,
        "cells": cells,
        "states": Counter(cell["state"] for cell in cells),
        "expected_trials": sum(cell["trials"] for cell in cells),
        "expected_s": around_s + sum(cell["expected_s"] for cell in cells),
        "expected_memory_bytes": max((cell["expected_memory_bytes"] for cell in cells), default=0),
        "expected_disk_bytes": sum(map(estimate.circuit_bytes, new_circuits))
        + sum(cell["expected_disk_bytes"] for cell in cells)
        + (_REPORT_BYTES if open_jobs else 0),
    }


def _stats(plan: Plan, stem: str) -> Stats:
    workload = plan.circuits[stem]
    if plan.paths.stats_file(stem).exists():
        stats = plan.circuit(stem).stats
    elif isinstance(workload.source, UserFile | NumpySource):
        stats = workload.source.stats
    elif isinstance(workload.source, Generated) and workload.source.structure != "random":
        stats = workload.source.regular_stats()
    else:
        with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
            # It waits for no run that is measuring, which would notice and repeat a trial that this disturbs.
            stats = workload.make(Path(scratch, "circuit.txt")).stats
    plan.check_batches(stem, stats)
    return stats


def _cell(plan: Plan, cell: PlannedCell, stats: Stats) -> dict[str, Any]:
    job, records, sizes = cell.job, plan.records(cell), cell.sizes(stats)
    left, bound_s = estimate.of_cell(plan, cell, stats, records), policy.skip_bound_s(plan, cell, stats)
    state = "to run" if left.trials else "done"
    if cell.runner.unavailable or (bound_s and not records):
        state = "unavailable" if cell.runner.unavailable else "skipped"
    captures = {"all": left.trials, "first": min(left.trials, not records), "none": 0}[plan.config.captures]
    disk_bytes = captures * estimate.capture_bytes(cell.runner.backend.costs, sizes, job.network.shape)
    return {
        "circuit": job.workload.name,
        "form": job.workload.form,
        "batch": job.batch,
        "network": job.network.name,
        "backend": cell.runner.backend.name,
        "enclave_mode": cell.runner.enclave_mode,
        "label": cell.runner.label,
        "state": state,
        "detail": cell.runner.unavailable,
        "lower_bound_ms": bound_s * 1e3 if bound_s and state == "skipped" else None,
        "trials": left.trials,
        "most_trials": left.most_trials,
        "expected_s": left.seconds,
        "expected_memory_bytes": estimate.memory_bytes(cell.runner.backend, sizes) if left.trials else 0,
        "expected_disk_bytes": disk_bytes + left.trials * estimate.record_bytes(stats, job.batch),
    }


def describe(expected: Mapping[str, Any]) -> str:
    header = ["circuit", "network", "backend", "state", "trials", "expected s", "expected MiB"]
    rows = [_row(cell) for cell in expected["cells"]]
    states = ", ".join(f"{count} {state}" for state, count in expected["states"].items())
    missing = dict.fromkeys(
        f"Unavailable: {each['label']}. {each['detail']}" for each in expected["cells"] if each["detail"]
    )
    totals = (
        f"Expected: {expected['expected_trials']:,} trials in about {estimate.duration(expected['expected_s'])}, "
        f"{_mebibytes(expected['expected_memory_bytes'])} MiB of memory and "
        f"{_mebibytes(expected['expected_disk_bytes'])} MiB of disk. These are rough estimates, and nothing was run."
    )
    return "\n".join(
        [
            tabulate(rows, header, disable_numparse=True, colalign=["left"] * 4 + ["right"] * 3),
            "",
            *missing,
            f"{len(rows)} cells: {states}.",
            totals if expected["expected_trials"] else "Nothing is left to measure.",
        ]
    )


def _row(cell: Mapping[str, Any]) -> list[str]:
    names = [circuit_label(cell["circuit"], cell["batch"], cell["form"]), cell["network"], cell["label"]]
    if cell["state"] == "skipped":
        return [*names, f"skipped: at least {format_number(cell['lower_bound_ms'] / 1e3)} s", "", "", ""]
    if not cell["trials"]:
        return [*names, cell["state"], "", "", ""]
    figures = [str(cell["trials"]), f"{cell['expected_s']:,.1f}", _mebibytes(cell["expected_memory_bytes"])]
    return [*names, cell["state"], *figures]


def _mebibytes(size_bytes: int) -> str:
    return f"{size_bytes / (1 << 20):,.0f}"
