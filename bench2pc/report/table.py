"""A table as plain text, before it becomes Markdown, CSV, LaTeX or HTML."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Table:
    """Nothing in it is markup: each format escapes all of it."""

    # The stem of its files.
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # This many columns, from the left, hold words. The others hold numbers, and are set flush right.
    text_columns: int = 1
    notes: Sequence[str] = ()
    # A heading for each row, if there are any.
    groups: Sequence[str] = ()
    # The same content as plain numbers, which its CSV file then holds instead of the rows.
    data: pd.DataFrame | None = field(default=None, compare=False)

    def sections(self) -> list[tuple[str, list[Sequence[str]]]]:
        """Each heading with its rows. A table without groups has one, with an empty heading."""
        found: dict[str, list[Sequence[str]]] = {}
        for heading, row in zip(self.groups or [""] * len(self.rows), self.rows, strict=True):
            found.setdefault(heading, []).append(row)
        return list(found.items())
