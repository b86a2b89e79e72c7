"""The table of a run's provenance: when, where and with which programs it was measured."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from bench2pc.base.groups import distinct, grouped
from bench2pc.base.units import format_time
from bench2pc.cells.cell import available
from bench2pc.records.cell import backend_label
from bench2pc.records.record import Record
from bench2pc.report import notes
from bench2pc.report.run import Run
from bench2pc.report.table import Line, Table

_MACHINE = {"node": "node", "cpu": "processor", "cores": "cores", "kernel": "kernel", "huge_pages": "huge pages"}
_HOST = _MACHINE | {"python": "Python", "congestion_control": "TCP"}
_PROGRAMS = "SHA-256 of each program, or MRENCLAVE of each enclave"
# The groups in their order, each with the fields that it lists and their words.
_GROUPS = {
    "The run": {
        "link_type": "link type",
        "repetitions": "repetitions, at most",
        "precision": "precision",
        "budget_s": "budget of a cell",
        "timeout_s": "timeout",
        "attempts": "attempts of a trial, at most",
        "tolerance": "tolerance",
        "seed": "seed",
    },
    "The machine": _MACHINE | {"link_policy": "scheduling of the link", "role_policy": "scheduling of the roles"},
    "The hosts": {"bytes_from": "bytes counted by"},
    "Synthesis": {},
    "The frameworks": {},
    "The code": {
        "version": "bench2pc",
        "commit": "commit",
        "compilers": "compilers",
        "python": "Python",
        "harness_hash": "hash of the harness",
        "circuitgen_sha256": "SHA-256 of circuitgen",
        "netem_sha256": "SHA-256 of the delay line",
    },
    _PROGRAMS: {},
}
_WRITTEN: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("precision", "tolerance"), lambda share: f"{share * 100:g}%"),
    **dict.fromkeys(("budget_s", "timeout_s"), format_time),
}


def _facts(record: Record) -> Iterator[tuple[str, str, str]]:
    """Each with its group and its name."""
    label = backend_label(record["backend"], record.get("enclave_mode"), record.get("variant"))
    for group, own in _GROUPS.items():
        for field, name in own.items():
            if (value := record.get(field)) is not None:
                yield group, name, _WRITTEN.get(field, str)(value)
    if control := record.get("tcp", {}).get("congestion_control"):
        yield "The machine", "TCP congestion control", str(control)
    for host, facts in record.get("hosts", {}).items():
        yield (
            "The hosts",
            host,
            ", ".join(f"{name} {facts[field]}" for field, name in _HOST.items() if facts.get(field)),
        )
    if "synthesis" in record:
        yield "Synthesis", record["circuit"], json.dumps(record["synthesis"])
    if version := record.get("backend_version"):
        yield "The frameworks", label, version
    for name, digest in record.get("runner_files", {}).items():
        yield _PROGRAMS, f"{label}: {name.removeprefix('{program[').removesuffix(']}')}", digest


def table(run: Run) -> Table:
    """Where the records differ, it lists every value."""
    facts = []
    if starts := [start for cell in run.cells for start in cell.distinct("started_at")]:
        facts += [("The run", "first trial", min(starts)), ("The run", "last trial", max(starts))]
    facts += [("The run", "enclave mode", cell.enclave_mode) for cell in available(run.cells) if cell.enclave_mode]
    facts += distinct(fact for record in run.records for fact in _facts(record))
    if loads := [load for cell in run.cells for load in cell.distinct("load_average")]:
        facts.append(("The machine", "highest load average", f"{max(loads):.2f}"))
    in_order = sorted(distinct(facts), key=lambda fact: list(_GROUPS).index(fact[0]))
    lines = (
        Line(group, {"what": name}, {"value": ", ".join(value for *_, value in own)})
        for (group, name), own in grouped(in_order, lambda fact: fact[:2]).items()
    )
    return Table.of("provenance", "Provenance", lines, notes.backends(run.cells))
