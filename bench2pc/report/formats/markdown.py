"""Markdown, aligned so that it reads well in a terminal too."""

import functools
import re
from collections.abc import Sequence

from tabulate import tabulate

from bench2pc.report.table import Table


@functools.lru_cache(maxsize=4096)
def markdown_text(words: str) -> str:
    """A user's words on one line, with nothing in them that Markdown would act on."""
    escaped = re.sub(r"[\\`*|<>\[\]&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(words.splitlines()))
    # At the start of a line, these would open a list.
    return re.sub(r"^( *)([+-] )|^( *\d+)([.)] )", r"\1\3\\\2\4", escaped)


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1, form: str = "simple") -> str:
    """The `form` is tabulate's: `pipe` is Markdown, and `simple` is for a terminal alone."""
    alignment = ["left"] * text_columns + ["right"] * (len(header) - text_columns)
    return tabulate(rows, header, tablefmt=form, disable_numparse=True, colalign=alignment)


def document(*tables: Table) -> str:
    """The tables one after another, and then each of their notes once."""
    parts = []
    for table in tables:
        parts.append(f"## {markdown_text(table.title)}")
        for heading, rows in table.sections():
            if heading:
                parts.append(f"### {markdown_text(heading)}")
            lines = [[markdown_text(str(item)) for item in row] for row in rows]
            parts.append(aligned(list(map(markdown_text, table.header)), lines, table.text_columns, "pipe"))
    if notes := dict.fromkeys(markdown_text(note) for table in tables for note in table.notes):
        parts.append("\n".join(notes))
    return "\n\n".join(parts) + "\n"
