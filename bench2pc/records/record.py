"""A trial's record: one JSON object that explains itself. Each field is described here, and nowhere else.

The check at loading, the columns of trials.csv and the tables in the docs follow from these entries, and a field's unit
from the end of its name. At run time a record is a plain dictionary, which keeps any further fields, such as a third
party's bytes or a study's own labels. After a change, tests/records/field_tables.py writes the docs' tables again.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from msgspec import Meta

from bench2pc.records.traits import Adversary, Marker, Traits

SCHEMA_VERSION = 2
Status = Literal["ok", "disturbed", "timeout", "skipped", "unavailable", "out-of-memory", "failed", "wrong-output"]
STATUSES: tuple[str, ...] = get_args(Status)
# These make a command's exit status 1.
FAILURES = ("failed", "wrong-output")
# A cell with one of these has a record, but had no trial.
NOT_RUN = ("unavailable", "skipped")

# The share of its time that a trial may lose to other programs and to a late link.
DEFAULT_TOLERANCE = 0.05

Name = Annotated[str, Meta(min_length=1)]
Text = str | None
Amount = Annotated[float, Meta(ge=0, le=1e18)] | None
Whole = Annotated[int, Meta(ge=0, le=10**18)]
Count = Whole | None
Object = dict[str, Any]


class Json(NamedTuple):
    """A field that trials.csv does not have."""

    meaning: str


class Column(NamedTuple):
    """A new one takes the next free `column`, because users' scripts count on the places of the others."""

    column: int
    meaning: str
    reported_in: Literal["settings"] | None = None


class Measure(NamedTuple):
    """A column that tables, figures and statistics can be made of."""

    column: int
    title: str
    meaning: str
    reported_in: Literal["metrics"] | None = None


class OfCell(TypedDict, total=False):
    circuit: Annotated[Name, Column(1, "The workload's name.")]
    batch: Annotated[int, Meta(ge=1, le=10**18), Column(7, "The instances that are evaluated at once.")]
    backend: Annotated[Name, Column(2, "The backend's name.")]
    enclave_mode: Annotated[Name | None, Column(5, "`native`, `sgx-sim` or `sgx-hw`, if the backend has an enclave.")]
    variant: Annotated[Name | None, Column(49, "The backend's tags, and its options that are not the default.")]
    network: Annotated[Name, Column(3, "The network's name.")]
    link_type: Annotated[Name, Column(6, "What made the link, such as `netem` or `delay-line`.")]


