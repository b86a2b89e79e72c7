"""The comparison with the thesis as tables. A column is either measured or published, and says which."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from bench2pc.base.units import format_number, format_time
from bench2pc.records.intervals import LEAST_FOR_RATIO
from bench2pc.report import captions
from bench2pc.report.frames import medians_of, rows_of
from bench2pc.report.published import matching, thesis
from bench2pc.report.published.comparison import beside
from bench2pc.report.published.findings import NEARLY_ALL, claims
from bench2pc.report.published.verdicts import TOLERANCE
from bench2pc.report.statistics import CLEAR_FACTOR
from bench2pc.report.table import Table
from bench2pc.report.tables import no_number

_YAO_AND_GMW = "The thesis's Yao and GMW are ABY's."


def tables(trials: pd.DataFrame, summary: pd.DataFrame) -> list[Table]:
    """The claims first, then the values side by side. Only those that the run has cells for."""
    if not (found := matching.matches(summary)):
        return []
    values = beside(summary)
    made = [
        _claims(claims(trials, summary), found),
        *(_time(values, link) for link in thesis.LINKS),
        _bytes(values),
        _enclave(values),
        _one_time(values),
        _universal(found),
    ]
    return [table for table in made if table.rows]


def _source(values: pd.DataFrame) -> str:
    numbers = sorted(set(values["table"]), key=lambda number: int(number.partition(".")[2]))
    return f"Published: table{'s' * (len(numbers) > 1)} {', '.join(numbers)} of {thesis.SOURCE}."


def _conditions(cells: pd.DataFrame) -> list[str]:
    return [f"Link type: {', '.join(cells['link_type'].unique())}.", *captions.caveats(cells)]


def _time_conditions(cells: pd.DataFrame) -> list[str]:
    simulated = any(map(captions.lacks_hardware, medians_of(cells)))
    bound = ["Without SGX hardware, the enclave's compute time is only a lower bound."] * simulated
    return _conditions(cells) + bound + captions.closing_handshakes(cells)


def _claims(judged: pd.DataFrame, found: Sequence[matching.Match]) -> Table:
    columns = {"claim": "claim", "verdict": "verdict", "published": "published", "measured": "measured with ABY"}
    if judged["own_code"].any():
        columns["own_code"] = "measured with our own code, not ABY"
    if judged["today"].any():
        columns["today"] = "left against the best of today's protocols"
    columns["why"] = "why"
    rows = [[f"{place}. {row[0]}", *row[1:]] for place, row in enumerate(judged[list(columns)].to_numpy().tolist(), 1)]
    notes = [
        f"A ratio is the other protocol's cost over the enclave's, with its 95% interval. {_YAO_AND_GMW} So every "
        f"verdict is on aby-yao and aby-gmw. Published ratios are recomputed from the tables of {thesis.SOURCE}.",
        f"A factor holds if our whole interval is within a factor of {TOLERANCE} of it, and changes if none of it is. "
        f"Four orders of magnitude is 10,000 to 100,000, and nearly every cell is {NEARLY_ALL:.0%} of them. With fewer "
        f"than 3 trials, the extremes stand in for the interval, for times widened {CLEAR_FACTOR}-fold each way.",
        *_time_conditions(pd.DataFrame([match.cell for match in found])),
    ]
    return Table("published-claims", "The thesis's claims", list(columns.values()), rows, len(columns), notes)


def _published(row: Any) -> str:
    return "timeout" if math.isnan(row["published"]) else captions.number(row["published"], row["metric"])


def _measured(row: Any) -> str:
    if math.isnan(row["measured"]):
        return no_number(row) if row["metric"] == "total_ms" or row["status"] == "ok" else str(row["status"])
    few = f"n = {row['n']}" if row["n"] < LEAST_FOR_RATIO else ""
    return captions.flagged(captions.number(row["measured"], row["metric"]), (few, row["mishaps"]), "; ")


def _side_by_side(values: pd.DataFrame, heading: Callable[[Any], str]) -> tuple[list[str], list[list[str]]]:
    """A row for each circuit. Each published column, named by `heading`, is followed by its measured ones.

    Where several cells are the same one of the thesis, each is shown.
    """
    columns: dict[str, dict[str, None]] = {}
    entries: dict[str, dict[str, dict[str, None]]] = {}
    for row in rows_of(values):
        published = f"{heading(row)}, published"
        measured = f"{heading(row).replace(row['backend'], row['label'], 1)}, measured"
        columns.setdefault(heading(row), {published: None})[measured] = None
        entry = entries.setdefault(row["thesis_circuit"], {})
        entry[published] = {_published(row): None}
        entry.setdefault(measured, {})[_measured(row)] = None
    order = sorted(columns, key=lambda name: thesis.BACKENDS.index(name.split()[0]))
    header = [name for group in order for name in columns[group]]
    rows = [[circuit, *("; ".join(entry.get(name, ())) for name in header)] for circuit, entry in entries.items()]
    return ["circuit", *header], rows


def _first_link(values: pd.DataFrame) -> pd.DataFrame:
    """For a measure that the thesis gives once for both links: the cells on LAN, or on WAN if LAN has no number."""
    rank = values["measured"].isna() * 2 + (values["link"] != "LAN")
    return values[
        rank == rank.groupby([values[name] for name in ("thesis_circuit", "label", "metric")]).transform("min")
    ]


def _time(values: pd.DataFrame, link: str) -> Table:
    values = values[(values["metric"] == "total_ms") & (values["link"] == link)]
    notes = [
        f"Measured values are medians of total_ms, and published ones means. {_YAO_AND_GMW}",
        "The published time of sgx was added up from separate measurements of its two parties, on SGX hardware. "
        "For Boolean circuits it includes polling, and is an average over their structures and kinds.",
        f"A published timeout is after {format_time(thesis.TIMEOUT_S)}. A skipped cell was not run.",
        _source(values),
        *_time_conditions(values),
    ]
    title = f"Time beside the thesis's on {link} ({thesis.LINKS[link]}), in ms"
    return Table(f"published-time-{link.lower()}", title, *_side_by_side(values, lambda row: row["backend"]), 1, notes)


def _bytes(values: pd.DataFrame) -> Table:
    values = _first_link(values[values["metric"].isin(thesis.SIZE_COLUMN.values())])
    notes = [
        "As in the thesis, sgx is counted with its headers (wire_bytes), and ABY as payload (payload_bytes). "
        f"Measured values are medians on LAN, or on WAN where LAN has none. {_YAO_AND_GMW}",
        _source(values),
        *_conditions(values),
    ]
    columns = _side_by_side(
        values, lambda row: f"{row['backend']} {'with headers' if row['metric'] == 'wire_bytes' else 'payload'}"
    )
    return Table("published-bytes", "Traffic beside the thesis's, in bytes", *columns, 1, notes)


def _enclave(values: pd.DataFrame) -> Table:
    values = _first_link(values[values["metric"].isin(("load_ms", "evaluate_ms"))])
    notes = [
        "The published values are from SGX hardware at 1.1 GHz, with paging, and are averages over the kinds of gate. "
        "The published load leaves out reading the file, which ours includes. "
        "Measured values are medians on LAN, or on WAN where LAN has none.",
        _source(values),
        *_time_conditions(values),
    ]
    columns = _side_by_side(values, lambda row: f"{row['backend']} {row['metric'].removesuffix('_ms')}")
    return Table("published-enclave", "The enclave's steps beside the thesis's, in ms", *columns, 1, notes)


def _one_time(values: pd.DataFrame) -> Table:
    values = values[values["metric"] == "one_time_ms"].dropna(subset="measured")
    rows = [
        [str(label), str(link), format_number(cells["published"].iloc[0]), format_number(cells["measured"].median())]
        for (label, link), cells in values.groupby(["label", "link"], sort=False)
    ]
    notes = [
        "Measured values are medians over the cells' medians of one_time_ms, which includes connecting. "
        "The published attestation called Intel's attestation service over Wi-Fi. Ours calls no service, and without "
        "SGX hardware its evidence is not a real quote.",
        _source(values),
        *_time_conditions(values),
    ]
    title = "Attestation and base OTs beside the thesis's, in ms"
    return Table("published-one-time", title, ["backend", "link", "published", "measured"], rows, 2, notes)


def _universal(found: Sequence[matching.Match]) -> Table:
    rows = []
    for circuit, cell in {match.circuit: match.cell for match in found if match.circuit.is_universal}.items():
        switches, universal = thesis.universal_parts(circuit)
        counts = (circuit.size, switches + universal, cell["gates"], switches + 3 * universal, cell["and_gates"])
        rows.append([f"{count:,.0f}" for count in counts])
    header = ["n", "gates, published", "gates, ours", "ANDs, published", "ANDs, ours"]
    notes = [
        "Both are Valiant's construction, from different compilers. A switch counts as one AND, and a universal gate "
        "as three.",
        f"Published: table 5.1 of {thesis.SOURCE}.",
    ]
    return Table("published-universal", "Universal circuits beside the thesis's", header, rows, 0, notes)
