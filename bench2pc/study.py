"""The names for writing a study. docs/studies.md explains them.

Most commands load every study, so a name whose module is slow to import is looked up only when it is first used.
"""

import importlib
from typing import TYPE_CHECKING

from bench2pc.backends import Backend
from bench2pc.backends.builds.study import Image
from bench2pc.backends.parts import Role
from bench2pc.base.errors import UnavailableError
from bench2pc.studies import Study, entries
from bench2pc.workloads.circuits import Case, CircuitFile, Seats, Stats
from bench2pc.workloads.integers import check_range, to_bits, to_numbers
from bench2pc.workloads.sources import is_universal
from bench2pc.workloads.study_source import StudyFile, StudySource

_LAZY = {
    "bench2pc.report.statistics": ("Times", "overtaken_at"),
    "bench2pc.targets.bench": ("Bench", "median"),
    "bench2pc.targets.rows": ("MIB", "Row", "amount"),
}

if TYPE_CHECKING:
    from bench2pc.report.statistics import Times, overtaken_at
    from bench2pc.targets.bench import Bench, median
    from bench2pc.targets.rows import MIB, Row, amount
else:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(importlib.import_module(module), name)
        raise AttributeError(f"{__name__} has no {name}")


__all__ = [
    "MIB", "Backend", "Bench", "Case", "CircuitFile", "Image", "Role", "Row", "Seats", "Stats", "Study", "StudyFile",
    "StudySource", "Times", "UnavailableError", "amount", "check_range", "entries", "is_universal", "median",
    "overtaken_at", "to_bits", "to_numbers",
]  # fmt: skip
