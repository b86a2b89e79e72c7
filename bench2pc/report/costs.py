"""The tables that say where the time and the bytes go. docs/results.md sets them beside the thesis's."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from bench2pc.records import traits
from bench2pc.records.record import Record
from bench2pc.report import captions, tables
from bench2pc.report.frames import PROTOCOL, medians_of, rows_of, with_one_party_input
from bench2pc.report.run import Run
from bench2pc.report.table import Table

_PARTIES = (0, 1)
_PHASES: tuple[Literal["setup", "online"], ...] = ("setup", "online")
_MEDIANS = "Each column is a median of its own, so the parts need not add up exactly."


def conditions(cells: pd.DataFrame, of_times: bool = True) -> list[str]:
    """The last notes of every table."""
    return [*(captions.time_caveats(cells) if of_times else captions.bytes_caveats(cells)), *captions.caveats(cells)]


def _by_cell(name: str, title: str, cells: pd.DataFrame, columns: Mapping[str, str], notes: Sequence[str]) -> Table:
    """A row for each cell. `columns` maps the measures to their headings."""
    cells = cells[cells["status"] != "unavailable"]
    columns = {column: heading for column, heading in columns.items() if cells[column].notna().any()}
    of_times = any("_ms" in column for column in columns)
    ends = [f"{column}_{end}" for column in columns for end in ("low", "high")]

    def row(cell: Any) -> list[str]:
        trials = tables.trial_count(cell, of_times)
        return [cell["subject"], cell["label"], trials, *(captions.number(cell[each], each) for each in columns)]

    return Table(
        name,
        title,
        ["circuit", "backend", "trials", *columns.values()],
        list(map(row, medians_of(cells))) if columns else [],
        2,
        [*notes, *tables.legend(cells), *conditions(cells, of_times)],
        cells["heading"].tolist() if columns else [],
        cells[[*tables.IDENTITY, *columns, "lower_bound_ms", *filter(cells.columns.__contains__, ends)]],
    )


def circuits(run: Run) -> Table:
    columns = {
        "gates": "gates",
        "and_gates": "ANDs",
        "and_depth": "AND depth",
        "inputs": "input bits",
        "programming_bits": "programming bits",
        "outputs": "output bits",
    }
    data = run.trials[["circuit", *columns, "circuit_hash"]].drop_duplicates(["circuit", "circuit_hash"])
    if not (data["programming_bits"].astype("float64") > 0).any():
        del columns["programming_bits"]
    data = with_one_party_input(data, run.summary)
    rows = [[captions.circuit(row), *(captions.number(row[each], each) for each in columns)] for row in rows_of(data)]
    notes = ["Sizes are of one instance.", *conditions(run.cells, of_times=False)]
    return Table("circuits", "The circuits", ["circuit", *columns.values()], rows, 1, notes, data=data)


def one_time(run: Run) -> Table:
    """This work does not depend on the circuit, so all circuits' trials are pooled."""
    keys = ["backend", "enclave_mode", "variant", "network", "link_type", "cpu", "kernel"]
    trials = run.trials[(run.trials["status"] == "ok") & run.trials["one_time_ms"].notna()]
    trials = trials.astype({"one_time_payload_bytes": "float64"}).assign(cell=run.cell_of_trial[trials.index])
    columns = {
        "n": ("one_time_ms", "count", "trials"),
        "one_time_ms": ("one_time_ms", "median", "median ms"),
        "one_time_ms_min": ("one_time_ms", "min", "least ms"),
        "one_time_ms_max": ("one_time_ms", "max", "most ms"),
        "one_time_payload_bytes": ("one_time_payload_bytes", "median", "payload bytes"),
        "enclave_create_ms": ("enclave_create_ms", "median", "creating the enclave ms"),
    }
    if trials["enclave_create_ms"].isna().all():
        del columns["enclave_create_ms"]
    statistics = {name: column[:2] for name, column in columns.items()}
    data = trials.groupby(keys, sort=False, dropna=False).agg(cell=("cell", "first"), **statistics).reset_index()
    cells = run.cells.loc[data.pop("cell")]
    several = len(data[["cpu", "kernel"]].drop_duplicates()) > 1
    rows = [
        [
            captions.backend(row) + f" on {row['cpu']}, {row['kernel']}" * several,
            *(captions.number(row[name], name) for name in columns),
        ]
        for row in rows_of(data)
    ]
    notes = [
        "Connecting, plus attestation or base OTs, over the ok trials of all circuits. "
        "The enclave is created before any party connects, so that is no part of the other columns."
    ]
    notes += captions.cold_caveats(run.cells)
    header = ["backend", *(heading for *_, heading in columns.values())]
    return Table(
        "one-time", "One-time costs", header, rows, 1, notes + conditions(cells), cells["heading"].tolist(), data
    )


