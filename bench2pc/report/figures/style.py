"""How every figure looks: the backends' colours and marks, the axes, the notes, and the files."""

import itertools
import math
import textwrap
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, get_args

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, NullLocator

from bench2pc.base import plugins
from bench2pc.base.groups import firsts
from bench2pc.cells import measures
from bench2pc.cells.cell import Cell, available
from bench2pc.records import traits

INK, FAINT, GRID, BAND = "#222222", "#555555", "#E0E0E0", "#F3F3F3"

_OTHER_COLOURS = ("#CC79A7", "#000000", "#777777", "#882255", "#332288")
_MARKERS = dict(zip(get_args(traits.Marker), "osD^vph*", strict=True))
_OTHER_MARKERS = "p<>hP*H8d"

_SETTINGS = {
    # Users' names stay text, whatever `$` they hold.
    "text.parse_math": False,
    # Hinting would make text wider in the PNG than in the other formats, which share its layout.
    "text.hinting": "no_hinting",
    "figure.constrained_layout.w_pad": 0.07,
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.titlesize": 8.5,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in (("labelsize", 8), ("color", FAINT))},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    # Text, not outlines: that is far smaller, and can be searched.
    "svg.fonttype": "none",
    "svg.hashsalt": "bench2pc",
    # Publishers refuse Type 3 fonts, which are the default.
    "pdf.fonttype": 42,
}
# No dates and no versions, so that the same records give the same files.
METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": dict.fromkeys(("CreationDate", "Creator", "Producer")),
}
_DPI, _MAX_PIXELS = 150, 30e6
_NOTE_POINTS, _NOTE_CHARACTERS_PER_INCH, _SHORT_NOTE = 7.5, 17, 50


def colour(backend: str) -> str:
    """Of a backend whose records give none. It depends on the name alone, so it is the same in every figure and run."""
    if built_in := traits.built_in_entries().get(backend, {}).get("colour"):
        return str(built_in)
    # A study's backends are drawn together, so chance must not give two of them one colour.
    studies = (plugins.package(name).STUDY for name in plugins.names())
    places = {each.name: place for study in studies for place, each in enumerate(study.backends)}
    return _OTHER_COLOURS[places.get(backend, zlib.crc32(backend.encode())) % len(_OTHER_COLOURS)]


def colour_of(cell: Cell) -> str:
    return cell.traits.get("colour") or colour(cell.backend)


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str

    @property
    def is_broad(self) -> bool:
        """Two implementations' values are often equal. These marks are larger and lie beneath, so both stay visible."""
        return self.marker in "sD"

    @property
    def mark(self) -> dict[str, Any]:
        size = {"s": 6.2, "D": 5.6}.get(self.marker, 4.8)
        return {"color": self.colour, "marker": self.marker, "markersize": size, "linestyle": ""}


def looks(cells: Sequence[Cell]) -> dict[str, Look]:
    """For each label. A backend's modes and variants have other shades of its colour, and other marks."""
    shown = firsts(available(cells), lambda cell: cell.label)
    taken = {_MARKERS[marker] for cell in shown if (marker := cell.traits.get("marker"))}
    spare, found = itertools.cycle(each for each in _OTHER_MARKERS if each not in taken), dict[str, Look]()
    for number, cell in enumerate(shown):
        place = sum(earlier.backend == cell.backend for earlier in shown[:number])
        usual = None if place else cell.traits.get("marker")
        found[cell.label] = Look(_shade(colour_of(cell), place), _MARKERS[usual] if usual else next(spare))
    return found


def _shade(base: str, place: int) -> str:
    """Darker and lighter in turn. Black can only grow lighter."""
    if not place:
        return base
    red, green, blue = parts = to_rgb(base)
    towards, share = float(place % 2 == 0 or max(parts) < 0.3), min(0.7, 0.25 + 0.12 * place)
    red, green, blue = (part + share * (towards - part) for part in (red, green, blue))
    return to_hex((red, green, blue))


