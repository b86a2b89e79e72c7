"""A trial on its own, outside any run."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from bench2pc.backends.runners import Runner
from bench2pc.base import disk, locks
from bench2pc.base.errors import UnavailableError, UserError
from bench2pc.base.networks import Network
from bench2pc.config import DEFAULT_ATTEMPTS, DEFAULT_TIMEOUT_S
from bench2pc.records import provenance
from bench2pc.records.record import DEFAULT_TOLERANCE, Record
from bench2pc.records.views import measured
from bench2pc.trial import Trial, builder, testbeds
from bench2pc.trial.calibration import calibrate, routes
from bench2pc.workloads import Workload


def run_alone(
    workload: Workload,
    runner: Runner,
    network: Network,
    inputs: Sequence[str] | None = None,
    seed: int = 0,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    shaper: str = "auto",
    pcap: Path | None = None,
    batch: int = 1,
    attempts: int = DEFAULT_ATTEMPTS,
    tolerance: float | None = DEFAULT_TOLERANCE,
    on_log: Callable[[str, Path], None] | None = None,
    evaluations: int = 1,
    views: Sequence[str] | None = None,
) -> Record:
    """The record of the last attempt. Without `inputs`, and after the first evaluation, they follow from the seed."""
    if reason := runner.for_workload(workload, batch).unavailable or runner.backend.refusal(workload.source):
        raise UserError(f"{runner.label} is unavailable. {reason}")
    workload.check_batch(batch)
    views, evaluations = measured(views, evaluations)
    # Making the circuit would disturb another's trial, so that waits for the machine too.
    with locks.machine_to_ourselves(), tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        circuit, capture = workload.make(Path(scratch, "circuit.txt")), Path(scratch, "capture.pcap")
        try:
            runner.backend.arranged(circuit)
        except UnavailableError as error:
            raise UserError(f"{runner.label} is unavailable. {error}") from None
        case = circuit.case(inputs, batch) if inputs else circuit.seeded_case(seed, 0, batch)
        further = circuit.further_cases(seed, 0, batch, evaluations)
        # It hashes the programs, once, which is no part of a trial.
        provenance.conditions()
        with testbeds.opened(network) as testbed:
            # A plan depends on the rate, which only a measurement tells of a real link.
            link = calibrate(testbed, network, shaper, goodput=bool(network.hosts and runner.backend.planner))
            trial = Trial(circuit, runner, link, case, timeout_s, seed, 0, workload.labels, tolerance)
            trial = replace(trial, on_log=on_log, further=further, most_attempts=attempts, views=views)
            *_, result = trial.attempts(testbed, capture)
            if network.hosts:
                link = replace(link, routes_after=routes(testbed, goodput=False))
                result = builder.shown(result, runner.backend, link, {})
        return with_capture(result, capture, pcap)


def with_capture(result: Record, capture: Path, pcap: Path | None) -> Record:
    """Copies the trial's capture, if it has one, to `pcap`."""
    if not (pcap and capture.exists()):
        return builder.kept(result, None)
    # A device is written to, and a file is replaced whole.
    with nullcontext(pcap) if pcap.exists() and not pcap.is_file() else disk.replacing(pcap.resolve()) as target:
        shutil.copyfile(capture, target)
    return builder.kept(result, str(pcap))
