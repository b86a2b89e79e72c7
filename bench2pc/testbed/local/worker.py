"""The process that owns the namespaces. It serves launches until its connection to the harness closes."""

import os
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from pyroute2 import NetlinkError

from bench2pc.base.errors import UserError
from bench2pc.testbed.launch import Launch, Observation, Placement
from bench2pc.testbed.local import namespaces, netlink, scheduling, topology
from bench2pc.testbed.local.emulated import LocalConductor

_PACKAGE = Path(__file__).parent
_MOST_NAMESPACES = 200
_DESTROYING_S = 0.3


def observe(launch: Launch, harness: Connection, placement: Placement, keeper: ExitStack) -> Observation:
    """Raises EOFError as soon as the harness has gone. No process that it started is left either way."""
    with ExitStack() as stack:
        network = topology.Topology(launch, stack, keeper)
        conductor = LocalConductor(launch, stack, placement, network)
        conductor.watched[harness.fileno()] = harness.recv
        if placement.link_cores:
            os.sched_setaffinity(network.link.pid, placement.link_cores)
        if placement.link_policy == "SCHED_FIFO":
            # Only the harness may still raise a priority.
            harness.send(network.link.pid)
            harness.recv()
        return conductor.run()


def serve(harness: Connection) -> None:
    try:
        real_time, cores = scheduling.real_time_is_allowed(), scheduling.physical_cores()
        namespaces.enter_user_namespace()
        topology.use_small_socket_tables()
        harness.send(topology.kernel_has_netem())
        # Holds the namespaces that have served, since the kernel would destroy them during the next trial.
        keeper, kept = ExitStack(), 0
        while True:
            launch = harness.recv()
            seen = observe(launch, harness, scheduling.place(launch, real_time, cores), keeper)
            kept += 1 + len(launch.addresses)
            # The sockets of a trial that broke off may hold much, and go on sending it.
            if seen.status != "ok" or kept >= _MOST_NAMESPACES:
                keeper.close()
                kept = 0
                time.sleep(_DESTROYING_S)
            harness.send(seen)
    except (NetlinkError, OSError, UserError) as error:
        # The kernel's errors do not say what they are about, but the line that made the request does.
        ours = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).is_relative_to(_PACKAGE) and frame.filename != netlink.__file__
        ]
        where = f", in `{ours[-1].line}`" if isinstance(error, NetlinkError) else ""
        harness.send(UserError(f"the testbed cannot go on: {error}{where}"))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
