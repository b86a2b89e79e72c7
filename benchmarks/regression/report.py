"""The gate's outcome, as Markdown and as JSON."""

import statistics
from dataclasses import asdict, dataclass, field
from typing import Any

from tabulate import tabulate

from bench2pc.base.units import format_number
from bench2pc.records import intervals, provenance
from benchmarks.regression.base import Base
from benchmarks.regression.measure import Result
from benchmarks.regression.workloads import TRAILER, Unmatched


@dataclass
class Report:
    threshold: float
    base: Base | None = None
    skipped: str | None = None
    notes: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)

    @property
    def regressions(self) -> list[str]:
        slower = [result.workload for result in self.results if result.regression]
        return slower + [each.workload for each in self.unmatched if not each.accepted_by]

    def to_json(self) -> dict[str, Any]:
        def workload(result: Result) -> dict[str, Any]:
            derived = {name: getattr(result, name) for name in ("instruction_ratio", "slower_in", "regression")}
            return asdict(result) | derived | {"time_ratio": asdict(result.time_ratio)}

        return {
            "regression": bool(self.regressions),
            "skipped": self.skipped,
            "base": self.base and asdict(self.base),
            "threshold": self.threshold,
            "machine": provenance.machine(),
            "notes": self.notes,
            "workloads": [workload(result) for result in self.results],
            "unmatched": [asdict(each) for each in self.unmatched],
        }

    def markdown(self) -> str:
        if not self.base:
            outcome = f"**SKIPPED: nothing was measured, because {self.skipped}.**"
            return "\n\n".join(["## Regression gate", *self.notes, outcome])
        header = ["workload", "verdict", "instructions", "ratio", "ms", "ratio", "pairs"]
        rows = [_row(result) for result in self.results]
        legend = (
            "Instructions and ms are the working tree's, for one round, and ratios are to the base. Times are medians, "
            f"with {intervals.CONFIDENCE:.0%} intervals, on one core of {provenance.machine()['cpu']}.\n"
            "The enclave's code ran natively, without SGX. yao and gmw are bench2pc's own code, not ABY."
        )
        parts = [
            "## Regression gate",
            f"Base: {self.base.commit[:12]}, {self.base.reason}. Threshold: {self.threshold * 100:g}%.",
            *self.notes,
            *map(_refusal, self.unmatched),
        ]
        if rows:
            sides = ["left", "left", "right", "right", "right", "right", "right"]
            parts += [tabulate(rows, header, tablefmt="pipe", disable_numparse=True, colalign=sides), legend]
        if not self.regressions:
            return "\n\n".join([*parts, "**No regression found.**"])
        names = ", ".join(self.regressions)
        advice = f"If that is deliberate, end the commit's message with `{TRAILER}: {names}`."
        return "\n\n".join([*parts, f"**The gate fails for {names}.**\n{advice}"])


def _refusal(unmatched: Unmatched) -> str:
    sentence = f"{unmatched.workload} was not compared, because {unmatched.reason}."
    return f"{sentence} That is accepted by {unmatched.accepted_by}." if unmatched.accepted_by else f"**{sentence}**"


def _row(result: Result) -> list[str]:
    if not result.slower_in:
        verdict = "ok" if result.time_is_cleared else "time unclear"
    elif result.accepted_by:
        verdict = f"slower, accepted by {result.accepted_by}"
    else:
        verdict = f"**slower: {', '.join(result.slower_in)}**"
    counted = result.instruction_ratio is not None
    counts = [f"{result.working_instructions:,}", f"{result.instruction_ratio:.3f}"] if counted else ["", ""]
    times = [format_number(statistics.median(result.working_ms)), str(result.time_ratio), str(len(result.base_ms))]
    return [result.workload, verdict, *counts, *times]
