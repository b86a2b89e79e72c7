"""Records as the rows of trials.csv, which leave out the fields that are objects."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError
from bench2pc.records import loader
from bench2pc.records.packed import Packed
from bench2pc.records.record import SCHEMA_VERSION
from bench2pc.records.traits import IN_COLUMNS

FILE = "trials.csv"
# Text that a spreadsheet would run. Apostrophes count too, so that adding one can always be undone.
FORMULA = re.compile(r"'*\s*[=+@-]")
# Each is a list of parties, separated by spaces.
SEATS = ("owners", "receivers")
# Older files lack some of the others.
_REQUIRED = (
    *("circuit", "backend", "network", "status", "enclave_mode", "link_type"),
    "total_ms",
    "payload_bytes",
    "repetition",
    "circuit_hash",
    "bandwidth_mbit_s",
    "rtt_ms",
    "loss",
    "cpu",
)


def defused(field: Any) -> Any:
    return f"'{field}" if isinstance(field, str) and FORMULA.match(field) else field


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
    for row in filter(any, rows):
        if not header or {"total_ms", "payload_bytes", "circuit_hash"} <= set(row):
            header = row
            if missing := [name for name in _REQUIRED if name not in header]:
                raise ValueError(f"these columns are missing: {', '.join(missing)}")
            continue
        if len(row) != len(header):
            raise ValueError("the row does not have as many fields as the header")
        pairs = zip(header, row, strict=True)
        texts = {name: text.removeprefix("'") if FORMULA.match(text) else text for name, text in pairs if text}
        seats = {name: texts[name].split() for name in SEATS if name in texts}
        traits = {"traits": own} if (own := {name: texts[name] for name in IN_COLUMNS if name in texts}) else {}
        yield {"schema_version": SCHEMA_VERSION, **texts, **seats, **traits}
