"""The paper's tables 4 and 5."""

import csv
from pathlib import Path


def table(number: int) -> list[dict[str, str]]:
    lines = Path(__file__).with_name(f"wang2019-table{number}.csv").read_text().splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))
