"""The options with which `table` and `plot` choose cells from stored results."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from bench2pc.records import stored
from bench2pc.records.packed import Packed

if TYPE_CHECKING:
    from bench2pc.report.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a run's results, such as results/quick")
    for axis in ("backend", "circuit", "network"):
        words = f"only this {axis}, or those that match this pattern; once for each"
        parser.add_argument(f"--{axis}", metavar="NAME", action="append", default=[], help=words)


def chosen(options: argparse.Namespace) -> "tuple[Run, list[str]]":
    """Also returns what must be said of the folder, such as that its run has not ended."""
    # pandas and matplotlib take over a second to import, which no other command needs to pay.
    from bench2pc.report import to_order
    from bench2pc.report.run import Run

    records = stored.load(options.folder)
    wanted = to_order.chosen(Run(records), options.backend, options.circuit, options.network)
    return Run(Packed(wanted)), records.notices