class Measures(TypedDict, total=False):
    total_ms: Annotated[Amount, Measure(8, "Time", "The first evaluation, from `go` to the last receiver's output.")]
    setup_ms: Annotated[Amount, Measure(9, "Setup", "The work without inputs that comes before `online_ms`.")]
    online_ms: Annotated[Amount, Measure(10, "Online", "From the `go` after a finished setup to the last output.")]
    one_time_ms: Annotated[
        Amount, Measure(11, "One-time work", "Connecting, plus attestation or base OTs, from the last role's start.")
    ]
    load_ms: Annotated[Amount, Measure(12, "Loading", "Reading and building the circuit, in the slowest role.")]
    cold_ms: Annotated[Amount, Measure(13, "From cold", "From the start of fresh processes to the last output.")]
    wall_ms: Annotated[Amount, Measure(14, "Wall time", "From the first process's start to the last report.")]
    harness_ms: Annotated[Amount, Measure(15, "Harness", "The trial's whole duration, less the roles' own work.")]
    evaluate_ms: Annotated[
        Amount,
        Measure(16, "Evaluating", "The enclave call that unpacks, evaluates, wipes and encrypts.", "metrics"),
    ]
    enclave_create_ms: Annotated[
        Amount, Measure(17, "Enclave creation", "Creating the signed enclave, and on hardware its quote.", "metrics")
    ]
    steady_ms: Annotated[Amount, Measure(88, "Further", "The mean time of one more evaluation, in the long run.")]
    payload_bytes: Annotated[
        Count, Measure(18, "Payload", "The TCP payload from `go` to the last report, without retransmissions.")
    ]
    wire_bytes: Annotated[
        Count, Measure(19, "On the wire", "The same span's Ethernet frames, with headers, ACKs and retransmissions.")
    ]
    one_time_payload_bytes: Annotated[Count, Measure(20, "One-time payload", "The payload before `go`.")]
    retransmitted_bytes: Annotated[Count, Measure(21, "Retransmitted", "The payload that TCP sent again.")]
    party0_sent_bytes: Annotated[Count, Measure(22, "Sent by party 0", "The payload from party 0's machine.")]
    party0_received_bytes: Annotated[Count, Measure(23, "Received by party 0", "The payload to party 0's machine.")]
    party1_sent_bytes: Annotated[Count, Measure(24, "Sent by party 1", "The payload from party 1's machine.")]
    party1_received_bytes: Annotated[Count, Measure(25, "Received by party 1", "The payload to party 1's machine.")]
    enclave_heap_bytes: Annotated[Count, Measure(26, "Enclave heap", "The enclave's peak allocation.", "metrics")]
    ecalls: Annotated[Count, Measure(27, "ECALLs", "Calls into the enclave, to the first evaluation's end.", "metrics")]
    ecall_bytes: Annotated[Count, Measure(28, "Copied by ECALLs", "The bytes that the `ecalls` copied.", "metrics")]
    peak_rss_bytes: Annotated[Count, Measure(29, "Peak memory", "The largest role's peak resident size.")]
    max_cwnd_at_go: Annotated[Count, Measure(30, "Widest window", "The widest TCP window at `go`, in segments.")]
    steady_payload_bytes: Annotated[
        Count, Measure(90, "Further payload", "The mean payload of one more evaluation, in the long run.")
    ]
    cold_payload_bytes: Annotated[
        Count, Measure(118, "Payload from cold", "All payload from connecting to the first evaluation's last report.")
    ]
    setup_payload_bytes: Annotated[Count, Measure(119, "Setup payload", "The payload during `setup_ms`.")]
    online_payload_bytes: Annotated[Count, Measure(120, "Online payload", "The payload during `online_ms`.")]
    online_rounds: Annotated[
        Count, Measure(121, "Online rounds", "The one-way flights in the online phase's longest chain of messages.")
    ]
    cpu_ms: Annotated[Amount, Measure(122, "Processor time", "That of all roles, in the first evaluation.")]
    party0_cpu_ms: Annotated[Amount, Measure(123, "Processor time of party 0", "Party 0's part of `cpu_ms`.")]
    party1_cpu_ms: Annotated[Amount, Measure(124, "Processor time of party 1", "Party 1's part of `cpu_ms`.")]
    slow_start_ms: Annotated[
        Amount, Measure(125, "Slow start", "The part of `total_ms` in which TCP's window held data back.")
    ]
    first_setup_ms: Annotated[
        Amount, Measure(126, "Setup phase", "The part of `total_ms` until the last role had ended its setup.")
    ]
    first_online_ms: Annotated[Amount, Measure(127, "Online phase", "The rest of `total_ms`, as in the thesis.")]


