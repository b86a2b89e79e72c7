"""The one check of a record, whether it was just measured, or comes from a journal, trials.jsonl.gz or trials.csv."""

import re
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import msgspec

from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.base.units import MAX_SEED
from bench2pc.records import layout, provenance
from bench2pc.records.calibration import Calibration
from bench2pc.records.cell import pool
from bench2pc.records.fields import REPORTED
from bench2pc.records.packed import Packed
from bench2pc.records.record import NOT_RUN, SCHEMA_VERSION, Count, Record, value, values

_OF_ANY_RECORD = ("circuit", "backend", "network", "link_type", "status", "link")
_NOT_OF_A_ROW = ("link", "payload_bytes")
_OF_AN_OK_TRIAL = ("total_ms", "payload_bytes")
# A run cannot go on from a trial without these. A program may make records that only a report is to read.
OF_A_RUN = ("repetition", "started_at", "timeout_s")
# It begins with the trial's start.
TrialKey = tuple[Any, ...]


class _Report(msgspec.Struct):
    """What analysis reads of the reports of a trial that has a time."""

    total_ns: tuple[Count, Count] | None = None
    metrics: dict[str, Any] | tuple[()] | None = None


def checked(fields: Any, as_text: bool = False, needed: Sequence[str] = ()) -> Record:
    """Raises ValueError, which names the field. `as_text` is for a row of CSV, which has no objects."""
    if not isinstance(fields, dict) or str(fields.get("schema_version")) != str(SCHEMA_VERSION):
        raise ValueError(f"not a record of schema version {SCHEMA_VERSION}: see its schema_version")
    status = fields.get("status")
    needed = OF_A_RUN if "attempt" in fields else needed
    for name in (*_OF_ANY_RECORD, *(_OF_AN_OK_TRIAL if status == "ok" else ()), *needed):
        if fields.get(name) is None and not (as_text and name in _NOT_OF_A_ROW):
            raise ValueError(f"the record has no {name}")
    try:
        typed = msgspec.convert(fields, Record, strict=not as_text)
    except msgspec.ValidationError as error:
        name = re.findall(r" - at `(?:key` in `)?\$\.(\w+)", str(error))[-1]
        fault = f"{name} is {reprlib.repr(fields[name])}"
        if name in REPORTED and _was_reported(fields, name):
            # A role said so. That spoils its trial, and not the file.
            verdict = {} if status == "wrong-output" else {"status": "failed", "detail": f"a role's {fault}"}
            return checked(fields | verdict | {name: None})
        raise ValueError(f"{fault}: {str(error).removesuffix(f' - at `$.{name}`')}") from None
    for name, rule in _RULES.items():
        try:
            if value(typed, name) is not None:
                rule(typed)
        except (ArithmeticError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{name} is {reprlib.repr(fields[name])}, which no trial can have: {error}") from None
    return typed if as_text else cast(Record, fields)


def amended(record: Record, changes: Record) -> Record:
    """A record is never changed in place."""
    return checked({**record, **changes})


def packed(path: Path, lines: Iterable[tuple[int, Any]], as_text: bool = False, needed: Sequence[str] = ()) -> Packed:
    """The records on a file's numbered lines. A trial that is there twice, as after `cat`, counts once."""
    records = Packed()
    seen: dict[tuple[Any, ...], tuple[int, int]] = {}
    # The line of each attempt whose code is not known.
    unknown: dict[tuple[Any, ...], int] = {}
    for number, fields in lines:
        try:
            record = checked(fields, as_text, needed)
        except ValueError as error:
            raise UserError(f"{path}: line {number}: {error}") from None
        attempt = (*pool(record), code := provenance.code_hash(record), *values(record, "repetition", "attempt"))
        first_number, first = seen.setdefault((*attempt, record.get("started_at")), (number, len(records)))
        if as_text and not code and "attempt" in record:
            run = (*attempt, *values(record, "seed", "harness_hash", "backend_version"))
            if (other := unknown.setdefault(run, first_number)) != first_number:
                raise UserError(
                    f"{path}: line {number}: it repeats the attempt of line {other}, so the file joins two runs, and "
                    "it has no code_hash to tell their code apart. Join their trials.jsonl.gz files instead"
                )
        if first == len(records) or ("started_at" not in record and record["status"] not in NOT_RUN):
            records.append(record)
        elif "started_at" in record and records[first] != record:
            raise UserError(f"{path}: line {number}: it is the trial of line {first_number}, but with other values")
    return records


def trial_key(record: Record) -> TrialKey:
    """The same in a journal, in trials.jsonl.gz and in trials.csv, also where `apart` has changed the trial's names."""
    ms = record.get("total_ms")
    names = ("backend", "circuit_hash", "batch", "repetition", "attempt")
    return record.get("started_at", ""), *values(record, *names), None if ms is None else f"{ms:.12g}"


def trials(records: Iterable[Record]) -> set[TrialKey]:
    """A cell that was not run has a record, but no trial."""
    return {trial_key(record) for record in records if record["status"] not in NOT_RUN}


def _was_reported(fields: Mapping[str, Any], name: str) -> bool:
    reports = fields.get("reports")
    roles = (each for each in (reports.values() if isinstance(reports, dict) else ()) if isinstance(each, dict))
    parts = (role.get(key) for role in roles for key in ("metrics", "settings"))
    return any(isinstance(part, dict) and part.get(name) == fields[name] for part in parts)


def _check_profile(record: Record) -> None:
    if record.get("loss") is None or record.get("bandwidth_mbit_s") == 0 or not Shape.of_row(record):
        raise ValueError("it is above 0, and comes with a loss, and with no bandwidth_mbit_s or one above 0")


def _check_seed(record: Record) -> None:
    if not 0 <= record["seed"] <= MAX_SEED:
        raise ValueError("a seed is from 0 to 2^63")


# What the type cannot say of a field.
_RULES: dict[str, Callable[[Record], object]] = {
    "link": lambda record: Calibration.from_json(record["link"]),
    "rtt_ms": _check_profile,
    "seed": _check_seed,
    "traits": lambda record: layout.check(record["traits"]["layout"]) if "layout" in record["traits"] else None,
    "started_at": lambda record: datetime.fromisoformat(record["started_at"]),
    "reports": lambda record: record.get("total_ms") is None or msgspec.convert(record["reports"], dict[str, _Report]),
}
