"""A run's records in one file, from which everything else can be rendered again on any machine."""

import gzip
import json
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

from bench2pc import bundled, disk
from bench2pc.errors import UserError
from bench2pc.pipeline import journal
from bench2pc.record import SCHEMA_VERSION, Record

FILE = "trials.jsonl.gz"
REFERENCE = bundled.path("results/reference")
_REQUIRED = ("circuit", "backend", "network", "status", "link")


def save(folder: Path, records: Sequence[Record]) -> None:
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    disk.write(folder / FILE, gzip.compress(lines.encode(), compresslevel=6, mtime=0))


def load(folder: Path) -> list[Record]:
    """A run that has not reached its end has only its journals, which do not say what the config asked for."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give a run's results folder, such as results/quick")
    if (path := folder / FILE).exists():
        return _checked(path, _read(path))
    paths = sorted(folder.glob("records/*.jsonl"))
    if not (records := [record for path in paths for record in _checked(path, journal.read(path))]):
        raise UserError(f"{folder} has neither {FILE} nor records/. Give a run's results folder, such as results/quick")
    print(
        f"{folder} has no {FILE}, so this shows all that is in its records/, and no skipped or unavailable cell.",
        file=sys.stderr,
    )
    return sorted(records, key=lambda record: record.get("started_at") or "")


def _read(path: Path) -> list[Record]:
    try:
        with gzip.open(path) as lines:
            return [json.loads(line) for line in lines]
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise UserError(f"{path} is damaged: {error}. `bench2pc run` writes it again from records/") from None


def _checked(path: Path, records: list[Record]) -> list[Record]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or record.get("schema_version") != SCHEMA_VERSION:
            raise UserError(f"{path}: record {number} is not of schema version {SCHEMA_VERSION}")
        if missing := [name for name in _REQUIRED if name not in record]:
            raise UserError(f"{path}: record {number} has no {missing[0]}")
    return records
