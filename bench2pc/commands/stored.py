"""The options with which `table` and `plot` choose cells from stored results."""

import argparse
from pathlib import Path

from bench2pc.cells import gather
from bench2pc.cells.cell import Cell
from bench2pc.records import stored


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a run's results, such as results/quick")
    for axis in ("backend", "circuit", "network"):
        words = f"only this {axis}, or those that match this pattern; once for each"
        parser.add_argument(f"--{axis}", metavar="NAME", action="append", default=[], help=words)


def chosen(options: argparse.Namespace) -> tuple[list[Cell], list[str]]:
    """Also returns what must be said of the folder, such as that its run has not ended."""
    from bench2pc.report import to_order

    records = stored.load(options.folder)
    return to_order.chosen(gather.cells(records), options.backend, options.circuit, options.network), records.notices
