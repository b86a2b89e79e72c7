"""The words that every table and figure carries, so that none can be mistaken for something else."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import Any

import pandas as pd

from bench2pc.base.networks import REAL, Shape
from bench2pc.base.tuning import INITIAL_CWND
from bench2pc.base.units import count as count
from bench2pc.base.units import format_number
from bench2pc.records import traits
from bench2pc.records.cell import backend_label, marked_circuit, one_party_note
from bench2pc.records.record import DEFAULT_TOLERANCE
from bench2pc.report.frames import WHOLE_PROCESS, of_one_party, rows_of, traits_of

_MODES = {
    "native": "native: the enclave's code ran as an ordinary process, without SGX",
    "sgx-sim": "sgx-sim: the enclave ran in Intel's simulator, without SGX hardware",
}
VIEW_MEANINGS = {
    "cold_ms": "From cold: creating any enclave, connecting, attestation or base OTs, loading, and one evaluation.",
    "total_ms": "First: one evaluation, once connected.",
    "steady_ms": "Further: one more on the kept connection.",
    "online_ms": "Online: the first, less its setup.",
}
_MOST_LINKS = 4
LINK_MISSED = "link missed"
CLOCK = "clock uncertain"
LOWER_BOUND = (
    "Without SGX hardware, the enclave's compute time is only a lower bound: "
    "it has no memory encryption, no paging and no real transitions."
)


def listing(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def flagged(text: str, flags: Iterable[str], separator: str = ", ") -> str:
    """With the flags in brackets, if any has words."""
    words = separator.join(filter(None, flags))
    return f"{text} ({words})" if words else text


def span(values: Collection[Any], words: Callable[[Any], str] = format_number) -> str:
    """From the least to the greatest, or the one value if both read the same."""
    return " to ".join(dict.fromkeys((words(min(values)), words(max(values)))))


def number(value: float | None, column: str = "total_ms") -> str:
    """In the column's own unit, and by default with decimals. Empty if there is no value."""
    if value is None or pd.isna(value):
        return ""
    is_share = column.endswith("_per_instance")
    return format_number(value) if "_ms" in column or is_share else f"{value:,.0f}"


def at_least(cell: Any, column: str) -> str:
    """A cell's measure. Without SGX hardware, a time from cold is marked as a lower bound."""
    words = number(cell[column], column)
    return "\N{GREATER-THAN OR EQUAL TO}" * bool(words and column == "cold_ms" and lacks_hardware(cell)) + words


def duration(ms: float) -> str:
    return f"{format_number(ms / 1e3)} s" if ms >= 1e3 else f"{format_number(ms)} ms"


def bound(ms: float) -> str:
    """Rounded down, so that it is still a lower bound."""
    step = 10.0 ** (math.floor(math.log10(ms)) - 2)
    return duration(math.floor(ms / step) * step)


def factor(value: float) -> str:
    """Two digits are all that an estimate can claim."""
    return f"{value:.1f}" if value < 9.95 else f"{float(f'{value:.2g}'):,.0f}"


def ratio(row: Any) -> str:
    """A row's `ratio`, with its `low` and `high`."""
    if pd.isna(row["ratio"]):
        return ""
    interval = "no interval" if pd.isna(row["low"]) else f"{format_number(row['low'])} to {format_number(row['high'])}"
    return f"{format_number(row['ratio'])} ({interval})"


def circuit(row: Any) -> str:
    return marked_circuit(row["circuit"], bool(row.get("one_party_input")))


def backend(row: Any) -> str:
    return backend_label(
        row["backend"], *(row[key] for key in ("enclave_mode", "variant") if not pd.isna(row.get(key)))
    )


def lacks_hardware(row: Any) -> bool:
    """Whether the cell's enclave ran without SGX, so that its compute time is only a lower bound."""
    return isinstance(row["enclave_mode"], str) and row["enclave_mode"] in _MODES


def network(row: Any) -> str:
    if row.get("link_type") == REAL:
        measured = row.get("measured_link")
        return f"{row['network']}: real hosts" + f", measured {measured}" * isinstance(measured, str)
    if not (shape := Shape.of_row(row)):
        return f"{row['network']}: no shaping"
    return f"{row['network']}: {shape}, {row['link_type']}"


