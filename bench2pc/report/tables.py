"""The three tables that every run prints: the links, the times and the bytes."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from bench2pc.base.units import format_time
from bench2pc.records.calibration import Calibration
from bench2pc.records.fields import PER_INSTANCE
from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.records.record import STATUSES
from bench2pc.report import captions
from bench2pc.report.formats import markdown
from bench2pc.report.formats.markdown import markdown_table, markdown_text
from bench2pc.report.frames import (
    TIME,
    UNSTABLE,
    Cell,
    Measure,
    count_column,
    has_batches,
    medians_of,
    with_batch,
)
from bench2pc.report.statistics import JOB, MACHINE
from bench2pc.report.table import Table

__all__ = ["comparison", "comparisons", "links", "links_table", "markdown_table", "markdown_text"]

# The columns with which each table's CSV file says what a row is.
IDENTITY = ["circuit", "batch", "backend", "enclave_mode", "variant", "network", "link_type", "timing", "status", "n"]


def no_number(cell: Any) -> str:
    """What stands in place of a measure that the cell lacks."""
    if cell["status"] == "skipped" and cell["lower_bound_ms"] > 0:
        return f"skipped (\N{GREATER-THAN OR EQUAL TO} {captions.bound(cell['lower_bound_ms'])})"
    return "" if cell["status"] == "ok" else str(cell["status"])


def marks(cell: Any, of_times: bool = True, few_trials: bool = True) -> list[str]:
    """What else happened in a cell that has a number, unless that was a disturbance which was repeated."""
    is_ok = cell["status"] == "ok"
    found = [captions.count(cell["n"], "trial")] * (few_trials and is_ok and cell["n"] < LEAST_FOR_RATIO)
    found += [
        f"{cell[count_column(status)]} {status}"
        for status in STATUSES[1:]
        if cell[count_column(status)] and not (status == "disturbed" and is_ok)
    ]
    found += [captions.LINK_MISSED] * isinstance(cell.get("link_missed"), str)
    if of_times:
        found += [captions.CLOCK] * bool(cell.get("clock_doubt"))
        found += ["unstable"] * bool(cell["unstable"])
        found += [captions.count(cell["outliers"], "outlier")] * bool(cell["outliers"])
    return found


def entry(cell: Any, column: str = TIME.column) -> str:
    """A measure with its cell's marks. Outliers and instability are judged by the total, so they go with no other."""
    if pd.isna(cell[column]):
        return no_number(cell)
    return captions.flagged(captions.number(cell[column], column), marks(cell, of_times=column == TIME.column))


def trial_count(cell: Any, of_times: bool = True) -> str:
    return captions.flagged(str(cell["n"]), marks(cell, of_times, few_trials=False)) if cell["n"] else no_number(cell)


def mishaps(cell: Any) -> str:
    """Words for a cell whose ok trials are only the survivors, so that its number may flatter it. Else nothing."""
    found = marks({**cell, "link_missed": None}, of_times=False, few_trials=False) if cell["status"] == "ok" else []
    return f"{captions.backend(cell)} also had {', '.join(found)}" if found else ""


def machines(summary: pd.DataFrame) -> list[str]:
    """For each cell, words that name its machine, if the same circuit and network were also measured on another."""
    named = summary["cpu"].astype("string") + ", " + summary["kernel"].astype("string")
    several = named.groupby([summary[name] for name in JOB], dropna=False).transform("nunique") > 1
    return (" on " + named).where(several).fillna("").tolist()


def legend(summary: pd.DataFrame) -> list[str]:
    """Explains the statuses that stand in place of numbers."""
    notes = []
    if summary[count_column("timeout")].any():
        limits = summary.loc[summary[count_column("timeout")] > 0, "timeout_s"].dropna().unique()
        after = f" after {' or '.join(map(format_time, sorted(limits)))}" * bool(len(limits))
        notes.append(f"timeout: the trial was ended{after}, counted from its first process's start.")
    if (summary["status"] == "disturbed").any():
        notes.append(
            "disturbed: other programs, the hypervisor or a late link may have slowed every attempt, so the cell has "
            "no result. trials.csv has each cause."
        )
    if summary[count_column("skipped")].any():
        notes.append("skipped: not run. Its rounds and bytes alone need the time shown, a computed bound.")
    return notes


def gaps(rows: Sequence[Sequence[str]]) -> list[str]:
    return ["An empty entry is a cell with no record."] if any("" in row for row in rows) else []


def study_notes(cells: Sequence[Cell]) -> list[str]:
    """The last notes of a study's table of times."""
    if (shown := pd.DataFrame(cells)).empty:
        return []
    return [*legend(shown), *captions.caveats(shown), *captions.time_caveats(shown)]


def pivot(entries: Iterable[tuple[str, tuple[str, ...], str, str]]) -> tuple[list[str], list[list[str]], list[str]]:
    """From each entry's heading, row, column and text, to the columns' names, the rows and their headings."""
    found: dict[tuple[str, tuple[str, ...]], dict[str, str]] = {}
    for heading, key, column, words in entries:
        found.setdefault((heading, key), {})[column] = words
    columns = list(dict.fromkeys(name for row in found.values() for name in row))
    rows = [[*key, *(row.get(name, "") for name in columns)] for (_, key), row in found.items()]
    return columns, rows, [heading for heading, _ in found]


