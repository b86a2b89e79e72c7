"""The paper's three functions. Each is a circuit, and is checked against arithmetic that shares nothing with it."""

import functools
import itertools
import random
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from bench2pc.study import StudySource, ranged, to_bits, to_numbers

TAG_BITS, PAYLOAD_BITS = 24, 32


class _Gates:
    """A circuit in Bristol Fashion, whose outputs are its last gates."""

    def __init__(self, widths: Sequence[int]) -> None:
        self._widths = widths
        self._lines: list[str] = []
        self.groups = [range(*ends) for ends in itertools.pairwise(itertools.accumulate(widths, initial=0))]

    def add(self, kind: str, *operands: int) -> int:
        wire = sum(self._widths) + len(self._lines)
        self._lines.append(f"{len(operands)} 1 {' '.join(map(str, operands))} {wire} {kind}\n")
        return wire

    def all_of(self, wires: Sequence[int]) -> int:
        return functools.reduce(functools.partial(self.add, "AND"), wires)

    def text(self, outputs: int) -> str:
        gates, widths = len(self._lines), self._widths
        header = f"{gates} {sum(widths) + gates}\n{len(widths)} {' '.join(map(str, widths))}\n1 {outputs}\n\n"
        return header + "".join(self._lines)


class Functionality(StudySource):
    study = "iron"
    is_circuit = True
    widths: ClassVar[tuple[int, ...]]
    outputs: ClassVar[int] = 1

    @abstractmethod
    def build(self, gates: _Gates) -> None:
        """Adds the gates, with those of the outputs last."""

    def write(self, path: Path) -> None:
        self.build(gates := _Gates(self.widths))
        path.write_text(gates.text(self.outputs))


@dataclass(frozen=True)
class Ibe(Functionality):
    """Puts out whether the input's tag is the key's `tag`, and then the payload if it is, or else zeros.

    Tag and payload are one input group. In two ciphertexts, a key's holder could join its own tag to any payload.
    """

    family = "ibe"
    widths = (TAG_BITS + PAYLOAD_BITS,)
    outputs = 1 + PAYLOAD_BITS
    tag: int = ranged(0, (1 << TAG_BITS) - 1, default=0x123456)

    def build(self, gates: _Gates) -> None:
        (wires,) = gates.groups
        own = gates.all_of([wires[i] if self.tag >> i & 1 else gates.add("INV", wires[i]) for i in range(TAG_BITS)])
        for wire in wires[TAG_BITS:]:
            gates.add("AND", own, wire)

    def draw(self, chance: random.Random) -> Sequence[str]:
        """Half of the tags are the key's. Of the others, half differ from it in one bit."""
        difference = chance.choice([0, 0, 1 << chance.randrange(TAG_BITS), chance.randrange(1, 1 << TAG_BITS)])
        return [to_bits([self.tag ^ difference], TAG_BITS) + to_bits([chance.getrandbits(PAYLOAD_BITS)], PAYLOAD_BITS)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        (bits,) = inputs
        return "1" + bits[TAG_BITS:] if bits[:TAG_BITS] == to_bits([self.tag], TAG_BITS) else "0" * self.outputs


class Ore(Functionality):
    """Whether the first unsigned integer is smaller than the second."""

    family = "ore"
    widths = (32, 32)

    def build(self, gates: _Gates) -> None:
        (x, y), *higher = zip(*gates.groups, strict=True)
        smaller = gates.add("AND", gates.add("INV", x), y)
        for x, y in higher:
            # Where the two bits differ, the second decides.
            change = gates.add("AND", gates.add("XOR", x, y), gates.add("XOR", y, smaller))
            smaller = gates.add("XOR", smaller, change)

    def draw(self, chance: random.Random) -> Sequence[str]:
        """The two agree above a random place, so that any bit can be the one that decides, or none."""
        first = chance.getrandbits(32)
        return [to_bits([first], 32), to_bits([first ^ chance.getrandbits(chance.randint(1, 32))], 32)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        first, second = to_numbers("".join(inputs), 32)
        return str(int(first < second))


class Dnf3(Functionality):
    """Whether the three strings have a 1 in the same place."""

    family = "dnf3"
    widths = (16, 16, 16)

    def build(self, gates: _Gates) -> None:
        fails = [gates.add("INV", gates.all_of(clause)) for clause in zip(*gates.groups, strict=True)]
        gates.add("INV", gates.all_of(fails))

    def draw(self, chance: random.Random) -> Sequence[str]:
        """One clause holds in half of the instances, and none in the others."""
        places = [chance.randrange(0b111) for _ in range(16)]
        if chance.getrandbits(1):
            places[chance.randrange(16)] = 0b111
        return ["".join(str(place >> string & 1) for place in places) for string in range(3)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        x, y, z = to_numbers("".join(inputs), 16)
        return str(int(x & y & z != 0))