def caveats(summary: pd.DataFrame) -> list[str]:
    summary = summary[summary["status"] != "unavailable"]
    lines = [f"{_MODES[mode]}." for mode in summary["enclave_mode"].dropna().unique() if mode in _MODES]
    credits = {row["backend"]: traits_of(row).get("credit") for row in rows_of(summary.drop_duplicates("backend"))}
    # Built-in backends come first, in their own order.
    names = [name for name in dict.fromkeys([*traits.built_in_entries(), *credits]) if credits.get(name)]
    for credit in dict.fromkeys(credits[name] for name in names):
        lines.append(f"{listing(name for name in names if credits[name] == credit)}: {credit}")
    if "caveat" in summary:
        warned = summary[summary["caveat"].notna()]
        lines += dict.fromkeys(
            f"{name}: {text}" for name, text in zip(warned["backend"], warned["caveat"], strict=True)
        )
    return lines + adversaries(summary) + doubts(summary)


def adversaries(summary: pd.DataFrame) -> list[str]:
    if "adversary" not in summary or summary["adversary"].isna().all():
        return []
    groups = summary.groupby(summary["adversary"].fillna("not stated"))["backend"].unique()
    return [f"Adversary: {'; '.join(f'{kind} for {listing(names)}' for kind, names in groups.items())}."]


def doubts(summary: pd.DataFrame) -> list[str]:
    """What is known against the numbers themselves."""
    lines = []
    if "link_missed" in summary:
        for name, cells in summary.dropna(subset="link_missed").groupby("network", sort=False):
            which = "some cells" if len(cells) < (summary["network"] == name).sum() else "all cells"
            lines.append(f"{LINK_MISSED}: {which} on {name} ran on a link where {cells['link_missed'].iloc[0]}.")
    if "clock_doubt" in summary and summary["clock_doubt"].any():
        most = duration(summary.loc[summary["clock_doubt"], "clock_uncertainty_ms"].max())
        lines.append(f"{CLOCK}: the hosts' clocks could change the time by more than the tolerance, up to {most}.")
    if "hidden_xors" in summary and (names := summary.loc[summary["hidden_xors"] > 0, "circuit"].unique()).size:
        lines.append(f"{listing(names)}: XORs are spelt with ANDs, which all but an enclave pay for. See recover_xors.")
    if circuits := of_one_party(summary):
        lines.append(one_party_note(circuits))
    if "tolerated" in summary and (weaknesses := summary["tolerated"].dropna().unique()).size:
        lines.append(f"sgx-hw: the parties accepted a platform with these weaknesses: {'; '.join(weaknesses)}.")
    if "tolerance" in summary and (share := summary["tolerance"].max()) > DEFAULT_TOLERANCE:
        amount = "any amount" if math.isinf(share) else f"up to {share * 100:g}%"
        lines.append(f"The tolerance was raised: other programs or a late link may have added {amount} to an ok time.")
    return lines


def time_caveats(summary: pd.DataFrame) -> list[str]:
    """What a reader of times needs beside `caveats`."""
    measured = summary[summary["n"] > 0]
    lines = [LOWER_BOUND] * bool(measured["enclave_mode"].isin(list(_MODES)).any())
    if whole := dict.fromkeys(backend(row) for _, row in measured[measured["timing"] == WHOLE_PROCESS].iterrows()):
        lines.append(
            f"{listing(whole)}: timed from the programs' start to their end, with connecting and loading. "
            "That is not compared with a protocol's time."
        )
    return lines + closing_handshakes(measured)


def closing_handshakes(cells: pd.DataFrame) -> list[str]:
    backends: dict[float, list[str]] = {}
    for row in rows_of(cells.drop_duplicates("backend")):
        if round_trips := traits_of(row).get("closing_round_trips"):
            backends.setdefault(round_trips, []).append(row["backend"])
    links = cells.reindex(columns=["network", "rtt_ms"]).dropna().drop_duplicates().to_numpy().tolist()
    return [closing_handshake(names, round_trips, links) for round_trips, names in backends.items()]


