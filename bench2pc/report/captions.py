"""The words that every table and figure carries, so that none can be mistaken for something else."""

from typing import Any

import pandas as pd

from bench2pc import runners
from bench2pc.networks import Shape
from bench2pc.testbed.tuning import INITIAL_CWND

_MODES = {
    "native": "native: the enclave's code ran as an ordinary process, without SGX",
    "sgx-sim": "sgx-sim: the enclave ran in Intel's simulator, without SGX hardware",
}
_OURS = ("yao", "gmw")


def backend(row: Any) -> str:
    return runners.label(row["backend"], *(row[key] for key in ("enclave_mode", "variant") if not pd.isna(row[key])))


def lacks_hardware(row: Any) -> bool:
    """Whether the cell's enclave ran without SGX, so that its compute time is only a lower bound."""
    return isinstance(row["enclave_mode"], str) and row["enclave_mode"] in _MODES


def network(row: Any) -> str:
    if pd.isna(row["rtt_ms"]):
        return f"{row['network']}: no shaping"
    shape = Shape(round(row["bandwidth_mbit_s"] * 1e6), row["rtt_ms"] / 1e3, row["loss"])
    return f"{row['network']}: {shape}, {row['link_type']}"


def caveats(summary: pd.DataFrame) -> list[str]:
    summary = summary[summary["status"] != "unavailable"]
    lines = [f"{_MODES[mode]}." for mode in summary["enclave_mode"].dropna().unique() if mode in _MODES]
    if ours := [name for name in _OURS if name in set(summary["backend"])]:
        lines.append(f"{' and '.join(ours)}: bench2pc's own code, not ABY.")
    return lines


def warm_windows(summary: pd.DataFrame) -> list[str]:
    """A larger window saves round trips of slow start, which can decide a comparison on a long link."""
    warm = summary[summary["max_cwnd_at_go"] > INITIAL_CWND]
    if warm.empty:
        return []
    names = " and ".join(dict.fromkeys(backend(row) for _, row in warm.iterrows()))
    return [
        f"{names}: one-time traffic had widened TCP's window from {INITIAL_CWND} to as much as "
        f"{warm['max_cwnd_at_go'].max():.0f} segments, which can save round trips."
    ]
