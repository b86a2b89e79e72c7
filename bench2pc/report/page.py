"""report.html: one file, which asks the network for nothing. Its script only filters, sorts and saves."""

import base64
import gzip
import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2

from bench2pc.records.cell import circuit_label
from bench2pc.report import captions, figures, opening, tables
from bench2pc.report.figures import style
from bench2pc.report.findings import Finding
from bench2pc.report.formats import latex, spreadsheet
from bench2pc.report.frames import BYTES, TIME, VIEWS, has_batches, medians_of, rows_of
from bench2pc.report.run import Run
from bench2pc.report.table import Table

# Where a name such as parallel:kind=and,gates=100 may be wrapped, so that no number is.
_PARTS = re.compile(r"(?<=[:,])(?=[a-z])")
_MOST_TRIALS = 30
# A figure's labels have 8 points, and this many pixels to a point make them as large as the tables' text.
_PIXELS_PER_POINT = 1.5
# By each table's name, what `to_save` makes of it.
Saved = Mapping[str, tuple[str, str]]


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


def _packed(content: str | bytes) -> str:
    plain = content.encode() if isinstance(content, str) else content
    return base64.b64encode(gzip.compress(plain, 6, mtime=0)).decode()


def to_save(csv: str, latex_body: str) -> tuple[str, str]:
    return _packed(csv), _packed(latex.for_pasting(latex_body))


def _behind_entries(run: Run) -> dict[tuple[str, ...], str]:
    """Each cell's interval and trials, by its table, its network's heading, its row's keys and its column."""
    ok, found, batched = run.trials[run.trials["status"] == "ok"], dict[tuple[str, ...], str](), has_batches(run.cells)
    rows = medians_of(run.cells.assign(machine=tables.machines(run.summary)), *VIEWS, BYTES.column)
    for column in (*VIEWS, BYTES.column):
        for number, values in ok[column].dropna().groupby(run.cell_of_trial).agg(list).items():
            cell: Any = rows[number]  # type: ignore[call-overload]
            low, high = (captions.number(cell[f"{column}_{end}"], column) for end in ("low", "high"))
            shown = [captions.number(each, column) for each in values[:_MOST_TRIALS]]
            words = f"95% interval: {low} to {high}." if low else "Too few trials for an interval."
            words += f" Trials: {'; '.join(shown)}" + "; ..." * (len(values) > _MOST_TRIALS)
            if column in VIEWS:
                found["views", cell["heading"], cell["subject"], cell["label"], VIEWS[column]] = words
            if name := {TIME.column: "time", BYTES.column: "bytes"}.get(column):
                batch = f"{cell['batch']:,}" * batched
                found[name, cell["heading"], captions.circuit(cell) + cell["machine"], batch, cell["label"]] = words
    return found


def _axes(run: Run) -> dict[str, dict[str, list[str]]]:
    """What a reader can filter by: for each choice, the words that stand for it in the tables."""
    cells = run.cells[run.cells["status"] != "unavailable"]
    circuits: dict[str, dict[str, None]] = {}
    for cell in medians_of(cells):
        circuits.setdefault(cell["circuit"], {}).update(dict.fromkeys((captions.circuit(cell), cell["subject"])))
    networks = cells.groupby("network", sort=False)["heading"].unique()
    return {
        "backend": {label: [label] for label in run.cells["label"].unique()},
        "circuit": {name: [name, *own] for name, own in circuits.items()},
        "network": {str(name): [str(name), *own] for name, own in networks.items()},
        "view": {name: [name] for name in VIEWS.values()},
    }


def _width(svg: bytes) -> int:
    found = re.search(rb'width="([\d.]+)pt"', svg)
    return round(float(found[1]) * _PIXELS_PER_POINT) if found else 900


def html(
    run: Run,
    name: str,
    notices: Sequence[str],
    findings: Sequence[Finding],
    tables: Mapping[str, Sequence[Table]],
    drawings: Mapping[figures.Drawn, bytes],
    pdfs: Mapping[figures.Drawn, bytes] | None = None,
    saved: Saved | None = None,
) -> str:
    """`tables` are by section, and `drawings` have each figure's SVG."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(parts=_PARTS.split, packed=_packed)
    cells, script = run.cells, _source("page.js")
    circuits = set(map(circuit_label, cells["circuit"], cells["batch"]))
    days = {start[:10] for start in run.trials["started_at"].dropna()}
    networks = cells["heading"].unique()
    scope = [captions.count(len(circuits), "circuit"), captions.count(len(networks), "network")]
    return environment.from_string(_source("page.html.jinja")).render(
        name=name,
        scope=" on ".join(scope) + (f", measured {captions.span(days, str)}" if days else ""),
        networks=list(networks),
        backends={label: look.colour for label, look in style.looks(cells).items()},
        notices=notices,
        caveats=[*captions.time_caveats(cells), *captions.caveats(cells), captions.setting(cells)],
        lacks_hardware=any(map(captions.lacks_hardware, rows_of(cells[cells["n"] > 0].drop_duplicates("label")))),
        studies=list(opening.of_studies(run)),
        findings=findings,
        tables=tables,
        behind=_behind_entries(run),
        axes=_axes(run),
        # In an <img>, an SVG can run nothing and shares no id with another.
        figures={drawn: (base64.b64encode(svg).decode(), _width(svg)) for drawn, svg in drawings.items()},
        pdfs=pdfs or {},
        saved=saved
        or {
            each.name: to_save(spreadsheet.document(each), latex.body(each))
            for found in tables.values()
            for each in found
        },
        styles=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
