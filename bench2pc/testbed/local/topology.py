"""Builds a trial's network: a namespace for each machine, and one in the middle that every link runs through.

    machine a [link0] --veth-- [port0a] middle [port0b] --veth-- [link0] machine b

A machine has a route to each machine that it is linked to, and no other. In the middle, a link's two ports are
joined by the delay line, or else by a bridge, with netem on both ports if the link is shaped.
"""

import errno
import socket
import struct
import time
from contextlib import ExitStack, closing, suppress

from pyroute2 import IPRoute, NetlinkError
from pyroute2.netlink.rtnl.tcmsg.common import percent2u32, time2tick

from bench2pc.base.errors import UserError
from bench2pc.base.networks import Emulation, Shape
from bench2pc.base.tuning import CONGESTION_CONTROL, INITIAL_CWND, SHORT_RTT_S, SPIN_NS, Tuning
from bench2pc.testbed.launch import Launch
from bench2pc.testbed.link import LinkProcess
from bench2pc.testbed.local.namespaces import NetworkNamespace, write_sysctl
from bench2pc.testbed.local.netlink import Netlink

_LOOPBACK = 1
_TCA_NETEM_RATE, _TCA_NETEM_RATE64, _TCA_NETEM_PRNG_SEED = 6, 8, 14
_SMALLEST_FRAME_BYTES = 66
_SOCKET_TABLE_ENTRIES = 4096
_CARRIER_TIMEOUT_S = 30


def _quiet_namespace(stack: ExitStack) -> NetworkNamespace:
    """Without IPv6, whose neighbour discovery would be in the capture."""
    namespace = NetworkNamespace(stack)
    with namespace.entered(), suppress(FileNotFoundError):
        write_sysctl("net.ipv6.conf.default.disable_ipv6", "1")
    return namespace


def use_small_socket_tables() -> None:
    """Gives each namespace that this thread creates a table of TCP sockets of its own, as Linux can from 6.1 on.

    Listing a namespace's sockets walks the whole table, and the machine's takes milliseconds.
    """
    with suppress(FileNotFoundError):
        write_sysctl("net.ipv4.tcp_child_ehash_entries", str(_SOCKET_TABLE_ENTRIES))


def kernel_has_netem() -> bool:
    with ExitStack() as stack, NetworkNamespace(stack).entered(), Netlink() as netlink:
        try:
            netlink.add_qdisc(_LOOPBACK, "netem", netem_options(Shape(1_000_000, 0.001), 0.0, 0, 0))
        except NetlinkError as error:
            if error.code in (errno.ENOENT, errno.EOPNOTSUPP):
                return False
            raise
    return True


def _mac(address: str) -> bytes:
    return b"\x02\x00" + socket.inet_aton(address)


class Topology:
    """The link's process ends with `stack`, and the namespaces are held until `keeper` is closed."""

    def __init__(self, launch: Launch, stack: ExitStack, keeper: ExitStack) -> None:
        self.middle = _quiet_namespace(keeper)
        self.machines = {name: _quiet_namespace(keeper) for name in launch.addresses}
        # The two ports of each link, one link after the other.
        self.ports = [f"port{number}{side}" for number in range(len(launch.links)) for side in "ab"]
        with self.middle.entered():
            options = [*_delay_line_options(launch), *self.ports]
            self.link = stack.enter_context(closing(LinkProcess(launch.capture, options)))
        _connect(launch, self)
        self.link.attach()

    def netem_drops(self) -> int:
        with self.middle.entered(), IPRoute() as netlink:
            qdiscs = [qdisc for qdisc in netlink.get_qdiscs() if qdisc.get("kind") == "netem"]
        return sum(int(qdisc.get("TCA_STATS")["drop"]) for qdisc in qdiscs)


def _delay_line_options(launch: Launch) -> list[str]:
    shape, tuning = launch.emulation.shape, Tuning(launch.emulation.shape)
    if shape is None or launch.emulation.link_type != "delay-line":
        return []
    options = {
        "rate-bit-s": shape.bandwidth_bit_s,
        "uplink-bit-s": shape.rates[1],
        "jitter-ns": round(shape.delay_range_s * 1e9),
        "delay-ns": round((shape.rtt_s - launch.emulation.overhead_s) / 2 * 1e9),
        "queue-bytes": tuning.queue_bytes,
        "loss": shape.loss,
        "seed": launch.seed,
        "max-segments": tuning.max_segments,
        "spin-ns": SPIN_NS if shape.rtt_s < SHORT_RTT_S else 0,
    }
    return [f"--{name}={value}" for name, value in options.items()]


