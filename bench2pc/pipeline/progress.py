"""Says how far a run is, and estimates the time that is left."""

import statistics
import sys
import time
from collections.abc import Sequence

from bench2pc.backends import Cost
from bench2pc.circuits import Stats
from bench2pc.networks import Shape
from bench2pc.pipeline.plan import Cell, Job, Plan
from bench2pc.record import Record

# Rough figures for what surrounds the trials, for loading a gate, for making a byte of traffic, and for
# evaluating a gate in the clear.
_JOB_S = 1.0
_TRIAL_S = 0.15
_GATE_S = 4e-7
_BYTE_S = 2e-9
_CLEAR_GATE_S = 2e-9
_ONE_TIME_ROUND_TRIPS = 4
# Into a file or a pipe, a line goes out at the start of a job and then this often.
_LINE_INTERVAL_S = 15


def _guess_s(cost: Cost, stats: Stats, shape: Shape | None, batch: int = 1) -> float:
    """A batch multiplies the bytes, but neither the rounds nor the loading."""
    traffic_bytes = batch * cost.bytes_per_and * stats.and_gates
    seconds = 0.1 + _GATE_S * stats.gates + _BYTE_S * traffic_bytes
    if shape:
        round_trips = _ONE_TIME_ROUND_TRIPS + cost.round_trips + cost.round_trips_per_layer * stats.and_depth
        seconds += round_trips * shape.rtt_s + shape.sending_s(traffic_bytes)
    return seconds


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._stats = {stem: plan.circuit(stem).stats for stem in plan.circuits}
        # For each cell that can run: its trials to do, and the seconds that each may take.
        self._cells: dict[str, tuple[int, float]] = {}
        self._printed_at = -float("inf")
        self._open_jobs = 0
        for job in plan.jobs.values():
            self._open_jobs += any([self.update(job, cell, plan.records(cell)) for cell in job.cells])  # noqa: C419

    def update(self, job: Job, cell: Cell, records: Sequence[Record]) -> int:
        """Takes note of a cell's records, and returns how many trials it has left."""
        if cell.runner.unavailable:
            return 0
        walls = [record["wall_ms"] / 1e3 for record in records if record["wall_ms"]]
        stats = self._stats[job.circuit]
        guess = _guess_s(cell.runner.backend.cost, stats, self._plan.links[job.link].shape, job.batch)
        seconds = min(statistics.median(walls or [guess]), self._plan.config.timeout_s) + _TRIAL_S
        # A job's cells share the expected outputs.
        seconds += _CLEAR_GATE_S * stats.gates * job.batch / len(job.cells)
        self._cells[cell.stem] = (len(self._plan.to_do(cell, records)), seconds)
        return self._cells[cell.stem][0]

    def show(self, what: str) -> None:
        total = len(self._cells) * self._plan.config.repetitions
        done = total - sum(left for left, _ in self._cells.values())
        seconds = sum(left * each for left, each in self._cells.values()) + _JOB_S * self._open_jobs
        line = f"[{done:>{len(str(total))}}/{total} trials, about {_duration(seconds)} left] {what}"
        if sys.stdout.isatty():
            # Without wrapping, so that the next line replaces all of it.
            print(f"\r\x1b[K\x1b[?7l{line}\x1b[?7h", end="", flush=True)
        elif time.monotonic() - self._printed_at > _LINE_INTERVAL_S:
            print(line, flush=True)
            self._printed_at = time.monotonic()

    def note(self, line: str) -> None:
        """Prints a line that stays."""
        self.clear()
        print(line, flush=True)

    def clear(self) -> None:
        if sys.stdout.isatty():
            print("\r\x1b[K", end="", flush=True)
