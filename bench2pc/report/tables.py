"""Markdown tables, aligned so that they read well in a terminal too."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
from tabulate import tabulate

from bench2pc.calibration import Calibration
from bench2pc.record import PER_INSTANCE, STATUSES
from bench2pc.report import captions
from bench2pc.report.frames import TIME, Measure, count_column, has_batches, with_batch
from bench2pc.units import format_number


def markdown_text(words: str) -> str:
    """A user's words, with nothing in them that Markdown would act on."""
    escaped = re.sub(r"[\\`*|<>\[\]&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", words)
    # At the start of a line, these would open a list.
    return re.sub(r"^( *)([+-] )|^( *\d+)([.)] )", r"\1\3\\\2\4", escaped)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    alignment = ["left"] * text_columns + ["right"] * (len(header) - text_columns)
    return tabulate(rows, header, tablefmt="pipe", disable_numparse=True, colalign=alignment)


def _entry(row: Any, measure: Measure) -> str:
    if pd.isna(value := row[measure.column]):
        return str(row["status"])
    number = f"{value:,.0f}" if measure.column.endswith("_bytes") else format_number(value)
    # A cell that has a number still shows what else happened in it, unless that was a repeated disturbance.
    flags = [
        status
        for status in STATUSES[1:]
        if row[count_column(status)] and (status, row["status"]) != ("disturbed", "ok")
    ]
    return number + "".join(f" ({row[count_column(status)]} {status})" for status in flags)


def _section(summary: pd.DataFrame, measure: Measure) -> list[str]:
    parts, batched = [f"## {measure.title_for(summary)} ({measure.column})"], has_batches(summary)
    for _, cells in summary.groupby(["network", "link_type"], sort=False):
        entries: dict[tuple[str, ...], dict[str, str]] = {}
        for _, row in cells.iterrows():
            key = (markdown_text(row["circuit"]), *[f"{row['batch']:,}"] * batched)
            entries.setdefault(key, {})[captions.backend(row)] = _entry(row, measure)
        columns = list(dict.fromkeys(name for row in entries.values() for name in row))
        rows = [[*key, *(row.get(name, "") for name in columns)] for key, row in entries.items()]
        header = ["circuit", *["batch"] * batched, *map(markdown_text, columns)]
        parts += [f"### {markdown_text(captions.network(cells.iloc[0]))}", markdown_table(header, rows, 1)]
    return parts


def comparison(summary: pd.DataFrame, measure: Measure) -> str:
    """One table for each network, with a row for each circuit and batch, and a column for each backend.

    If there are batches, the same tables follow with the cost per instance.
    """
    summary = with_batch(summary)
    parts, per_instance = _section(summary, measure), has_batches(summary) and measure.column in PER_INSTANCE
    if per_instance:
        parts += _section(summary, measure.per_instance)

    counts = {status: int(summary[count_column(status)].sum()) for status in STATUSES if status != "unavailable"}
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count) or "none"
    notes = [f"Medians of the ok trials, or of the disturbed ones in a cell with no other. Trials: {tally}."]
    if per_instance:
        notes.append(
            "Per instance: the whole batch's cost divided by its size." + " It is not a latency." * (measure is TIME)
        )
    if measure is TIME:
        notes += map(markdown_text, captions.warm_windows(summary))
    return "\n\n".join([*parts, "\n".join(notes + captions.caveats(summary))]) + "\n"


def links(calibrations: Sequence[Calibration]) -> str:
    header = ["network", "link", "asked ms", "idle ms", "busy ms", "TCP ceiling Mbit/s", "goodput Mbit/s"]
    rows = []
    for link in calibrations:
        facts = link.to_json()
        times = ["" if facts[key] is None else f"{facts[key]:.3f}" for key in ("asked_rtt_ms", "rtt_ms", "busy_rtt_ms")]
        rates = ["" if facts[key] is None else f"{facts[key]:,.1f}" for key in ("ceiling_mbit_s", "goodput_mbit_s")]
        rows.append([markdown_text(link.network.name), link.link_type, *times, *rates])
    warnings = [
        f"Warning: on {markdown_text(link.network.name)}, {miss}." for link in calibrations for miss in link.misses
    ]
    return (
        "\n\n".join(
            ["## Links: round trip and goodput, asked and achieved", markdown_table(header, rows, 2), *warnings]
        )
        + "\n"
    )
