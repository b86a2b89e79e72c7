"""Says which of a folder's records a run does not use, and why."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bench2pc.pipeline.plan import Plan
from bench2pc.record import Record


def notes(plan: Plan) -> Iterator[str]:
    cells = [cell for job in plan.jobs.values() for cell in job.cells]
    used, runners = {cell.stem for cell in cells}, {cell.runner.label: cell.runner for cell in cells}.values()
    files = {(each.backend.name, each.enclave_mode): each.files for each in runners}
    counts: Counter[str] = Counter()
    for path in sorted((plan.results / "records").glob("*.jsonl")):
        if path.stem not in used and (records := list(_records(path))):
            first = {"cluster": False} | records[0]
            now = {**plan.conditions, "cluster": plan.cluster}
            if (backend := (first.get("backend", ""), first.get("enclave_mode"))) in files:
                now["runner_files"] = files[backend]
            changed = ", ".join(name for name, value in now.items() if first.get(name) != value)
            counts[f"they differ in {changed}" if changed else "the config no longer asks for them"] += len(records)
    for reason, count in counts.items():
        yield f"Set aside: {count} of the records in {plan.results / 'records'}, as {reason}."


def _records(path: Path) -> Iterator[Record]:
    """Of whatever schema version: a file that the run does not use must not stop it."""
    with path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                if isinstance(record := json.loads(line), dict):
                    yield record
