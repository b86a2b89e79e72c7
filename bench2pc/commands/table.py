"""Prints a table of stored results, with the cells and measures that you name."""

import argparse

import msgspec

from bench2pc.commands import stored


def add_arguments(parser: argparse.ArgumentParser) -> None:
    stored.add_arguments(parser)
    words = "a measure such as cold_ms, or a role's own metric; once for each (default: total_ms and the bytes)"
    content = parser.add_mutually_exclusive_group()
    content.add_argument("--measure", metavar="NAME", action="append", default=[], help=words)
    words = "each family's best backend beside the enclave's best, in time and bytes in each view"
    content.add_argument("--families", action="store_true", help=words)
    parser.add_argument("--format", choices=("markdown", "csv", "latex"), default="markdown")


def execute(options: argparse.Namespace) -> int:
    from bench2pc.report import to_order

    cells, notices = stored.chosen(options)
    table = to_order.of_families(cells) if options.families else to_order.table(cells, options.measure)
    table = table.noting(*notices)
    if options.json:
        # Unlike `json`, this writes NaN as null.
        print(msgspec.json.encode({"title": table.title, "rows": table.data, "notes": table.notes}).decode())
    else:
        print(to_order.text(table, options.format), end="")
    return 0
