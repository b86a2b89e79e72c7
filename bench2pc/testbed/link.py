"""The process in the middle of the links, which captures and may be the delay line."""

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from bench2pc.base import programs
from bench2pc.base.errors import UserError


class LinkProcess:
    """It starts before the ports exist, and captures once `attach` has returned."""

    # Those that were killed, and whose rings the kernel may still be releasing.
    _ending: ClassVar[list[subprocess.Popen[bytes]]] = []

    def __init__(self, capture: Path, options: Sequence[str]) -> None:
        """`options` end with the interfaces, which are those of this thread's network namespace."""
        command = [str(programs.installed("bench2pc-netem")), "link", f"--pcap={capture}", *options]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)

    @property
    def pid(self) -> int:
        return self._process.pid

    def fileno(self) -> int:
        """Unasked, it is readable only once the process has ended."""
        assert self._process.stdout
        return self._process.stdout.fileno()

    def was_stopped(self) -> bool:
        return os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WCONTINUED | os.WNOHANG) is not None

    def attach(self) -> None:
        """Also waits until nothing is left of earlier trials' link processes."""
        self._ask("attach")
        while self._ending:
            with self._ending.pop() as process:
                process.wait()

    def end_phase(self, command: str) -> dict[str, Any]:
        """Returns the counts since the last phase. The command `stop` also completes the capture."""
        counts: dict[str, Any] = json.loads(self._ask(command))
        return counts

    def _ask(self, command: str) -> bytes:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):  # It has ended, and its last words say why.
            self._process.stdin.write(f"{command}\n".encode())
        if line := self._process.stdout.readline():
            return bytes(line)
        raise self.last_words()

    def last_words(self) -> UserError:
        return UserError(self._process.communicate()[1].decode(errors="replace").strip() or "the link process ended")

    def close(self) -> None:
        """Releasing a ring is two idle waits in the kernel, which the next trial's set-up can overlap."""
        self._process.kill()
        self._ending.append(self._process)
