"""Fetches from a PCCS what parties need to verify an SGX machine's quotes. It is valid for about a month."""

import argparse
import json
from pathlib import Path

from bench2pc.backends import pccs
from bench2pc.commands import options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_pccs(parser)
    parser.add_argument("--quote", metavar="FILE", type=Path, help="a quote from the host (default: this machine's)")
    parser.add_argument("-o", "--output", metavar="FILE", type=shared.output_file, required=True)


def execute(options: argparse.Namespace) -> int:
    platform = pccs.platform_of(options.quote)
    collateral = pccs.fetch(options.pccs, platform["fmspc"], platform["ca"], options.cacert)
    options.output.write_text(json.dumps(collateral))
    summary = {"collateral": str(options.output), "fmspc": platform["fmspc"]}
    print(json.dumps(summary) if options.json else "Wrote {collateral}, for the platform {fmspc}".format_map(summary))
    return 0
