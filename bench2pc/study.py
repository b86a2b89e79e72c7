"""The names for writing a study. docs/studies.md explains them.

Most commands load every study, so the names for its report and targets are imported only when they are first used.
"""

from typing import TYPE_CHECKING

from bench2pc.backends import Backend
from bench2pc.backends.builds.study import Image
from bench2pc.backends.parts import Role
from bench2pc.base.errors import UnavailableError
from bench2pc.studies import Study, entries
from bench2pc.workloads.circuits import Case, CircuitFile, Seats, Stats
from bench2pc.workloads.integers import check_range, to_bits, to_numbers
from bench2pc.workloads.sources import is_universal
from bench2pc.workloads.study_source import StudyFile, StudySource, ranged

_LAZY = {
    "bench2pc.cells": ("rows",),
    "bench2pc.cells.cell": ("Cell",),
    "bench2pc.cells.contests": ("Times", "overtaken_at", "ratio"),
    "bench2pc.cells.measures": ("BYTES", "TIME"),
    "bench2pc.report": ("notes", "show"),
    "bench2pc.report.formats.spreadsheet": ("published_rows",),
    "bench2pc.report.opening": ("Finding", "against"),
    "bench2pc.report.run": ("Run",),
    "bench2pc.report.show": ("Entry",),
    "bench2pc.report.table": ("Line", "Table"),
    "bench2pc.report.figures.content": ("Sketch",),
    "bench2pc.report.figures.style": ("FAINT", "sheet"),
    "bench2pc.targets.bench": ("Bench", "median"),
    "bench2pc.targets.rows": ("MIB", "Row", "amount"),
}

if TYPE_CHECKING:
    from bench2pc.cells import rows
    from bench2pc.cells.cell import Cell
    from bench2pc.cells.contests import Times, overtaken_at, ratio
    from bench2pc.cells.measures import BYTES, TIME
    from bench2pc.report import notes, show
    from bench2pc.report.figures.content import Sketch
    from bench2pc.report.figures.style import FAINT, sheet
    from bench2pc.report.formats.spreadsheet import published_rows
    from bench2pc.report.opening import Finding, against
    from bench2pc.report.run import Run
    from bench2pc.report.show import Entry
    from bench2pc.report.table import Line, Table
    from bench2pc.targets.bench import Bench, median
    from bench2pc.targets.rows import MIB, Row, amount
else:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(__import__(module, fromlist=[name]), name)
        raise AttributeError(f"{__name__} has no {name}")


__all__ = [
    "BYTES", "FAINT", "MIB", "TIME", "Backend", "Bench", "Case", "Cell", "CircuitFile", "Entry", "Finding", "Image",
    "Line", "Role", "Row", "Run", "Seats", "Sketch", "Stats", "Study", "StudyFile", "StudySource", "Table", "Times",
    "UnavailableError", "against", "amount", "check_range", "entries", "is_universal", "median", "notes",
    "overtaken_at", "published_rows", "ranged", "ratio", "rows", "sheet", "show", "to_bits", "to_numbers",
]  # fmt: skip
