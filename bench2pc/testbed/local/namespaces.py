"""Linux namespaces that have no name: each lives as long as a descriptor or a process holds it.

So nothing can be left behind, however the harness ends. Uses the standard library alone.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000


def _call(name: str, *arguments: int) -> None:
    # `os` has these calls only from Python 3.12.
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def unshare(flags: int) -> None:
    _call("unshare", flags)


def enter_user_namespace() -> None:
    """Leaves the machine's network for good, as root of a new user namespace. The process must have one thread."""
    user, group = os.geteuid(), os.getegid()
    unshare(CLONE_NEWUSER | CLONE_NEWNET)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    Path("/proc/self/gid_map").write_text(f"0 {group} 1")


def write_sysctl(name: str, value: str) -> None:
    """Sets a `net.` setting of this thread's network namespace."""
    Path("/proc/sys", *name.split(".")).write_text(value)


def _current() -> int:
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextmanager
def _returning() -> Iterator[None]:
    home = _current()
    try:
        yield
    finally:
        _call("setns", home, CLONE_NEWNET)
        os.close(home)


class NetworkNamespace:
    """A new, empty network namespace. It lasts until `stack` is closed and the last process in it has ended."""

    def __init__(self, stack: ExitStack) -> None:
        with _returning():
            unshare(CLONE_NEWNET)
            self.descriptor = _current()
        stack.callback(os.close, self.descriptor)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets and processes that this thread creates meanwhile belong to the namespace."""
        with _returning():
            _call("setns", self.descriptor, CLONE_NEWNET)
            yield
