"""Records as the data frame of trials.csv. pandas takes a second to import, so no trial imports this module."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from bench2pc.records import spreadsheet, traits
from bench2pc.records.fields import COLUMNS, PER_INSTANCE
from bench2pc.records.record import Record

_NUMBERS = {float: "float64", int: "UInt64"}
_TYPES = {name: _NUMBERS.get(field.kind, "object") for name, field in COLUMNS.items()}


def _row(record: Mapping[str, Any]) -> list[Any]:
    row = {**record, **{name: " ".join(map(str, record[name])) for name in spreadsheet.LISTS if name in record}}
    # A row has no room for a layout. Left empty, these columns stand for all the traits of a reserved name.
    if record["traits"] != traits.reserved(record["backend"]):
        row |= {name: each for name, each in record["traits"].items() if name in traits.IN_COLUMNS}
    return list(map(row.get, COLUMNS, itertools.repeat(math.nan)))


def trials(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each record."""
    frame = pd.DataFrame(map(_row, records), columns=list(COLUMNS), dtype=object).astype(_TYPES)
    batch = frame["batch"].astype("float64")
    shares = {share: frame[name].astype("float64") / batch for name, share in PER_INSTANCE.items()}
    # Without the copy, the columns of text would keep every row's values alive.
    return frame.assign(**shares).copy()


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = {str(name): frame[name].map(spreadsheet.defused) for name in frame.select_dtypes(exclude="number")}
    return frame.assign(**text).to_csv(index=False, float_format="%.12g")
