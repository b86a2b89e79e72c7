"""One trial: one backend evaluates one circuit on one batch of inputs, over one network, and its output is checked.

`harness_ms` is a trial's time until its record is synced, or without a journal until it is complete, less the
roles' work. That work is each role's start until it listens, the last role's start until all are `ready`, and each `go`
until the last report. The rest is the harness's: `prepare`, converting the circuit, namespaces, the packet ring, `go`'s
lead, and the wait for an idle link, which can include TCP's delayed ACK of about 40 ms. Making the circuit, evaluating
it in the clear and starting the testbed's worker serve several trials, and count towards none.
"""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench2pc.backends.commands import fill
from bench2pc.backends.runners import Runner
from bench2pc.base import commit, disk
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import UnavailableError, UserError
from bench2pc.config import DEFAULT_ATTEMPTS
from bench2pc.records.calibration import Calibration
from bench2pc.records.record import DEFAULT_TOLERANCE, Record
from bench2pc.records.views import measured
from bench2pc.testbed import course, pauses, prepare
from bench2pc.testbed.interface import Testbed
from bench2pc.testbed.launch import Launch, Observation, RoleLaunch, input_file
from bench2pc.trial import builder, later, measures, real_quote
from bench2pc.trial.disturbance import Judge
from bench2pc.trial.measures import Measurer
from bench2pc.workloads.circuits import Case, CircuitFile
from bench2pc.workloads.numpy_source import NumpyFile
from bench2pc.workloads.plans.costs import Wire

_MAX_ARGUMENT_BYTES = 128 << 10
# Beyond that of any further evaluation, so that the online one has inputs of its own.
_ONLINE_REPETITION = 10**9 + 1


