"""Records as the data frame of trials.csv. pandas takes a second to import, so no trial imports this module."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from bench2pc.records import provenance, spreadsheet
from bench2pc.records.corrections import corrected
from bench2pc.records.fields import COLUMNS, PER_INSTANCE
from bench2pc.records.record import NOT_RUN, Record, link_missed
from bench2pc.records.traits import IN_COLUMNS

_NUMBERS = {float: "float64", int: "UInt64"}
_TYPES = {name: _NUMBERS.get(field.kind, "object") for name, field in COLUMNS.items()}


def _row(record: Record) -> dict[str, Any]:
    row = {"batch": 1, "timing": "protocol", "output_checked": True, **corrected(record)}
    row |= {name: " ".join(map(str, record[name])) for name in spreadsheet.SEATS if name in record}  # type: ignore[literal-required]
    row |= {name: each for name, each in record.get("traits", {}).items() if name in IN_COLUMNS}
    code = None if record["status"] in NOT_RUN else provenance.code_hash(record)
    return row | {"link_missed": link_missed(record), "code_hash": code}


def trials(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each record."""
    rows = [list(map(_row(record).get, COLUMNS, itertools.repeat(math.nan))) for record in records]
    frame = pd.DataFrame(rows, columns=list(COLUMNS), dtype=object).astype(_TYPES)
    batch = frame["batch"].astype("float64")
    shares = {share: frame[name].astype("float64") / batch for name, share in PER_INSTANCE.items()}
    # Without the copy, the columns of text would keep every value of `rows` alive.
    return frame.assign(**shares).copy()


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = {str(name): frame[name].map(spreadsheet.defused) for name in frame.select_dtypes(exclude="number")}
    return frame.assign(**text).to_csv(index=False, float_format="%.12g")
