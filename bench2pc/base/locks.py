"""Locks that the kernel releases when their holder ends, so none ever needs clearing by hand."""

import fcntl
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench2pc.base.errors import UserError

# A run that was killed holds its folder until the last of its processes is gone.
_DYING_S = 5.0


def _machine_lock() -> Path:
    """The same for every user, whatever their TMPDIR."""
    return Path(os.environ.get("BENCH2PC_LOCK") or "/tmp/bench2pc.lock")


def _open_machine_lock() -> int:
    # Only a new file is opened with O_CREAT, which the kernel may refuse on another user's file in /tmp.
    with suppress(FileExistsError):
        descriptor = os.open(_machine_lock(), os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o644)
        # Other users must be able to open it, whatever this one's umask.
        os.fchmod(descriptor, 0o644)
        return descriptor
    return os.open(_machine_lock(), os.O_RDONLY)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def machine_to_ourselves() -> Iterator[int]:
    """Waits until no other bench2pc on this machine is measuring, or doing work that would disturb a measurement.

    Yields the descriptor that holds the lock.
    """
    while True:
        descriptor = _open_machine_lock()
        try:
            if not _try_lock(descriptor):
                print("Waiting for another bench2pc on this machine to finish measuring", file=sys.stderr, flush=True)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # A file that was removed meanwhile keeps nobody out.
            if os.fstat(descriptor).st_nlink:
                yield descriptor
                return
        finally:
            os.close(descriptor)


def keep_machine_if_free() -> bool:
    """Whether it has got the machine, which this process then holds until it ends."""
    if not (held := _try_lock(descriptor := _open_machine_lock())):
        os.close(descriptor)
    return held


def machine_lock_identity() -> str:
    """The same in any two processes whose machine locks are one."""
    os.close(_open_machine_lock())
    status = _machine_lock().stat()
    return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {status.st_dev} {status.st_ino}"


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Waits for whoever else holds this file. NFS grants an exclusive lock only on a file that is open for writing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def claim_folder(folder: Path) -> int:
    """Keeps other runs out of a results folder for as long as the returned descriptor is open anywhere."""
    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + _DYING_S
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            os.close(descriptor)
            raise UserError(f"another run is writing to {folder}: wait for it, or give this one another name")
        time.sleep(0.02)
    return descriptor
