"""A stored run's trials, by their cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench2pc.base.networks import FIELDS
from bench2pc.records import stored
from bench2pc.records.cell import CellKey
from bench2pc.records.provenance import processor_of
from bench2pc.records.record import NOT_RUN, Record, values

PROFILE = FIELDS
_TRIAL = ("started_at", "repetition", "node")
MACHINE = ("cpu", "cores", "kernel", "huge_pages")


@dataclass(frozen=True)
class Cell:
    key: CellKey
    attempts: list[Record]

    def values(self, measure: str) -> list[float]:
        """Only `ok` trials enter statistics."""
        return [
            found
            for each in self.attempts
            if each["status"] == "ok" and (found := values(each, measure)[0]) is not None
        ]

    def distinct(self, column: str) -> set[Any]:
        found = (processor_of(each) if column == "cpu" else each.get(column) for each in self.attempts)
        return set(found) - {None}

    def without(self, other: "Cell") -> "Cell":
        """Without the very trials that `other` has too."""
        theirs = {values(each, *_TRIAL) for each in other.attempts if each.get("started_at")}
        return Cell(self.key, [each for each in self.attempts if values(each, *_TRIAL) not in theirs])

    @property
    def has_run(self) -> bool:
        return any(each["status"] not in NOT_RUN for each in self.attempts)

    @property
    def statuses(self) -> Counter[str]:
        """How the trials ended: as in `bench2pc run`, a trial's last attempt decides."""
        return Counter({each.get("repetition"): each["status"] for each in self.attempts}.values())


@dataclass(frozen=True)
class Run:
    folder: Path
    cells: dict[CellKey, Cell]
    notices: Sequence[str] = ()

    def distinct(self, column: str) -> set[Any]:
        return set().union(*(cell.distinct(column) for cell in self.cells.values()))


def read(folder: Path) -> Run:
    records, cells = stored.load(folder), dict[CellKey, Cell]()
    for attempt in records:
        cells.setdefault(key := CellKey.of(attempt), Cell(key, [])).attempts.append(attempt)
    return Run(folder, cells, records.notices)