@dataclass(frozen=True)
class Trial:
    circuit: CircuitFile
    runner: Runner
    link: Calibration
    case: Case
    timeout_s: float
    seed: int = 0
    repetition: int = 0
    labels: Mapping[str, Any] = field(default_factory=dict)
    tolerance: float | None = DEFAULT_TOLERANCE
    # The cell's attempts so far, against which a disturbance is judged.
    earlier: Sequence[Record] = ()
    # Is given each role's name and the file with its standard error, before that is removed.
    on_log: Callable[[str, Path], None] | None = None
    # For the evaluations after the first, on the same connection.
    further: Sequence[Case] = ()
    # How often it is run while it comes out disturbed.
    most_attempts: int = DEFAULT_ATTEMPTS
    cluster: bool = False
    # None stands for every view that `further` allows.
    views: Sequence[str] | None = None
    # In place of the circuit's file, once a backend's plan is made.
    schedule: Path | None = None

    @property
    def _views(self) -> tuple[str, ...]:
        return measured(self.views, 1 + len(self.further))[0]

    def attempts(self, testbed: Testbed, capture: Path) -> Iterator[Record]:
        """Runs until a trial is not disturbed. When a record is yielded, `capture` holds that trial's, if any."""
        trial = self
        for _ in range(self.most_attempts):
            result = trial.run(testbed, capture)
            yield result
            if result["status"] != "disturbed":
                return
            trial = replace(trial, earlier=(*trial.earlier, result))

    def run(self, testbed: Testbed, capture: Path) -> Record:
        try:
            backend, circuit = self.runner.backend.arranged(self.circuit)
            trial = replace(self, circuit=circuit, runner=replace(self.runner, backend=backend))
        except UnavailableError as error:
            trial = replace(self, runner=replace(self.runner, unavailable=str(error)))
        # Found before the harness's clock starts.
        trial, plan = trial._planned()
        known = {
            "seed": self.seed,
            "repetition": self.repetition,
            "attempt": sum(each["repetition"] == self.repetition for each in self.earlier),
            "attempts": self.most_attempts,
            "evaluations": 1 + len(self.further),
            "views": list(self._views),
            "timeout_s": self.timeout_s,
            "tolerance": self.tolerance,
            "cluster": self.cluster,
            "commit": commit.current(),
            "backend_hash": self.runner.identity(),
        }
        outcome = known | plan | trial._outcome(testbed, capture)
        start_ns = time.monotonic_ns()
        record = builder.built(trial.circuit, self.labels, trial.runner, self.link, self.case.batch, outcome)
        if harness_ms := record["harness_ms"]:
            record["harness_ms"] = harness_ms + (time.monotonic_ns() - start_ns) / 1e6
        return record

    def _planned(self) -> tuple["Trial", dict[str, Any]]:
        """With a schedule if the backend takes one, and what the record says of its plan."""
        backend, circuit = self.runner.backend, self.circuit
        if self.runner.unavailable or not backend.planner or not isinstance(circuit, NumpyFile):
            return self, {}
        wire = Wire.of(self.link.network.shape, self.link.routes)
        try:
            plan = circuit.plan(backend.planner, backend.sharing, wire, self.case.batch)
        except UnavailableError as error:
            return replace(self, runner=replace(self.runner, unavailable=str(error))), {}
        schedule = circuit.schedule(plan, self.case.batch)
        return replace(self, schedule=schedule), {"sharings": plan.sharings, "plan": plan.to_json()}

    def _outcome(self, testbed: Testbed, capture: Path) -> dict[str, Any]:
        quote = real_quote.cost() if self.runner.enclave_mode not in (None, "sgx-hw") else {}
        online = None
        if "online" in self._views and not (self.runner.unavailable or self.runner.backend.whole_process):
            online = self.circuit.seeded_case(self.seed, self.repetition + _ONLINE_REPETITION, self.case.batch)
        start_ns = time.monotonic_ns()
        setting = testbed.setting(self.link.network.shape)
        capture.unlink(missing_ok=True)
        if reason := self.runner.for_batch(self.case.batch).unavailable:
            return setting | {"status": "unavailable", "detail": reason}
        # After Ctrl-C the roles may still be writing there.
        folder = tempfile.TemporaryDirectory(prefix="bench2pc-", ignore_cleanup_errors=True)
        with folder as scratch, pauses.Watch() as watch:
            fields, roles_ns = self._observe(testbed, Path(scratch), capture, online)
            is_measured = fields["status"] in ("ok", "disturbed") and "total_ms" in fields
            if "cold" in self._views and is_measured and "cold_ms" not in fields:
                if course.all_offer(fields["reports"], "starts_cold"):
                    cold, cold_ns = self._observe(testbed, Path(tempfile.mkdtemp(dir=scratch)))
                    fields = later.spoilt(fields, cold, "from cold")
                    fields |= {"cold_ms": cold.get("total_ms"), "wall_ms": fields["wall_ms"] + cold.get("wall_ms", 0)}
                    roles_ns = roles_ns and cold_ns and roles_ns + cold_ns
                else:
                    fields |= later.derived_cold(fields)
            self.runner.check_unchanged()
            if fields["status"] != "ok":
                _blame_no_backend_for_the_disk(Path(scratch), fields["detail"])
            pause = pauses.SUSPENDED if watch.suspended else "the harness was stopped" if watch.stopped else None
        harness_ms = None if roles_ns is None else (time.monotonic_ns() - start_ns - roles_ns) / 1e6
        return {**setting, **measures.after_pause(fields, pause), "harness_ms": harness_ms, **quote}

    def _observe(
        self, testbed: Testbed, scratch: Path, capture: Path | None = None, online: Case | None = None
    ) -> tuple[dict[str, Any], int | None]:
        """The fields that come from one launch, and how long the roles worked. Without a capture, it is from cold."""
        backend = self.runner.backend
        machines = testbed.addresses(backend.sites)
        values = self._placeholders(scratch, machines)
        here = (fill(each, values) for each in backend.prepare if not self.runner.prepares_on_hosts(each))
        if failure := prepare.failure(here, backend.config_dir, self.timeout_s):
            return {"status": failure.status, "detail": failure.detail}, None
        cases = (self.case, *self.further) if capture else (self.case,)
        launch = self._launch(testbed, values, scratch, cases, online)
        launch = replace(launch, addresses=machines, cold=not capture, keeps_capture=bool(capture))
        for role in launch.roles:
            if any(len(os.fsencode(word)) >= _MAX_ARGUMENT_BYTES for word in role.command):
                detail = f"an argument of {role.name} is too long for Linux: pass {{input_file}} instead of {{input}}"
                return {"status": "failed", "detail": detail}, None

        def expected(number: int, span: Observation) -> str:
            case = online if online and span.step.view == "online" else cases[number % len(cases)]
            return self.circuit.expected_for(case, _output(span))

        seen = testbed.observe(launch)
        measurer = Measurer(self.runner, launch, self.case.batch, Judge(self.tolerance, self.earlier), expected)
        fields = measurer.connected(seen) if capture else measurer.cold(seen)
        for role in launch.roles if capture or fields["status"] not in ("ok", "disturbed") else ():
            if self.on_log and launch.log_file(role.name).exists():
                self.on_log(role.name, launch.log_file(role.name))
        if capture and launch.capture.exists():
            # It keeps the evaluations that were asked for, so that it can be counted without knowing of the others.
            os.truncate(launch.capture, seen.spans[: len(cases)][-1].capture_bytes)
            shutil.move(launch.capture, capture)
        if backend.whole_process and "total_ms" in fields and seen.flows is None:
            return fields, round(fields["total_ms"] * 1e6)
        return fields, seen.roles_ns

    def _placeholders(self, scratch: Path, machines: Mapping[str, str]) -> dict[str, Any]:
        backend, circuit = self.runner.backend, self.circuit
        path, stats = self.schedule or circuit.file_in(backend.format), circuit.stats
        return {
            **self.runner.values,
            "batch": self.case.batch,
            "circuit": path,
            "circuit_hash": stats.hash,
            "input_groups": ",".join(map(str, stats.all_groups)),
            "and_gates": max(1, stats.and_gates * self.case.batch),
            "programming_bits": stats.programming_bits,
            "owners": ",".join(str(circuit.seats.owner(group)) for group in range(max(1, len(stats.all_groups)))),
            "receivers": ",".join(map(str, circuit.seats.receivers)),
            "scratch": scratch,
            "trial_id": secrets.token_hex(16),
            "address": {role.name: machines[role.machine] for role in backend.roles},
        }

    def _launch(
        self, testbed: Testbed, values: Mapping[str, Any], scratch: Path, cases: Sequence[Case], online: Case | None
    ) -> Launch:
        runner, backend, roles = self.runner, self.runner.backend, []

        def on(machine: str) -> dict[str, Any]:
            addresses = testbed.addresses(backend.sites, machine)
            by_role = {role.name: addresses[role.machine] for role in backend.roles}
            return {**values, **runner.on_hosts.get(machine, {}), "address": by_role}

        for role in backend.roles:
            own: dict[str, Any] = {} if role.party is None else {"party": role.party, "peer": 1 - role.party}
            bits, *further, last = (
                self.circuit.input_of(role.party, case) if case and role.party is not None else ""
                for case in (*cases, online)
            )
            programming = (
                last[: self.circuit.stats.programming_bits] if role.party == self.circuit.seats.owner(0) else ""
            )
            if backend.whole_process:
                bits = backend.whole_process.encode(bits, self.case.batch)
                own |= {"input": bits, "input_file": input_file(scratch, role.name)}
            command, owed = fill(role.command, on(role.machine) | own), role.party in self.circuit.seats.receivers
            launched = RoleLaunch(role.name, role.machine, command, role.listens, role.party, owed, bits, further)
            roles.append(replace(launched, online_input=last, programming=programming))
        losses = int(fingerprint(self.seed, self.repetition), 16)
        directory = backend.config_dir.absolute()
        settings = (self.link.emulation, self.timeout_s, scratch, directory, losses)
        remote = list(filter(runner.prepares_on_hosts, backend.prepare))
        return Launch(
            tuple(roles),
            backend.uplinks,
            *settings,
            whole_process=bool(backend.whole_process),
            online=bool(online),
            files=(values["circuit"], *map(Path, runner.party_option("collateral"))),
            sites=backend.sites,
            directories={machine: own["config_dir"] for machine, own in runner.on_hosts.items()},
            prepare={machine: [fill(each, on(machine)) for each in remote] for machine in runner.on_hosts},
        )


def _output(seen: Observation) -> object:
    return next((report["output"] for report in seen.reports.values() if report.get("output")), None)


def _blame_no_backend_for_the_disk(scratch: Path, detail: str) -> None:
    """Raises UserError if a full disk may be why the trial went wrong. It then has no record, and is run again."""
    disk.require_room(scratch)
    if disk.says_full(detail):
        raise UserError(f"a trial in {scratch} broke off: {detail}")
