"""Where a run's files are, relative to its directory."""

import platform
from pathlib import Path

from bench2pc.base.digests import fingerprint


class Paths:
    def __init__(self, name: str, shown: str, run_id: str | None) -> None:
        """`shown` is a fingerprint of all that the report shows of the plan. `run_id` is for a run on a cluster."""
        self.run_id = run_id
        self.results, self.plots = Path("results", name), Path("plots", name)
        # Holds only what can be made again without measuring.
        self.work = self.results / "work"
        # On a cluster, it exists for as long as this very run wants its jobs.
        self.submission = self.work / "submissions" / str(run_id)
        # Where the steps read the plan.
        self.file = (self.submission if run_id else self.work) / "plan.pickle"
        # Exists while the tables and figures show this very plan.
        self.report_marker = self.work / "rendered" / shown

    @property
    def reserve_file(self) -> Path:
        """Holds room on the disk for the record of the trial that is under way. A node runs one trial at a time."""
        return self.submission / f"reserve-{fingerprint(platform.node())}" if self.run_id else self.work / "reserve"

    @property
    def lost_file(self) -> Path:
        """Has a line for each time that this run has lost a host."""
        return self.reserve_file.with_suffix(".lost")

    @property
    def waited_file(self) -> Path:
        """Has the seconds that this run has waited for a quiet machine."""
        return self.reserve_file.with_suffix(".waited")

    def circuit_file(self, stem: str) -> Path:
        return self.work / "circuits" / f"{stem}.txt"

    def stats_file(self, stem: str) -> Path:
        return self.work / "circuits" / f"{stem}.json"

    def link_file(self, stem: str) -> Path:
        return self.results / "links" / f"{stem}.json"

    def job_marker(self, stem: str) -> Path:
        return self.work / "measured" / stem

    def journal_file(self, stem: str) -> Path:
        return self.results / "records" / f"{stem}.jsonl"
