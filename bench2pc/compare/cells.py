"""Reads a result folder's `trials.csv` back into cells."""

import csv
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bench2pc.errors import UserError
from bench2pc.record import SCHEMA_VERSION, SETTINGS, SIZES, STATUSES, TIMES, Record
from bench2pc.report.frames import FORMULA

PROFILE = ("bandwidth_mbit_s", "rtt_ms", "loss")
MACHINE = ("cpu", "cores", "kernel", "huge_pages")
_TEXT = ("circuit", "backend", "network", "status", "enclave_mode", "link_type", "circuit_hash")
_NUMBERS = (*TIMES, *SIZES, *SETTINGS, *PROFILE, "batch", "repetition", "timeout_s", "schema_version")
# Files from before there were variants, batches and `huge_pages` lack those columns.
_REQUIRED = (*_TEXT, *PROFILE, *MACHINE[:3], "repetition", "total_ms", "payload_bytes")


class Key(NamedTuple):
    circuit: str
    backend: str
    network: str
    batch: int
    enclave_mode: str | None
    variant: str | None


@dataclass(frozen=True)
class Cell:
    key: Key
    attempts: list[Record]

    def values(self, measure: str) -> list[float]:
        """Only `ok` trials enter statistics."""
        return [each[measure] for each in self.attempts if each["status"] == "ok" and each[measure] is not None]

    def distinct(self, column: str) -> set[Any]:
        return {each[column] for each in self.attempts} - {None}

    @property
    def statuses(self) -> Counter[str]:
        """How the trials ended: as in `bench2pc run`, a trial's last attempt decides."""
        return Counter({each["repetition"]: each["status"] for each in self.attempts}.values())


@dataclass(frozen=True)
class Run:
    folder: Path
    cells: dict[Key, Cell]

    def distinct(self, column: str) -> set[Any]:
        return set().union(*(cell.distinct(column) for cell in self.cells.values()))


def read(folder: Path) -> Run:
    path = folder / "trials.csv"
    if not path.is_file():
        raise UserError(f"{folder} has no trials.csv: expected a folder that `bench2pc run` wrote, as results/<name>")
    cells: dict[Key, Cell] = {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        try:
            if missing := [name for name in _REQUIRED if name not in (rows.fieldnames or ())]:
                raise ValueError(f"these columns are missing: {', '.join(missing)}")
            for attempt in map(_attempt, rows):
                key = Key(*(attempt[name] for name in Key._fields))
                cells.setdefault(key, Cell(key, [])).attempts.append(attempt)
        except (ValueError, csv.Error) as error:
            raise UserError(f"{path}: line {max(1, rows.line_num)}: {error}") from None
    if not cells:
        raise UserError(f"{path} holds no trials")
    return Run(folder, cells)


def _attempt(row: Mapping[str | None, Any]) -> Record:
    if None in row or None in row.values():
        raise ValueError("the row does not have as many fields as the header")
    attempt: Record = {name: _text(row.get(name, "")) for name in (*_TEXT, *MACHINE, "variant")}
    attempt |= {name: _number(name, row.get(name, "")) for name in _NUMBERS}
    if (attempt["schema_version"] or 0) > SCHEMA_VERSION:
        raise ValueError(f"a newer bench2pc wrote this, with schema version {row['schema_version']}")
    if attempt["status"] not in STATUSES:
        raise ValueError(f"the status {row['status']!r} is unknown")
    if empty := [name for name in ("circuit", "backend", "network") if attempt[name] is None]:
        raise ValueError(f"{empty[0]} is empty")
    batch = 1 if attempt["batch"] is None else attempt["batch"]
    if batch < 1 or batch != int(batch):
        raise ValueError(f"batch is {row['batch']!r}, and must be a whole number from 1 on")
    return attempt | {"batch": int(batch)}


def _text(field: str) -> str | None:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    defused = field.startswith("'") and FORMULA.match(field)
    return field[1:] if defused else field or None


def _number(name: str, field: str) -> float | None:
    if not field:
        return None
    try:
        value = float(field)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{name} is {field!r}, which is not a number")
    return value
