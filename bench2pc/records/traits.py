"""What a backend's definition says to the report and the advisor. docs/backends.md explains the keys.

Every record carries them, so analysis never needs a config.
"""

import functools
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict, cast, get_args

from msgspec import Meta
from ruamel.yaml import YAML

from bench2pc.base import bundled
from bench2pc.records.layout import Layout

# The traits that figures and notes need, which trials.csv has too.
IN_COLUMNS = ("credit", "colour", "marker", "closing_round_trips")
# The form of a NumPy function that has no gates, and what a backend accepts if it runs that form.
WORDS = "words"
Adversary = Literal["semi-honest", "malicious"]
ADVERSARIES: tuple[str, ...] = get_args(Adversary)
Marker = Literal["circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "hexagon", "star"]


class PhaseBytes(TypedDict):
    counted_by: str
    setup: str
    online: str


class Traits(TypedDict, total=False):
    family: str
    credit: str
    trust: str
    adversary: Adversary
    fixed_key: bool
    closing_round_trips: Annotated[float, Meta(ge=0, le=1e9)]
    colour: Annotated[str, Meta(pattern=r"^#[0-9A-Fa-f]{6}\Z")]
    marker: Marker
    phase_bytes: PhaseBytes
    layout: Layout


Entries = Mapping[str, Mapping[str, Any]]


@functools.cache
def _lists() -> Mapping[str, Entries]:
    """A layout's step `{json: PATH}` is what a file of the checkout holds, so that it shares numbers with a program."""
    lists = YAML(typ="safe").load(bundled.PACKAGE / "backends.yaml")
    for steps in (entry["layout"]["steps"] for entries in lists.values() for entry in entries if "layout" in entry):
        for name, step in steps.items():
            if isinstance(step, dict) and "json" in step:
                steps[name] = json.loads(bundled.path(step["json"]).read_text())
    return {key: {entry["name"]: entry for entry in entries} for key, entries in lists.items()}


def reserved_entries() -> Entries:
    """The backends of the thesis's experiment. No other can have their names, so a name tells their traits."""
    return _lists()["thesis"]


def built_in_entries() -> Entries:
    return {name: entry for entries in _lists().values() for name, entry in entries.items()}


def in_entry(entry: Mapping[str, Any]) -> Traits:
    return cast(Traits, {name: entry[name] for name in Traits.__annotations__ if name in entry})


def reserved(backend: str) -> Traits:
    """Empty unless the name is a reserved one."""
    return in_entry(reserved_entries().get(backend, {}))


def takes_only_words(entry: Mapping[str, Any]) -> bool:
    return list(entry.get("accepts", ())) == [WORDS]


def family(backend: str, own: Traits) -> str | None:
    """The records of earlier releases name none, but a reserved name tells it."""
    return own.get("family") or reserved_entries().get(backend, {}).get("family")


def for_row(backend: str, own: Traits) -> dict[str, Any]:
    """A row has no room for a layout. Left empty, these columns stand for all the traits of a reserved name."""
    usual = reserved(backend)
    if "family" in usual:
        own = {**own, "family": own.get("family", usual["family"])}
    return {} if own == usual else {name: each for name, each in own.items() if name in IN_COLUMNS}


def of_row(row: Mapping[str, str]) -> dict[str, Any]:
    """`row` has the columns that are not empty."""
    own = {name: row[name] for name in IN_COLUMNS if name in row} or reserved(row.get("backend", ""))
    return {**own, **({"family": row["family"]} if "family" in row else {})}
