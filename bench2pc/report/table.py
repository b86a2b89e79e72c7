"""A table of values, before it becomes Markdown, CSV, LaTeX or HTML."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bench2pc.base.groups import distinct, grouped
from bench2pc.cells.cell import Cell
from bench2pc.cells.rows import Data
from bench2pc.report import show
from bench2pc.report.show import Entry

Item = Entry | str


class Line(NamedTuple):
    """Its items by their columns. Lines with one heading and the same keys share a row if each adds a column to it."""

    heading: str
    keys: Mapping[str, Item]
    items: Mapping[str, Item]

    @classmethod
    def of(cls, cell: Cell, items: Mapping[str, Item], circuit: str = "circuit") -> "Line":
        """One that is of this cell alone."""
        return cls(show.network(cell), {circuit: show.circuit(cell), "backend": show.backend(cell)}, items)

    @classmethod
    def across(cls, cell: Cell, column: str, item: Item, **keys: str) -> "Line":
        """One item in the row of this cell's circuit."""
        return cls(show.network(cell), {"circuit": show.circuit(cell), **keys}, {column: item})


def _fits(items: Mapping[str, Item], row: Mapping[str, Item]) -> bool:
    return not items.keys() <= row.keys() and all(row.get(column, item) == item for column, item in items.items())


@dataclass(frozen=True)
class Table:
    """Nothing in it is markup: each format escapes all of it."""

    # The stem of its files.
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Item]]
    # This many columns, from the left, hold words. The others hold numbers, and are set flush right.
    text_columns: int = 1
    notes: Sequence[str] = ()
    # A heading for each row, if there are any.
    groups: Sequence[str] = ()
    # The same content as plain numbers, which its CSV file then holds instead of the rows.
    data: Sequence[Data] = field(default=(), compare=False)

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        lines: Iterable[Line],
        notes: Sequence[str],
        data: Iterable[Data] = (),
        columns: Sequence[str] = (),
    ) -> "Table":
        """The `columns` come first, and any others in the order in which the lines have them."""
        merged: list[tuple[Line, dict[str, Item]]] = []
        latest: dict[tuple[Item, ...], dict[str, Item]] = {}
        for line in lines:
            row = latest.get(key := (line.heading, *line.keys.values()))
            if not row or not _fits(line.items, row):
                row = latest[key] = {}
                merged.append((line, row))
            row.update(line.items)
        columns = distinct([*columns, *(column for _, row in merged for column in row)])
        body = [[*line.keys.values(), *(row.get(column, "") for column in columns)] for line, row in merged]
        header = [*merged[0][0].keys, *columns] if merged else []
        are_words = (not any(isinstance(item, Entry) for item in column) for column in zip(*body, strict=True))
        text_columns = len(list(itertools.takewhile(bool, are_words)))
        return cls(name, title, header, body, text_columns, notes, [line.heading for line, _ in merged], list(data))

    def sections(self) -> list[tuple[str, list[Sequence[Item]]]]:
        """Each heading with its rows. A table without groups has one, with an empty heading."""
        pairs = zip(self.groups or [""] * len(self.rows), self.rows, strict=True)
        return [(heading, [row for _, row in own]) for heading, own in grouped(pairs, lambda pair: pair[0]).items()]

    def noting(self, *more: str) -> "Table":
        return replace(self, notes=[*self.notes, *more])

    def noting_gaps(self) -> "Table":
        """For a table with a column for each backend."""
        return self.noting("An empty entry is a cell with no record.") if any("" in row for row in self.rows) else self
