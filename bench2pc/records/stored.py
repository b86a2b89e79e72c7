"""A run's records in one file, from which everything else can be rendered again on any machine."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench2pc.base import bundled, disk
from bench2pc.base.errors import UserError
from bench2pc.records import loader
from bench2pc.records.packed import Packed
from bench2pc.records.record import Record

FILE = "trials.jsonl.gz"
REFERENCE = bundled.path("results/reference")


def save(folder: Path, records: Iterable[Record]) -> None:
    with gzip.GzipFile(fileobj=(content := io.BytesIO()), mode="wb", compresslevel=6, mtime=0) as file:
        file.writelines(json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records)
    disk.write(folder / FILE, content.getvalue())


def _sharing_text(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Nearly all of a record's text is that of other records too, and copies would be half of its memory."""
    return {sys.intern(name): sys.intern(value) if type(value) is str else value for name, value in pairs}


def load(folder: Path) -> list[Record]:
    """Of the last run that ended there. `recovery.load` also takes a folder that has nothing but journals."""
    return list(packed(folder))


def packed(folder: Path) -> Packed:
    if not (path := folder / FILE).exists():
        fault = f"has no {FILE}" if folder.is_dir() else "is not a folder"
        raise UserError(f"{folder} {fault}. Give a run's results folder, such as results/quick")
    try:
        with gzip.open(path) as lines:
            return loader.packed(
                path, enumerate((json.loads(each, object_pairs_hook=_sharing_text) for each in lines), 1)
            )
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}. Delete it, and `bench2pc run` writes it again") from None
