"""A trial's record: one JSON object that explains itself. docs/results.md lists its fields."""

from collections.abc import Mapping
from typing import Any

from bench2pc.calibration import Calibration
from bench2pc.circuits import Circuit
from bench2pc.runners import Runner

SCHEMA_VERSION = 1
STATUSES = ("ok", "disturbed", "timeout", "skipped", "unavailable", "out-of-memory", "failed", "wrong-output")
# These make a command's exit status 1.
FAILURES = ("failed", "wrong-output")

TIMES = (
    "total_ms",
    "setup_ms",
    "online_ms",
    "one_time_ms",
    "load_ms",
    "cold_ms",
    "wall_ms",
    "harness_ms",
    "evaluate_ms",
    "enclave_create_ms",
)
SIZES = (
    "payload_bytes",
    "wire_bytes",
    "one_time_payload_bytes",
    "retransmitted_bytes",
    "party0_sent_bytes",
    "party0_received_bytes",
    "party1_sent_bytes",
    "party1_received_bytes",
    "enclave_heap_bytes",
    "ecalls",
    "ecall_bytes",
    "peak_rss_bytes",
    "max_cwnd_at_go",
)
# The measures that tables also show divided by `batch`, and what they are called then.
PER_INSTANCE = {name: f"{name}_per_instance" for name in ("total_ms", "payload_bytes")}
SETTINGS = ("threads", "security_bits")
# These come from a role's `metrics` or `settings`.
REPORTED = ("evaluate_ms", "enclave_create_ms", "enclave_heap_bytes", "ecalls", "ecall_bytes", *SETTINGS)

Record = dict[str, Any]


def circuit_label(circuit: str, batch: int) -> str:
    """The batch goes wherever the name does, so that a batch's cost cannot pass for that of one evaluation."""
    return circuit if batch == 1 else f"{circuit}, batch of {batch:,}"


def blank(circuit: Circuit, labels: Mapping[str, Any], runner: Runner, link: Calibration, batch: int = 1) -> Record:
    """All that is known of a cell before any trial, with every measure empty."""
    stats, shape = circuit.stats, link.network.shape
    parties = [role for role in runner.backend.roles if role.party is not None]
    return {
        "schema_version": SCHEMA_VERSION,
        "circuit": circuit.name,
        "backend": runner.backend.name,
        "network": link.network.name,
        "batch": batch,
        "status": None,
        "detail": None,
        "enclave_mode": runner.enclave_mode,
        "variant": runner.backend.variant,
        "timing": runner.backend.timing,
        "output_checked": runner.backend.checks_output,
        "link_type": link.link_type,
        **dict.fromkeys((*TIMES, *SIZES, *SETTINGS)),
        "output": None,
        "study": runner.backend.study,
        "caveat": runner.backend.caveat,
        "party_roles": [role.name for role in sorted(parties, key=lambda role: role.party or 0)],
        **labels,
        **{name: getattr(stats, name) if stats.counted else None for name in ("gates", "and_gates", "and_depth")},
        "inputs": stats.inputs,
        "outputs": stats.outputs,
        "programming_bits": stats.programming_bits,
        "circuit_hash": stats.hash,
        "input_groups": list(stats.all_groups),
        "owners": [circuit.seats.owner(group) for group in range(len(stats.all_groups))],
        "receivers": list(circuit.seats.receivers),
        "bandwidth_mbit_s": shape and shape.bandwidth_bit_s / 1e6,
        "rtt_ms": shape and shape.rtt_s * 1e3,
        "loss": shape and shape.loss,
        "link": link.to_json(),
        "runner_files": dict(runner.files),
    }
