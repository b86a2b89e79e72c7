"""The paper's table 1."""

import functools
from pathlib import Path

from bench2pc.study import published_rows

# The two points that the paper puts forward, with the hybrid's lead over garbled circuits as it rounds them.
HEADLINES = {"dijkstra:nodes=1000": 38, "database:entries=500,queries=2500": 18}
UNFINISHED = "X"


@functools.cache
def _table() -> dict[str, dict[str, str]]:
    return {row["workload"]: row for row in published_rows(Path(__file__).with_name("choi2019.csv"))}


def printed(workload: str, method: str) -> str:
    """A time in ms, `UNFINISHED`, or nothing. A method is `naive`, `scan`, `oram`, `hybrid` or `yao`."""
    return _table().get(workload, {}).get(method, "")


def time_ms(workload: str, method: str) -> float | None:
    return None if (text := printed(workload, method)) in ("", UNFINISHED) else float(text)
