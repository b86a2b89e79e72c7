"""The `bench2pc` command. Exit status: 0 for success, 1 for a failed trial or a regression, 2 for bad input."""

import argparse
import importlib
import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from bench2pc import __version__
from bench2pc.base import disk, temporary
from bench2pc.base.errors import UserError

# Each is a module of `commands`, whose docstring is its help.
_COMMANDS = (
    *("run", "trial", "trace", "plan", "report", "table", "plot", "advise", "compare"),
    *("link", "doctor", "enclave", "collateral", "check-sgx", "agent"),
)
_WITH_TEMPORARY_FILES = ("run", "trial", "trace", "plan", "advise", "link", "doctor", "collateral", "check-sgx")


@contextmanager
def _ending_as_on_ctrl_c() -> Iterator[None]:
    """SIGTERM and SIGHUP then clean up too. One that is ignored, as under `nohup`, stays so."""

    def terminate(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    signals = (signal.SIGTERM, signal.SIGHUP) if threading.current_thread() is threading.main_thread() else ()
    heeded = [number for number in signals if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="bench2pc", description="Compares two-party computation in an SGX enclave with Yao's protocol and GMW."
    )
    parser.add_argument("--version", action="version", version=f"bench2pc {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        module = importlib.import_module(f"bench2pc.commands.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(execute=module.execute, temporary=name in _WITH_TEMPORARY_FILES)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _ending_as_on_ctrl_c(), temporary.gathered() if options.temporary else nullcontext():
            return int(options.execute(options))
    except (UserError, OSError) as error:
        last_words, status = f"bench2pc: {disk.explain(error)}", 2
    except KeyboardInterrupt as interrupt:
        last_words, status = "\nbench2pc: interrupted", 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    # The terminal may be gone, or the log on the disk that is full.
    with suppress(OSError):
        print(last_words, file=sys.stderr)
    return status
