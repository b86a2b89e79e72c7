"""Tells a program that ran out of memory from one that failed otherwise."""

import re
import signal
from pathlib import Path

_COMPLAINTS = (
    "there is no memory for another",
    "does not fit in memory",
    # Rust, C++, Python and Java, and ENOMEM.
    r"memory allocation of \d+ bytes failed",
    "std::bad_alloc",
    r"MemoryError\b",
    "Cannot allocate memory",
)


def oom_kills() -> int:
    """How many processes the kernel has killed for want of memory, on the machine or in any cgroup."""
    match = re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE)
    return int(match[1]) if match else 0


def complains(words: str) -> bool:
    return any(re.search(each, words) for each in _COMPLAINTS)


def ran_out(status: int, words: str, new_oom_kills: int) -> bool:
    """`status` is as a shell gives it, so that a role behind a script counts too."""
    return (status != 0 and complains(words)) or (status == 128 + signal.SIGKILL and new_oom_kills > 0)
