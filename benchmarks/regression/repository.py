"""What the gate asks of git."""

import io
import os
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

from bench2pc.base.errors import UserError

# A tree's files, by their paths from its root.
Files = dict[str, bytes]

_TIMEOUT_S = 120


@dataclass(frozen=True)
class Repository:
    root: Path

    def _output(self, *words: str) -> bytes:
        try:
            done = subprocess.run(
                ["git", "-C", self.root, *words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                timeout=_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise UserError(f"git {words[0]} did not finish in {_TIMEOUT_S} s") from None
        if done.returncode != 0:
            raise UserError(f"git {words[0]}: {' '.join(done.stderr.decode(errors='replace').split())}")
        return done.stdout

    def git(self, *words: str) -> str:
        return self._output(*words).decode(errors="replace").strip()

    def ask(self, *words: str) -> str | None:
        """For the commands whose failure means that there is no such thing."""
        try:
            return self.git(*words)
        except UserError:
            return None

    def commit(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    @property
    def shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository") == "true"

    @property
    def remote(self) -> str | None:
        remotes = self.git("remote").split()
        return "origin" if "origin" in remotes else next(iter(remotes), None)

    def committed_files(self, commit: str) -> Files:
        with tarfile.open(fileobj=io.BytesIO(self._output("archive", "--format=tar", commit))) as archive:
            return {each.name: file.read() for each in archive if each.isfile() and (file := archive.extractfile(each))}

    def working_files(self) -> Files:
        """As they are on disk, with the new ones that git does not ignore."""
        names = os.fsdecode(self._output("ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0")
        paths = {name: self.root / name for name in names}
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file() and not path.is_symlink()}
