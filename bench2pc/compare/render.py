"""A comparison as Markdown for a pull request, and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from bench2pc.base.units import format_number
from bench2pc.compare.cells import PROFILE, Cell
from bench2pc.compare.change import Change, Side, Verdict
from bench2pc.compare.comparison import Comparison
from bench2pc.records import frame, intervals
from bench2pc.records.cell import circuit_label, marked_circuit
from bench2pc.report import captions, frames
from bench2pc.report.statistics import CLEAR_FACTOR
from bench2pc.report.tables import markdown_table, markdown_text


def headline(found: Comparison) -> str:
    counts = Counter(
        "regressed" if each.regression else "undecided" if each.undecided else each.verdict.value
        for each in found.changes
    )
    counts["not compared"] = len(found.unlike) + len(found.only_old) + len(found.only_new)
    order = ("regressed", Verdict.BETTER, Verdict.WITHIN, "undecided", Verdict.NOT_MEASURED, "not compared")
    tally = ", ".join(f"{counts[name]} {name}" for name in order if counts[name])
    outcome = "Regression" if found.regressions else "Undecided" if found.doubts else "No regression found"
    return f"{outcome}. Cells: {tally}."


def markdown(found: Comparison) -> str:
    parts = [
        f"## {_plain(str(found.new.folder))} (new) against {_plain(str(found.old.folder))} (old)",
        f"**{headline(found)}**",
        *(f"Warning: {_plain(warning)}." for warning in found.warnings),
    ]
    failing = [
        (each.new.cell, f"was {_statuses(each.old.cell)}; is {_statuses(each.new.cell)}")
        for each in found.changes
        if each.now_fails
    ]
    parts += _listing("Worked before, and fails now", "trials", failing)

    networks: dict[str, list[Change]] = {}
    for each in sorted(found.changes, key=lambda each: not each.regression):
        networks.setdefault(_network(each.new.cell), []).append(each)
    measures = [f"old {found.measure}", f"new {found.measure}", "trials", "new / old", "payload_bytes"]
    for network, changes in networks.items():
        header = ["circuit", "backend", "verdict", *measures]
        parts += [f"### {network}", markdown_table(header, [_row(each) for each in changes], 3)]

    apart = [
        *found.unlike,
        *((cell, f"only in the old run: {_statuses(cell)}") for cell in found.only_old),
        *((cell, f"only in the new run: {_statuses(cell)}") for cell in found.only_new),
    ]
    parts += _listing("Not compared", "reason", apart)
    return "\n\n".join([*parts, "\n".join(_notes(found))]) + "\n"


def to_json(found: Comparison) -> dict[str, Any]:
    def side(side: Side) -> dict[str, Any]:
        numbers = {name: getattr(side, name) for name in ("n", "geometric_mean", "payload_bytes")}
        return numbers | {"statuses": side.cell.statuses}

    def change(each: Change) -> dict[str, Any]:
        return _identity(each.new.cell) | {
            "old": side(each.old),
            "new": side(each.new),
            "ratio": each.ratio and asdict(each.ratio),
            **{
                name: getattr(each, name)
                for name in ("verdict", "added_bytes", "more_bytes", "now_fails", "regression", "undecided")
            },
        }

    return {
        "old": str(found.old.folder),
        "new": str(found.new.folder),
        "measure": found.measure,
        "threshold": found.threshold,
        "confidence": intervals.CONFIDENCE,
        "regression": bool(found.regressions),
        "undecided": bool(found.doubts),
        "warnings": found.warnings,
        "cells": [change(each) for each in found.changes],
        "unlike": [_identity(cell) | {"reason": reason} for cell, reason in found.unlike],
        "only_old": [_identity(cell) | {"statuses": cell.statuses} for cell in found.only_old],
        "only_new": [_identity(cell) | {"statuses": cell.statuses} for cell in found.only_new],
    }


def _identity(cell: Cell) -> dict[str, Any]:
    record = cell.attempts[0]
    marks = {"one_party_input": True} if record["one_party_input"] else {}
    return cell.key._asdict() | {name: record.get(name) for name in ("link_type", *PROFILE)} | marks


def _plain(words: str) -> str:
    return markdown_text(" ".join(words.splitlines()))


def _names(cell: Cell) -> list[str]:
    record = cell.attempts[0]
    circuit = marked_circuit(cell.key.circuit, record["one_party_input"])
    return [_plain(circuit_label(circuit, cell.key.batch)), _plain(captions.backend(record))]


def _network(cell: Cell) -> str:
    return _plain(captions.network(cell.attempts[0]))


def _statuses(cell: Cell) -> str:
    return ", ".join(f"{count} {status}" for status, count in cell.statuses.items())


def _listing(title: str, column: str, entries: Sequence[tuple[Cell, str]]) -> list[str]:
    rows = [[*_names(cell), _network(cell), _plain(words)] for cell, words in entries]
    return [f"### {title}", markdown_table(["circuit", "backend", "network", column], rows, 4)] if rows else []


def _row(each: Change) -> list[str]:
    flags = {"worse": each.verdict is Verdict.WORSE, "more bytes": each.more_bytes, "fails": each.now_fails}
    verdict = f"**{', '.join(name for name in flags if flags[name])}**" if each.regression else each.verdict.value
    trials = f"{each.old.n}, {each.new.n}"
    return [
        *_names(each.new.cell),
        verdict,
        _mean(each.old),
        _mean(each.new),
        trials,
        str(each.ratio or ""),
        _bytes(each),
    ]


def _mean(side: Side) -> str:
    """With whatever else happened to the cell's trials."""
    others = ", ".join(f"{count} {status}" for status, count in side.cell.statuses.items() if status != "ok")
    if side.geometric_mean is None:
        return others or "none"
    missed = captions.LINK_MISSED if any(each.get("link_missed") for each in side.cell.attempts) else ""
    return captions.flagged(format_number(side.geometric_mean), [others, missed])


def _bytes(each: Change) -> str:
    if each.added_bytes is None:
        return ""
    if not each.added_bytes:
        return "same"
    return f"{each.old.payload_bytes:,.15g} to {each.new.payload_bytes:,.15g} ({each.added_bytes:+,.15g})"


def _notes(found: Comparison) -> list[str]:
    cells = [cell for run in (found.old, found.new) for cell in run.cells.values()]
    trials = frame.trials([attempt for cell in cells for attempt in cell.attempts])
    return [
        f"{found.measure} is the geometric mean of the ok trials, for the whole batch, and payload_bytes their median.",
        f"A ratio has its {intervals.CONFIDENCE:.0%} confidence interval, which needs {intervals.LEAST_FOR_RATIO} "
        f"trials on each side. It is worse if all of the interval is above {1 + found.threshold:g}, and unclear if "
        f"part of it is. It is worse too if every new trial took over {CLEAR_FACTOR} times as long as every old one.",
        *captions.caveats(trials.assign(tolerance=frames.tolerances(trials))),
    ]
