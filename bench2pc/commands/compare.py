"""Compares two result folders cell by cell, and exits with 1 on a regression."""

import argparse
import json
from pathlib import Path

from bench2pc.base import units
from bench2pc.commands.options import explained, output_file
from bench2pc.records.fields import TIMES

MEASURES = (*TIMES, "enclave_heap_bytes", "peak_rss_bytes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path, help="a run's results, such as results/quick")
    parser.add_argument("new", metavar="NEW", type=Path, help="another")
    parser.add_argument(
        "--measure",
        metavar="NAME",
        choices=MEASURES,
        default="total_ms",
        help=f"what is compared beside the bytes: {', '.join(MEASURES)} (default: total_ms)",
    )
    parser.add_argument(
        "--threshold",
        metavar="SHARE",
        type=explained(units.parse_share),
        default="10%",
        help="the growth beyond which a change is a regression (default: 10%%)",
    )
    parser.add_argument("--strict", action="store_true", help="exit with 1 also if a cell is undecided or missing")
    parser.add_argument("-o", "--output", metavar="FILE", type=output_file, help="write the Markdown here instead")


def execute(options: argparse.Namespace) -> int:
    from bench2pc.compare import comparison, render, runs

    found = comparison.compare(runs.read(options.old), runs.read(options.new), options.measure, options.threshold)
    if options.output:
        options.output.write_text(render.markdown(found), encoding="utf-8")
    if options.json:
        print(json.dumps(render.to_json(found)))
    else:
        print(render.headline(found) if options.output else render.markdown(found).rstrip())
    return int(bool(found.regressions or (options.strict and found.doubts)))
