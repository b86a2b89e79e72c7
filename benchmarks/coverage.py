"""Simulates cells that stop on `precision`, and counts how often their intervals hold the truth.

python -m benchmarks.coverage
"""

import random
from collections.abc import Iterator
from typing import NamedTuple

from tabulate import tabulate

from bench2pc.config import Config
from bench2pc.pipeline import stopping
from bench2pc.records import intervals
from bench2pc.records.record import Record

REPETITIONS, PRECISION = 10, 0.05
_CONFIG = Config("simulated", (), (), (), (), REPETITIONS, 1, 0, "none", "auto", False, precision=PRECISION)


class Outcome(NamedTuple):
    trials: int
    covers: bool
    is_tight: bool


def cells(spread: float, count: int, seed: int = 0) -> Iterator[Outcome]:
    """Their times are log-normal around 1."""
    draw = random.Random(seed).lognormvariate
    for _ in range(count):
        times = [draw(0, spread) for _ in range(REPETITIONS)]
        records: list[Record] = [{"status": "ok", "total_ms": each} for each in times]
        trials = next((n for n in range(REPETITIONS) if stopping.is_precise(_CONFIG, records[:n])), REPETITIONS)
        found = intervals.geometric_mean(times[:trials], stopping.PILOT if trials < REPETITIONS else 0)
        yield Outcome(trials, found.low <= 1 <= found.high, found.high / found.estimate <= 1 + PRECISION)


def main() -> None:
    rows = []
    for spread in (0.01, 0.02, 0.05, 0.1):
        every = list(cells(spread, 100_000))
        early = [each for each in every if each.trials < REPETITIONS]
        first = [each for each in every if each.trials == stopping.LEAST_FOR_PRECISION]
        covering = (sum(each.covers for each in part) / len(part) for part in (every, early, first))
        shares = (len(early) / len(every), *covering, sum(each.is_tight for each in early) / len(early))
        rows.append([f"{spread:.0%}", *(f"{share:.1%}" for share in shares)])
    header = ["Spread", "Stop early", "Coverage of all", "Of the early ones", "Of the earliest", "Early and within 5%"]
    print(tabulate(rows, header, "github"))


if __name__ == "__main__":
    main()
