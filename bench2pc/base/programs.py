"""Finds the compiled programs that come with bench2pc, and runs them."""

import functools
import os
import re
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError

INSTALLED = ("circuitgen", "sgx2pc", "bench2pc-builtin", "bench2pc-netem")


@functools.cache
def _script_folders() -> list[str]:
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    return [sysconfig.get_path("scripts", scheme) for scheme in schemes]


def installed(name: str) -> Path:
    """The program of this installation. One of the same name on PATH could be of another version."""
    for folder in _script_folders():
        path = Path(folder, name)
        if os.access(path, os.X_OK):
            return path
    raise UserError(f"{name} is missing from this installation: run `make` in a checkout, or `pip install .`")


def tether() -> list[str]:
    """The words to put before a command, so that nothing it starts outlives this process."""
    return [str(installed("bench2pc-netem")), "tether", f"--parent={os.getpid()}", "--"]


def run_command(
    command: Sequence[str | Path],
    stdin_text: str | None = None,
    timeout_s: float | None = None,
    tethered: bool = True,
    **options: Any,
) -> subprocess.CompletedProcess[str]:
    """Like `subprocess.run` on text, but nothing that the command starts outlives this call, or this process.

    The tether that sees to it costs a millisecond or two, which a trial saves on our own short programs.
    """
    words = [*tether(), *command] if tethered else command
    stdin = subprocess.DEVNULL if stdin_text is None else subprocess.PIPE
    with subprocess.Popen(words, stdin=stdin, text=True, errors="replace", **options) as process:
        try:
            printed = process.communicate(stdin_text, timeout_s)
        finally:
            process.terminate()
            process.wait()
    return subprocess.CompletedProcess(command, process.returncode, *printed)


def run(name: str, *arguments: str | Path, stdin: str = "", tethered: bool = True) -> str:
    """Runs an installed program and returns what it printed. Its complaint becomes a UserError.

    The lines with which it shows progress are passed on as they come.
    """
    complaints: list[str] = []

    def listen(pipe: int) -> None:
        with os.fdopen(pipe, errors="replace") as lines:
            for line in lines:
                (sys.stderr.write if re.match(rf"{name}: after \d+ s: ", line) else complaints.append)(line)

    reading, writing = os.pipe()
    (listener := threading.Thread(target=listen, args=[reading], daemon=True)).start()
    try:
        command = [installed(name), *arguments]
        done = run_command(command, stdin, tethered=tethered, stdout=subprocess.PIPE, stderr=writing)
    finally:
        os.close(writing)
    listener.join()
    if done.returncode != 0:
        words = "".join(complaints).strip().removeprefix(f"{name}: ")
        raise UserError(words or f"{name} ended with status {done.returncode}")
    return done.stdout
