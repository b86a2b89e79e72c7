"""Builds a tree's own probe, with that tree's manifest, lock file and Cargo settings."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bench2pc.base.digests import file_sha256, fingerprint
from bench2pc.base.errors import UserError
from benchmarks.regression.repository import Files

_PROGRAM = "regression-probe"
_KEPT_BUILDS = 16
_SETTINGS = re.compile(r"RUSTC|RUSTFLAGS|CARGO_(ENCODED_RUSTFLAGS|PROFILE_.*|BUILD_.*|TARGET_.*_RUSTFLAGS)")

# Starting each function on a cache line keeps a change in one from shifting the loops of all that follow it.
# Cargo wraps only the workspace's crates, and keeps what it builds that way apart from the ordinary build. So the
# dependencies in target/ serve `make install` and both sides of the gate.
_WRAPPER = '#!/bin/sh\nexec "$@" -C llvm-args=-align-all-functions=6\n'


def stage(tree: Files, folder: Path) -> None:
    """Makes the folder hold just these files. Cargo goes by times, so only those that differ are written."""
    for path in list(folder.rglob("*")):
        if path.is_file() and str(path.relative_to(folder)) not in tree:
            path.unlink()
    for name, content in tree.items():
        path = folder / name
        if path.is_dir():
            shutil.rmtree(path)
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


class Builder:
    def __init__(self, checkout: Path) -> None:
        self.checkout, self.target = checkout, Path(os.environ.get("CARGO_TARGET_DIR") or checkout / "target").resolve()
        self.folder = self.target / "regression"
        self.lock = self.folder / "lock"

    def build(self, tree: Files, side: str) -> Path:
        """Needs the lock. Every tree is built in one place, so that equal sources give equal programs."""
        if not shutil.which("cargo"):
            raise UserError("cargo is not on PATH")
        program = self.folder / "builds" / self._key(tree)
        if not program.exists():
            print(f"Building the probe of {side}", file=sys.stderr, flush=True)
            stage(tree, self.folder / "tree")
            program.parent.mkdir(exist_ok=True)
            Path(shutil.copy(self._cargo(side), self.folder / "partial")).replace(program)
        program.touch()
        for old in sorted(program.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-_KEPT_BUILDS]:
            old.unlink()
        return program

    def _key(self, tree: Files) -> str:
        compiler = subprocess.run(["rustc", "-vV"], cwd=self.checkout.parent, capture_output=True, text=True).stdout
        settings = sorted(item for item in os.environ.items() if _SETTINGS.fullmatch(item[0]))
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        configs = [folder / "config.toml" for folder in (home, *(each / ".cargo" for each in self.checkout.parents))]
        outside = [file_sha256(path) for path in configs if path.is_file()]
        files = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in tree.items())
        return fingerprint(compiler, settings, outside, _WRAPPER, files)

    def _cargo(self, side: str) -> Path:
        tree, wrapper = self.folder / "tree", self.folder / f"rustc-{fingerprint(_WRAPPER)}"
        if not wrapper.exists():
            wrapper.write_text(_WRAPPER)
        wrapper.chmod(0o755)
        # `--workspace` gives the dependencies the features that they have in the product, yet builds only the probe's.
        command = ["cargo", "build", "--release", "--workspace", f"--bin={_PROGRAM}", "--quiet"]
        command += [f"--manifest-path={tree / 'Cargo.toml'}", f"--target-dir={self.target}"]
        command += [f"--config={path}" for path in tree.glob(".cargo/config.toml")]
        done = subprocess.run(
            [*command, "--message-format=json-render-diagnostics"],
            # From inside the checkout, the working tree's .cargo/ would apply to the base too.
            cwd=self.checkout.parent,
            env=os.environ | {"RUSTC_WORKSPACE_WRAPPER": str(wrapper)},
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            raise UserError(f"the probe of {side} does not build:\n{done.stderr.rstrip()}")
        messages = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
        return next(Path(each["executable"]) for each in messages if each.get("executable"))
