"""Finds the compiled programs that come with bench2pc, and runs them."""

import functools
import os
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench2pc.errors import UserError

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


def run_tethered(
    command: Sequence[str | Path], stdin_text: str | None = None, timeout_s: float | None = None, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Like `subprocess.run` on text, but nothing that the command starts outlives this call, or this process."""
    tether: list[str | Path] = [installed("bench2pc-netem"), "tether", f"--parent={os.getpid()}", "--"]
    stdin = subprocess.DEVNULL if stdin_text is None else subprocess.PIPE
    with subprocess.Popen([*tether, *command], stdin=stdin, text=True, errors="replace", **options) as process:
        try:
            printed = process.communicate(stdin_text, timeout_s)
        finally:
            process.terminate()
            process.wait()
    return subprocess.CompletedProcess(command, process.returncode, *printed)


def run(name: str, *arguments: str | Path, stdin: str = "", tethered: bool = True) -> str:
    """Runs an installed program and returns what it printed. Its complaint becomes a UserError.

    A tether costs a millisecond, which a program that ends at once and writes nothing can save.
    """
    command = [installed(name), *arguments]
    if tethered:
        done = run_tethered(command, stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    else:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise UserError(done.stderr.strip().removeprefix(f"{name}: ") or f"{name} ended with status {done.returncode}")
    return done.stdout
