"""Compares the speed of the working tree with a base revision. `make regression` calls this.

Exit status: 0 for no regression, 1 for a regression, a wrong output or a workload that was removed or changed, 2 for
bad input or a missing prerequisite.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from bench2pc.base import locks, temporary, units
from bench2pc.base.errors import UserError
from benchmarks.regression import base, build, measure, workloads
from benchmarks.regression.report import Report
from benchmarks.regression.repository import Repository
from benchmarks.regression.runner import BASE, WORKING, Probe, WorkingTreeError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.regression", description=__doc__)
    parser.add_argument("--base", metavar="REV", help="default: the newest commit that is not part of the change")
    parser.add_argument("--threshold", metavar="SHARE", default="10%", help="default: 10%%")
    parser.add_argument("--accept", metavar="WORKLOADS", default="", help="those that may be slower, as 'yao,load-*'")
    parser.add_argument(
        "--instructions", choices=("auto", "yes", "no"), default="auto", help="count them with valgrind"
    )
    parser.add_argument("--checkout", metavar="DIR", type=Path, default=Path(__file__).parents[2], help="another one")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args(arguments)
    try:
        report = Report(units.parse_share(options.threshold))
    except ValueError as error:
        parser.error(f"the threshold {options.threshold!r}: {error}")
    try:
        _gate(options, report)
        print(json.dumps(report.to_json()) if options.json else report.markdown())
        _tell_github(report)
    except (UserError, OSError) as error:
        print(*report.notes, f"regression: {error}", sep="\n", file=sys.stderr)
        return 1 if isinstance(error, WorkingTreeError) else 2
    except KeyboardInterrupt:
        print("\nregression: interrupted", file=sys.stderr)
        return 130
    return int(bool(report.regressions))


def _gate(options: argparse.Namespace, report: Report) -> None:
    repository, note = Repository(options.checkout.resolve()), report.notes.append
    if options.base:
        report.base = base.named(repository, options.base, note)
    else:
        try:
            report.base = base.default(repository, os.environ, note)
        except base.NoBaseError as error:
            report.skipped = str(error)
            return
    counting = _counts_instructions(options.instructions, note)

    builder = build.Builder(repository.root)
    # The builds would disturb another's trials, so they wait for the machine too.
    with locks.machine_to_ourselves(), locks.holding(builder.lock), temporary.folder(builder.folder) as scratch:
        # Each side has its own probe, so a change is free to alter the APIs that the probe calls.
        trees = {BASE: repository.committed_files(report.base.commit), WORKING: repository.working_files()}
        workloads.note_edits(trees[BASE], trees[WORKING], note)
        old, new = (Probe(side, builder.build(tree, side), scratch) for side, tree in trees.items())
        if old.program.read_bytes() == new.program.read_bytes():
            note("The two builds are identical, so any difference is noise.")
        differences = workloads.differences(old, new, note)
        accepted = workloads.accepted(repository, report.base.commit, options.accept, list(differences), note)
        for name, reason in differences.items():
            if reason:
                report.unmatched.append(workloads.Unmatched(name, reason, accepted.get(name)))
            else:
                report.results.append(measure.Result(name, report.threshold, accepted.get(name)))
        if counting:
            measure.count_instructions(report.results, old, new)
        measure.time_pairs(report.results, old.time_ms, new.time_ms)


def _counts_instructions(choice: str, note: base.Note) -> bool:
    if choice == "no":
        note("Instructions were not counted, as asked, so time alone decides.")
        return False
    if shutil.which("valgrind"):
        return True
    if choice == "yes":
        raise UserError("counting instructions needs valgrind, which is not on PATH")
    note("Warning: valgrind is not on PATH, so instructions were not counted and time alone decides.")
    return False


def _tell_github(report: Report) -> None:
    """Nobody reads the log of a job that passed, so the outcome goes on its summary page."""
    if not (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    with Path(summary).open("a", encoding="utf-8") as page:
        print(report.markdown(), file=page)
    if report.skipped:
        print(f"::warning::The regression gate was skipped, because {report.skipped}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
