"""CSV, in which no text can run as a formula, and the files of published values."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench2pc.cells.rows import Data
from bench2pc.records.spreadsheet import defused
from bench2pc.report.table import Table


def _field(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    return defused(value)


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(map(_field, row) for row in rows)
    return file.getvalue()


def text(rows: Iterable[Data]) -> str:
    """The rows all have the same columns, in the same order."""
    return "".join(_lines([row.values()] if place else [row, row.values()]) for place, row in enumerate(rows))


def document(table: Table) -> str:
    """The first row's last column has the notes, so that they travel with the numbers."""
    header = table.data[0] if table.data else table.header
    first, *others = [list(row.values()) for row in table.data] or [list(map(str, row)) for row in table.rows]
    return _lines([[*header, "notes"], [*first, " ".join(table.notes)], *([*row, ""] for row in others)])


def published_rows(path: Path) -> list[dict[str, str]]:
    """Lines that start with `#` say where the values are from."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))
