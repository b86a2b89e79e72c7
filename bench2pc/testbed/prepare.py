"""Runs a backend's `prepare` commands, on the harness's machine or on a host."""

import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench2pc.base import programs
from bench2pc.testbed import memory
from bench2pc.testbed.launch import Observation


def failure(commands: Iterable[Sequence[str]], directory: Path, timeout_s: float) -> Observation | None:
    """How the trial ends, if one of them goes wrong. Each has the whole timeout."""
    start_ns = time.monotonic_ns()

    def ended(status: str, how: str) -> Observation:
        return Observation(status, f"a `prepare` command {how}", start_ns=start_ns, end_ns=time.monotonic_ns())

    for command in commands:
        oom_kills, is_ours = memory.oom_kills(), Path(command[0]).name in programs.INSTALLED
        try:
            done = programs.run_command(
                command, None, timeout_s, not is_ours, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
        except subprocess.TimeoutExpired:
            return ended("timeout", "did not finish")
        except OSError as error:
            return ended("failed", f"did not start: {error}")
        # A signal is counted as a shell does, and as the tether does.
        if status := 128 - done.returncode if done.returncode < 0 else done.returncode:
            cause = "out-of-memory" if memory.ran_out(status, done.stderr, memory.oom_kills() - oom_kills) else "failed"
            return ended(cause, f"ended with status {status}: {done.stderr[-1000:].strip()}")
    return None
