"""Runs one side's probe, for a time or under callgrind for an instruction count.

Valgrind hides the processor features that it lacks, such as VAES and the SHA instructions, so only the time covers code
that needs them.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError

BASE, WORKING = "the base", "the working tree"
_ROUNDS = 3
_TIMEOUT_S = 120
_SPAN = "regression_probe_span"
# Callgrind counts each byte of a `rep movsb` or `rep stosb` as an instruction, so glibc is kept from using them.
_NO_REP = ":".join(f"glibc.cpu.x86_rep_{name}_threshold={1 << 40}" for name in ("movsb", "stosb"))


class WorkingTreeError(UserError):
    """A workload of the working tree failed, or gave a wrong output. Unlike the base's, that fails the gate."""


@dataclass(frozen=True)
class Probe:
    side: str
    program: Path
    scratch: Path

    def workloads(self) -> dict[str, dict[str, Any]]:
        """What it says that one round of each computes. A wrong output shows here, before anything is measured."""
        names = self._run([self.program, "list"], "list")
        reports = {name: self._run([self.program, name, "1"], name) for name in names}
        return {name: {key: own[key] for key in own if key != "rounds_ns"} for name, own in reports.items()}

    def time_ms(self, workload: str) -> float:
        """The fastest round of a fresh process: whatever disturbs a round only adds to it."""
        # Where a file's pages lie in memory can favour it for as long as it is cached, so each process gets a new
        # copy. The path is the same for both sides, since its length moves the stack.
        copy = Path(shutil.copy(self.program, self.scratch / "probe"))
        try:
            return float(min(self._run([copy, workload, str(_ROUNDS)], workload)["rounds_ns"])) / 1e6
        finally:
            copy.unlink()

    def instructions(self, workload: str) -> int:
        """Of one round, over all threads."""
        with tempfile.NamedTemporaryFile(dir=self.scratch) as profile:
            command = ["valgrind", "--tool=callgrind", "--quiet", "--collect-atstart=no", f"--toggle-collect={_SPAN}"]
            # The probe turns it on when its preparation is over, but knows how only on x86-64.
            command += ["--instr-atstart=no"] if platform.machine() == "x86_64" else []
            command += [f"--callgrind-out-file={profile.name.replace('%', '%%')}", str(self.program), workload, "1"]
            try:
                self._run(command, f"{workload} under valgrind", GLIBC_TUNABLES=_NO_REP)
            except UserError as error:
                raise UserError(f"{error}\nINSTRUCTIONS=no gates on time alone") from None
            total = re.search(rb"^totals: (\d+)", Path(profile.name).read_bytes(), re.MULTILINE)
        if not total or not int(total[1]):
            raise UserError(f"callgrind counted nothing for {self.side}: does its release profile strip symbols?")
        return int(total[1])

    def _run(self, command: Sequence[str | Path], what: str, **variables: str) -> Any:
        failure = WorkingTreeError if self.side == WORKING else UserError
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | variables,
                timeout=_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise failure(f"{what} did not finish in {_TIMEOUT_S} s for {self.side}") from None
        if done.returncode != 0:
            words = done.stderr[-2000:].decode(errors="replace").strip()
            raise failure(f"{what} failed for {self.side}, with status {done.returncode}: {words}")
        return json.loads(done.stdout)
