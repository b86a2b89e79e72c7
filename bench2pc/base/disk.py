"""Writes files that are either whole or absent, and tells a full disk from other failures."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench2pc.base.errors import UserError

PARTIAL = ".partial"
# With less room than this, a program's failure is put down to the disk.
_LEAST_FREE_BYTES = 256 << 10
_FULL = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT)))


def says_full(words: object) -> bool:
    """Whether an error, or what a program printed, complains of a full disk."""
    return any(phrase in str(words) for phrase in _FULL)


def explain(error: Exception) -> str:
    """The error's message, with the remedy if it is a full disk."""
    remedy = "\nA disk is full. Make room and give the same command again: a run keeps its finished trials."
    return f"{error}{remedy}" if says_full(error) else str(error)


def require_room(*folders: Path) -> None:
    for folder in folders:
        with suppress(FileNotFoundError):
            usage = shutil.disk_usage(folder)
            # A file system without a limit may give its size as 0.
            if usage.total and usage.free < _LEAST_FREE_BYTES:
                raise UserError(f"{_FULL[0]}: {folder.absolute()} has {usage.free >> 10} KiB free")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """An error in writing does not say which file it is about."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path.absolute())
        raise


def tail(path: Path, most_bytes: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - most_bytes))
        return file.read(most_bytes).decode(errors="replace")


def sync(path: Path) -> None:
    """A file, or a folder's list of files."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with naming(path):
            os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder.
        if error.errno != errno.EINVAL or not path.is_dir():
            raise
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the file to write, which takes the place of `path` if all goes well."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        with naming(path):
            yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        sync(partial)
