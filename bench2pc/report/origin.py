"""The table of a run's provenance: when, where and with which programs it was measured."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from bench2pc.base.groups import grouped
from bench2pc.base.units import format_time
from bench2pc.cells.cell import available
from bench2pc.records.cell import backend_label
from bench2pc.report import notes
from bench2pc.report.run import Run
from bench2pc.report.table import Table

_MACHINE = {"node": "node", "cpu": "processor", "cores": "cores", "kernel": "kernel", "huge_pages": "huge pages"}
_HOST = _MACHINE | {"python": "Python", "congestion_control": "TCP"}
_CODE = {
    "version": "bench2pc",
    "python": "Python",
    "harness_hash": "hash of the harness",
    "circuitgen_sha256": "SHA-256 of circuitgen",
    "netem_sha256": "SHA-256 of the delay line",
}
_RUN = ("started_at", "link_type", "repetitions", "precision", "budget_s", "timeout_s", "attempts", "tolerance", "seed")
_FIELDS = (*_RUN, *_MACHINE, *_CODE, "link_policy", "role_policy", "load_average", "tcp", "hosts", "bytes_from")


def _gathered(run: Run) -> tuple[dict[str, list[Any]], dict[str, Any], dict[str, dict[str, None]]]:
    """Each field's values, less those that repeat the one before, each circuit's synthesis, and programs' digests."""
    values: dict[str, list[Any]] = {field: [] for field in _FIELDS}
    syntheses, programs = {}, dict[str, dict[str, None]]()
    for record in run.records:
        cell = backend_label(record["backend"], record.get("enclave_mode"), record.get("variant"))
        for field, found in values.items():
            if (value := record.get(field)) is not None and (not found or value != found[-1]):
                found.append(value)
        if "synthesis" in record:
            syntheses[record["circuit"]] = record["synthesis"]
        for name, digest in (record.get("runner_files") or {}).items():
            programs.setdefault(f"{cell}: {name.removeprefix('{program[').removesuffix(']}')}", {})[digest] = None
    return values, syntheses, programs


def table(run: Run) -> Table:
    """Where the records differ, it lists every value."""
    rows: list[Sequence[str]] = []
    groups: list[str] = []
    values, syntheses, programs = _gathered(run)

    def add(group: str, name: str, found: Iterable[Any]) -> None:
        if words := ", ".join(dict.fromkeys(map(str, found))):
            rows.append((name, words))
            groups.append(group)

    if starts := values["started_at"]:
        add("The run", "first trial", [min(starts)])
        add("The run", "last trial", [max(starts)])
    add("The run", "enclave mode", filter(None, (cell.enclave_mode for cell in available(run.cells))))
    add("The run", "link type", values["link_type"])
    add("The run", "repetitions, at most", values["repetitions"])
    add("The run", "precision", (f"{share * 100:g}%" for share in values["precision"]))
    add("The run", "budget of a cell", map(format_time, values["budget_s"]))
    add("The run", "timeout", map(format_time, values["timeout_s"]))
    add("The run", "attempts of a trial, at most", values["attempts"])
    add("The run", "tolerance", (f"{share * 100:g}%" for share in values["tolerance"]))
    add("The run", "seed", values["seed"])
    for field, name in _MACHINE.items():
        add("The machine", name, values[field])
    add("The machine", "scheduling of the link", values["link_policy"])
    add("The machine", "scheduling of the roles", values["role_policy"])
    if loads := values["load_average"]:
        add("The machine", "highest load average", [f"{max(loads):.2f}"])
    add(
        "The machine",
        "TCP congestion control",
        (tcp["congestion_control"] for tcp in values["tcp"] if "congestion_control" in tcp),
    )
    for hosts in {json.dumps(each): each for each in values["hosts"]}.values():
        for host, own in hosts.items():
            words = ", ".join(f"{name} {own[field]}" for field, name in _HOST.items() if own.get(field))
            if (host, words) not in rows:
                add("The hosts", host, [words])
    for circuit, own in syntheses.items():
        add("Synthesis", circuit, [json.dumps(own)])
    add("The hosts", "bytes counted by", values["bytes_from"])
    for label, cells in grouped(run.cells, lambda cell: cell.label).items():
        add("The frameworks", label, filter(None, (cell.backend_version for cell in cells)))
    for field, name in _CODE.items():
        add("The code", name, values[field])
    for name, digests in programs.items():
        add("SHA-256 of each program, or MRENCLAVE of each enclave", name, digests)
    return Table("provenance", "Provenance", ["what", "value"], rows, 2, notes.backends(run.cells), groups)
