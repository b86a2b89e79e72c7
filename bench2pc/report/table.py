"""A table as plain text, before it becomes Markdown, CSV, LaTeX or HTML."""

from collections.abc import Sequence
from dataclasses import dataclass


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
