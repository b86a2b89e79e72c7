"""The one check of a record, whether it was just measured, or comes from a journal, trials.jsonl.gz or trials.csv."""

import functools
import pickle
import re
import reprlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import msgspec

from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.base.units import MAX_SEED
from bench2pc.records import layout, migration
from bench2pc.records.calibration import Calibration
from bench2pc.records.cell import pool
from bench2pc.records.packed import Packed
from bench2pc.records.record import NOT_RUN, SCHEMA_VERSION, Record, Whole, values

_OF_VERSION_1 = ("circuit", "backend", "network", "link_type", "status", "link")
_OF_VERSION = {
    "1": _OF_VERSION_1,
    "2": (*_OF_VERSION_1, "batch", "timing", "output_checked", "one_party_input", "traits", "party_roles"),
}
_NOT_OF_A_ROW = ("link", "payload_bytes")
_OF_AN_OK_TRIAL = ("total_ms", "payload_bytes")
# A run cannot go on from a trial without these. A program may make records that only a report is to read.
OF_A_RUN = ("repetition", "started_at", "timeout_s")
# It begins with the trial's start.
TrialKey = tuple[Any, ...]


class _Report(msgspec.Struct):
    """What analysis reads of the reports of a trial that has a time."""

    total_ns: tuple[Whole, Whole] | None = None
    metrics: dict[str, Any] | tuple[()] | None = None


def checked(fields: Any, as_text: bool = False, needed: Sequence[str] = ()) -> Record:
    """A record of today's version. Raises ValueError, which names the field. `as_text` is for a row of CSV."""
    version = str(fields.get("schema_version")) if isinstance(fields, dict) else ""
    if version.isdecimal() and int(version) > SCHEMA_VERSION:
        raise ValueError(
            f"a later bench2pc wrote this record, in schema version {version}, and this one reads up to version "
            f"{SCHEMA_VERSION}. Install a later bench2pc to open it"
        )
    if version not in _OF_VERSION:
        raise ValueError(f"not a record of schema version 1 to {SCHEMA_VERSION}: see its schema_version")
    needed = OF_A_RUN if "attempt" in fields else needed
    for name in (*_OF_VERSION[version], *(_OF_AN_OK_TRIAL if fields.get("status") == "ok" else ()), *needed):
        if fields.get(name) is None and not (as_text and name in _NOT_OF_A_ROW):
            raise ValueError(f"the record has no {name}")
    try:
        typed = msgspec.convert(fields, Record, strict=not as_text)
    except msgspec.ValidationError as error:
        name = re.findall(r" - at `(?:key` in `)?\$\.(\w+)", str(error))[-1]
        if version == "1" and (failed := migration.excused(fields, name)):
            return checked(failed)
        why = str(error).removesuffix(f" - at `$.{name}`")
        raise ValueError(f"{name} is {reprlib.repr(fields[name])}: {why}") from None
    for name, rule in _RULES.items():
        try:
            if typed.get(name) is not None:
                rule(typed)
        except (ArithmeticError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"{name} is {reprlib.repr(fields[name])}, which no trial can have: {error}") from None
    record = typed if as_text else cast(Record, fields)
    return migration.with_version_tag(migration.from_version_1(record) if version == "1" else record)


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
        attempt = (*pool(record), *values(record, "code_hash", "repetition", "attempt"))
        first_number, first = seen.setdefault((*attempt, record.get("started_at")), (number, len(records)))
        if as_text and "code_hash" not in record and "attempt" in record and record["status"] not in NOT_RUN:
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


def _once(check: Callable[[Any], object]) -> Callable[[Any], object]:
    """For a slow check of a value that many records share."""
    remembered = functools.lru_cache(maxsize=256)(lambda pickled: check(pickle.loads(pickled)))
    return lambda value: remembered(pickle.dumps(value))


_check_layout = _once(layout.check)


@_once
def _check_link(link: dict[str, Any]) -> None:
    Calibration.from_json(link)
    msgspec.convert(link.get("misses", []), list[str])


def _check_profile(record: Record) -> None:
    if record.get("loss") is None or record.get("bandwidth_mbit_s") == 0 or not Shape.of_row(record):
        raise ValueError("it is above 0, and comes with a loss, and with no bandwidth_mbit_s or one above 0")


def _check_seed(record: Record) -> None:
    if not 0 <= record["seed"] <= MAX_SEED:
        raise ValueError("a seed is from 0 to 2^63")


# What the type cannot say of a field.
_RULES: dict[str, Callable[[Record], object]] = {
    "link": lambda record: _check_link(record["link"]),
    "rtt_ms": _check_profile,
    "seed": _check_seed,
    "traits": lambda record: _check_layout(record["traits"]["layout"]) if "layout" in record["traits"] else None,
    "started_at": lambda record: datetime.fromisoformat(record["started_at"]),
    "reports": lambda record: record.get("total_ms") is None or msgspec.convert(record["reports"], dict[str, _Report]),
}