def closing_handshake(backends: Iterable[str], round_trips: float, links: Collection[tuple[str, float]]) -> str:
    """Each link is a name and a round trip in ms."""
    sizes = [f"{duration(round_trips * rtt_ms)} on {name}" for name, rtt_ms in links]
    if len(sizes) > _MOST_LINKS:
        sizes = [span([round_trips * rtt_ms for _, rtt_ms in links], duration)]
    return (
        f"{listing(backends)}: an evaluation's online time includes a closing handshake of {round_trips:g} round "
        "trips, which the others do not have." + (f" That is {listing(sizes)}." if sizes else "")
    )


def rebuilding(summary: pd.DataFrame) -> list[str]:
    repeating = rows_of(summary[summary["steady_ms"].notna()].drop_duplicates("backend"))
    names = [row["backend"] for row in repeating if traits_of(row).get("layout", {"reloads": False}).get("reloads")]
    words = "a further evaluation includes building the circuit again, which the first has done beforehand."
    return [f"{listing(names)}: {words}"] if names else []


def cold_caveats(summary: pd.DataFrame) -> list[str]:
    if (mock := summary[summary["enclave_mode"].isin(list(_MODES)) & summary["cold_ms"].notna()]).empty:
        return []
    words = "Without SGX hardware the time from cold is a lower bound: attestation is mock"
    words += ", and native creates no enclave" * bool((mock["enclave_mode"] == "native").any())
    if (quotes := mock[["dcap_verify_ms", "dcap_quote_bytes", "dcap_collateral_bytes"]].dropna()).empty:
        return [f"{words}. This run did not time the check of a real quote."]
    ms, quote, collateral = quotes.median()
    return [
        f"{words}. Checking a real DCAP quote of {quote:,.0f} bytes, against {collateral:,.0f} bytes of collateral, "
        f"took {duration(ms)} here. Each party would add that, and the host the making of the quote."
    ]


def bytes_caveats(summary: pd.DataFrame) -> list[str]:
    whole = summary[(summary["n"] > 0) & (summary["timing"] == WHOLE_PROCESS)]
    if names := dict.fromkeys(backend(row) for _, row in whole.iterrows()):
        return [f"{listing(names)}: the bytes include all one-time traffic, which the other backends' leave out."]
    return []


def of_measures(summary: pd.DataFrame, columns: Collection[str]) -> list[str]:
    """What a reader of just these measures needs beside `caveats`."""
    lines = [words for column, words in VIEW_MEANINGS.items() if column in columns]
    if any("_ms" in column for column in columns):
        lines += time_caveats(summary) + warm_windows(summary)
    if any("_bytes" in column for column in columns):
        lines += bytes_caveats(summary)
    if "payload_bytes" in columns:
        lines.append("Bytes are the first evaluation's TCP payload, without one-time traffic.")
    if "total_ms_per_instance" in columns:
        lines.append("A time per instance is not a latency.")
    return lines + cold_caveats(summary) * ("cold_ms" in columns) + rebuilding(summary) * ("steady_ms" in columns)


def setting(summary: pd.DataFrame) -> str:
    modes = ", ".join(summary.loc[summary["status"] != "unavailable", "enclave_mode"].dropna().unique())
    return f"Enclave mode: {modes}. " * bool(modes) + f"Link type: {', '.join(summary['link_type'].unique())}."


def warm_windows(summary: pd.DataFrame) -> list[str]:
    """A larger window saves round trips of slow start, which can decide a comparison on a long link."""
    warm = summary[summary["max_cwnd_at_go"] > INITIAL_CWND]
    if warm.empty:
        return []
    names = listing(dict.fromkeys(map(backend, rows_of(warm.filter(("backend", "enclave_mode", "variant"))))))
    return [
        f"{names}: one-time traffic had widened TCP's window from {INITIAL_CWND} to as much as "
        f"{warm['max_cwnd_at_go'].max():.0f} segments, which can save round trips."
    ]
