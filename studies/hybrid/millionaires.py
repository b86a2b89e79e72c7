"""Whether Alice's number is greater than Bob's. Both learn it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from bench2pc.study import ranged, to_bits, to_numbers

from .workload import Workload


@dataclass(frozen=True)
class Millionaires(Workload):
    family = "millionaires"
    bits: int = ranged(1, 1 << 22)

    def and_gates(self, hybrid: bool) -> int:
        return self.bits

    def draw(self, chance: random.Random) -> Sequence[str]:
        """The two agree above a random place, so that any bit can be the one that decides."""
        alices = chance.getrandbits(self.bits)
        bobs = alices ^ chance.getrandbits(chance.randint(1, self.bits))
        return [to_bits([number], self.bits) for number in (alices, bobs)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        alices, bobs = to_numbers("".join(inputs), self.bits)
        return str(int(alices > bobs))
