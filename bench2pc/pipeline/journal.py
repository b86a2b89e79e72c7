"""A cell's records, one JSON object a line. Lines are only ever added, so a finished trial cannot be lost."""

import json
import os
from contextlib import suppress
from pathlib import Path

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
            # A record without a batch is of one instance.
            record.setdefault("batch", 1)
            records.append(record)
    return records


def append(path: Path, record: Record) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        torn = file.tell() > 0 and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
        file.write(b"\n" * torn + json.dumps(record).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
