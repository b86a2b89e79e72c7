"""Says how far a run is, and estimates the time that is left."""

import sys
import time
from collections.abc import Sequence

from bench2pc.pipeline import estimate
from bench2pc.pipeline.plan import Plan, PlannedCell
from bench2pc.records.record import Record

# Into a file or a pipe, a line goes out at the start of a job and then this often.
_LINE_INTERVAL_S = 15


class Progress:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._stats = {stem: plan.circuit(stem).stats for stem in plan.circuits}
        # For each cell: the repetitions that it has had, and what is left.
        self._cells: dict[str, tuple[int, estimate.Estimate]] = {}
        self._printed_at = -float("inf")
        self._open_jobs = len({cell.job.stem for cell in plan.cells if self.update(cell, plan.records(cell))})

    def update(self, cell: PlannedCell, records: Sequence[Record]) -> int:
        """Takes note of a cell's records, and returns how many trials it has left."""
        left = estimate.of_cell(self._plan, cell, self._stats[cell.job.circuit], records)
        self._cells[cell.stem] = (len({record["repetition"] for record in records}) if cell.selected else 0, left)
        return left.trials

    def show(self, what: str) -> None:
        done = sum(count for count, _ in self._cells.values())
        total = done + sum(left.trials for _, left in self._cells.values())
        seconds = sum(left.seconds for _, left in self._cells.values()) + estimate.JOB_S * self._open_jobs
        line = f"[{done:>{len(str(total))}}/{total} trials, about {estimate.duration(seconds)} left] {what}"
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
