"""The paper's tables 4 and 5."""

from pathlib import Path

from bench2pc.study import published_rows


def table(number: int) -> list[dict[str, str]]:
    return published_rows(Path(__file__).with_name(f"wang2019-table{number}.csv"))
