"""A trial's record: one JSON object that explains itself. docs/results.md says what its fields mean.

`loader` checks every record against this type, where it is made and where it is read. At run time it is a plain
dictionary, which keeps any further fields, such as a third party's bytes or a study's own labels.
"""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict, get_args

from msgspec import Meta

from bench2pc.records.traits import Adversary, Traits

SCHEMA_VERSION = 1
Status = Literal["ok", "disturbed", "timeout", "skipped", "unavailable", "out-of-memory", "failed", "wrong-output"]
STATUSES: tuple[str, ...] = get_args(Status)
# These make a command's exit status 1.
FAILURES = ("failed", "wrong-output")
# A cell with one of these has a record, but had no trial.
NOT_RUN = ("unavailable", "skipped")

# The share of its time that a trial may lose to other programs and to a late link.
DEFAULT_TOLERANCE = 0.05

Name = Annotated[str, Meta(min_length=1)]
Amount = Annotated[float, Meta(ge=0, le=1e18)] | None
Count = Annotated[int, Meta(ge=0, le=10**18)]


class Times(TypedDict, total=False):
    total_ms: Amount
    setup_ms: Amount
    online_ms: Amount
    one_time_ms: Amount
    load_ms: Amount
    cold_ms: Amount
    wall_ms: Amount
    harness_ms: Amount
    evaluate_ms: Amount
    enclave_create_ms: Amount
    steady_ms: Amount


class Sizes(TypedDict, total=False):
    payload_bytes: Count | None
    wire_bytes: Count | None
    one_time_payload_bytes: Count | None
    retransmitted_bytes: Count | None
    party0_sent_bytes: Count | None
    party0_received_bytes: Count | None
    party1_sent_bytes: Count | None
    party1_received_bytes: Count | None
    enclave_heap_bytes: Count | None
    ecalls: Count | None
    ecall_bytes: Count | None
    peak_rss_bytes: Count | None
    max_cwnd_at_go: Count | None
    steady_payload_bytes: Count | None


class Record(Times, Sizes, total=False):
    schema_version: int
    # The cell.
    circuit: Name
    backend: Name
    network: Name
    batch: Annotated[int, Meta(ge=1, le=10**18)]
    enclave_mode: Name | None
    variant: Name | None
    link_type: Name
    # The outcome. A faulty backend's output, and its reports, can be anything.
    status: Status
    detail: str | None
    output: Any
    output_sha256: str
    reports: dict[str, dict[str, Any]]
    flows: list[dict[str, Any]]
    link_lateness_ms: Amount
    taken_ms: Amount
    taken_by: dict[str, Amount]
    start_up_taken_ms: Amount
    lost_ms: Amount
    allowed_ms: Amount
    head_start_ms: Amount
    bytes_cross_checked: bool
    lower_bound_ms: Amount
    capture: str | None
    further_evaluations: list[dict[str, Amount]]
    steady_detail: str | None
    # Of a real quote, beside a trial that had none.
    dcap_verify_ms: Amount
    # The weaknesses of an SGX platform that the parties were told to accept.
    tolerated: str | None
    dcap_quote_bytes: Count | None
    dcap_collateral_bytes: Count | None
    # The backend.
    threads: Count | None
    security_bits: Count | None
    security_parameter: Count | None
    timing: Literal["protocol", "whole-process"]
    output_checked: bool
    study: Name | None
    caveat: str | None
    adversary: Adversary | None
    backend_version: str | None
    traits: Traits
    party_roles: list[str]
    runner_files: dict[str, str]
    backend_hash: str
    # The circuit.
    circuit_hash: str
    structure: str
    kind: str | int
    size: Count | None
    parameters: dict[str, Any]
    gates: Count | None
    and_gates: Count | None
    and_depth: Count | None
    inputs: Count
    outputs: Count
    programming_bits: Count
    input_groups: list[Count]
    # Each one's name, bits, whether it is signed, and for an array the number of its elements.
    output_ports: list[list[Any]]
    hidden_xors: Count
    synthesis: dict[str, Any]
    owners: list[Count]
    receivers: list[Count]
    one_party_input: bool
    # The network. `link` is a `Calibration`.
    bandwidth_mbit_s: Amount
    rtt_ms: Amount
    loss: Amount
    uplink_mbit_s: Amount
    jitter_ms: Amount
    # Of a real network: what was measured of it, in words, and each host's conditions.
    measured_link: str | None
    hosts: dict[str, dict[str, Any]]
    bytes_from: Literal["capture", "socket-counters", "capture and socket-counters"]
    clock_uncertainty_ms: Amount
    early_control_messages: Count
    link: dict[str, Any]
    # Only a row of trials.csv has it.
    link_missed: str
    tcp: dict[str, str | int]
    # The trial, and the limits of its run.
    repetition: Count
    attempt: Count
    evaluations: Count
    seed: int
    timeout_s: Annotated[float, Meta(gt=0, le=1e18)]
    started_at: str
    repetitions: Count
    precision: Amount
    budget_s: Amount
    stopped_by: str | None
    pilot: Count
    attempts: Count
    tolerance: Amount
    # The machine and the code.
    cpu: str
    cores: Count
    kernel: str
    huge_pages: str
    node: str
    machine_id: str | None
    cluster: bool
    load_average: Amount
    link_policy: str
    role_policy: str
    link_cores: list[Count]
    role_cores: dict[str, list[Count]]
    version: str
    python: str
    harness_hash: str
    netem_sha256: str
    circuitgen_sha256: str
    # Only a row of trials.csv has it.
    code_hash: str


TIMES, SIZES = tuple(Times.__annotations__), tuple(Sizes.__annotations__)
# The measures that tables also show divided by `batch`, and what they are called then.
PER_INSTANCE = {name: f"{name}_per_instance" for name in ("total_ms", "payload_bytes")}
SETTINGS = ("threads", "security_bits")
# These come from a role's `metrics` or `settings`.
REPORTED = ("evaluate_ms", "enclave_create_ms", "enclave_heap_bytes", "ecalls", "ecall_bytes", *SETTINGS)


def value(record: Record, name: str) -> Any:
    """A field whose name is known only at run time. A record from before batches is of one instance."""
    return record.get(name, 1 if name == "batch" else None)


def values(record: Record, *names: str) -> tuple[Any, ...]:
    return tuple(value(record, name) for name in names)


def metric(record: Mapping[str, Any], name: str) -> float | None:
    """From the roles' reports. Of several roles, the largest counts."""
    found = ((each.get("metrics") or {}).get(name) for each in (record.get("reports") or {}).values())
    return max((each for each in found if isinstance(each, int | float)), default=None)


def link_missed(record: Mapping[str, Any]) -> str | None:
    """How the link that a trial ran on missed its profile, if it did. A row of trials.csv has that as text."""
    if record["status"] in NOT_RUN:
        return None
    return "; ".join((record.get("link") or {}).get("misses") or ()) or record.get("link_missed")


def one_party_input(record: Mapping[str, Any]) -> bool:
    """Whether a party had no input that matters. An older record shows that only if the party had no input at all."""
    if "one_party_input" in record:
        return bool(record["one_party_input"])
    owners = record.get("owners")
    if not owners or record.get("study") or record.get("programming_bits") or record.get("structure") == "universal":
        return False
    return len(set(itertools.compress(owners, record.get("input_groups", itertools.repeat(1))))) < 2
