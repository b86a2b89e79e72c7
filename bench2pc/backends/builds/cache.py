"""Keeps each build in a folder that is named after all that went into it."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from bench2pc.base import disk, locks, programs, temporary
from bench2pc.base.digests import file_sha256, fingerprint
from bench2pc.base.errors import UnavailableError, UserError

_LOG_TAIL_LINES = 25


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "bench2pc"


def require_tools(*names: str) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        raise UnavailableError(f"Building it needs {' and '.join(missing)} on PATH.")


def cached(name: str, inputs: Iterable[Path], make: Callable[[Path, Path], None]) -> Path:
    """Returns the folder that `make(scratch, folder)` has filled, now or for the same files before."""
    folder = root() / f"{name}-{fingerprint([(path.name, file_sha256(path)) for path in inputs])}"
    if folder.exists():
        return folder
    root().mkdir(parents=True, exist_ok=True)
    # A compiler would disturb another run's trials. Machines may share the cache, so that has a lock of its own.
    with locks.machine_to_ourselves(), locks.holding(root() / "lock"), temporary.folder(root()) as scratch:
        if not folder.exists():
            print(f"Building {name}, once, in {folder}", file=sys.stderr, flush=True)
            (built := scratch / "built").mkdir()
            make(scratch, built)
            for file in files_in(built):
                disk.sync(file)
            built.rename(folder)
    return folder


def run(*command: str | Path, cwd: Path, environment: Mapping[str, str] | None = None) -> str:
    """Runs one step of a build, and returns what it printed."""
    done = programs.run_command(
        command,
        cwd=cwd,
        env={**os.environ, **(environment or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode != 0:
        tail = "\n".join(done.stdout.splitlines()[-_LOG_TAIL_LINES:])
        # A full disk does not make a backend unavailable. It stops the command.
        disk.require_room(cwd)
        if complaint := next(filter(disk.says_full, done.stdout.splitlines()), None):
            raise UserError(f"a build in {cwd} failed: {complaint}")
        raise UnavailableError(f"Its build failed at `{shlex.join(map(str, command))}`:\n{tail}")
    return done.stdout


def files_in(*paths: Path) -> list[Path]:
    found = (file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    return [file for file in found if file.is_file()]
