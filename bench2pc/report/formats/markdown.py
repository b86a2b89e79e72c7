"""Markdown, aligned so that it reads well in a terminal too."""

import functools
import re
from collections.abc import Sequence

from tabulate import tabulate

from bench2pc.report.table import Table


def markdown_text(words: str) -> str:
    """A user's words, with nothing in them that Markdown would act on."""
    escaped = re.sub(r"[\\`*|<>\[\]&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", words)
    # At the start of a line, these would open a list.
    return re.sub(r"^( *)([+-] )|^( *\d+)([.)] )", r"\1\3\\\2\4", escaped)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    alignment = ["left"] * text_columns + ["right"] * (len(header) - text_columns)
    return tabulate(rows, header, tablefmt="pipe", disable_numparse=True, colalign=alignment)


@functools.lru_cache(maxsize=4096)
def _line(words: str) -> str:
    return markdown_text(re.sub(r"[\r\n]+", " ", words))


def document(*tables: Table) -> str:
    """The tables one after another, and then each of their notes once."""
    parts = []
    for table in tables:
        parts.append(f"## {_line(table.title)}")
        for heading, rows in table.sections():
            if heading:
                parts.append(f"### {_line(heading)}")
            lines = [[_line(str(item)) for item in row] for row in rows]
            parts.append(markdown_table(list(map(_line, table.header)), lines, table.text_columns))
    if notes := dict.fromkeys(_line(note) for table in tables for note in table.notes):
        parts.append("\n".join(notes))
    return "\n\n".join(parts) + "\n"
