"""What an array shares with its views: for each of its places, the step that has the element now."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from bench2pc.workloads.tracer.steps import RECORDER, Step, View


class Run(NamedTuple):
    """Neighbouring places. The element of each is in the step, at that place plus the shift."""

    step: int
    shift: int


class Memory:
    """An assignment only notes where its elements are, so a loop that fills a table does not copy it each time."""

    def __init__(self, size: int, run: Run) -> None:
        self.size, self._starts, self._runs = size, [0], [run]

    def store(self, start: int, stop: int, run: Run) -> None:
        first, last = bisect_left(self._starts, start), bisect_right(self._starts, stop)
        self._starts[first:last], self._runs[first:last] = (start, stop), (run, self._runs[last - 1])

    def run(self, start: int, stop: int) -> Run:
        """One that has all of these places. Several are joined, and stay so for later reads."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)
        if last - first < 2:
            return self._runs[first]
        spans, runs = list(pairwise([start, *self._starts[first + 1 : last], stop])), self._runs[first:last]
        views = (View(run.step, a + run.shift, (int(b - a > 1),)) for (a, b), run in zip(spans, runs, strict=True))
        recorder, lengths = RECORDER.get(), tuple(b - a for a, b in spans)
        joined = Step(recorder.steps[runs[0].step].dtype, (stop - start,), "join", tuple(views), (0, lengths))
        self.store(start, stop, run := Run(recorder.add(joined), -start))
        return run
