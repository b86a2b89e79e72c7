"""A run's cells, with what several tables and findings derive from them. Each is computed once."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from types import ModuleType

from bench2pc.base import plugins
from bench2pc.base.groups import distinct, grouped
from bench2pc.cells import gather
from bench2pc.cells.best import InView, standings
from bench2pc.cells.cell import MOST_REAL_FIRST, Cell, available, labels, measured
from bench2pc.cells.contests import Contest, Crossover, Ratio, contests, crossovers, ratios
from bench2pc.cells.measures import RANKED_BYTES, TIME, VIEWS
from bench2pc.records.calibration import Calibration
from bench2pc.records.record import Record
from bench2pc.report import hardware


@dataclass(frozen=True)
class Run:
    # Those of a large run are packed, so each pass over them costs time, and a list of them costs memory.
    records: Sequence[Record]

    @cached_property
    def cells(self) -> list[Cell]:
        return gather.cells(self.records)

    def cells_of(self, study: str) -> list[Cell]:
        return [cell for cell in available(self.cells) if cell.study == study]

    @property
    def study_reports(self) -> dict[str, ModuleType]:
        studies = distinct(cell.study for cell in self.cells)
        return {name: part for name in studies if (part := plugins.part(name, "report"))}

    @property
    def has_rivals(self) -> bool:
        return len(labels(available(self.cells))) > 1

    @cached_property
    def links(self) -> list[Calibration]:
        stretches = itertools.groupby(each.get("link") for each in self.records)
        return distinct(Calibration.from_json(link) for link, _ in stretches if link)

    @cached_property
    def contests(self) -> dict[str, list[Contest]]:
        return {measure: contests(self.cells, measure) for measure in (*VIEWS, *RANKED_BYTES)}

    @cached_property
    def crossovers(self) -> list[Crossover]:
        return list(crossovers(self.cells))

    @cached_property
    def standings(self) -> list[InView]:
        return list(standings(self.cells))

    @cached_property
    def wins(self) -> list[hardware.Win]:
        return list(hardware.wins(self.cells))

    @cached_property
    def baseline(self) -> Cell | None:
        """A cell of the backend that ratios are against: the most real enclave, or else the first that was measured.

        Of an enclave's family it is the one that ran most jobs, and of those the one on words.
        """
        ok = measured(self.cells)
        first = min(
            ok, key=lambda cell: (cell.is_whole_process, MOST_REAL_FIRST.index(cell.enclave_mode)), default=None
        )
        if not (first and first.enclave_mode):
            return first
        kind = attrgetter("family", "enclave_mode", "variant")
        backends = grouped((cell for cell in ok if kind(cell) == kind(first)), lambda cell: cell.label).values()
        return max(backends, key=lambda own: (len({cell.job for cell in own}), own[0].is_on_words))[0]

    @cached_property
    def ratios(self) -> dict[str, list[Ratio]]:
        """Each other backend over the baseline."""
        label = self.baseline.label if self.baseline else None
        return {measure: ratios(self.cells, measure, label) for measure in (TIME, *RANKED_BYTES)}