def applied() -> AbstractContextManager[None]:
    """From matplotlib's defaults, so that no matplotlibrc can send a name to TeX."""
    return matplotlib.style.context(["default", _SETTINGS])


def wrapped(text: str, characters: int) -> str:
    """Hyphens are parts of names."""
    return "\n".join(textwrap.fill(line, characters, break_on_hyphens=False) for line in text.splitlines())


def time_text(ms: float) -> str:
    return f"{ms / 1e3:,.10g} s" if ms >= 1e3 else f"{ms:,.10g} ms"


def formatter(measure: str) -> Callable[[float], str]:
    if measures.unit(measure) == "bytes":
        return EngFormatter(unit="B")
    return time_text if measures.is_time(measure) else "{:,.10g}".format


def decades(values: Iterable[float]) -> tuple[int, int]:
    """The powers of ten around the positive values."""
    powers = [math.log10(value) for value in values if value > 0] or [0.5]
    low = math.floor(min(powers))
    return low, max(math.ceil(max(powers)), low + 1)


def log_ticks(axis: Axis, powers: tuple[int, int], text: Callable[[float], str], most: int) -> None:
    """No minor ticks: they take most of the time of drawing."""
    low, high = powers
    step = math.ceil((high - low + 1) / most)
    # A narrow scale has room for more than the powers of ten.
    factors = (1, 2, 5) if 3 * (high - low) < most else (1,)
    ticks = [factor * 10.0**power for power in range(low, high + 1, step) for factor in factors]
    axis.set_major_locator(FixedLocator([tick for tick in ticks if tick <= 10.0**high]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: text(value)))
    axis.set_minor_locator(NullLocator())


def _rows_of_keys(labels: Sequence[str], width: float) -> int:
    inches = [0.5 + 0.068 * len(label) for label in labels]
    return 1 if sum(inches) < width else math.ceil(len(labels) / max(1, int(width / max(inches))))


def _lines(notes: Sequence[str], characters: int) -> list[str]:
    """A short note is never broken, so that a warning stays with the name that it is about."""
    lines = [""]
    for note in notes:
        if len(note) <= _SHORT_NOTE and len(lines[-1]) + len(note) >= characters:
            lines.append("")
        lines[-1:] = textwrap.wrap(f"{lines[-1]} {note}".strip(), characters, break_on_hyphens=False)
    return lines


def sheet(width: float, height: float, keys: dict[str, Any], notes: Sequence[str], **legend: Any) -> Figure:
    """A figure with its legend above and its notes below. `height` is that of what lies between, in inches."""
    lines = _lines(notes, int(_NOTE_CHARACTERS_PER_INCH * width))
    rows = _rows_of_keys(list(keys), width)
    height += 0.13 * len(lines) + 0.2 * rows + 0.2
    dpi = min(_DPI, math.sqrt(_MAX_PIXELS / (width * height)))
    figure = Figure(figsize=(width, height), dpi=dpi, layout="constrained")
    if keys:
        options = {"handletextpad": 0.4, "columnspacing": 1.4, "ncols": math.ceil(len(keys) / rows)} | legend
        figure.legend(list(keys.values()), list(keys), loc="outside upper center", **options)
    figure.supxlabel("\n".join(lines), x=0.08 / width, ha="left", fontsize=_NOTE_POINTS, color=FAINT)
    return figure


def keys(styles: dict[str, Look]) -> dict[str, Line2D]:
    return {label: Line2D([], [], **look.mark) for label, look in styles.items()}


def settle(figure: Figure) -> Figure:
    """Lays the figure out once, instead of once for each format."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    # The solver's last digits depend on memory addresses, and an SVG's ids are hashes of these positions.
    for axes in figure.axes:
        left, bottom, width, height = (round(value, 6) for value in axes.get_position(original=True).bounds)
        axes.set_position((left, bottom, width, height))
    return figure
