"""Builds every record: of a trial, of a cell that had none, and as a run keeps and shows either."""

import hashlib
from collections.abc import Mapping
from typing import Any

from bench2pc.backends import Backend
from bench2pc.backends.runners import Runner
from bench2pc.base.networks import FIELDS, REAL
from bench2pc.records import derived, loader, traits
from bench2pc.records.calibration import Calibration
from bench2pc.records.fields import MEASURES, SETTINGS
from bench2pc.records.record import SCHEMA_VERSION, Record
from bench2pc.workloads.circuits import CircuitFile

_KEPT_OUTPUT_BITS = 4096


def about(backend: Backend) -> Record:
    """What the definition says of the backend. It changes no measurement, so a report shows today's."""
    # A study's stand-in for a built-in backend is shown as that one is.
    own = backend.traits or traits.reserved(backend.name)
    return {"caveat": backend.caveat, "adversary": own.get("adversary"), "traits": own}


def built(
    circuit: CircuitFile,
    labels: Mapping[str, Any],
    runner: Runner,
    link: Calibration,
    batch: int,
    outcome: Mapping[str, Any],
) -> Record:
    """`outcome` has the status, and all else that a trial found. The measures that it lacks are empty."""
    backend, stats, shape = runner.backend, circuit.stats, link.network.shape
    parties = {role.party: role.name for role in backend.roles if role.party is not None}
    fields = {
        "schema_version": SCHEMA_VERSION,
        "circuit": circuit.name,
        "backend": backend.name,
        "network": link.network.name,
        "batch": batch,
        "status": None,
        "detail": None,
        "enclave_mode": runner.enclave_mode,
        "variant": backend.variant,
        "timing": backend.timing,
        "output_checked": backend.checks_output,
        "link_type": link.link_type,
        **dict.fromkeys((*MEASURES, *SETTINGS)),
        "output": None,
        "study": backend.study,
        **about(backend),
        "party_roles": [parties[party] for party in sorted(parties)],
        **labels,
        **{name: getattr(stats, name) if stats.counted else None for name in ("gates", "and_gates", "and_depth")},
        "inputs": stats.inputs,
        "outputs": stats.outputs,
        "programming_bits": stats.programming_bits,
        "circuit_hash": stats.hash,
        "input_groups": list(stats.all_groups),
        "owners": [circuit.seats.owner(group) for group in range(len(stats.all_groups))],
        "receivers": list(circuit.seats.receivers),
        # A study decides itself who gives which input.
        "one_party_input": circuit.has_one_party_input and not (backend.study or labels.get("study")),
        **(shape.as_row() if shape else dict.fromkeys(FIELDS)),
        **({"measured_link": "; ".join(map(str, link.routes)) or None} if link.link_type == REAL else {}),
        "link": link.to_json(),
        "tolerated": ", ".join(runner.party_option("tolerate")) or None,
        "backend_version": runner.version,
        "compilers": runner.compilers,
        "runner_files": dict(runner.files),
    }
    record = loader.checked(fields | dict(outcome))
    record |= {"link_missed": derived.link_missed(record), "code_hash": derived.code_hash(record)}
    return record | derived.security(record)


def kept(record: Record, capture: str | None, pilot: int = 0, abridge: bool = False) -> Record:
    """With what is decided once the trial's status is known.

    A long output that was found right follows from the seed, and would be most of a run's records.
    """
    record = record | {"capture": capture}
    if pilot:
        record["pilot"] = pilot
    if abridge and record["status"] in ("ok", "disturbed") and len(record["output"] or "") > _KEPT_OUTPUT_BITS:
        record["output_sha256"] = hashlib.sha256(record["output"].encode()).hexdigest()
        record["output"] = None
        record["reports"] = {role: report | {"output": None} for role, report in record["reports"].items()}
    return record


def shown(record: Record, backend: Backend, link: Calibration, limits: Record) -> Record:
    """With what is known only at the end: the backend's entry of today, the link afterwards and the run's limits."""
    record = record | about(backend) | limits
    # What a real link was like afterwards belongs to the trials that began with the same measurement.
    if link.routes and record["link"].get("routes") == (after := link.to_json())["routes"]:
        record["link"] = after
        record["link_missed"] = derived.link_missed(record)
    return record
