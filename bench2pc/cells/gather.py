"""Sorts records into cells, in one pass, and keeps only as much of each as analysis needs."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from bench2pc.base import networks
from bench2pc.base.groups import distinct, grouped
from bench2pc.cells.cell import Attempt, Cell
from bench2pc.records.cell import POOLED
from bench2pc.records.fields import MEASURES
from bench2pc.records.provenance import processor_of
from bench2pc.records.record import Record

# A cell has the medians of these too.
SETTINGS = (
    *("evaluations", "security_bits", "security_parameter", "clock_uncertainty_ms"),
    *("dcap_verify_ms", "dcap_quote_bytes", "dcap_collateral_bytes"),
)
_OF_A_CELL = list(itertools.takewhile(lambda name: name != "key", (each.name for each in fields(Cell))))
_OF_AN_ATTEMPT = (
    *MEASURES,
    *SETTINGS,
    *("status", "detail", "steady_detail", "repetition", "started_at", "link_missed", "tolerated", "bytes_from"),
    *("pilot", "stopped_by", "timeout_s", "tolerance", "lower_bound_ms", "threads", "derived", "sharings"),
    *("node", "cores", "kernel", "huge_pages", "link_policy", "role_policy", "load_average"),
)
_NOT_METRICS = frozenset((*_OF_AN_ATTEMPT, "cpu", "further_evaluate_ms"))


def key(record: Record) -> tuple[Any, ...]:
    """Within one run the names tell the rest, but several runs may give one name to unlike things."""
    seats = (record.get("owners"), record.get("receivers"), record.get("input_groups"))
    return *map(record.get, (*POOLED, *networks.FIELDS, "code_hash")), repr(seats), processor_of(record)


def cells(records: Iterable[Record]) -> list[Cell]:
    """In the order of their first records."""
    attempts: dict[tuple[Any, ...], list[Attempt]] = {}
    found = []
    for record in records:
        if (own := key(record)) not in attempts:
            shared: dict[str, Any] = {name: record.get(name) for name in _OF_A_CELL}
            shared["parameters"] = record.get("parameters", {})
            found.append(Cell(**shared, key=own, attempts=attempts.setdefault(own, [])))
        attempts[own].append(_attempt(record))
    _name_alike(found)
    return found


def _name_alike(cells: list[Cell]) -> None:
    """A circuit has one name in all tables, and so has a network whose link was measured again."""
    marked = {cell.circuit for cell in cells if cell.one_party_input}
    links = {cell.network: cell.measured_link for cell in reversed(cells) if cell.measured_link}
    for rivals in grouped(cells, lambda cell: cell.job).values():
        machines = distinct(cell.machine for cell in rivals)
        for cell in rivals:
            cell.one_party_input, cell.measured_link = cell.circuit in marked, links.get(cell.network)
            cell.names_machine = len(machines) > 1 and cell.machine is not None


def _attempt(record: Record) -> Attempt:
    kept: dict[str, Any] = {name: value for name in _OF_AN_ATTEMPT if (value := record.get(name)) is not None}
    kept["cpu"] = processor_of(record)
    if "tolerance" not in kept and record.get("taken_ms") is not None:
        kept["tolerance"] = math.inf
    if further := record.get("further_evaluations"):
        kept["further_evaluate_ms"] = [ms for each in further if (ms := each.get("evaluate_ms")) is not None]
    # Only the reports of a trial that has a time were found sound. Of several roles' metrics, the largest counts.
    if "total_ms" in kept:
        for name, value in _reported(record, record.get("reports", {})):
            if isinstance(value, int | float) and name not in _NOT_METRICS:
                kept[name] = max(value, kept.get(name, value))
    return kept


def _reported(record: Record, reports: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, Any]]:
    """The roles' metrics, each party's time from `go`, and what a party counts as sent in each phase."""
    for report in reports.values():
        yield from (report.get("metrics") or {}).items()
    start_ns = min((each["total_ns"][0] for each in reports.values() if each.get("total_ns")), default=0)
    counters = record["traits"].get("phase_bytes")
    for party, role in enumerate(record["party_roles"]):
        report = reports.get(role, {})
        if report.get("total_ns"):
            yield f"party{party}_ms", (report["total_ns"][1] - start_ns) / 1e6
        if counters:
            metrics = report.get("metrics") or {}
            yield f"party{party}_setup_sent_bytes", metrics.get(counters["setup"])
            yield f"party{party}_online_sent_bytes", metrics.get(counters["online"])
