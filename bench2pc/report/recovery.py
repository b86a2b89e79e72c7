"""Chooses the records that a folder's report shows, also if its run did not end or an earlier version made it.

records/ also keeps the trials that a run has set aside. Those must not be pooled with the ones that replaced them.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench2pc import provenance
from bench2pc.calibration import Calibration
from bench2pc.errors import UserError
from bench2pc.pipeline import journal
from bench2pc.record import SETTINGS, SIZES, STATUSES, TIMES, Record
from bench2pc.report import captions, stored
from bench2pc.report.frames import FORMULA

_NAMES = ("circuit", "backend", "network", "link_type", "status")
_WHOLE = (*SIZES, "batch", "gates")
_REAL = (*TIMES, "bandwidth_mbit_s", "rtt_ms", "loss", "lower_bound_ms", "timeout_s")
_CELL = ("circuit", "batch", "backend", "network", "enclave_mode", "variant")
# The records that agree in a key's fields belong to one run only if they agree in its value's fields too.
_SHARED = {
    (): (
        "version",
        "harness_hash",
        "netem_sha256",
        "circuitgen_sha256",
        "python",
        "seed",
        "cluster",
        *provenance.KIND,
    ),
    ("circuit",): ("circuit_hash",),
    # A study's backend may seat the parties itself.
    ("circuit", "study", "variant"): ("owners", "receivers"),
    ("network",): ("link_type", "bandwidth_mbit_s", "rtt_ms", "loss"),
    ("backend", "enclave_mode", "variant", "study"): ("runner_files",),
}
_OF_A_JOB = (
    *("schema_version", "circuit", "batch", "network", "structure", "kind", "circuit_hash", "link"),
    *("gates", "and_gates", "and_depth", "inputs", "outputs", "programming_bits"),
    *_SHARED["network",],
)


def load(folder: Path) -> tuple[list[Record], list[str]]:
    """The records, and what a reader must know about them."""
    journals = [found for path in sorted(folder.glob("records/*.jsonl")) if (found := journal.read(path))]
    if (folder / stored.FILE).exists() or not journals:
        records = _checked(folder, stored.load(folder))
        last = max(map(_start, records), default="")
        newer = sum(_start(record) > last for found in journals for record in found)
        notice = (
            f"This shows the last run that ended. records/ has {captions.count(newer, 'later trial')}, "
            "which a finished run will include."
        )
        return records, [notice] * bool(newer)

    notices = [
        f"The folder has no {stored.FILE}: its run has not ended, or an earlier version made it. "
        "This shows what is in records/, so cells and trials may be missing."
    ]
    everything = _checked(folder, [record for found in journals for record in found])
    records = _as_listed(folder / "trials.csv", everything) or _latest(journals)
    if left_out := len(everything) - sum(record["status"] != "unavailable" for record in records):
        notices.append(f"Left out: {captions.count(left_out, 'trial')} from other conditions or another config.")
    return records, notices


def records_of(folder: Path) -> list[Record]:
    """For a caller that has no page to put the notices on. They go to standard error."""
    records, notices = load(folder)
    for notice in notices:
        print(f"{folder}: {notice}", file=sys.stderr)
    return records


def _checked(folder: Path, records: list[Record]) -> list[Record]:
    if not records:
        raise UserError(f"{folder} holds no trials")
    for number, record in enumerate(records, 1):
        if lacking := [name for name in _NAMES if not isinstance(record.get(name), str)]:
            raise UserError(f"{folder}: record {number} has no {lacking[0]}")
        if record["status"] not in STATUSES:
            raise UserError(f"{folder}: record {number} has the unknown status {record['status']!r}")
        for name in (*_WHOLE, *_REAL):
            if (value := record.get(name)) is not None and not _is_valid(name, value):
                raise UserError(f"{folder}: record {number}: {name} is {value!r}, which no trial can have")
        try:
            hash(Calibration.from_json(record["link"]))
        except (KeyError, TypeError, ValueError):
            raise UserError(f"{folder}: record {number} lacks its link's calibration") from None
    return records


def _is_valid(name: str, value: Any) -> bool:
    return type(value) in ((int,) if name in _WHOLE else (int, float)) and (name == "batch") <= value < 1 << 64


def _start(record: Record) -> str:
    return record.get("started_at") or ""


def _values(record: Record, names: Sequence[str]) -> str:
    return repr([record.get(name, 1 if name == "batch" else None) for name in names])


def _latest(journals: Sequence[list[Record]]) -> list[Record]:
    """A journal holds one cell under one set of conditions. The newest decide which conditions count."""
    seen: dict[tuple[Any, ...], str] = {}
    kept: dict[str, list[Record]] = {}
    for found in sorted(journals, key=lambda found: _start(found[-1]), reverse=True):
        last = found[-1]
        own = {(key, _values(last, key)): _values(last, names) for key, names in _SHARED.items()}
        if not last.get("cluster"):
            own[("node",), ""] = _values(last, ("node", "machine_id"))
        if all(seen.get(key, value) == value for key, value in own.items()):
            seen |= own
            kept.setdefault(_values(last, _CELL), found)
    return [record for found in sorted(kept.values(), key=lambda found: _start(found[0])) for record in found]


def _as_listed(path: Path, records: Sequence[Record]) -> list[Record]:
    """The trials that trials.csv lists, with its unavailable cells. Empty if that file is out of date."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = [{name: _text(value) for name, value in row.items()} for row in csv.DictReader(file)]
    by_start = {_start(record): record for record in records}
    starts = [row.get("started_at") or "" for row in rows if row.get("status") != "unavailable"]
    if max(by_start) not in starts or len(by_start) < len(records) or not by_start.keys() >= set(starts):
        return []
    jobs = {_job(by_start[start]): by_start[start] for start in starts}
    listed = []
    for row in rows:
        if row["status"] != "unavailable":
            listed.append(by_start[row["started_at"] or ""])
        elif sibling := jobs.get(_job(row)):
            own = {name: row.get(name) for name in ("backend", "status", "detail", "enclave_mode", "variant")}
            shared = {name: sibling[name] for name in _OF_A_JOB if name in sibling}
            listed.append(dict.fromkeys((*TIMES, *SIZES, *SETTINGS)) | shared | own)
    return listed


def _job(record: Record) -> tuple[str, ...]:
    return str(record.get("circuit")), str(record.get("network")), str(record.get("batch") or 1)


def _text(field: Any) -> str | None:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    if not isinstance(field, str):
        return None
    return field[1:] if field.startswith("'") and FORMULA.match(field) else field or None
