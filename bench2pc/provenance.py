"""What a record says about the machine and the code that made it."""

import functools
import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench2pc import __version__, bundled, programs
from bench2pc.digests import file_sha256, fingerprint

_PACKAGE = Path(__file__).parent
# These parts only ask for trials or read their records, so changing them sets no record aside.
_NOT_MEASURING = ("advisor", "api.py", "checkout", "cli.py", "commands", "compare", "config", "report")
# Machines that agree in these conditions are of one kind.
KIND = ("cpu", "cores", "kernel", "huge_pages")


@functools.cache
def machine() -> dict[str, Any]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "kernel": platform.release(),
    }


@functools.cache
def _machine_id() -> str | None:
    """Tells apart machines of one make and name. The id itself is confidential, and records get published."""
    path = Path("/etc/machine-id")
    secret = path.read_text().strip() if os.access(path, os.R_OK) else ""
    return fingerprint("bench2pc", secret) if secret else None


@functools.cache
def _python_code() -> str:
    """Read once, as the code itself is."""
    names = sorted(path.relative_to(_PACKAGE) for path in _PACKAGE.rglob("[!.]*.py"))
    return fingerprint(
        [(str(name), file_sha256(_PACKAGE / name)) for name in names if name.parts[0] not in _NOT_MEASURING]
    )


@functools.cache
def study_code(study: str) -> str:
    """Its Python and YAML files that can change a measurement. Its programs are hashed as they are built."""
    folder = bundled.path("studies") / study
    names = sorted(path.relative_to(folder) for pattern in ("[!.]*.py", "[!.]*.yaml") for path in folder.rglob(pattern))
    measuring = (name for name in names if Path(name.parts[0]).stem not in ("report", "targets"))
    return fingerprint([(str(name), file_sha256(folder / name)) for name in measuring])


def harness() -> dict[str, str]:
    return {
        "version": __version__,
        "python": platform.python_version(),
        "harness_hash": _python_code(),
        "netem_sha256": file_sha256(programs.installed("bench2pc-netem")),
        "circuitgen_sha256": file_sha256(programs.installed("circuitgen")),
    }


def _huge_pages() -> str:
    """Whether the kernel gives them to our own programs, which ask (`madvise`), or to ABY too (`always`)."""
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    chosen = re.search(r"\[(\w+)\]", setting.read_text()) if setting.exists() else None
    return chosen[1] if chosen else "never"


def conditions() -> dict[str, Any]:
    """Trials are pooled only where all of this is the same."""
    return {"huge_pages": _huge_pages(), "node": platform.node(), "machine_id": _machine_id(), **machine(), **harness()}


def now() -> dict[str, Any]:
    return {
        "started_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "load_average": os.getloadavg()[0],
        **conditions(),
    }
