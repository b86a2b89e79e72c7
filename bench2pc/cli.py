"""The `bench2pc` command. Exit status: 0 for success, 1 for a failed trial or a regression, 2 for bad input."""

import argparse
import io
import sys
from collections.abc import Sequence

from bench2pc import __version__
from bench2pc.commands import check_sgx, collateral, compare, doctor, enclave, link, run, trial
from bench2pc.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="bench2pc", description="Compares two-party computation in an SGX enclave with Yao's protocol and GMW."
    )
    parser.add_argument("--version", action="version", version=f"bench2pc {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (run, trial, compare, link, doctor, enclave, collateral, check_sgx):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].replace("_", "-"), help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(execute=module.execute)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = options.execute(options)
    except (UserError, OSError) as error:
        print(f"bench2pc: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nbench2pc: interrupted", file=sys.stderr)
        return 130
    return status
