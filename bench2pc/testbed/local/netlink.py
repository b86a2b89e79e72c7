"""The few requests of rtnetlink(7) that every trial makes. Through pyroute2, they break the harness's time target."""

import os
import socket
import struct
from collections.abc import Mapping

from pyroute2 import NetlinkError

# From linux/netlink.h, rtnetlink.h, if.h, if_link.h, veth.h, if_addr.h, neighbour.h and pkt_sched.h.
_REQUEST, _ACK, _EXCLUSIVE, _CREATE = 0x1, 0x4, 0x200, 0x400
_ERROR, _NEW_LINK, _GET_LINK, _NEW_ADDRESS, _NEW_ROUTE, _NEW_NEIGHBOUR, _NEW_QDISC = 2, 16, 18, 20, 24, 28, 36
_IFF_UP, _IFF_RUNNING = 0x1, 0x40
_IFLA_ADDRESS, _IFLA_IFNAME, _IFLA_MASTER, _IFLA_LINKINFO, _IFLA_NET_NS_FD, _IFLA_GSO_MAX_SEGS = 1, 3, 10, 18, 28, 40
_IFLA_INFO_KIND, _IFLA_INFO_DATA, _VETH_INFO_PEER, _IFLA_BR_MCAST_SNOOPING = 1, 2, 1, 23
_IFA_LOCAL = 2
_NDA_DST, _NDA_LLADDR, _NUD_PERMANENT = 1, 2, 0x80
_RTA_DST, _RTA_OIF, _RTA_PREFSRC, _RTA_METRICS, _RTAX_INITCWND, _RTAX_CC_ALGO = 1, 4, 7, 8, 11, 16
_RT_TABLE_MAIN, _RTPROT_STATIC, _RT_SCOPE_LINK, _RTN_UNICAST = 254, 4, 253, 1
_TCA_KIND, _TCA_OPTIONS, _TC_H_ROOT = 1, 2, 0xFFFFFFFF

# Length, type, flags, sequence number and port.
_HEADER = struct.Struct("=IHHII")
# Family, device type, index, flags and the flags to change.
_LINK = struct.Struct("=BxHiII")


def _attributes(values: Mapping[int, bytes | str | int]) -> bytes:
    packed = b""
    for kind, value in values.items():
        if isinstance(value, int):
            value = struct.pack("=I", value)
        elif isinstance(value, str):
            value = value.encode() + b"\0"
        packed += struct.pack("=HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
    return packed


def _link(index: int = 0, flags: int = 0) -> bytes:
    return _LINK.pack(socket.AF_UNSPEC, 0, index, flags, flags)


class Netlink(socket.socket):
    """Configures the network namespace that the thread was in when this was made. Raises NetlinkError."""

    def __init__(self) -> None:
        super().__init__(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)

    def add_veth(self, name: str, peer: str, peer_namespace: int) -> None:
        """This end is up, and the peer is not."""
        other_end = _link() + _attributes({_IFLA_IFNAME: peer, _IFLA_NET_NS_FD: peer_namespace})
        self._add_link(name, "veth", _attributes({_VETH_INFO_PEER: other_end}))

    def add_bridge(self, name: str) -> None:
        """Without multicast snooping, whose reports would be in the capture."""
        self._add_link(name, "bridge", _attributes({_IFLA_BR_MCAST_SNOOPING: b"\0"}))

    def join_bridge(self, index: int, bridge: int) -> None:
        self._request(_NEW_LINK, _ACK, _link(index) + _attributes({_IFLA_MASTER: bridge}))

    def configure(self, index: int, mac: bytes, max_segments: int) -> None:
        settings = _attributes({_IFLA_ADDRESS: mac, _IFLA_GSO_MAX_SEGS: max_segments})
        self._request(_NEW_LINK, _ACK, _link(index) + settings)

    def bring_up(self, index: int) -> None:
        self._request(_NEW_LINK, _ACK, _link(index, _IFF_UP))

    def is_running(self, index: int) -> bool:
        """The kernel notices a carrier in the background, and drops frames until it has."""
        flags: int = _LINK.unpack_from(self._request(_GET_LINK, 0, _link(index)))[3]
        return bool(flags & _IFF_RUNNING)

    def add_address(self, index: int, address: str) -> None:
        head = struct.pack("=BBBBi", socket.AF_INET, 32, 0, 0, index)
        self._create(_NEW_ADDRESS, head, {_IFA_LOCAL: socket.inet_aton(address)})

    def add_neighbour(self, index: int, address: str, mac: bytes) -> None:
        head = struct.pack("=BxxxiHBB", socket.AF_INET, index, _NUD_PERMANENT, 0, 0)
        self._create(_NEW_NEIGHBOUR, head, {_NDA_DST: socket.inet_aton(address), _NDA_LLADDR: mac})

    def add_route(self, index: int, source: str, destination: str, congestion_control: str, initial_cwnd: int) -> None:
        """To one address on the link."""
        head = struct.pack(
            "=BBxxBBBB4x", socket.AF_INET, 32, _RT_TABLE_MAIN, _RTPROT_STATIC, _RT_SCOPE_LINK, _RTN_UNICAST
        )
        metrics = _attributes({_RTAX_CC_ALGO: congestion_control, _RTAX_INITCWND: initial_cwnd})
        ends = {_RTA_DST: socket.inet_aton(destination), _RTA_PREFSRC: socket.inet_aton(source)}
        self._create(_NEW_ROUTE, head, {**ends, _RTA_OIF: index, _RTA_METRICS: metrics})

    def add_qdisc(self, index: int, kind: str, options: bytes) -> None:
        """At the root, with the handle 1:."""
        head = struct.pack("=4xiII4x", index, 1 << 16, _TC_H_ROOT)
        self._create(_NEW_QDISC, head, {_TCA_KIND: kind, _TCA_OPTIONS: options})

    def _add_link(self, name: str, kind: str, data: bytes) -> None:
        about = _attributes({_IFLA_INFO_KIND: kind, _IFLA_INFO_DATA: data})
        self._create(_NEW_LINK, _link(flags=_IFF_UP), {_IFLA_IFNAME: name, _IFLA_LINKINFO: about})

    def _create(self, kind: int, head: bytes, attributes: Mapping[int, bytes | str | int]) -> None:
        self._request(kind, _ACK | _CREATE | _EXCLUSIVE, head + _attributes(attributes))

    def _request(self, kind: int, flags: int, body: bytes) -> bytes:
        """Returns the body of the one answer. An acknowledgement is an error with the code 0."""
        self.send(_HEADER.pack(_HEADER.size + len(body), kind, _REQUEST | flags, 0, 0) + body)
        answer = self.recv(1 << 16)
        if _HEADER.unpack_from(answer)[1] == _ERROR and (code := -struct.unpack_from("=i", answer, _HEADER.size)[0]):
            raise NetlinkError(code, os.strerror(code))
        return answer[_HEADER.size :]
