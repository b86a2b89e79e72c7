"""A stored run, as `compare` pairs it with another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench2pc.base.groups import grouped
from bench2pc.cells import gather
from bench2pc.cells.cell import Cell
from bench2pc.records import stored
from bench2pc.records.cell import CellKey
from bench2pc.records.record import NOT_RUN


@dataclass(frozen=True)
class Run:
    folder: Path
    cells: dict[CellKey, Cell]
    notices: Sequence[str] = ()


def key(cell: Cell) -> CellKey:
    return CellKey(*(getattr(cell, name) for name in CellKey._fields))


def read(folder: Path) -> Run:
    records = stored.load(folder)
    # Loading gives unlike trials unlike names, so a name recurs only with a record that its cell was not run.
    named = grouped(gather.cells(records), key)
    cells = {
        name: replace(own[0], attempts=[each for cell in own for each in cell.attempts]) for name, own in named.items()
    }
    return Run(folder, cells, records.notices)


def has_run(cell: Cell) -> bool:
    return any(status not in NOT_RUN for status in cell.statuses)


def endings(cell: Cell) -> Counter[str]:
    """How the trials ended: as in `bench2pc run`, a trial's last attempt decides."""
    return Counter({each.get("repetition"): each["status"] for each in cell.attempts}.values())


def without(cell: Cell, other: Cell) -> Cell:
    """Without the very trials that `other` has too."""
    names = ("started_at", "repetition", "node")
    theirs = {tuple(map(each.get, names)) for each in other.attempts if "started_at" in each}
    return replace(cell, attempts=[each for each in cell.attempts if tuple(map(each.get, names)) not in theirs])
