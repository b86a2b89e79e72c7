"""What a record says about the machine and the code that made it."""

import functools
import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench2pc import __version__, programs
from bench2pc.digests import file_sha256


@functools.cache
def machine() -> dict[str, Any]:
    """Trials are pooled only where all of this is the same."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "kernel": platform.release(),
    }


def harness() -> dict[str, str]:
    return {"version": __version__, "netem_sha256": file_sha256(programs.installed("bench2pc-netem"))}


def _huge_pages() -> str:
    """Whether the kernel gives them to our own programs, which ask (`madvise`), or to ABY too (`always`)."""
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    chosen = re.search(r"\[(\w+)\]", setting.read_text()) if setting.exists() else None
    return chosen[1] if chosen else "never"


def now() -> dict[str, Any]:
    return {
        "started_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "load_average": os.getloadavg()[0],
        "huge_pages": _huge_pages(),
        "node": platform.node(),
        "python": platform.python_version(),
        **machine(),
        **harness(),
    }
