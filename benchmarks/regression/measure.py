"""Measures both sides: instructions once, and time in alternating pairs."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.regression.decision import Result
from benchmarks.regression.runner import Probe

# A workload stops at the first of these numbers of pairs that clears it. So an alarm always rests on the last, and
# looking several times adds no false ones.
PAIRS = (10, 20, 40)

Timer = Callable[[str], float]


def count_instructions(results: Sequence[Result], base: Probe, working: Probe) -> None:
    names = [result.workload for result in results]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = [pool.map(probe.instructions, names) for probe in (base, working)]
        for result, before, after in zip(results, *counts, strict=True):
            result.base_instructions, result.working_instructions = before, after


def time_pairs(results: Sequence[Result], base: Timer, working: Timer) -> None:
    """Workloads take turns, so that a busy moment costs each a pair or two, and not one of them all its pairs."""
    done = 0
    for pairs in PAIRS:
        for pair in range(done, pairs):
            with _one_core():
                for result in results:
                    sides = [(base, result.base_ms), (working, result.working_ms)]
                    for timer, times in reversed(sides) if pair % 2 else sides:
                        times.append(timer(result.workload))
        done, results = pairs, [result for result in results if not result.time_is_cleared]
        if not results:
            return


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