class OfOutcome(TypedDict, total=False):
    status: Annotated[Status, Column(4, "How the trial ended, or why the cell had none.")]
    detail: Annotated[Text, Column(35, "The cause of any status but `ok`.")]
    output: Annotated[Any, Json("The first receiver's output, as bits. A faulty backend's can be anything.")]
    output_sha256: Annotated[str, Json("Replaces a right output of over 4,096 bits of a study or a `wide` circuit.")]
    reports: Annotated[dict[str, Object], Json("Each role's own report.")]
    derived: Annotated[list[str], Column(128, "The measures that are not spans of their own, and so win nothing.")]
    role_cpu_ms: Annotated[dict[str, Amount], Json("Each role's part of `cpu_ms`.")]
    further_evaluations: Annotated[
        list[dict[str, Amount]], Json("Each further evaluation's times and bytes, and its `weight` in their mean.")
    ]
    steady_detail: Annotated[Text, Column(89, "Why the backend made no further evaluations.")]
    flows: Annotated[list[Object], Json("The bytes between each pair of machines.")]
    bytes_cross_checked: Annotated[bool, Column(37, "Whether the roles' own counts confirmed the `flows`.")]
    other_frames: Annotated[Whole, Json("The captured frames that are not TCP over IPv4.")]
    cwnd_at_go: Annotated[dict[str, list[Whole]], Json("Each machine's TCP windows at `go`, in segments.")]
    role_peak_rss_bytes: Annotated[dict[str, Whole], Json("Each role's peak resident size.")]
    capture: Annotated[Text, Column(38, "The file with the trial's capture, if it was kept.")]
    one_time_frames: Annotated[Whole, Json("The capture's frames before `go`.")]
    head_start_ms: Annotated[Amount, Column(83, "The part of `total_ms` that a role spent before `go`.")]
    lower_bound_ms: Annotated[Amount, Column(68, "The least time that a skipped cell would take.")]
    taken_ms: Annotated[Amount, Column(79, "The processor time that was taken from the roles after `go`.")]
    taken_by: Annotated[dict[str, Amount], Json("The ms that other programs, the hypervisor and a quota each took.")]
    start_up_taken_ms: Annotated[Amount, Column(80, "The processor time that was taken from the roles before `go`.")]
    link_lateness_ms: Annotated[Amount, Column(36, "The delay line's lateness, summed over the worst chain of frames.")]
    lost_ms: Annotated[Amount, Column(81, "The most time that the trial can have lost to disturbance.")]
    allowed_ms: Annotated[Amount, Column(82, "The `lost_ms` above which the trial is `disturbed`.")]
    dcap_verify_ms: Annotated[Amount, Column(95, "Checking a real quote, beside a trial whose attestation was mock.")]
    dcap_quote_bytes: Annotated[Count, Column(96, "The size of the real quote.")]
    dcap_collateral_bytes: Annotated[Count, Column(97, "The size of the real quote's collateral.")]


class OfTrial(TypedDict, total=False):
    schema_version: Annotated[int, Column(60, "The version of this format.")]
    repetition: Annotated[Whole, Column(33, "The trial's number in its cell, from 0.")]
    attempt: Annotated[Whole, Column(34, "How often this repetition was run before.")]
    started_at: Annotated[str, Column(55, "When the trial began, in ISO 8601.")]
    attempts: Annotated[Whole, Column(85, "How often a disturbed trial may be run.")]
    evaluations: Annotated[Whole, Column(91, "The evaluations that were asked for on one connection.")]
    views: Annotated[list[str], Column(129, "The views that were asked for.")]
    tolerance: Annotated[Amount, Column(84, "The share of its time that a trial may lose. It is null if it was off.")]
    seed: Annotated[int, Column(53, "The seed of the inputs and of the link's loss.")]
    timeout_s: Annotated[float, Meta(gt=0, le=1e18), Column(54, "The trial's time limit.")]
    repetitions: Annotated[Whole, Column(70, "The most trials that the run gives a cell.")]
    precision: Annotated[Amount, Column(71, "The half-width of an interval at which the run stops a cell early.")]
    budget_s: Annotated[Amount, Column(72, "The time after which the run stops a cell.")]
    stopped_by: Annotated[Text, Column(69, "What ended the cell: `precision`, `budget`, `disturbed` or `repetitions`.")]
    pilot: Annotated[Whole, Column(92, "The number of trials that decided an early stop.")]


