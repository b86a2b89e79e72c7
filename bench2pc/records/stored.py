"""A run's folder. `load` is the one way to open it, whatever state it is in."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bench2pc.base import bundled, disk
from bench2pc.base.errors import UserError
from bench2pc.base.groups import distinct
from bench2pc.base.units import count
from bench2pc.records import apart, journal, loader, recovery, spreadsheet
from bench2pc.records.packed import Packed
from bench2pc.records.record import Record

# All of a run's records, from which everything else can be rendered again on any machine.
FILE = "trials.jsonl.gz"
JOURNALS, CAPTURES, SUPERSEDED = "records", "captures", "superseded"
REFERENCE = bundled.path("results/reference")
_SHARED = (str, dict)
_SEE_ALL = f"Open {JOURNALS}/ itself to see every trial in it."


class Opened(Packed):
    """A run's records, the file or folder that they are from, and what a reader must know about them."""

    def __init__(self, records: Iterable[Record], source: Path, notices: list[str]) -> None:
        super().__init__(records)
        self.source, self.notices = source, notices


def load(folder: Path) -> Opened:
    """Of the last run that ended there, or else of its journals. The notices also go to standard error."""
    notices: list[str] = []
    source, records = _found(folder, notices)
    if not records:
        raise UserError(f"{source} holds no trials")
    # A damaged line may have been met twice.
    opened = Opened(apart.labelled(records, notices), source, distinct(notices))
    for notice in opened.notices:
        print(f"{folder}: {notice}", file=sys.stderr)
    return opened


def save(folder: Path, records: Iterable[Record]) -> None:
    """A run calls `superseded.make_way` first."""
    with gzip.GzipFile(fileobj=(content := io.BytesIO()), mode="wb", compresslevel=6, mtime=0) as file:
        file.writelines(json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records)
    disk.write(folder / FILE, content.getvalue())


def journals(folder: Path) -> list[Path]:
    return sorted((folder / JOURNALS).glob("*.jsonl"))


def is_of_journals(folder: Path) -> bool:
    """Whether it is the records/ of a run."""
    return folder.resolve().name == JOURNALS and any(folder.glob("*.jsonl"))


def holds_trials(path: Path) -> bool:
    """Whether it is one of the files in which a run stores them."""
    place = path.resolve()
    return place.is_file() and (
        place.name in (FILE, spreadsheet.FILE)
        or (place.parent.name, place.suffix) in ((JOURNALS, ".jsonl"), (CAPTURES, ".pcap"))
    )


def read(path: Path) -> Packed:
    """Just what a trials.jsonl.gz or a trials.csv has."""
    if path.name == spreadsheet.FILE:
        return spreadsheet.read(path)
    try:
        with gzip.open(path) as lines:
            return loader.packed(path, enumerate(_sharing(map(journal.parsed, lines)), 1))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError) as error:
        remedy = f"`bench2pc run` moves it to {SUPERSEDED}/, and writes it again from {JOURNALS}/"
        raise UserError(f"{path} is damaged: {error}. {remedy}") from None


def _sharing(records: Iterable[Any]) -> Iterator[Any]:
    """Most of a record's text and objects are those of the one before, and copies would be most of a run's memory."""
    last: dict[str, Any] = {}
    for record in records:
        if isinstance(record, dict):
            record = last = {
                sys.intern(name): last[name] if type(each) in _SHARED and each == last.get(name) else each
                for name, each in record.items()
            }
        yield record


def _found(folder: Path, notices: list[str]) -> tuple[Path, Packed]:
    if is_of_journals(folder):
        found = (record for path in sorted(folder.glob("*.jsonl")) for record in journal.read(path, notices))
        return folder, Packed(recovery.distinct(found))
    if (path := folder / FILE).exists():
        return path, _ended(folder, read(path), notices)

    kept = list(filter(None, (journal.read(each, notices) for each in journals(folder))))
    everything, rows = {loader.trial_key(record): record for found in kept for record in found}, Packed()
    if (path := folder / spreadsheet.FILE).exists():
        try:
            rows = read(path)
        except UserError as error:
            if not kept:
                raise
            notices.append(f"{error}. That file was passed over.")
        if not kept or not everything.keys() >= loader.trials(rows):
            return path, _ended(folder, rows, notices)
    if not kept:
        raise UserError(_why_empty(folder))

    notices.append(
        f"The folder has no {FILE}: its run has not ended, or the file was removed. "
        f"This shows what is in {JOURNALS}/, so cells and trials may be missing."
    )
    records = recovery.as_listed(rows, everything) or recovery.latest(kept)
    if left_out := len(everything.keys() - loader.trials(records)):
        notices.append(f"Left out: {count(left_out, 'trial')} from other conditions or another config. {_SEE_ALL}")
    return folder / JOURNALS, Packed(records)


def _ended(folder: Path, records: Packed, notices: list[str]) -> Packed:
    """A journal that it does not use, of whatever schema version, must not keep a run from opening."""
    lines = (line for path in journals(folder) for _, line in journal.lines(path, notices) if isinstance(line, dict))
    starts = {(str(line.get("started_at", "")), str(line.get("backend")), str(line.get("circuit"))) for line in lines}
    last = max((each.get("started_at", "") for each in records), default="") if starts else ""
    if later := sum(start > last for start, *_ in starts):
        words = f"{JOURNALS}/ has {count(later, 'later trial')}, of another config or of a run that has not ended."
        notices.append(f"This shows the last run that ended. {words} {_SEE_ALL}")
    return records


def _why_empty(folder: Path) -> str:
    if earlier := sorted(folder.glob(f"{SUPERSEDED}/*/")):
        return f"{folder} has no trials yet: its run has not ended. The run before it is in {earlier[-1]}"
    fault = f"has no {FILE}, {JOURNALS}/ or {spreadsheet.FILE}" if folder.is_dir() else "is not a folder"
    return f"{folder} {fault}. Give a run's results folder, such as results/quick"
