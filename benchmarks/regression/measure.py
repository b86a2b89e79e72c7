"""Measures both sides: instructions once, and time in alternating pairs. A `Result` says if that is slower."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench2pc.records import intervals
from benchmarks.regression.runner import Probe

# A workload stops at the first of these numbers of pairs that clears it. So an alarm always rests on the last, and
# looking several times adds no false ones.
PAIRS = (10, 20, 40)

Timer = Callable[[str], float]


@dataclass
class Result:
    """One workload's measurements. The two lists of times are paired by position."""

    workload: str
    threshold: float
    accepted_by: str | None = None
    base_instructions: int | None = None
    working_instructions: int | None = None
    base_ms: list[float] = field(default_factory=list)
    working_ms: list[float] = field(default_factory=list)

    @property
    def instruction_ratio(self) -> float | None:
        if self.base_instructions is None or self.working_instructions is None:
            return None
        return self.working_instructions / self.base_instructions

    @property
    def time_ratio(self) -> intervals.Interval:
        return intervals.paired_ratio(self.working_ms, self.base_ms)

    @property
    def time_is_cleared(self) -> bool:
        """Whether even the interval's upper end is within the threshold."""
        return self.time_ratio.high <= 1 + self.threshold

    @property
    def slower_in(self) -> list[str]:
        """A count has next to no noise, so it decides as it is. A time needs its whole interval past the threshold."""
        ratios = {"instructions": self.instruction_ratio, "time": self.time_ratio.low}
        return [name for name, ratio in ratios.items() if ratio is not None and ratio > 1 + self.threshold]

    @property
    def regression(self) -> bool:
        return bool(self.slower_in) and not self.accepted_by


def count_instructions(results: Sequence[Result], base: Probe, working: Probe) -> None:
    names = [result.workload for result in results]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = [pool.map(probe.instructions, names) for probe in (base, working)]
        for result, before, after in zip(results, *counts, strict=True):
            result.base_instructions, result.working_instructions = before, after


def time_pairs(results: Sequence[Result], base: Timer, working: Timer) -> None:
    """Workloads take turns, so that a busy moment costs each a pair or two, and not one of them all its pairs."""
    for pair in range(PAIRS[-1]):
        if pair in PAIRS:
            results = [result for result in results if not result.time_is_cleared]
        with _one_core():
            for result in results:
                sides = [(base, result.base_ms), (working, result.working_ms)]
                for timer, times in reversed(sides) if pair % 2 else sides:
                    times.append(timer(result.workload))


@contextmanager
def _one_core() -> Iterator[None]:
    """An engine's two parties then take the sum of their work, whether or not a second core happens to be free."""
    allowed = os.sched_getaffinity(0)
    # On waking, the scheduler puts this process on a free core if there is one. Field 39 of `stat` names it.
    time.sleep(0.001)
    core = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
