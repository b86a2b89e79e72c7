"""Serves the harness on a host. It ends, with its roles and its files, when the harness has gone or fallen silent."""

import base64
import ipaddress
import json
import os
import socket
import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench2pc import __version__
from bench2pc.base import locks, programs, temporary
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Host
from bench2pc.records import provenance
from bench2pc.testbed.ssh import roles, traffic, wire
from bench2pc.testbed.ssh.wire import Message

# Answers what only the layers above know: a backend as it is installed here.
Resolver = Callable[[Host, Message], Message]


def serve(resolve: Resolver) -> None:
    """A child does the work, so that the folder is removed however that ends."""
    with temporary.folder(temporary.root()) as folder:
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            os.environ["TMPDIR"] = str(folder)
            print(f"\n{wire.GREETING.decode()}{json.dumps({'version': __version__, 'code': wire.code()})}", flush=True)
            end = wire.End(os.dup(0), os.dup(1))
            os.dup2(2, 1)
            threading.Thread(target=_watch, args=(end,), daemon=True).start()
            _answer_requests(end, folder, resolve)
        except BaseException as error:
            print(f"bench2pc's agent: {error!r}", file=sys.stderr, flush=True)
        os._exit(1)


def _watch(end: wire.End) -> None:
    while not end.ended.wait(wire.HEARTBEAT_S) and not end.is_lost:
        pass
    # Every process that it started is tethered to this one.
    os._exit(0)


def _answer_requests(end: wire.End, folder: Path, resolve: Resolver) -> None:
    host = Host("")
    while line := end.inbox.get():
        try:
            # An answer can also arrive for a trial that has ended, and is passed over.
            match message := json.loads(line):
                case {"silence_s": seconds}:
                    end.be_silent(seconds)
                case {"request": "open"}:
                    end.send(**_open(host := wire.unpacked(message["host"]), folder))
                case {"request": "lock"}:
                    end.send(held=locks.keep_machine_if_free())
                case {"request": "clock"}:
                    end.send(ns=time.monotonic_ns())
                case {"request": "resolve"}:
                    end.send(**resolve(host, message))
                case {"request": "put"}:
                    end.send(bytes=_append(folder / message["name"], message["piece"]))
                case {"request": "launch"}:
                    end.send(**roles.observe(wire.unpacked(message["launch"]), end, message["captures"]))
        except (UserError, OSError) as error:
            end.send(error=str(error))


def _open(host: Host, folder: Path) -> Message:
    os.environ.update({name: os.path.expanduser(value) for name, value in host.env})  # noqa: PTH111
    address = host.address or "".join(os.environ.get("SSH_CONNECTION", "").split()[2:3])
    try:
        ipaddress.IPv4Address(address)
    except ValueError:
        raise UserError("ssh did not reach it over IPv4, so give it an `address`") from None
    # Behind address translation, the address that its peers use is none of its own.
    listens_on = "0.0.0.0"
    with socket.socket() as probe, suppress(OSError):
        probe.bind((address, 0))
        listens_on = address
    tcp = ("congestion_control", "slow_start_after_idle", "rmem", "wmem")
    settings = {name: " ".join(Path(f"/proc/sys/net/ipv4/tcp_{name}").read_text().split()) for name in tcp}
    return {
        "address": address,
        "listens_on": listens_on,
        "folder": str(folder),
        "programs": str(programs.installed("bench2pc-netem").parent),
        "captures": traffic.can_capture(),
        "lock": locks.machine_lock_identity(),
        "conditions": provenance.conditions() | settings,
    }


def _append(path: Path, piece: str) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        path.chmod(0o600)
        return file.write(zlib.decompress(base64.b64decode(piece)))
