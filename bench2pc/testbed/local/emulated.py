"""Runs a launch on this machine, with a namespace for each machine and an emulated link between them."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from bench2pc.testbed.conductor import EXIT_GRACE_S, Conductor, TcpSocket
from bench2pc.testbed.launch import Launch, Observation, Placement
from bench2pc.testbed.local import topology
from bench2pc.testbed.local.namespaces import Used
from bench2pc.testbed.local.sockets import tcp_sockets
from bench2pc.testbed.role import PlainProcess, RoleError


def observe(
    launch: Launch, harness: int, placement: Placement, promote: Callable[[int], None], used: Used
) -> Observation:
    """Raises EOFError as soon as the descriptor `harness` closes. No process that it started is left either way."""
    with ExitStack() as stack:
        conductor = _Conductor(launch, harness, stack, placement)
        used.hold([conductor.network.middle, *conductor.network.machines.values()])
        if placement.link_cores:
            os.sched_setaffinity(conductor.link.pid, placement.link_cores)
        if placement.link_policy == "SCHED_FIFO":
            promote(conductor.link.pid)
        return conductor.run()


class _Conductor(Conductor):
    def __init__(self, launch: Launch, harness: int, stack: ExitStack, placement: Placement) -> None:
        self.harness, self.network = harness, topology.create(launch, stack)
        self.link = stack.enter_context(closing(topology.start_link(launch, self.network)))
        topology.connect(launch, self.network)
        self.link.attach()
        super().__init__(launch, stack, placement, [self.link.pid])
        self.namespaces = {machine: each.descriptor for machine, each in self.network.machines.items()}

    def run(self) -> Observation:
        seen = super().run()
        if self.link.was_stopped() and "the testbed" not in seen.stopped:
            seen.stopped.insert(0, "the testbed")
        return seen

    def _watched(self) -> list[int]:
        return [self.harness, self.link.fileno()]

    def _heard(self, readable: Sequence[int]) -> None:
        raise EOFError if self.harness in readable else self.link.last_words()

    def _sockets(self, machine: str) -> list[TcpSocket]:
        return tcp_sockets(self.network.machines[machine])

    def _end_phase(self, command: str) -> dict[str, Any]:
        return self._counted_frames(command, self.link.end_phase(command))

    def _end_evaluation(self, command: str) -> None:
        counts, emulation = self._end_phase(command), self.launch.emulation
        if line := counts["delay_line"]:
            self.seen.dropped_frames += line["dropped_frames"]
            self.seen.lateness_ns = line["lateness_ns"]
        # netem counts the losses that it was asked for among its drops.
        elif emulation.shape and not emulation.shape.loss:
            self.seen.dropped_frames += self.network.netem_drops()

    def _run_whole(self) -> None:
        """Each launcher itself waits for the listener before it. The first role's comes last, and sets them off."""
        seen, machines, waiting = self.seen, self.namespaces, []
        after: tuple[int, int] | None = None
        for role in self.launch.roles:
            waiting.append((role, after))
            after = (machines[role.machine], role.listens) if role.listens else after
        self._end_phase("go")
        for role, after in reversed(waiting):
            process = PlainProcess(role, self.launch, seen.placement, machines[role.machine], after)
            self.roles.insert(0, self.stack.enter_context(closing(process)))
        self._wait(self._still_running, "to end")
        seen.peak_rss_bytes = {role.name: role.usage["peak_rss_bytes"] for role in self.roles}
        first_ns = min(role.usage["started_ns"] for role in self.roles)
        seen.roles_ns = max(role.usage["ended_ns"] for role in self.roles) - first_ns

    def _still_running(self) -> list[str]:
        """Raises RoleError if a role waits for a port that will never open."""
        for number, (role, process) in enumerate(zip(self.launch.roles, self.roles, strict=True)):
            followers = self.roles[number + 1 : number + 2]
            if role.listens and process.ended and any(not each.released for each in followers):
                # The port may have opened just before the end.
                self._serve(EXIT_GRACE_S / 10)
                if not followers[0].released:
                    raise RoleError(f"before it listened on port {role.listens}, {process.obituary()}")
        return [role.name for role in self.roles if not role.ended]
