"""What a run prints at its end."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from bench2pc.base.units import count
from bench2pc.pipeline import collect
from bench2pc.pipeline.plan import Plan
from bench2pc.records.cell import CellKey, circuit_label
from bench2pc.records.packed import Packed
from bench2pc.records.record import NOT_RUN, Record

PAGE = "report.html"
SCREEN = "views.txt"
# What every run has. Which other tables and figures there are depends on its data.
TABLES = ("links", "time", "bytes")
FIGURES = tuple(f"{name}.{suffix}" for name in ("time", "bytes") for suffix in ("png", "svg", "pdf"))


def table_file(plan: Plan, name: str) -> Path:
    return plan.paths.results / "tables" / f"{name}.md"


def print_tables(plan: Plan) -> None:
    for name in TABLES:
        print(f"\n{table_file(plan, name).read_text(encoding='utf-8')}", end="")
    print(f"\n{(plan.paths.results / SCREEN).read_text(encoding='utf-8')}", end="")
    print(f"\nResults are in {plan.paths.results.absolute()}, and figures in {plan.paths.plots.absolute()}")
    print(f"The report is {(plan.paths.results / PAGE).absolute()}", flush=True)


def measured(plan: Plan, records: Sequence[Record]) -> int:
    """How many of the records this very run has made."""
    starts = (each["started_at"] for each in records if each["status"] not in NOT_RUN)
    return sum(datetime.fromisoformat(start).astimezone() >= plan.created_at for start in starts)


def remarks(plan: Plan, records: Sequence[Record]) -> Iterator[str]:
    """What the tables could be mistaken for."""
    if not measured(plan, records):
        last = max((each["started_at"] for each in records if each["status"] not in NOT_RUN), default=None)
        stored = f"These are stored trials, the last of {last}. `bench2pc run --fresh` measures them again."
        yield f"Nothing was measured. {stored if last else 'Every cell is unavailable or skipped.'}"
    trials = {
        (CellKey.of(each), each.get("repetition")): each if each["status"] == "disturbed" else None for each in records
    }
    if lost := list(filter(None, trials.values())):
        empty = {CellKey.of(each) for each in lost} - {CellKey.of(each) for each in records if each["status"] == "ok"}
        leaves = f", which leaves {count(len(empty), 'cell')} without a result" if empty else ""
        yield (
            f"Disturbed in every attempt: {count(len(lost), 'trial')}{leaves}. "
            f"The last is {_name(lost[-1])}: {lost[-1].get('detail')}.\n"
            "On a quiet machine, `bench2pc run --retry-failed` measures them again."
        )


def _name(record: Record) -> str:
    return f"{record['backend']} on {circuit_label(record['circuit'], record['batch'])}"


def exit_status(plan: Plan) -> int:
    for remark in remarks(plan, Packed(collect.each_record(plan))):
        print(remark, file=sys.stderr)
    if lost := plan.paths.lost_file.exists():
        words = plan.paths.lost_file.read_text().splitlines()[0]
        print(f"bench2pc: a host was lost, so trials are missing. The same command resumes.\n{words}", file=sys.stderr)
    if not (failures := collect.failures(plan)):
        return int(lost)
    first = failures[0]
    print(
        f"bench2pc: {len(failures)} of the trials failed or gave a wrong output; `bench2pc run --retry-failed` repeats "
        f"them.\nThe first is {_name(first)}: {first.get('detail')}",
        file=sys.stderr,
    )
    return 1


def finish(plan: Plan) -> None:
    """For a plain `snakemake`. `bench2pc run` prints the tables itself, also when there was nothing to do."""
    if plan.paths.report_marker.exists():
        print_tables(plan)
        if status := exit_status(plan):
            sys.exit(status)
