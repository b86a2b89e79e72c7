"""Chooses the records that a folder's report shows, also if its run did not end or an earlier version made it.

records/ also keeps the trials that a run has set aside. Those must not be pooled with the ones that replaced them.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError
from bench2pc.base.units import count
from bench2pc.records import journal, loader, provenance, spreadsheet, stored
from bench2pc.records.cell import CellKey
from bench2pc.records.record import NOT_RUN, SETTINGS, SIZES, TIMES, Record, values

_CODE = ("version", "harness_hash", "netem_sha256", "circuitgen_sha256", "python")
# The records that agree in a key's fields belong to one run only if they agree in its value's fields too.
_SHARED = {
    (): (*_CODE, "seed", "tolerance", "cluster"),
    ("circuit",): ("circuit_hash",),
    # A study's backend may seat the parties itself.
    ("circuit", "study", "variant"): ("owners", "receivers"),
    ("network",): ("link_type", "bandwidth_mbit_s", "rtt_ms", "loss", "uplink_mbit_s", "jitter_ms", *provenance.KIND),
    ("backend", "enclave_mode", "variant", "study", "network"): ("runner_files",),
}


def load(folder: Path) -> tuple[list[Record], list[str]]:
    """The records, and what a reader must know about them."""
    records, notices = packed(folder)
    return list(records), notices


def packed(folder: Path) -> tuple[Sequence[Record], list[str]]:
    """As `load`, in less memory."""
    notices: list[str] = []
    unread = (found for path in sorted(folder.glob("records/*.jsonl")) if (found := journal.read(path, notices)))
    if (folder / stored.FILE).exists() or not (journals := list(unread)):
        trials = {_trial(record) for found in unread for record in found}
        if not (ended := stored.packed(folder)):
            raise UserError(f"{folder} holds no trials")
        last = max(map(_start, ended)) if trials else ""
        if newer := sum(start > last for _, start in trials):
            later = count(newer, "later trial")
            notices.append(
                f"This shows the last run that ended. records/ has {later}, which a finished run will include."
            )
        return ended, notices

    everything = {_trial(record): record for found in journals for record in found}
    notices.append(
        f"The folder has no {stored.FILE}: its run has not ended, or an earlier version made it. "
        "This shows what is in records/, so cells and trials may be missing."
    )
    records = _as_listed(folder / spreadsheet.FILE, everything) or _latest(journals)
    if left_out := len(everything) - sum(record["status"] not in NOT_RUN for record in records):
        notices.append(f"Left out: {count(left_out, 'trial')} from other conditions or another config.")
    return records, notices


def records_of(folder: Path) -> list[Record]:
    """For a caller that has no page to put the notices on. They go to standard error."""
    records, notices = load(folder)
    for notice in notices:
        print(f"{folder}: {notice}", file=sys.stderr)
    return records


def _start(record: Record) -> str:
    return record.get("started_at", "")


def _trial(record: Record) -> tuple[CellKey, str]:
    return CellKey.of(record), _start(record)


def _latest(journals: Sequence[list[Record]]) -> list[Record]:
    """A journal holds one cell under one set of conditions. The newest decide which conditions count."""
    seen: dict[tuple[Any, ...], Any] = {}
    kept: dict[CellKey, list[Record]] = {}
    for found in sorted(journals, key=lambda found: max(map(_start, found)), reverse=True):
        last = max(found, key=_start)
        own = {(key, values(last, *key)): values(last, *names) for key, names in _SHARED.items()}
        if not last.get("cluster"):
            own[("node",), ()] = values(last, "node", "machine_id")
        if all(seen.get(key, value) == value for key, value in own.items()):
            seen |= own
            kept.setdefault(CellKey.of(last), found)
    return [record for found in sorted(kept.values(), key=lambda found: _start(found[0])) for record in found]


def _as_listed(path: Path, trials: dict[tuple[CellKey, str], Record]) -> list[Record]:
    """The trials that trials.csv lists, with the cells that were not run. Empty if it is out of date or damaged."""
    try:
        rows = spreadsheet.read(path)
    except (FileNotFoundError, UserError):
        return []
    ran = {_trial(row) for row in rows if row["status"] not in NOT_RUN}
    if max(trials, key=lambda trial: trial[1]) not in ran or not trials.keys() >= ran:
        return []
    job, empty = ("circuit", "batch", "network"), dict.fromkeys((*TIMES, *SIZES, *SETTINGS, "enclave_mode", "variant"))
    links = {values(trials[trial], *job): trials[trial]["link"] for trial in ran}
    return [
        trials.get(_trial(row)) or loader.checked({**empty, **row, "link": links[values(row, *job)]})
        for row in rows
        if values(row, *job) in links
    ]
