"""The fields of a record as data, read from the entries of `record`."""

from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from bench2pc.records.record import OfRow, Record

# By the end of a field's name. The first that fits counts.
_UNITS = {"_ms": "ms", "_bytes": "bytes", "_bits": "bits", "_mbit_s": "Mbit/s", "_s": "s"}


@dataclass(frozen=True)
class Field:
    name: str
    # The class of its values, apart from None. It is `object` if they have several.
    kind: type
    unit: str
    meaning: str
    # Its place in trials.csv, from 1.
    column: int | None = None
    # A measure's heading, without its unit.
    title: str = ""
    # The part of a role's report that it is copied from.
    reported_in: str | None = None


def _kind(annotation: Any) -> type:
    origin, parts = get_origin(annotation), [each for each in get_args(annotation) if each is not NoneType]
    if origin in (Union, UnionType) and len(parts) > 1:
        return object
    if origin in (Annotated, Union, UnionType):
        return _kind(parts[0])
    return str if origin is Literal else origin or annotation


def _described(entries: Mapping[str, Any]) -> dict[str, Field]:
    found = {}
    for name, entry in entries.items():
        unit = next((unit for end, unit in _UNITS.items() if name.removesuffix("_per_instance").endswith(end)), "")
        found[name] = Field(name, _kind(entry), unit, **get_args(entry)[-1]._asdict())
    return found


FIELDS: Mapping[str, Field] = _described(Record.__annotations__)
MEASURES: Mapping[str, Field] = {name: field for name, field in FIELDS.items() if field.title}
_IN_CSV = [field for field in (*FIELDS.values(), *_described(OfRow.__annotations__).values()) if field.column]
COLUMNS: Mapping[str, Field] = {field.name: field for field in sorted(_IN_CSV, key=attrgetter("column"))}

TIMES = tuple(name for name, field in MEASURES.items() if field.unit == "ms")
SIZES = tuple(name for name in MEASURES if name not in TIMES)
REPORTED = tuple(name for name, field in FIELDS.items() if field.reported_in)
SETTINGS = tuple(name for name in REPORTED if FIELDS[name].reported_in == "settings")
# The measures that tables also show divided by `batch`, and what they are called then.
PER_INSTANCE = {name: share for name in MEASURES if (share := f"{name}_per_instance") in COLUMNS}
