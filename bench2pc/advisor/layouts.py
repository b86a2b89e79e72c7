"""The messages of the built-in backends: their sizes, and which waits for which.

All of it is read from the protocols' source, and none from a measurement. A layout is used only where it reproduces
the bytes that were measured.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench2pc.advisor.demand import Demand
from bench2pc.advisor.tcp import Link, Pipe, exchange

_LABEL = 16
# OT extension works on blocks of this many OTs, and sends a label's worth for each.
_OT_BLOCK = 128

# sgx2pc/core/src/messages.rs: a role, a hash, two owners, the receivers, the batch, two keys, an id, and a count.
_SUBMISSION_HEADER = 1 + 32 + 3 + 1 + 1 + 64 + 16 + 1
# common/enclave-platform/src/channel: a message has a length, and each of its records a length and a tag.
_MESSAGE_LENGTH, _RECORD_OVERHEAD, _RECORD_PLAINTEXT = 4, 2 + 16, 65_535 - 16

# ABY's sndthread.cpp puts a channel and a length before each message. An empty one closes the channel.
_ABY_HEADER = 1 + 8
# It sends OTs and garbled gates this many at a time, the OTs with their first index and their count.
_ABY_WINDOW, _ABY_OT_HEADER = 1024 * 128, _ABY_HEADER + 16


@dataclass(frozen=True)
class Traffic:
    """What one evaluation would take if computing took no time."""

    setup_ms: float
    online_ms: float
    payload_bytes: float


# The last argument is the widest TCP window at `go`, in segments.
Layout = Callable[[Demand, Link, float], Traffic]


def _packed(bits: float) -> int:
    return math.ceil(bits / 8)


def _ot_matrix(ots: int) -> int:
    return math.ceil(ots / _OT_BLOCK) * _OT_BLOCK * _LABEL


def _output_for(party: int, demand: Demand) -> int:
    return _packed(demand.outputs) if party in demand.receivers else 0


def _layer(demand: Demand, bits_per_and: int) -> float:
    """The bytes of a mean layer. The statistics have no layer's width, so rounding up to bytes adds its mean."""
    return max(1, (demand.and_gates / max(1, demand.and_depth) + (8 / bits_per_and - 1) / 2) * bits_per_and / 8)


def _garbled(demand: Demand) -> tuple[int, int]:
    """Yao's tables, and the labels of the garbler's input. A universal gate is three rows, with its table built in."""
    universal = demand.universal_gates
    rows = 2 * (demand.and_gates - 3 * universal) + 3 * universal
    return rows * _LABEL, (demand.input_bits[0] - 4 * universal) * _LABEL


def _traffic(setup: float, ends: tuple[float, float], demand: Demand, *pipes: Pipe) -> Traffic:
    end = max(setup, *(ends[party] for party in demand.receivers))
    return Traffic(setup, end - setup, sum(pipe.sent_bytes for pipe in pipes))


def sgx(demand: Demand, link: Link, _window: float) -> Traffic:
    def sealed(size: int) -> int:
        return _MESSAGE_LENGTH + size + _RECORD_OVERHEAD * math.ceil((_MESSAGE_LENGTH + size) / _RECORD_PLAINTEXT)

    up, down = (Pipe(link), Pipe(link)), (Pipe(link), Pipe(link))
    met = max(up[party].send(0, sealed(_SUBMISSION_HEADER + _packed(demand.input_bits[party]))) for party in (0, 1))
    first, second = (down[party].send(met, sealed(2 + _output_for(party, demand))) for party in (0, 1))
    return _traffic(0, (first, second), demand, *up, *down)


def yao(demand: Demand, link: Link, _window: float) -> Traffic:
    garbler, evaluator = Pipe(link), Pipe(link)
    (tables, own_labels), theirs = _garbled(demand), demand.input_bits[1]
    garbled = garbler.send(0, tables + _output_for(1, demand))
    setup = max(garbled, evaluator.send(0, _ot_matrix(theirs)))
    choices = evaluator.send(garbled, _packed(theirs)) if theirs else 0
    labels = max(garbled, garbler.send(choices, own_labels + 2 * _LABEL * theirs))
    return _traffic(setup, (evaluator.send(labels, _output_for(0, demand)), labels), demand, garbler, evaluator)


