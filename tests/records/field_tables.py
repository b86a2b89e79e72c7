"""Writes the docs' tables of fields from the record's entries: python tests/records/field_tables.py"""

import re
from pathlib import Path

from bench2pc.records import record
from bench2pc.records.fields import COLUMNS, FIELDS

PAGES = [Path(__file__).parents[2] / "docs" / name for name in ("results.md", "method.md")]
# A comment names the class whose table follows it.
TABLE = re.compile(r"(<!-- fields: (\w+) -->\n\n)(?:\|.*\n)*")
_KINDS = {str: "text", float: "number", int: "integer", bool: "boolean", list: "list", dict: "object"}


def _row(name):
    field = FIELDS.get(name) or COLUMNS[name]
    kind = _KINDS.get(field.kind, "object" if name == "traits" else "any")
    return f"| `{name}` | {', '.join(filter(None, (kind, field.unit)))} | {field.column or ''} | {field.meaning} |\n"


def renewed(text):
    head = "| Field | Type and unit | Column | Meaning |\n| --- | --- | --- | --- |\n"
    return TABLE.sub(
        lambda found: found[1] + head + "".join(map(_row, getattr(record, found[2]).__annotations__)), text
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(renewed(page.read_text()))
