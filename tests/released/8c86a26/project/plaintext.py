"""Two parties swap their inputs in the clear, and each evaluates the circuit. THIS HAS NO SECURITY AT ALL.

It stands for a framework that knows nothing of bench2pc: a library, and a program that prints its result.

    python3 plaintext.py PARTY ADDRESS CIRCUIT OWNERS RECEIVERS INPUT
"""

import socket
import sys
from pathlib import Path

PORT = 7000


class Circuit:
    """Bristol Fashion. `owners` has a party for each input group."""

    def __init__(self, path: str, owners: str) -> None:
        sizes, inputs, outputs, *gates = filter(None, map(str.split, Path(path).read_text().splitlines()))
        self.wires, self.outputs = int(sizes[1]), sum(map(int, outputs[1:]))
        groups = zip(owners.split(","), inputs[1:], strict=False)
        self.owner_of_wire = [int(owner) for owner, size in groups for _ in range(int(size))]
        self.gates = [(gate[-1], int(gate[2]), int(gate[-3]), int(gate[-2])) for gate in gates]

    def evaluate(self, inputs: dict[int, str]) -> str:
        bits = {party: iter(text) for party, text in inputs.items()}
        wires = [int(next(bits[owner])) for owner in self.owner_of_wire]
        wires += [0] * (self.wires - len(wires))
        for kind, left, right, out in self.gates:
            match kind:
                case "AND":
                    wires[out] = wires[left] & wires[right]
                case "XOR":
                    wires[out] = wires[left] ^ wires[right]
                case "INV":
                    wires[out] = 1 - wires[left]
                case "EQW":
                    wires[out] = wires[left]
                case "EQ":
                    wires[out] = left
                case _:
                    raise ValueError(f"no such gate: {kind}")
        return "".join(map(str, wires[self.wires - self.outputs :]))


def connect(party: int, address: str) -> socket.socket:
    if party == 1:
        return socket.create_connection((address, PORT))
    with socket.create_server((address, PORT)) as server:
        return server.accept()[0]


def run(peer: socket.socket, party: int, circuit: Circuit, bits: str) -> str:
    """Party 1 sends first, so that large inputs cannot block both."""
    with peer.makefile() as lines:
        if party == 1:
            peer.sendall(f"{bits}\n".encode())
        theirs = lines.readline().strip()
        if party == 0:
            peer.sendall(f"{bits}\n".encode())
    return circuit.evaluate({party: bits, 1 - party: theirs})


if __name__ == "__main__":
    me, address, path, owners, receivers, own_bits = sys.argv[1:]
    with connect(int(me), address) as connection:
        result = run(connection, int(me), Circuit(path, owners), own_bits)
    if me in receivers.split(","):
        print(f"result: {result}")