class OfBackend(TypedDict, total=False):
    adversary: Annotated[Adversary | None, Column(98, "The peer that the backend resists.")]
    caveat: Annotated[Text, Column(77, "What a reader of the backend's numbers must know.")]
    backend_version: Annotated[Text, Column(99, "What the backend's `version` command printed.")]
    timing: Annotated[Literal["protocol", "whole-process"], Column(67, "How the backend is timed.")]
    output_checked: Annotated[bool, Column(73, "Whether the backend's outputs are checked.")]
    traits: Annotated[Traits, Json("What the backend's entry says to the report and the advisor.")]
    party_roles: Annotated[list[str], Column(115, "The name of each party's role.")]
    threads: Annotated[Count, Column(31, "The threads that a role uses.", "settings")]
    security_parameter: Annotated[Count, Column(94, "The length of the keys, which a role reports as `security_bits`.")]
    security_bits: Annotated[Count, Column(32, "The concrete security of the whole trial.", "settings")]
    tolerated: Annotated[Text, Column(106, "The weaknesses of the SGX platform that the parties accept.")]
    sharings: Annotated[Text, Column(132, "The sharings that a planned backend used, and any ring.")]
    plan: Annotated[Object, Json("A planned backend's choice for each operation, as `bench2pc plan` prints it.")]
    study: Annotated[Name | None, Column(76, "The study that the backend or the workload belongs to.")]


class OfCircuit(TypedDict, total=False):
    form: Annotated[Name | None, Column(130, "Of a function with several forms: `size`, `depth` or `words`.")]
    circuit_hash: Annotated[str, Column(50, "The hash of the circuit's canonical form.")]
    program_hash: Annotated[Text, Column(131, "Of a NumPy function in any form, the hash of its program on words.")]
    gates: Annotated[Count, Column(41, "The gates of one instance.")]
    and_gates: Annotated[Count, Column(42, "The AND gates of one instance.")]
    and_depth: Annotated[Count, Column(43, "The most AND gates on one path.")]
    inputs: Annotated[Whole, Column(44, "The input bits of one instance, without any programming.")]
    programming_bits: Annotated[Whole, Column(93, "The bits that program a universal circuit.")]
    outputs: Annotated[Whole, Column(45, "The output bits of one instance.")]
    input_groups: Annotated[list[Whole], Column(114, "The bits of each input group. Any programming is the first.")]
    owners: Annotated[list[Whole], Column(74, "The party that gives each input group.")]
    receivers: Annotated[list[Whole], Column(75, "The parties that get the output.")]
    one_party_input: Annotated[bool, Column(109, "Whether a party has no input that an output depends on.")]
    structure: Annotated[str, Column(39, "The family of a generated circuit, a built-in function or a study's task.")]
    kind: Annotated[str | int, Column(40, "The kind within the family, such as `and` or `valiant`.")]
    size: Annotated[Count, Column(66, "The gates of a generated circuit, or of a universal one's function.")]
    parameters: Annotated[Object, Json("The parameters of a NumPy function or of a study's workload.")]
    output_ports: Annotated[list[list[Any]], Json("Each output's name, bits and sign, and an array's length.")]
    hidden_xors: Annotated[Whole, Column(103, "The XORs that a netlist spells with ANDs.")]
    synthesis: Annotated[Object, Json("For Verilog, the front end's version, the parameters and the sources' hashes.")]


class OfNetwork(TypedDict, total=False):
    bandwidth_mbit_s: Annotated[Amount, Column(46, "The profile's rate.")]
    uplink_mbit_s: Annotated[Amount, Column(100, "The profile's rate from the role that connects, if it has its own.")]
    rtt_ms: Annotated[Amount, Column(47, "The profile's round trip.")]
    jitter_ms: Annotated[Amount, Column(101, "The standard deviation of the profile's round trip.")]
    loss: Annotated[Amount, Column(48, "The share of frames that the profile drops, each way.")]
    link: Annotated[Object, Json("The link's calibration, as `bench2pc link --json` prints it.")]
    link_missed: Annotated[Text, Column(78, "How the trial's link missed its profile, if it did.")]
    tcp: Annotated[dict[str, str | int], Json("The TCP settings.")]
    hosts: Annotated[dict[str, Object], Json("Each real host's machine and code.")]
    measured_link: Annotated[Text, Column(104, "What was measured of a real network, in words.")]
    bytes_from: Annotated[
        Literal["capture", "socket-counters", "capture and socket-counters"],
        Column(105, "What counted the bytes on real hosts."),
    ]
    clock_uncertainty_ms: Annotated[Amount, Column(102, "The most by which real hosts' clocks can change a time.")]
    early_control_messages: Annotated[Whole, Json("The reports that real hosts sent before the last output.")]