def enclave(run: Run) -> Table:
    columns = {
        "load_ms": "load ms",
        "evaluate_ms": "evaluate ms",
        "total_ms": "total ms",
        "ecalls": "calls",
        "ecall_bytes": "bytes copied",
        "enclave_heap_bytes": "heap bytes",
    }
    notes = [
        "Load: reading the circuit and loading it into the enclave, before the total begins. "
        "Evaluate: the call that unpacks the inputs, evaluates and encrypts the results, which is part of the total. "
        "Calls into the enclave, and the bytes that they copied, are all those until the end of the first evaluation.",
    ]
    if run.cells["study"].notna().any():
        notes.append(
            "A study's page says what its load is. Its evaluate is all calls into the enclave after go, "
            "unless the page says otherwise."
        )
    return _by_cell("enclave", "The enclave's steps", run.cells[run.cells["enclave_mode"].notna()], columns, notes)


def phases(run: Run) -> Table:
    columns = {f"{name}_ms": name.replace("_", "-") for name in ("one_time", "load", *_PHASES, "total", "cold")}
    notes = [
        "Setup needs no input and online does. Together they are the total. An enclave has no setup. "
        "Cold is one-time, load and total together, and creating any enclave.",
        *captions.cold_caveats(run.cells),
        _MEDIANS,
    ]
    cells = run.cells[run.cells["timing"] == PROTOCOL]
    return _by_cell("phases", "Setup and online, and what comes before them, in ms", cells, columns, notes)


def own_timers(run: Run) -> Table:
    own_ms = run.metric("own_ms") if (run.cells["timing"] != PROTOCOL).any() else math.nan
    cells = run.cells.assign(own_ms=own_ms).dropna(subset="own_ms")
    columns = {"total_ms": "whole process", "own_ms": "its own timer"}
    notes = ["What a program's own timer covers is up to its makers. It is the greater of the two parties' times."]
    return _by_cell("own-timers", "Whole processes beside their own timers, in ms", cells, columns, notes)


def _of_parties(record: Record, counters: traits.PhaseBytes | None) -> dict[str, float]:
    """What only the roles' own reports say."""
    reports = record.get("reports", {})
    start_ns = min((each["total_ns"][0] for each in reports.values() if each.get("total_ns")), default=0)
    found = {}
    for party, role in enumerate(record["party_roles"][:2]):
        report = reports.get(role, {})
        if report.get("total_ns"):
            found[f"party{party}_ms"] = (report["total_ns"][1] - start_ns) / 1e6
        for phase in _PHASES:
            if counters and isinstance(size := (report.get("metrics") or {}).get(counters[phase]), int | float):
                found[f"party{party}_{phase}_sent_bytes"] = size
    return found


def by_party(run: Run) -> list[Table]:
    sent = {f"party{party}_{each}_sent_bytes": f"{each}, party {party}" for each in _PHASES for party in _PARTIES}
    rows, makers = [], dict[str, None]()
    for record, used in zip(run.records, run.reporting, strict=True):
        if counters := record["traits"].get("phase_bytes"):
            makers[f"{counters['counted_by']}'s"] = None
        rows.append(_of_parties(record, counters) if used else {})
    reported = pd.DataFrame(rows, columns=[*(f"party{party}_ms" for party in _PARTIES), *sent])
    cells = run.cells.join(reported.astype("float64").groupby(run.cell_of_trial).median())
    shares = {
        f"party{party}_{name}": f"party {party} {heading}"
        for party in _PARTIES
        for name, heading in (("ms", "ms"), ("sent_bytes", "sent"), ("received_bytes", "received"))
    }
    share_notes = [
        "A party's time is from go until it is done, and its bytes are TCP payload from the capture. "
        "With an enclave, each party talks to the enclave's host alone. "
        "A backend from the config has times here if its roles are named party0 and party1.",
        _MEDIANS,
    ]
    whose = captions.listing(makers or ["the roles'"])
    sent_notes = [
        f"These are {whose} own counters, as a capture cannot tell the phases apart. No other backend has them."
    ]
    counting = cells[cells["backend"].isin(cells.loc[cells["party0_setup_sent_bytes"].notna(), "backend"])]
    return [
        _by_cell("parties", "Each party's time and bytes", cells, shares, share_notes),
        _by_cell("phase-bytes", "Bytes that each party sends in setup and online", counting, sent, sent_notes),
    ]
