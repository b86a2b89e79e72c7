"""Records as the rows of trials.csv, which leave out the fields that are objects."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError
from bench2pc.records import loader, traits
from bench2pc.records.fields import COLUMNS, PER_INSTANCE
from bench2pc.records.packed import Packed

FILE = "trials.csv"
# Text that a spreadsheet would run. Apostrophes count too, so that adding one can always be undone.
_FORMULA = re.compile(r"'*\s*[=+@-]")
# Their items are separated by spaces.
_LISTS = tuple(name for name, field in COLUMNS.items() if field.kind is list)
_REQUIRED = (
    *("circuit", "backend", "network", "status", "enclave_mode", "link_type", "total_ms", "payload_bytes"),
    *("repetition", "circuit_hash", "bandwidth_mbit_s", "rtt_ms", "loss", "cpu"),
)


def defused(field: Any) -> Any:
    return f"'{field}" if isinstance(field, str) and _FORMULA.match(field) else field


def as_row(record: Mapping[str, Any]) -> dict[str, Any]:
    """It has every column. What the record lacks is NaN."""
    row = {**record, **{name: " ".join(map(str, record[name])) for name in _LISTS if name in record}}
    row |= traits.for_row(record["backend"], record["traits"])
    row["family"] = traits.family(record["backend"], record["traits"]) or math.nan
    row |= {share: row[name] / row["batch"] for name, share in PER_INSTANCE.items() if row.get(name) is not None}
    return {name: row.get(name, math.nan) for name in COLUMNS}


def read(path: Path) -> Packed:
    with path.open(encoding="utf-8", newline="") as file:
        # After `cat`, a byte order mark can open any line.
        rows = csv.reader(line.removeprefix("\ufeff") for line in file)
        try:
            return loader.packed(path, ((rows.line_num, each) for each in _decoded(rows)), as_text=True)
        except (ValueError, csv.Error) as error:
            raise UserError(f"{path}: line {max(1, rows.line_num)}: {error}") from None


def _decoded(rows: Iterable[list[str]]) -> Iterator[dict[str, Any]]:
    """A spreadsheet may leave an empty row, and `cat` a further header, which may have other columns."""
    header: list[str] = []
    for row in (row for row in rows if "".join(row).strip()):
        if not header or {"total_ms", "payload_bytes", "circuit_hash"} <= set(row):
            header = row
            if missing := [name for name in _REQUIRED if name not in header]:
                raise ValueError(f"these columns are missing: {', '.join(missing)}. Expected a header with commas")
            continue
        if len(row) != len(header):
            raise ValueError("the row does not have as many fields as the header")
        pairs = zip(header, row, strict=True)
        texts = {name: text.removeprefix("'") if _FORMULA.match(text) else text for name, text in pairs if text}
        lists = {name: texts[name].split() for name in _LISTS if name in texts}
        # Without its column, the version is the first, which asks the least of a row.
        yield {"schema_version": 1, **texts, **lists, "traits": traits.of_row(texts)}
