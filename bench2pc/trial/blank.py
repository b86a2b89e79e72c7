"""The part of a record that comes from its cell, and not from a trial."""

from collections.abc import Mapping
from typing import Any

from bench2pc.backends import Backend
from bench2pc.backends.runners import Runner
from bench2pc.base.networks import FIELDS, REAL
from bench2pc.records import traits
from bench2pc.records.calibration import Calibration
from bench2pc.records.fields import SETTINGS, SIZES, TIMES
from bench2pc.records.record import SCHEMA_VERSION, Record
from bench2pc.workloads.circuits import CircuitFile


def about(backend: Backend) -> Record:
    """What the definition says of the backend. It changes no measurement, so a report shows today's."""
    own = backend.traits and backend.traits != traits.of({"backend": backend.name})
    said: Record = {"caveat": backend.caveat, "adversary": backend.traits.get("adversary")}
    return said | {"traits": backend.traits} if own else said


def blank(
    circuit: CircuitFile, labels: Mapping[str, Any], runner: Runner, link: Calibration, batch: int = 1
) -> dict[str, Any]:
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
        **about(runner.backend),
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
        # A study seats its parties itself.
        "one_party_input": circuit.has_one_party_input and not (runner.backend.study or labels.get("study")),
        **(shape.as_row() if shape else dict.fromkeys(FIELDS)),
        **({"measured_link": "; ".join(map(str, link.routes)) or None} if link.link_type == REAL else {}),
        "link": link.to_json(),
        "tolerated": ", ".join(runner.party_option("tolerate")) or None,
        "backend_version": runner.version,
        "runner_files": dict(runner.files),
    }