def _connect(launch: Launch, topology: Topology) -> None:
    addresses, tuning = launch.addresses, Tuning(launch.emulation.shape)
    with topology.middle.entered(), Netlink() as netlink:
        for number, ends in enumerate(launch.links):
            ports = topology.ports[2 * number : 2 * number + 2]
            for port, machine in zip(ports, ends, strict=True):
                netlink.add_veth(port, f"link{number}", topology.machines[machine].descriptor)
            if launch.emulation.link_type != "delay-line":
                _bridge(netlink, f"bridge{number}", ports, launch.emulation, launch.seed + 2 * number)

    for machine, namespace in topology.machines.items():
        with namespace.entered(), Netlink() as netlink:
            for name, value in tuning.sysctls.items():
                write_sysctl(name, value)
            netlink.bring_up(_LOOPBACK)
            for number, ends in enumerate(launch.links):
                if machine in ends:
                    peer_address = addresses[ends[1 - ends.index(machine)]]
                    _attach(netlink, f"link{number}", addresses[machine], peer_address, tuning)
    with topology.middle.entered(), Netlink() as netlink:
        for port in topology.ports:
            _await_carrier(netlink, port)


def _await_carrier(netlink: Netlink, interface: str) -> None:
    """A SYN that came too early would be lost, which costs a second and shrinks the first window."""
    deadline = time.monotonic() + _CARRIER_TIMEOUT_S
    while not netlink.is_running(socket.if_nametoindex(interface)):
        if time.monotonic() > deadline:
            raise UserError(f"{interface} does not come up")
        time.sleep(0.0002)


def _bridge(netlink: Netlink, name: str, ports: list[str], emulation: Emulation, seed: int) -> None:
    """netem shapes what leaves a port, so the second port has the uplink."""
    netlink.add_bridge(name)
    for side, port in enumerate(map(socket.if_nametoindex, ports)):
        netlink.join_bridge(port, socket.if_nametoindex(name))
        if emulation.shape:
            netlink.add_qdisc(port, "netem", netem_options(emulation.shape, emulation.overhead_s, side, seed))


def netem_options(shape: Shape, overhead_s: float, side: int, seed: int) -> bytes:
    """`tc_netem_qopt` and its attributes, as in linux/pkt_sched.h. pyroute2 knows no seed, and no 64-bit rate."""
    delay, jitter = (round(time2tick(1e6 * each)) for each in ((shape.rtt_s - overhead_s) / 2, shape.delay_range_s))
    limit, rate = Tuning(shape).queue_bytes // _SMALLEST_FRAME_BYTES, shape.rates[side] // 8
    options = struct.pack("=6I", delay, limit, percent2u32(shape.loss * 100), 0, 0, jitter)
    options += struct.pack("=HHIiIi", 20, _TCA_NETEM_RATE, min(rate, 2**32 - 1), 0, 0, 0)
    options += struct.pack("=HHQ", 12, _TCA_NETEM_RATE64, rate)
    # Linux before 6.6 passes over it.
    return options + struct.pack("=HHQ", 12, _TCA_NETEM_PRNG_SEED, (seed + side) % 2**64)


def _attach(netlink: Netlink, interface: str, address: str, peer: str, tuning: Tuning) -> None:
    index = socket.if_nametoindex(interface)
    netlink.configure(index, _mac(address), tuning.max_segments)
    netlink.bring_up(index)
    netlink.add_address(index, address)
    # A fixed neighbour, so that no round trip goes to ARP.
    netlink.add_neighbour(index, peer, _mac(peer))
    # By route, because a namespace may choose by sysctl only among the algorithms that the machine allows.
    netlink.add_route(index, address, peer, CONGESTION_CONTROL, INITIAL_CWND)
    _await_carrier(netlink, interface)
