"""Takes one launch through the runner protocol: start, `ready`, an idle link, `go`, the reports, `close`.

For a further evaluation, `again` takes the place of the start. Roles that know no protocol are only started,
and waited for.
"""

import os
import select
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any

from bench2pc.base.units import format_time
from bench2pc.testbed import memory, pauses, starvation
from bench2pc.testbed.launch import Launch, Observation, Placement, RoleLaunch
from bench2pc.testbed.link import LinkProcess
from bench2pc.testbed.role import PlainProcess, RoleError, RoleProcess

# `go` names a moment this far ahead, so that all roles start together and the harness is asleep by then.
_LEAD_NS = 5_000_000
_LEAD_NS_PER_INPUT_BIT = 20
_POLL_S = 0.001
_QUICK_POLL_S = 0.0002
# A role's thread that is still running after this many quick polls is not waiting for its input.
_LOOKS_FOR_SLEEP = 10
# The processor time that reading an input may take. More is a head start, and this much more is work.
_READING_NS = 1_000_000
# C++'s `getline` on `cin` takes half of this.
_READING_NS_PER_BIT = 100
_WORK_NS = 25_000_000
EXIT_GRACE_S = 2.0
# A frozen container or a paused virtual machine gets no signal, and shows only in a sleep that lasts too long. So no
# sleep is longer than this, and one that overruns by as much again counts as a pause.
_HEARTBEAT_S = 1.0


@dataclass(frozen=True)
class TcpSocket:
    port: int
    listening: bool
    # Bytes that were written and are not yet acknowledged. For a listener it means nothing.
    unacknowledged: int
    cwnd: int