def gmw(demand: Demand, link: Link, _window: float) -> Traffic:
    pipes = Pipe(link), Pipe(link)
    setup = exchange(pipes, 0, _ot_matrix(demand.and_gates), 1)
    shared = max(pipe.send(setup, _packed(bits)) for pipe, bits in zip(pipes, demand.input_bits, strict=True))
    evaluated = exchange(pipes, shared, _layer(demand, 2), demand.and_depth)
    first, second = (pipes[1 - party].send(evaluated, _output_for(party, demand)) for party in (0, 1))
    return _traffic(setup, (first, second), demand, *pipes)


class _AbyPipe(Pipe):
    def send(self, at: float, payload_bytes: float) -> float:
        """ABY writes the channel, the length and the rest one by one, so each takes a segment of the window."""
        if not payload_bytes:
            return at
        send = super().send
        return max(send(at, size) for size in (1, _ABY_HEADER - 1, payload_bytes - _ABY_HEADER))


def _aby_message(size: float) -> float:
    return size and _ABY_HEADER + size


def _aby_ots(ots: int) -> int:
    """With the message that closes their channel."""
    return ots and _ot_matrix(ots) + math.ceil(ots / _ABY_WINDOW) * _ABY_OT_HEADER + _ABY_HEADER


def aby_yao(demand: Demand, link: Link, window: float) -> Traffic:
    # The base OTs have widened the window of the OTs' sender, which is the garbler.
    server, client = _AbyPipe(link, window), _AbyPipe(link)
    (tables, own_labels), theirs = _garbled(demand), demand.input_bits[1]
    headers = math.ceil((demand.and_gates - 3 * demand.universal_gates) / _ABY_WINDOW) + bool(demand.universal_gates)
    extended = client.send(0, _aby_ots(theirs))
    server.send(extended, _ABY_HEADER * bool(theirs))
    setup = server.send(extended, _ABY_HEADER * headers + tables + _aby_message(_output_for(1, demand)))
    # The server's own labels follow the tables without a pause.
    own = server.send(extended, _aby_message(own_labels))
    choices = client.send(setup, _aby_message(_packed(theirs)))
    labels = max(own, server.send(choices, _aby_message(2 * _LABEL * theirs)))
    # Each closes once it has all that it needs, and ends when the other has closed.
    client_closed = client.send(labels, _aby_message(_output_for(0, demand)) + _ABY_HEADER)
    server_closed = server.send(client_closed if 0 in demand.receivers else choices, _ABY_HEADER)
    return _traffic(setup, (client_closed, server_closed), demand, server, client)


def aby_gmw(demand: Demand, link: Link, _window: float) -> Traffic:
    # Each sends its matrix as the OTs' receiver, so on the connection where its window is still narrow.
    pipes = _AbyPipe(link), _AbyPipe(link)
    # boolsharing.cpp makes 8 spare triples for each round, of which the inputs and the outputs have one each.
    triples = demand.and_gates and demand.and_gates + 8 * (demand.and_depth + 2)
    setup = exchange(pipes, exchange(pipes, 0, _aby_ots(triples), 1), _ABY_HEADER, bool(triples))
    inputs = (_aby_message(_packed(bits)) for bits in demand.input_bits)
    shared = max(pipe.send(setup, size) for pipe, size in zip(pipes, inputs, strict=True))
    evaluated = exchange(pipes, shared, _aby_message(2 * _layer(demand, 1)), demand.and_depth)
    opened = [pipes[1 - party].send(evaluated, _aby_message(_output_for(party, demand))) for party in (0, 1)]
    first, second = (pipes[1 - party].send(opened[1 - party], _ABY_HEADER) for party in (0, 1))
    return _traffic(setup, (first, second), demand, *pipes)


# A config cannot give one of these names to a backend of its own.
LAYOUTS: Mapping[str, Layout] = {"sgx": sgx, "yao": yao, "gmw": gmw, "aby-yao": aby_yao, "aby-gmw": aby_gmw}
