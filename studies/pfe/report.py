"""Sets each function's cells side by side, with and without universal circuits, and beside the paper's figures.

It knows the paper's circuits by their numbers of gates and wires, and compares only their unshaped cells.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from bench2pc.report import captions, opening, statistics
from bench2pc.report.findings import Finding
from bench2pc.report.formats.spreadsheet import published_rows
from bench2pc.report.frames import BYTES, TIME, Cell, Measure
from bench2pc.report.run import Run
from bench2pc.report.table import Table
from bench2pc.report.tables import IDENTITY, entry, gaps, legend, pivot

from .backends import GARBLE

# What a universal circuit is called, after the function that it hides.
_HIDDEN = re.compile(r"(?P<function>.*), hidden \((?P<construction>[^()]*)\)")
_SOURCE = (
    'Published: O. Abou Selo et al., "Private Function Evaluation Using Intel\'s SGX", 2020. They ran all parties on '
    "one Core i7-6770HQ with SGX, and timed a data owner's whole process. Their times and ours are not like for like."
)
_SPAN = (
    "In every measured cell the function is its owner's private input, and enters the protocol after go. Reading "
    "files, compiling a universal circuit and loading it are outside the total."
)
_UNIVERSAL = "UC: the backend evaluates a universal circuit that hides the function, for one data owner."
# The paper's column, what ours is called, and where ours comes from.
_STEPS = (
    ("total_s", "total", "total_ms"),
    ("garbling_s", "garbling", "garbling_ms"),
    ("reading_s", "reading", "load_ms"),
    ("evaluation_s", "evaluation", "garbled_evaluation_ms"),
)


def tables(run: Run) -> list[Table]:
    metrics = {name: run.metric(name) for name in ("garbling_ms", "garbled_evaluation_ms")}
    if not (cells := list(_cells(run.cells.assign(**metrics)))):
        return []
    # The paper had no network.
    published = [cell for cell in cells if cell["paper"] and pd.isna(cell["rtt_ms"])]
    return [
        _side_by_side("pfe-time", cells, TIME),
        _side_by_side("pfe-bytes", cells, BYTES),
        *_ratios(run, cells),
        *_beside_the_paper(published),
        *_steps([cell for cell in published if cell["backend"] == GARBLE.name and cell["status"] == "ok"]),
    ]


def findings(run: Run) -> Iterator[Finding]:
    cells = list(_cells(run.cells))
    return opening.against(
        (f"{ours['backend']} against a {theirs['column']}", ours, theirs) for ours, theirs in _pairs(cells)
    )


def _pairs(cells: Sequence[Cell]) -> list[tuple[Cell, Cell]]:
    """Each of the paper's techniques, with each universal circuit that hides the same function on the same network."""
    return [
        (ours, theirs)
        for ours in cells
        if ours["study"] == "pfe"
        for theirs in cells
        if theirs["study"] != "pfe" and (theirs["function"], theirs["heading"]) == (ours["function"], ours["heading"])
    ]


def _cells(summary: pd.DataFrame) -> Iterator[Cell]:
    """Those that keep a function private. No other backend does on an ordinary circuit, so its cell is left out."""
    rows = published_rows(Path(__file__).with_name("abouselo2020.csv"))
    paper = {(int(row["gates"]), int(row["wires"])): row for row in rows}
    single = summary[summary["batch"] == 1].to_dict("records")
    ours = [cell for cell in single if cell["study"] == "pfe" and cell["structure"] != "universal"]
    functions = {cell["circuit"]: cell for cell in ours}

    def described(cell: Cell, function: Cell, column: str) -> Cell:
        gates, row = function["gates"], cell["subject"].replace(cell["circuit"], function["circuit"], 1)
        known: Cell | None = paper.get((gates, gates + function["inputs"])) if pd.isna(function["structure"]) else None
        return cell | {"function": row, "function_gates": gates, "column": column, "paper": known}

    yield from (described(cell, cell, cell["label"]) for cell in ours)
    for cell in single:
        name = _HIDDEN.fullmatch(cell["circuit"])
        function = name and functions.get(name["function"])
        is_its = function and all(cell[key] == function[key] for key in ("inputs", "outputs"))
        if name and function and is_its and cell["structure"] == "universal" and cell["study"] != "pfe":
            yield described(cell, function, f"UC ({name['construction']}) on {cell['label']}")


def _notes(cells: Sequence[Cell], of_times: bool = True) -> list[str]:
    frame = pd.DataFrame(cells)
    return [
        *[_UNIVERSAL] * bool((frame["structure"] == "universal").any()),
        "Unless data_owners is shown, an sgx-pfe backend has a data owner for each input group.",
        *legend(frame),
        *([_SPAN, *captions.warm_windows(frame), *captions.time_caveats(frame)] if of_times else []),
        *captions.caveats(frame),
    ]