def _comparison(summary: pd.DataFrame, measure: Measure, name: str) -> Table:
    batched, of_times = has_batches(summary), "_ms" in measure.column
    counts = set(summary.loc[summary["status"] == "ok", "n"])
    # What is true of every cell is said once.
    all_few = len(counts) == 1 and min(counts) < LEAST_FOR_RATIO

    def placed(cell: Any, machine: str) -> tuple[str, tuple[str, ...], str, str]:
        if pd.isna(value := cell[measure.column]):
            words = no_number(cell)
        else:
            # A trial that went wrong says more than the others' spread, which the statistics table flags anyway.
            went_wrong = marks(cell, of_times=False, few_trials=False)
            flags = marks(cell, of_times and not went_wrong, not all_few)
            words = captions.flagged(captions.number(value, measure.column), flags)
        key = (captions.circuit(cell) + machine, *[f"{cell['batch']:,}"] * batched)
        return captions.network(cell), key, captions.backend(cell), words

    columns, rows, groups = pivot(map(placed, medians_of(summary), machines(summary)))
    totals = {status: int(summary[count_column(status)].sum()) for status in STATUSES}
    ran = (
        f"{count:,} {status}" for status, count in totals.items() if count and status not in ("unavailable", "skipped")
    )
    tally = ", ".join(ran) or "none"
    notes = [f"Medians of the ok trials, or of the disturbed ones in a cell with no other. Trials: {tally}."]
    if all_few:
        notes.append(f"Each ok cell has only {captions.count(min(counts), 'trial')}, so none has an interval.")
    if measure.column in PER_INSTANCE.values():
        notes.append("Per instance: the whole batch's cost divided by its size." + " It is not a latency." * of_times)
    notes += legend(summary) + gaps(rows)
    if of_times and (summary["unstable"].any() or summary["outliers"].any()):
        notes.append(f"unstable: the standard deviation is over {UNSTABLE:.0%} of the mean. Outliers are kept.")
    if of_times:
        notes += captions.warm_windows(summary) + captions.time_caveats(summary)
    else:
        notes += captions.bytes_caveats(summary)
    spread = [each for each in (f"{measure.column}_low", f"{measure.column}_high") if each in summary]
    flags = ["unstable", "outliers"] * of_times
    return Table(
        name,
        f"{measure.title_for(summary)} ({measure.column})",
        ["circuit", *["batch"] * batched, *columns],
        rows,
        1,
        notes + captions.caveats(summary),
        groups,
        summary[[*IDENTITY, measure.column, *spread, *flags, "lower_bound_ms", "timeout_s", *MACHINE]],
    )


def comparisons(summary: pd.DataFrame, measure: Measure) -> list[Table]:
    """A row for each network, circuit and batch, and a column for each backend.

    If there are batches, a second table has the cost per instance.
    """
    summary, name = with_batch(summary), "time" if measure.column == TIME.column else "bytes"
    found = [_comparison(summary, measure, name)]
    if has_batches(summary) and measure.column in PER_INSTANCE:
        found.append(_comparison(summary, measure.per_instance, f"{name}-per-instance"))
    return found


def comparison(summary: pd.DataFrame, measure: Measure) -> str:
    """`comparisons` as Markdown."""
    return markdown.document(*comparisons(summary, measure))


def links_table(calibrations: Sequence[Calibration], notes: Sequence[str] = ()) -> Table:
    header = ["network", "link", "asked ms", "idle ms", "busy ms", "TCP ceiling Mbit/s", "goodput Mbit/s"]
    times, rates = ("asked_rtt_ms", "rtt_ms", "busy_rtt_ms"), ("ceiling_mbit_s", "goodput_mbit_s")
    facts = [link.to_json() for link in calibrations]
    several_nodes = len({link.node for link in calibrations}) > 1
    rows = [
        [
            each["network"] + f" on {each['node']}" * several_nodes,
            each["link_type"],
            *("" if each[key] is None else f"{each[key]:.3f}" for key in times),
            *("" if each[key] is None else f"{each[key]:,.1f}" for key in rates),
        ]
        for each in facts
    ]
    warnings = [
        f"{link.network.name}, {when}: {'; '.join(map(str, routes))}."
        for link in calibrations
        for when, routes in (("before the trials", link.routes), ("after them", link.routes_after))
        if routes
    ]
    for link in calibrations:
        parts = (
            (link.uplink_goodput_mbit_s, "an uplink's goodput of {:,.1f} Mbit/s"),
            (link.jitter_ms, "a jitter of {:.3f} ms"),
        )
        warnings += [f"{link.network.name} has {words.format(value)}." for value, words in parts if value]
    warnings += [f"Warning: on {link.network.name}, {miss}." for link in calibrations for miss in link.misses]
    data = pd.DataFrame(facts, columns=["network", "link_type", *times, "asked_mbit_s", *rates, "node"])
    title = "Links: round trip and goodput, asked and achieved"
    return Table("links", title, header, rows, 2, [*warnings, *notes], data=data)


def links(calibrations: Sequence[Calibration]) -> str:
    return markdown.document(links_table(calibrations))
