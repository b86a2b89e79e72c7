"""What the harness and a host's agent say to each other: a JSON object on each line.

The harness trusts nothing that a host sends, so only its own messages may hold a pickle.
"""

import base64
import hashlib
import os
import pickle
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from bench2pc.base import bundled

GREETING = b"bench2pc-agent "
HEARTBEAT_S = 2.0
# Outside a timed span, either end gives up on the other after this much silence.
PATIENCE_S = 20.0
_MOST_LINE_BYTES = 1 << 30

Message = dict[str, Any]


def code() -> str:
    """Both ends must have the same."""
    files = sorted(path for pattern in ("**/*.py", "*.yaml") for path in bundled.PACKAGE.glob(pattern))
    own = (path for path in files if "checkout" not in path.relative_to(bundled.PACKAGE).parts)
    return hashlib.sha256(b"".join(path.read_bytes() for path in own)).hexdigest()[:12]


def packed(value: object) -> str:
    return base64.b64encode(pickle.dumps(value, protocol=5)).decode()


def unpacked(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


class End:
    """Threads read and write, so that nothing blocks on a link that has gone dead. An empty line is a heartbeat."""

    def __init__(self, source: int, sink: int) -> None:
        # None follows the last line.
        self.inbox: queue.Queue[bytes | None] = queue.Queue()
        self.heard_at = time.monotonic()
        # Until then it neither sends heartbeats nor expects any.
        self._silent_until = 0.0
        self._outbox: queue.Queue[bytes | None] = queue.Queue()
        # Is readable when something has entered the inbox.
        self.bell, self._rope = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self.ended = threading.Event()
        threading.Thread(target=self._read, args=(source,), daemon=True).start()
        threading.Thread(target=self._write, args=(sink,), daemon=True).start()

    def send(self, **message: object) -> None:
        self._outbox.put(msgspec.json.encode(message) + b"\n")

    def close(self) -> None:
        self._outbox.put(None)

    def be_silent(self, seconds: float) -> None:
        self._silent_until = time.monotonic() + seconds

    @property
    def is_lost(self) -> bool:
        return time.monotonic() > max(self.heard_at, self._silent_until) + PATIENCE_S

    def take(self) -> Iterator[bytes | None]:
        with suppress(BlockingIOError):
            os.read(self.bell, 4096)
        while not self.inbox.empty():
            yield self.inbox.get()

    def _deliver(self, line: bytes | None) -> None:
        self.inbox.put(line)
        with suppress(BlockingIOError):
            os.write(self._rope, b".")

    def _read(self, source: int) -> None:
        line = bytearray()
        with suppress(OSError):
            while len(line) < _MOST_LINE_BYTES and (chunk := os.read(source, 1 << 16)):
                self.heard_at = time.monotonic()
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    if whole := bytes(line + end):
                        self._deliver(whole)
                    line.clear()
                line += rest
        os.close(source)
        self._deliver(None)
        self.ended.set()

    def _write(self, sink: int) -> None:
        with suppress(OSError), open(sink, "wb") as file:
            while True:
                try:
                    line = self._outbox.get(timeout=HEARTBEAT_S)
                except queue.Empty:
                    line = b"\n" if time.monotonic() > self._silent_until else b""
                if line is None:
                    return
                file.write(line)
                file.flush()
