"""A backend that ANDs two bits in the clear, and gets its timing or its talk wrong in a chosen way."""

import json
import socket
import sys
import time
from pathlib import Path

mode, party, address, scratch = sys.argv[1:]
now = time.monotonic_ns
peer = socket.create_server((address, 7000)).accept()[0] if party == "0" else socket.create_connection((address, 7000))
peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
LOGS = [
    b'{"level": "info"}',
    b'{"protocol": "tcp", "output": "log.txt"}',
    b'{"protocol": 1, "message": "hello"}',
    b'{"total_ns": 5}',
    b"{'protocol': 1, 'total_ns': [1, 2]}",
    b"{\xff\xfe",
    b'{"a":' * 5000,
]


def log():
    print(f"a word from party {party}", file=sys.stderr)
    if mode == "logs":
        sys.stdout.buffer.write(b"\n".join([*LOGS, b"50%\r"]))
    sys.stdout.flush()


def swap(bit):
    if mode != "through-a-file":
        peer.sendall(bit.encode())
        return peer.recv(1).decode()
    Path(scratch, party).write_text(bit)
    while not ((theirs := Path(scratch, str(1 - int(party)))).exists() and theirs.read_text()):
        time.sleep(0.0005)
    return theirs.read_text()


def work(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


output = None
while True:
    log()
    print("ready", flush=True)
    log()
    bit = input().removeprefix("input").strip()
    if mode == "works-early":
        work(0.2)
    other = swap(bit) if mode == "early" else None
    go = int(input().removeprefix("go"))
    if mode != "sleepless":
        time.sleep(max(0, go - now()) / 1e9 + (0.3 if mode == "late-start" else 0))
    start = now()
    if mode.startswith("works:"):
        work(float(mode.partition(":")[2]))
    other = other or swap(bit)
    end = start if mode == "stamps-first" else now()
    for _ in range({"says-goodbye": 2, "stamps-midway": 6}.get(mode, 0)):
        swap(bit)
    log()
    span = {"sleepless": [go, end], "stamps-midway": [go, go + 150_000_000]}.get(mode, [start, end])
    if output is None or mode != "repeats-its-output":
        output = str(int(bit) & int(other))
    repeats = {"repeats": "it has no reset."} if mode == "declines" else {"repeats": True} if "repeats" in mode else {}
    print(json.dumps({"protocol": 1, "output": output, "total_ns": span, **repeats}), flush=True)
    if input() != "again" or mode == "repeats-and-ends":
        break
    if mode == "repeats-and-hangs":
        time.sleep(100)
    if mode == "repeats-setup-early":
        swap(bit)
