"""Shows that the gate catches planted slowdowns and raises no false alarm, on a temporary copy of the tree.

.venv/bin/python -m benchmarks.regression.validate --runs 20
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError
from bench2pc.base.groups import grouped
from bench2pc.records import provenance
from benchmarks.regression import build, plants
from benchmarks.regression.repository import Repository

ROOT = Path(__file__).resolve().parents[2]
SLOWDOWN = 0.2
_TRIAL_MISSES = 2000
# Streams through more memory than a cache holds, so it competes for that as well as for a core.
_BUSY = "import os\nparent, block = os.getppid(), bytearray(1 << 26)\nwhile os.getppid() == parent: bytes(block)"

# The gate's JSON for one workload.
Row = dict[str, Any]


class Copy:
    """A repository whose one commit is our working tree."""

    def __init__(self, root: Path) -> None:
        self.root, self.tree = root, Repository(ROOT).working_files()
        build.stage(self.tree, root)
        git = Repository(root).git
        git("init", "--quiet")
        git("add", "--force", ".")
        identity = ("-c", "user.name=validate", "-c", "user.email=validate@invalid")
        git(*identity, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=Copy the working tree")

    def plant(self, code: str | None) -> None:
        for name, content in (plants.planted(self.tree, code) if code else self.tree).items():
            (self.root / name).write_bytes(content)

    def gate(self, *options: str) -> tuple[bool, list[Row]]:
        """Whether the gate raised an alarm, and what it measured."""
        command = [sys.executable, "-m", "benchmarks.regression", f"--checkout={self.root}", "--base=HEAD", "--json"]
        variables = {"CARGO_TARGET_DIR": str(ROOT / "target"), **os.environ, "GITHUB_STEP_SUMMARY": ""}
        done = subprocess.run([*command, *options], cwd=ROOT, env=variables, stdout=subprocess.PIPE)
        if not done.stdout:
            raise UserError(f"the gate ended with status {done.returncode} and no result")
        return done.returncode == 1, json.loads(done.stdout)["workloads"]


def _calibrated_misses(copy: Copy) -> str:
    """As many misses as slow the evaluator's median workload by `SLOWDOWN` on this machine.

    A miss costs more among thousands than among a few, so the first estimate is corrected once.
    """
    count = _TRIAL_MISSES
    for _estimate in range(2):
        copy.plant(plants.cache_misses(count))
        _, rows = copy.gate("--instructions=no", "--threshold=1e9%")
        added = statistics.median(row["time_ratio"]["estimate"] for row in _evaluator(rows)) - 1
        if added <= 0:
            raise UserError(f"{count} cache misses took no measurable time")
        count = max(1, round(count * SLOWDOWN / added))
    print(f"Planting {count} cache misses in each evaluation", flush=True)
    return plants.cache_misses(count)


# The code to plant, and what must raise the alarm in the evaluator's workloads, or None if nothing may.
SCENARIOS: dict[str, tuple[Callable[[Copy], str | None], Callable[[set[str]], bool] | None]] = {
    "more-work": (lambda _: plants.MORE_WORK, bool),
    "cache-misses": (_calibrated_misses, lambda causes: causes == {"time"}),
    "unchanged": (lambda _: None, None),
    "moved-code": (lambda _: plants.DEAD_CODE, None),
}


def _evaluator(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["workload"].startswith("evaluate-")]


def _try(name: str, copy: Copy, runs: int) -> tuple[bool, str]:
    """Whether every run came out as it should, and a summary."""
    code, caught_by = SCENARIOS[name]
    right, seen = 0, list[Row]()
    copy.plant(code(copy))
    for run in range(runs):
        busy, start = caught_by is None and run % 2 == 1, time.monotonic()
        with ExitStack() as stack:
            for _ in range(max(1, len(os.sched_getaffinity(0)) - 1) if busy else 0):
                spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", _BUSY]))
                stack.callback(spinner.kill)
            alarm, rows = copy.gate("--instructions=yes")
        causes = {cause for row in _evaluator(rows) for cause in row["slower_in"]}
        right += alarm and caught_by(causes) if caught_by else not alarm
        seen += rows
        alarms = "; ".join(f"{row['workload']} in {', '.join(row['slower_in'])}" for row in rows if row["slower_in"])
        where = f"{name}, run {run + 1}{', other cores busy' if busy else ''}, {time.monotonic() - start:.0f} s"
        print(f"{where}: {alarms or 'no alarm'}", flush=True)

    outcome = "caught" if caught_by else "no alarm"
    sizes = map(_sizes, grouped(seen, lambda row: row["workload"]).values())
    return right == runs, "\n".join([f"{name}: {outcome} in {right} of {runs} runs", *sizes])


def _sizes(rows: list[Row]) -> str:
    def spread(ratios: list[float]) -> str:
        return f"{statistics.median(ratios) - 1:+6.1%} ({min(ratios) - 1:+6.1%} to {max(ratios) - 1:+6.1%})"

    def alarms(cause: str) -> int:
        return sum(cause in row["slower_in"] for row in rows)

    counts, times = [row["instruction_ratio"] for row in rows], [row["time_ratio"]["estimate"] for row in rows]
    return (
        f"  {rows[0]['workload']:<20} instructions {spread(counts)}, {alarms('instructions'):2} alarms"
        f"   time {spread(times)}, {alarms('time'):2} alarms"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="of the gate, for each scenario (default: 20)")
    parser.add_argument("--only", choices=SCENARIOS, action="append", help="a scenario to run (default: all)")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    print("On {cpu} with {cores} cores".format(**provenance.machine()), flush=True)
    try:
        with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
            copy = Copy(Path(scratch, "tree"))
            outcomes = [_try(name, copy, options.runs) for name in options.only or SCENARIOS]
    except (UserError, OSError) as error:
        print(f"validate: {error}", file=sys.stderr)
        return 2
    print("\nChanges against the base: the median over the runs, the least and the greatest.")
    print(*(summary for _, summary in outcomes), sep="\n")
    return int(not all(passed for passed, _ in outcomes))


if __name__ == "__main__":
    sys.exit(main())