class OfMachine(TypedDict, total=False):
    cpu: Annotated[str, Column(51, "The processor's name, with its design.")]
    cores: Annotated[Whole, Column(58, "The cores that the harness may use.")]
    kernel: Annotated[str, Column(52, "The kernel's release.")]
    huge_pages: Annotated[str, Column(61, "The kernel's setting for transparent huge pages.")]
    node: Annotated[str, Column(57, "The machine's name.")]
    machine_id: Annotated[Text, Column(62, "A hash of `/etc/machine-id`.")]
    cluster: Annotated[bool, Column(107, "Whether a cluster's job ran the trial.")]
    load_average: Annotated[Amount, Column(56, "The machine's load in the minute before the trial.")]
    link_policy: Annotated[str, Column(86, "The delay line's scheduling policy.")]
    role_policy: Annotated[str, Column(87, "The roles' scheduling policy.")]
    link_cores: Annotated[list[Whole], Json("The cores that the delay line may use.")]
    role_cores: Annotated[dict[str, list[Whole]], Json("The cores that each role may use.")]


class OfCode(TypedDict, total=False):
    version: Annotated[str, Column(59, "bench2pc's version.")]
    commit: Annotated[Text, Column(116, "bench2pc's commit, if known, with `-dirty` if a tracked file was changed.")]
    compilers: Annotated[Text, Column(117, "The compilers that have signed the roles' programs and enclaves.")]
    python: Annotated[str, Json("Python's version.")]
    harness_hash: Annotated[str, Column(63, "A hash of the Python code of a trial, without its comments.")]
    netem_sha256: Annotated[str, Json("The hash of `bench2pc-netem`.")]
    circuitgen_sha256: Annotated[str, Json("The hash of `circuitgen`.")]
    runner_files: Annotated[dict[str, str], Json("The SHA-256 of each of the backend's files, or its MRENCLAVE.")]
    backend_hash: Annotated[str, Json("A hash of the backend's files, definition, options and enclave mode.")]
    code_hash: Annotated[Text, Column(108, "One hash of the backend's and the harness's code.")]


class Record(OfCell, Measures, OfOutcome, OfTrial, OfBackend, OfCircuit, OfNetwork, OfMachine, OfCode, total=False):
    pass


class OfRow(TypedDict):
    """What a row of trials.csv has besides."""

    total_ms_per_instance: Annotated[Amount, Column(64, "`total_ms` divided by `batch`.")]
    payload_bytes_per_instance: Annotated[Amount, Column(65, "`payload_bytes` divided by `batch`.")]
    credit: Annotated[str, Column(110, "From `traits`, whose code the backend is.")]
    colour: Annotated[str, Column(111, "From `traits`, the backend's colour in figures.")]
    marker: Annotated[Marker, Column(112, "From `traits`, the backend's marker in figures.")]
    closing_round_trips: Annotated[Amount, Column(113, "From `traits`, the round trips that closing takes.")]
    family: Annotated[str, Column(133, "From `traits`, the family whose best backend the tables show.")]


def values(record: Mapping[str, Any], *names: str) -> tuple[Any, ...]:
    return tuple(map(record.get, names))


def metric(record: Mapping[str, Any], name: str) -> float | None:
    """From the roles' reports. Of several roles, the largest counts."""
    found = ((each.get("metrics") or {}).get(name) for each in (record.get("reports") or {}).values())
    return max((each for each in found if isinstance(each, int | float)), default=None)
