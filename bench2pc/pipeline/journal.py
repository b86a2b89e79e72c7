"""A cell's records, one JSON object a line. Lines are only ever added, so a finished trial cannot be lost."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from bench2pc import disk
from bench2pc.errors import UserError
from bench2pc.record import SCHEMA_VERSION, Record


def read(path: Path) -> list[Record]:
    records = []
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        # A line that does not parse was cut short while it was written. Its trial is run again.
        with suppress(ValueError):
            record = json.loads(line)
            if not isinstance(record, dict) or record.get("schema_version") != SCHEMA_VERSION:
                raise UserError(f"{path}: line {number}: not a record of schema version {SCHEMA_VERSION}")
            records.append(record)
    return records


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
            unwritten = b"\n" * torn + line
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            os.fsync(file.fileno())
            if harness_ms is not None:
                harness_ms = round(harness_ms + (time.monotonic_ns() - since_ns) / 1e6, 3)
                file.seek(-len(end := _line_end(harness_ms)), os.SEEK_END)
                file.write(end)
                record["harness_ms"] = harness_ms
        except OSError:
            file.truncate(size)
            raise


def _line_end(harness_ms: float) -> bytes:
    return f"{harness_ms:14.3f}}}\n".encode()
