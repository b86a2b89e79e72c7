"""What a record says about the machine and the code that made it."""

import ast
import functools
import os
import platform
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench2pc import __version__
from bench2pc.base import bundled, programs
from bench2pc.base.digests import file_sha256, fingerprint

_PACKAGE = bundled.PACKAGE
# The code that a trial runs through. The rest only asks for trials or reads records, so it sets no record aside.
_MEASURING = (
    *("trial/**/[!.]*.py", "testbed/**/[!.]*.py", "workloads/[!.]*.py", "pipeline/measure.py", "pipeline/links.py"),
    *(f"backends/{name}.py" for name in ("__init__", "commands", "enclaves", "parts", "runners", "whole_process")),
    *(f"base/{name}.py" for name in ("digests", "disk", "networks", "programs", "tuning")),
    *("records/calibration.py", "records/derived.py", "records/fields.py"),
)
# Machines that agree in these conditions are of one kind.
KIND = ("cpu", "cores", "kernel", "huge_pages")
# What `harness` gives.
HARNESS = ("version", "python", "harness_hash", "netem_sha256", "circuitgen_sha256")
# What /proc/cpuinfo says of a processor's design on x86, Arm, RISC-V and POWER, and the word for each.
_DESIGN = {
    **{"vendor_id": "vendor", "cpu family": "family", "model": "model", "stepping": "stepping"},
    **{f"CPU {name}": name for name in ("implementer", "part", "variant", "revision")},
    **{name: name for name in ("mvendorid", "marchid", "mimpid", "revision")},
}


def processor(cpuinfo: str) -> str:
    """Its name, with its design: a cloud gives one name, such as "AMD EPYC", to several generations.

    Where the cores are of several designs, it has each.
    """
    found = set()
    for core in cpuinfo.split("\n\n"):
        said = dict(re.findall(r"^(.+?)[ \t]*: (.+?)[ \t]*$", core, re.MULTILINE))
        if "processor" in said:
            name = said.get("model name") or said.get("cpu") or platform.machine()
            design = ", ".join(f"{word} {said[key]}" for key, word in _DESIGN.items() if key in said)
            found.add(f"{name} ({design})" if design else name)
    return " and ".join(sorted(found)) or platform.machine()


def processor_of(record: Mapping[str, Any]) -> str | None:
    """Where `cpu` has no design, only the machine can show that another record's processor is the same."""
    cpu, machine_id = record.get("cpu"), record.get("machine_id")
    if not cpu or not machine_id or record.get("cluster") or any(f"({word} " in cpu for word in _DESIGN.values()):
        return cpu
    return f"{cpu} of machine {machine_id[:8]}"


@functools.cache
def machine() -> dict[str, Any]:
    return {
        "cpu": processor(Path("/proc/cpuinfo").read_text()),
        "cores": len(os.sched_getaffinity(0)),
        "kernel": platform.release(),
    }


@functools.cache
def _machine_id() -> str | None:
    """Tells apart machines of one make and name. The id itself is confidential, and records get published."""
    path = Path("/etc/machine-id")
    secret = path.read_text().strip() if os.access(path, os.R_OK) else ""
    return fingerprint("bench2pc", secret) if secret else None


def _code(folder: Path, files: Iterable[Path]) -> str:
    """Comments, docstrings and layout cannot change a measurement, so they do not change this hash."""

    def meaning(path: Path) -> str:
        tree = ast.parse(path.read_bytes())
        holders: list[Any] = [tree]
        for holder in holders:
            if ast.get_docstring(holder) is not None:
                del holder.body[0]
            holders += [each for each in holder.body if isinstance(each, ast.ClassDef | ast.FunctionDef)]
        return ast.dump(tree)

    digests = {
        str(path.relative_to(folder)): meaning(path) if path.suffix == ".py" else file_sha256(path) for path in files
    }
    return fingerprint(digests)


@functools.cache
def _python_code() -> str:
    """Read once, as the code itself is."""
    return _code(_PACKAGE, (path for pattern in _MEASURING for path in _PACKAGE.glob(pattern)))


@functools.cache
def study_code(study: str) -> str:
    """Its Python and YAML files that can change a measurement. Its programs are hashed as they are built."""
    folder = bundled.path("studies") / study
    files = (path for pattern in ("[!.]*.py", "[!.]*.yaml") for path in folder.rglob(pattern))
    return _code(
        folder, (each for each in files if Path(each.relative_to(folder).parts[0]).stem not in ("report", "targets"))
    )


def harness() -> dict[str, str]:
    return {
        "version": __version__,
        "python": platform.python_version(),
        "harness_hash": _python_code(),
        "netem_sha256": file_sha256(programs.installed("bench2pc-netem")),
        "circuitgen_sha256": file_sha256(programs.installed("circuitgen")),
    }


def _huge_pages() -> str:
    """Whether the kernel gives them to our own programs, which ask (`madvise`), or to all (`always`)."""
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