def _data(cells: Sequence[Cell], *columns: str) -> pd.DataFrame:
    return pd.DataFrame(cells)[["function", *IDENTITY, *columns]]


def _side_by_side(name: str, cells: Sequence[Cell], measure: Measure) -> Table:
    columns, rows, groups = pivot(
        (
            cell["heading"],
            (cell["function"], f"{cell['function_gates']:,}"),
            cell["column"],
            entry(cell, measure.column),
        )
        for cell in cells
    )
    title = f"Private function evaluation: {measure.title} ({measure.column})"
    notes = ["Medians.", *gaps(rows), *_notes(cells, measure == TIME)]
    return Table(name, title, ["function", "gates", *columns], rows, 1, notes, groups, _data(cells, measure.column))


def _ratios(run: Run, cells: Sequence[Cell]) -> Iterator[Table]:
    measured = [cell for cell in cells if cell["status"] == "ok"]
    pairs: list[Cell] = [
        ours | {"universal": theirs["column"]} | statistics.as_columns(statistics.ratio(run.trials, theirs, ours))
        for ours, theirs in _pairs(measured)
    ]
    if pairs:
        columns, rows, groups = pivot(
            (pair["heading"], (pair["function"], pair["label"]), pair["universal"], captions.ratio(pair))
            for pair in pairs
        )
        title = "Private function evaluation: a universal circuit's total_ms over that of each sgx-pfe backend"
        notes = [
            "Ratios of geometric means, with 95% intervals. Above 1, the row's backend is faster.",
            *_notes(measured),
        ]
        data = _data(pairs, "universal", "ratio", "low", "high")
        yield Table("pfe-ratios", title, ["function", "backend", *columns], rows, 2, notes, groups, data)


def _published_ms(cell: Cell, column: str) -> float:
    return round(1e3 * float(cell["paper"][column]), 1)


def _beside_the_paper(cells: Sequence[Cell]) -> Iterator[Table]:
    if not cells:
        return
    names = {f"published_technique{number}_ms": f"technique{number}_s" for number in (1, 2)}
    cells = [cell | {name: _published_ms(cell, column) for name, column in names.items()} for cell in cells]
    columns, rows, groups = pivot(
        (
            cell["heading"],
            (cell["function"], *(f"{cell[name]:g}" for name in names)),
            f"measured: {cell['column']}",
            entry(cell, TIME.column),
        )
        for cell in cells
    )
    header = ["function", "published: technique 1", "published: technique 2", *columns]
    notes = [
        _SOURCE,
        "A circuit is known as the paper's by its numbers of gates and wires.",
        *gaps(rows),
        *_notes(cells),
    ]
    title = "Private function evaluation beside the paper's Table 2: time of one evaluation, in ms"
    yield Table("pfe-published", title, header, rows, 1, notes, groups, _data(cells, *names, TIME.column))


def _steps(cells: Sequence[Cell]) -> Iterator[Table]:
    if not cells:
        return
    data = _data(cells)
    for theirs, step, ours in _STEPS:
        data[f"published_{step}_ms"] = [_published_ms(cell, theirs) for cell in cells]
        data[ours] = [cell[ours] for cell in cells]
    data["published_garbled_bytes"] = [int(cell["paper"]["garbled_bytes"]) for cell in cells]
    data["party0_received_bytes"] = [cell["party0_received_bytes"] for cell in cells]

    def shown(name: str, value: float) -> str:
        return f"{value:g}" if name.startswith("published") and name.endswith("_ms") else captions.number(value, name)

    numbers = data.columns[1 + len(IDENTITY) :]
    rows = [
        [cell["function"], cell["label"], *(shown(name, row[name]) for name in numbers)]
        for cell, row in zip(cells, data.to_dict("records"), strict=True)
    ]
    steps = [*(f"{step} ms" for _, step, _ in _STEPS), "garbled bytes"]
    header = ["function", "backend", *(f"{whose}: {step}" for step in steps for whose in ("published", "measured"))]
    notes = [
        _SOURCE,
        "Our garbling includes encrypting the tables, and overlaps the evaluation. Our reading is load_ms, which is "
        "outside our total. Our garbled bytes are all that the function owner receives.",
        *_notes(cells),
    ]
    title = "Technique 2 step by step, beside the paper's Tables 1 and 3"
    yield Table("pfe-published-steps", title, header, rows, 2, notes, [cell["heading"] for cell in cells], data)