class Conductor(ABC):
    """A subclass has the network. It runs the launch's roles that have a command, which on a real host are not all."""

    def __init__(self, launch: Launch, stack: ExitStack, placement: Placement, link: LinkProcess | None) -> None:
        self.launch, self.stack, self.link = launch, stack, link
        # The descriptors to wake for, beside the roles', and what to call when one is readable.
        self.watched: dict[int, Callable[[], object]] = {}
        # The descriptor of each machine's network namespace. A real host has none.
        self.namespaces: dict[str, int] = {}
        self.own = [role for role in launch.roles if role.command]
        self.meter = starvation.Meter([os.getpid(), link.pid] if link else [os.getpid()])
        self.at_start = self.at_go = self.meter.first
        self.frames = 0
        self.roles: list[RoleProcess] = []
        # For each role, the last moment at which the harness was certainly still waiting for its start-up.
        self.awaited_ns: dict[str, int] = {}
        self.overslept = False
        # The evaluation that is under way, and the first, which has the others.
        self.seen = self.first = Observation(start_ns=time.monotonic_ns(), placement=placement)
        self.deadline = time.monotonic() + launch.timeout_s

    @abstractmethod
    def _sockets(self, machine: str) -> Sequence[TcpSocket]: ...

    @abstractmethod
    def _run_whole(self) -> None: ...

    # The next three are where hosts wait for each other.

    def _meet(self, point: str) -> object:
        return None

    def _moment_ns(self, lead_ns: int) -> int | None:
        """When the roles are to start, unless that is simply `lead_ns` after `go`."""
        return None

    def _goes_on(self, could: bool) -> bool:
        """Whether another evaluation follows the one that has ended."""
        return could

    def run(self) -> Observation:
        seen = self.first
        with pauses.Watch() as watch:
            self._evaluate([role.input for role in self.own])
            for inputs in (*zip(*(role.further_inputs for role in self.own), strict=True), ()):
                offered = all(report.get("repeats") is True for report in self.seen.reports.values())
                if not self._goes_on(bool(inputs) and self.seen.status == "ok" and offered):
                    break
                self._end_evaluation("again")
                self.seen = Observation(start_ns=time.monotonic_ns(), one_time_frames=self.frames)
                seen.further.append(self.seen)
                self._evaluate(inputs)
            self._end_evaluation("stop")
        seen.suspended = watch.suspended
        seen.stopped = ["the testbed"] if watch.stopped or self.overslept else []
        seen.stopped += [role.name for role in self.roles if role.was_stopped()]
        if self.seen.status == "ok":
            if not self.launch.whole_process:
                self._close()
            seen.peak_rss_bytes = {role.name: role.usage["peak_rss_bytes"] for role in self.roles if role.usage}
        return seen

    def _evaluate(self, inputs: Sequence[str]) -> None:
        seen, oom_kills = self.seen, memory.oom_kills()
        try:
            if self.launch.whole_process:
                self._end_phase("go")
                self._run_whole()
            else:
                self._get_ready()
                self._meet("ready")
                self._wait(self._busy_machines, "to stop sending", poll=True)
                self._meet("idle")
                self._give_inputs(inputs)
                self._go(inputs)
        except TimeoutError as error:
            seen.status, seen.detail = "timeout", f"after {format_time(self.launch.timeout_s)}, {error}"
        except RoleError as error:
            seen.status, seen.detail = "failed", str(error)
        seen.end_ns = time.monotonic_ns()
        seen.starvation = self.meter.between(self.at_go, at_end := self._sample())
        seen.start_up_starvation = self.meter.between(self.at_start, self.at_go)
        self.at_start = self.at_go = at_end
        seen.reports = {role.name: role.report for role in self.roles if role.report is not None}
        if seen.status == "failed" and (victim := self._out_of_memory(oom_kills)):
            seen.status, seen.detail = "out-of-memory", victim.obituary()

    def _end_phase(self, command: str) -> dict[str, Any]:
        """Returns the link's counts since the last phase."""
        if not self.link:
            return {}
        counts = self.link.end_phase(command)
        self.frames += counts["frames"]
        self.seen.dropped_frames += counts["missed_frames"]
        if self.seen is self.first and command in ("input", "go"):
            self.seen.one_time_frames = self.frames
        return counts

    def _end_evaluation(self, command: str) -> None:
        self._end_phase(command)

    def _sample(self) -> starvation.Sample:
        return self.meter.sample([role.pid for role in self.roles])

    def _out_of_memory(self, earlier_oom_kills: int) -> RoleProcess | None:
        """The role that ran out. Its peer may have ended first, on losing the connection, so it is waited for."""
        kills, deadline = memory.oom_kills() - earlier_oom_kills, time.monotonic() + EXIT_GRACE_S
        while not (victim := next((role for role in self.roles if role.ran_out_of_memory(kills)), None)):
            suspected = (kills or memory.complains(role.last_words()) for role in self.roles if not role.ended)
            if not any(suspected) or (left := deadline - time.monotonic()) <= 0:
                break
            with suppress(RoleError):
                self._serve(left)
        return victim

    def _spawn(self, role: RoleLaunch, after: tuple[int, int] | None = None) -> RoleProcess:
        kind = PlainProcess if self.launch.whole_process else RoleProcess
        process = kind(role, self.launch, self.first.placement, self.namespaces.get(role.machine), after)
        return self.stack.enter_context(closing(process))

    def _get_ready(self) -> None:
        """Each evaluation has the whole timeout."""
        if self.seen is self.first:
            for role in self.launch.roles:
                self._start(role)
                self._meet("started")
        else:
            self.deadline = time.monotonic() + self.launch.timeout_s
            for process in self.roles:
                process.ask_again()
        self._wait(lambda: [role.name for role in self.roles if not role.ready], "to say `ready`")
        self.awaited_ns[self.roles[-1].name] = max(role.first_ready_ns for role in self.roles)

    def _give_inputs(self, inputs: Sequence[str]) -> None:
        """Returns when the threads that waited for the inputs sleep again, or have worked for too long."""
        family = self._sample().family
        for _ in range(_LOOKS_FOR_SLEEP):
            if not (restless := starvation.runnable(before := starvation.threads(family))):
                break
            self._serve(_QUICK_POLL_S)
        self._end_phase("input")
        for role, bits in zip(self.roles, inputs, strict=True):
            role.say(f"input {bits}")

        def readers() -> list[str]:
            awake, now = starvation.runnable(before.keys() - restless), starvation.threads(family)
            found = []
            for role, bits in zip(self.roles, inputs, strict=True):
                own = {number for number, each in now.items() if each.launcher == role.pid} - restless
                spent_ns = sum(now[number].ran_ns - before.get(number, now[number]).ran_ns for number in own)
                excess_ns = spent_ns - _READING_NS - _READING_NS_PER_BIT * len(bits)
                if excess_ns > _WORK_NS:
                    raise RoleError(f"{role.name} worked on its input before `go`, for {spent_ns / 1e6:.0f} ms or more")
                self.seen.head_start_ns = max(self.seen.head_start_ns, excess_ns)
                if role.unsent or own & awake:
                    found.append(role.name)
            return found

        self._wait(readers, "to read its input", poll=True)

    def _go(self, inputs: Sequence[str]) -> None:
        if early := [role.name for role in self.roles if role.report is not None]:
            raise RoleError(f"{early[0]} reported before `go`")
        seen, lead_ns = self.seen, _LEAD_NS + _LEAD_NS_PER_INPUT_BIT * max(map(len, inputs))
        moment_ns = self._moment_ns(lead_ns)
        self.at_go = self._sample()
        seen.go_ns = time.monotonic_ns()
        seen.capture_clock_ns = time.time_ns() - time.monotonic_ns()
        seen.go_moment_ns = moment_ns or seen.go_ns + lead_ns
        for process in self.roles:
            process.has_go, process.doubt = True, None
            process.say(f"go {seen.go_moment_ns}")
        self._wait(lambda: [role.name for role in self.roles if role.report is None], "to report")

    def _close(self) -> None:
        """The measurement is complete, so a role that hangs now costs only its peak size."""
        for role in self.roles:
            role.say("close")
        self.deadline = time.monotonic() + EXIT_GRACE_S
        with suppress(TimeoutError, RoleError):
            self._wait(lambda: [role.name for role in self.roles if not role.ended], "to end")
        if all(role.usage for role in self.roles):
            self.first.roles_ns = self._roles_ns()

    def _roles_ns(self) -> int:
        """The roles' start-ups, which follow one another, and the times from each `go`'s moment to the last report."""
        start_ups = (self.awaited_ns.get(role.name, 0) - role.usage["started_ns"] for role in self.roles)
        evaluations = (each.end_ns - (each.go_moment_ns or 0) for each in self.first.evaluations)
        return sum(max(0, span) for span in (*start_ups, *evaluations))

    def _start(self, role: RoleLaunch) -> None:
        """Returns once it listens, if it is one of this conductor's and has a port."""

        def closed() -> list[str]:
            now_ns = time.monotonic_ns()
            if any(found.listening and found.port == role.listens for found in self._sockets(role.machine)):
                return []
            self.awaited_ns[role.name] = now_ns
            return [role.name]

        if role.command:
            self.roles.append(self._spawn(role))
            if role.listens:
                self._wait(closed, f"to listen on port {role.listens}", poll=True)

    def _busy_machines(self) -> list[str]:
        """The links are idle when every byte has been acknowledged. The last look gives the windows at `go`."""
        connections = {
            machine: [found for found in self._sockets(machine) if not found.listening]
            for machine in dict.fromkeys(role.machine for role in self.own)
        }
        self.seen.cwnd_at_go = {machine: [each.cwnd for each in found] for machine, found in connections.items()}
        return [machine for machine, found in connections.items() if any(each.unacknowledged for each in found)]

    def _wait(self, laggards: Callable[[], list[str]], what: str, poll: bool = False) -> None:
        """Serves the roles' pipes until `laggards` names nobody. It sleeps between events, unless it must `poll`."""
        while True:
            if dead := [role.obituary() for role in self.roles if role.ended and role.report is None]:
                raise RoleError("; ".join(dead))
            if not (names := laggards()):
                return
            if (left := self.deadline - time.monotonic()) <= 0:
                doubts = (
                    f"; {role.name} printed {role.doubt}" for role in self.roles if role.doubt and not role.report
                )
                raise TimeoutError(f"still waiting for {' and '.join(names)} {what}{''.join(doubts)}")
            self._serve(_POLL_S if poll else left)

    def _refuse_doubtful_reports(self) -> None:
        """A role that waits for `close` believes that it has reported, so it need not wait for the timeout."""
        for role in self.roles:
            if role.doubt and role.has_go and role.report is None and starvation.only_reads(self._sample(), role.pid):
                raise RoleError(f"in place of a report, {role.name} printed {role.doubt}")

    def _serve(self, most_s: float) -> None:
        readers = self.watched | {role.stdout: role.read for role in self.roles if not role.ended}
        writers = {role.stdin: role.write for role in self.roles if role.unsent}
        sleep_s, start = min(most_s, _HEARTBEAT_S), time.monotonic()
        readable, writable, _ = select.select(readers, writers, [], sleep_s)
        self.overslept |= time.monotonic() - start > sleep_s + _HEARTBEAT_S
        if not readable and sleep_s == _HEARTBEAT_S:
            self._refuse_doubtful_reports()
        for descriptor in (*readable, *writable):
            (readers | writers)[descriptor]()
