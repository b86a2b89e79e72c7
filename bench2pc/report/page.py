"""report.html: one file, which asks the network for nothing. Its script only filters, sorts and saves."""

import base64
import gzip
import hashlib
import itertools
import re
from collections.abc import Mapping, Sequence
from importlib import resources

import jinja2

from bench2pc.base import plugins
from bench2pc.base.groups import distinct
from bench2pc.base.units import count
from bench2pc.cells.cell import available, labels
from bench2pc.cells.measures import VIEWS
from bench2pc.report import notes, words
from bench2pc.report.figures import style
from bench2pc.report.figures.content import Sketch
from bench2pc.report.findings import findings
from bench2pc.report.formats import latex
from bench2pc.report.run import Run
from bench2pc.report.show import Entry, Name
from bench2pc.report.table import Item, Table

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


def _behind(item: Item) -> str:
    """The interval and the trials of an entry's value."""
    if not (isinstance(item, Entry) and item.value and (trials := item.value.ok)):
        return ""
    low, high = item.value.interval.low, item.value.interval.high
    interval = (
        f"95% interval: {item.digits(low)} to {item.digits(high)}." if low >= 0 else "Too few trials for an interval."
    )
    more = "; ..." if len(trials) > _MOST_TRIALS else ""
    return f"{interval} Trials: {'; '.join(map(item.digits, trials[:_MOST_TRIALS]))}{more}"


def _axes(run: Run) -> dict[str, dict[str, int]]:
    """What a reader can filter by. Each choice has a number, which every name that stands for it carries."""
    axes = {
        "backend": labels(run.cells),
        "circuit": distinct(cell.circuit for cell in available(run.cells)),
        "network": distinct(cell.network for cell in available(run.cells)),
        "view": list(VIEWS.values()),
    }
    numbers = itertools.count(1)
    return {axis: dict(zip(choices, numbers, strict=False)) for axis, choices in axes.items()}


def _width(svg: bytes) -> int:
    found = re.search(rb'width="([\d.]+)pt"', svg)
    return round(float(found[1]) * _PIXELS_PER_POINT) if found else 900


def html(
    run: Run,
    name: str,
    notices: Sequence[str],
    tables: Mapping[str, Sequence[Table]],
    drawings: Sequence[tuple[Sketch, bytes, bytes]],
    saved: Saved,
) -> str:
    """`tables` are by section, and `drawings` have each figure with its SVG and its PDF."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    cells, script, axes = run.cells, _source("page.js"), _axes(run)

    def choice(item: Item) -> int | None:
        return axes[item.axis].get(item.choice) if isinstance(item, Name) else None

    environment.filters.update(parts=_PARTS.split, packed=_packed, behind=_behind, choice=choice)
    circuits = {(cell.circuit, cell.batch) for cell in cells}
    days = {start[:10] for cell in cells for start in cell.distinct("started_at")}
    networks = distinct(cell.heading for cell in cells)
    scope = [count(len(circuits), "circuit"), count(len(networks), "network")]
    return environment.from_string(_source("page.html.jinja")).render(
        name=name,
        scope=" on ".join(scope) + (f", measured {words.span(days, str)}" if days else ""),
        networks=networks,
        backends={label: look.colour for label, look in style.looks(cells).items()},
        notices=notices,
        caveats=[*notes.time_caveats(cells), *notes.caveats(cells), notes.setting(cells)],
        lacks_hardware=any(cell.lacks_hardware and cell.n for cell in cells),
        studies=[plugins.package(each).STUDY for each in run.study_reports],
        # A study's `report` need not have `findings`.
        openings=[list(part.findings(run)) if hasattr(part, "findings") else [] for part in run.study_reports.values()],
        findings=findings(run),
        tables=tables,
        axes=axes,
        # In an <img>, an SVG can run nothing and shares no id with another.
        figures=[(sketch, base64.b64encode(svg).decode(), _width(svg), pdf) for sketch, svg, pdf in drawings],
        saved=saved,
        styles=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
