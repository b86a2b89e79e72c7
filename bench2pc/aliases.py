"""Keeps every import path and name of a released version working. No code of ours uses them."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# Where they were, where they are, and the modules or names: `old>new` where one was renamed too.
# A place is a package, a module, `module:Class` or `module:MAPPING`, or with a dot first, an instance's attribute.
MODULES = [
    ("", "base", "bundled digests disk errors locks networks programs temporary units"),
    ("", "records", "intervals provenance record"),
    ("", "testbed", "pauses"),
    ("", "testbed.local", "namespaces preflight"),
    ("", "workloads", "batches circuits sources tasks>study_source"),
    ("", "backends", "builds enclaves pccs runners whole_process"),
    ("", "trial", "calibration measures single>standalone"),
    ("builds", "backends.builds", "aby cache enclave study"),
    ("pipeline", "records", "journal"),
    ("report", "records", "stored"),
    ("testbed", "base", "tuning"),
    ("testbed", "testbed.local", "client conductor link netlink role sockets topology worker"),
]
NAMES = [
    ("testbed.local.conductor", "testbed.local.emulated", "observe"),
    ("workloads.circuits", "workloads.circuits", "Circuit>CircuitFile"),
    ("workloads.sources", "workloads.sources", "Source>CircuitSource"),
    ("workloads.study_source", "workloads.study_source", "Task>StudySource TaskCircuit>StudyFile"),
    ("workloads", "config.workload_text", "check_keys parse_workload"),
    ("backends", "backends.commands", "fill placeholders"),
    ("backends.runners", "records.cell", "label>backend_label"),
    ("backends.runners", "studies", "resolve_each resolve_for"),
    ("advisor.layouts", "advisor.layouts:LAYOUTS", "sgx yao gmw aby_yao>aby-yao aby_gmw>aby-gmw"),
    ("studies", "base.plugins", "part"),
    ("records.record", "records.cell", "circuit_label"),
    ("records.record", "trial.blank", "blank"),
    ("report.frames", "records.spreadsheet", "FORMULA"),
    ("compare.cells", "records.cell", "Key>CellKey"),
    ("testbed.local.client", "testbed.local.client", "Testbed>LocalTestbed"),
    ("pipeline.plan", "pipeline.plan", "Cell>PlannedCell"),
    ("pipeline.plan:Plan", ".paths", "results plots work submission file reserve_file report_marker"),
    ("pipeline.plan:Plan", ".paths", "circuit_file stats_file link_file job_marker journal_file"),
    ("pipeline.plan:Plan", "pipeline.done", "check_batches circuit records"),
    ("pipeline.plan:Plan", "pipeline.policy", "skip_bound_s to_do"),
    ("trial.measures", "records.record", "MAX_LATENESS>DEFAULT_TOLERANCE"),
    ("trial.standalone", "trial.standalone", "single_trial>run_alone"),
    ("studies.iron.report", "report.run", "metric"),
    ("studies.hybrid.workload", "workloads.integers", "check_range to_bits to_numbers"),
    ("studies.teefhe.workload", "workloads.integers", "to_bits to_numbers"),
]


def _rows(table: list[tuple[str, str, str]]) -> list[tuple[str, str, str, str]]:
    pairs = ((was, now, name.split(">")) for was, now, names in table for name in names.split())
    return [(f"bench2pc.{was}".rstrip("."), name[0], now, name[-1]) for was, now, name in pairs]


_MODULES = {f"{was}.{old}": f"bench2pc.{now}.{new}" for was, old, now, new in _rows(MODULES)}
_NAMES = _rows(NAMES)


def _found(place: str, name: str) -> Any:
    module, _, mapping = f"bench2pc.{place}".partition(":")
    names = vars(importlib.import_module(module))
    return (names[mapping] if mapping else names)[name]


def _add_names(module: ModuleType) -> None:
    """Each is looked up when it is first used, since it may now be in a higher layer."""
    moved = {old: (now, new) for was, old, now, new in _NAMES if was == module.__name__}

    def missing(name: str) -> Any:
        if name in moved:
            return _found(*moved[name])
        if (path := f"{module.__name__}.{name}") in _MODULES:
            return importlib.import_module(path)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    def member(now: str, new: str) -> property:
        if now.startswith("."):
            return property(lambda self: getattr(getattr(self, now[1:]), new))
        return property(lambda self: _found(now, new).__get__(self))

    vars(module)["__getattr__"] = missing
    for was, old, now, new in _NAMES:
        if was.startswith(f"{module.__name__}:"):
            setattr(getattr(module, was.partition(":")[2]), old, member(now, new))


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _MODULES:
            # The import system hands out whatever is here afterwards, so both paths give one module.
            sys.modules[module.__name__] = importlib.import_module(_MODULES[module.__name__])
        else:
            super().exec_module(module)
            _add_names(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in _MODULES:
            spec = importlib.util.find_spec(_MODULES[name])
        elif any(was.partition(":")[0] == name for was, *_ in _NAMES):
            spec = PathFinder.find_spec(name, path)
        else:
            return None
        assert spec and spec.origin
        return importlib.util.spec_from_file_location(name, spec.origin, loader=_Loader(name, spec.origin))


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    _add_names(sys.modules["bench2pc"])
