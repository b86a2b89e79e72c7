"""A namespace's TCP sockets, as /proc/net/tcp lists them."""

from contextlib import suppress
from pathlib import Path

from bench2pc.testbed.conductor import TcpSocket
from bench2pc.testbed.local.namespaces import NetworkNamespace

_ESTABLISHED, _LISTEN = 0x01, 0x0A


def tcp_sockets(namespace: NetworkNamespace) -> list[TcpSocket]:
    """Those that listen or are established."""
    lines = []
    with namespace.entered():
        # A program may reach IPv4 through an IPv6 socket, and a kernel may have no IPv6.
        for table in ("tcp", "tcp6"):
            with suppress(FileNotFoundError):
                lines += Path("/proc/thread-self/net", table).read_text().splitlines()[1:]
    return [
        TcpSocket(
            port=int(fields[1].rpartition(":")[2], 16),
            listening=int(fields[3], 16) == _LISTEN,
            unacknowledged=int(fields[4].partition(":")[0], 16),
            cwnd=int(fields[15]),
        )
        for fields in map(str.split, lines)
        if int(fields[3], 16) in (_ESTABLISHED, _LISTEN)
    ]
