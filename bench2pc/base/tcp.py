"""When a message arrives over TCP, on a link that loses nothing."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from bench2pc.base.networks import FRAME_BYTES, SEGMENT_BYTES, Shape
from bench2pc.base.tuning import INITIAL_CWND


@dataclass(frozen=True)
class Link:
    rtt_ms: float
    ms_per_byte: float
    slow_start: bool = True
    headers: bool = True

    @classmethod
    def of(cls, shape: Shape | None) -> "Link":
        return cls(shape.rtt_s * 1e3, shape.sending_s(1) * 1e3) if shape else cls(0, 0)

    def sending_ms(self, payload_bytes: float) -> float:
        headers = math.ceil(payload_bytes / SEGMENT_BYTES) * (FRAME_BYTES - SEGMENT_BYTES) if self.headers else 0
        return (payload_bytes + headers) * self.ms_per_byte


class Pipe:
    """One direction of a connection. Times are in ms since `go`."""

    def __init__(self, link: Link, window: float = INITIAL_CWND, first_writes: Sequence[int] = ()) -> None:
        """`first_writes` are the sizes of the pieces that each message begins with, each in a segment of its own."""
        self.sent_bytes = 0.0
        self._link, self._first_writes = link, first_writes
        self._window = window if link.slow_start else math.inf
        self._idle_at = 0.0
        # When each burst's acknowledgements begin to return, and its segments.
        self._bursts: deque[tuple[float, float]] = deque()
        self._in_flight = self._most_in_flight = 0.0

    def send(self, at: float, payload_bytes: float) -> float:
        """Returns when the last byte has arrived. Nothing to send is nothing to wait for."""
        arrival = at
        for most in (*self._first_writes, math.inf):
            if size := min(payload_bytes, most):
                arrival, payload_bytes = self._write(at, size), payload_bytes - size
        return arrival

    def _write(self, at: float, payload_bytes: float) -> float:
        self.sent_bytes += payload_bytes
        while payload_bytes > 0:
            while self._bursts and (self._bursts[0][0] <= at or self._in_flight >= self._window):
                at = max(at, self._acknowledge())
            segments = min(math.ceil(payload_bytes / SEGMENT_BYTES), self._window - self._in_flight)
            burst, start = min(payload_bytes, segments * SEGMENT_BYTES), max(at, self._idle_at)
            self._bursts.append((start + self._link.sending_ms(burst / segments) + self._link.rtt_ms, segments))
            self._in_flight += segments
            self._most_in_flight = max(self._most_in_flight, self._in_flight)
            self._idle_at = start + self._link.sending_ms(burst)
            payload_bytes -= burst
        return self._idle_at + self._link.rtt_ms / 2

    def _acknowledge(self) -> float:
        at, segments = self._bursts.popleft()
        self._in_flight -= segments
        # Slow start adds a segment for each that is acknowledged, but Linux widens no window that is half unused.
        self._window = max(self._window, min(self._window + segments, 2 * self._most_in_flight))
        return at


def exchange(pipes: Sequence[Pipe], at: float, payload_bytes: float, times: float) -> float:
    """The ends send at once and wait for each other, `times` in a row. Each is taken to last as long as the first."""
    if not times:
        return at
    each = max(pipe.send(at, payload_bytes) for pipe in pipes) - at
    for pipe in pipes:
        pipe.sent_bytes += (times - 1) * payload_bytes
    return at + times * each
