"""A run's records in one file, from which everything else can be rendered again on any machine."""

import gzip
import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from bench2pc import bundled, disk
from bench2pc.errors import UserError
from bench2pc.record import SCHEMA_VERSION, Record

FILE = "trials.jsonl.gz"
REFERENCE = bundled.path("results/reference")
_REQUIRED = ("circuit", "backend", "network", "status", "link")


def save(folder: Path, records: Sequence[Record]) -> None:
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    disk.write(folder / FILE, gzip.compress(lines.encode(), compresslevel=6, mtime=0))


def load(folder: Path) -> list[Record]:
    """Of the last run that ended there. `recovery.load` also takes a folder that has nothing but journals."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give a run's results folder, such as results/quick")
    if not (path := folder / FILE).exists():
        raise UserError(f"{folder} has no {FILE}. Give a run's results folder, such as results/quick")
    return _checked(path, _read(path))


def _read(path: Path) -> list[Record]:
    try:
        with gzip.open(path) as lines:
            return [json.loads(line) for line in lines]
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise UserError(f"{path} is damaged: {error}. Delete it, and `bench2pc run` writes it again") from None


def _checked(path: Path, records: list[Record]) -> list[Record]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or record.get("schema_version") != SCHEMA_VERSION:
            raise UserError(f"{path}: record {number} is not of schema version {SCHEMA_VERSION}")
        if missing := [name for name in _REQUIRED if name not in record]:
            raise UserError(f"{path}: record {number} has no {missing[0]}")
    return records
