"""A cell's records, one JSON object a line. Lines are only ever added, so a finished trial cannot be lost.

A journal is no output of a Snakemake rule, because Snakemake deletes those when a job fails. The journals alone decide
what is left to do.
"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from bench2pc.base import disk
from bench2pc.records import loader
from bench2pc.records.record import Record


def read(path: Path, notices: list[str] | None = None, needed: Sequence[str] = ()) -> list[Record]:
    """Each line that is passed over gets a sentence in `notices`."""
    return list(loader.packed(path, lines(path, notices), needed=needed))


def lines(path: Path, notices: list[str] | None = None) -> Iterator[tuple[int, Any]]:
    """Those that are JSON, with their numbers. A last line without its end may still be being written."""
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True) if path.exists() else [], 1):
        try:
            yield number, parsed(line)
        except (ValueError, RecursionError):
            if notices is not None and line.strip() and line.endswith(b"\n"):
                notices.append(f"records/{path.name}: line {number} is cut short or damaged, so it counts as no trial.")


def parsed(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        # It is slower, but reads the NaN that a faulty role may have reported.
        return json.loads(line)


def append(path: Path, record: Record, since_ns: int | None = None) -> None:
    """Adds the time from `since_ns`, or else from now, until the record is on the disk to its `harness_ms`.

    That field ends the line and has a fixed width, so that it can be corrected in place once the line is synced.
    After an OSError the journal is as it was, so the call can be repeated.
    """
    since_ns, harness_ms = since_ns or time.monotonic_ns(), record.get("harness_ms")
    if harness_ms is None:
        line = json.dumps(record).encode() + b"\n"
    else:
        others = json.dumps({name: value for name, value in record.items() if name != "harness_ms"})
        line = f'{others[:-1]}, "harness_ms": '.encode() + _line_end(harness_ms)
    path.parent.mkdir(parents=True, exist_ok=True)
    with disk.naming(path), os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        try:
            unwritten = b"\n" + line if torn else line
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            os.fsync(file.fileno())
            if harness_ms is not None:
                harness_ms = round(harness_ms + (time.monotonic_ns() - since_ns) / 1e6, 3)
                file.seek(-len(end := _line_end(harness_ms)), os.SEEK_END)
                file.write(end)
        except OSError:
            file.truncate(size)
            raise


def _line_end(harness_ms: float) -> bytes:
    return f"{harness_ms:14.3f}}}\n".encode()
