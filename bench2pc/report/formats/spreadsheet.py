"""CSV, in which no text can run as a formula, and the files of published values."""

import csv
from pathlib import Path

import pandas as pd

from bench2pc.records.frame import to_csv
from bench2pc.report.table import Table


def document(table: Table) -> str:
    """The first row's last column has the notes, so that they travel with the numbers."""
    data = pd.DataFrame(list(table.rows), columns=list(table.header)) if table.data is None else table.data
    return to_csv(data.assign(notes=[" ".join(table.notes) if row == 0 else "" for row in range(len(data))]))


def published_rows(path: Path) -> list[dict[str, str]]:
    """Lines that start with `#` say where the values are from."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))
