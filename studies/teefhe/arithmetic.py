"""Arithmetic modulo a prime. The first input group has each 16-bit `x`, and the second each `y`."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench2pc.study import ranged, to_bits, to_numbers

from .workload import Needs, Workload

RINGS = (2048, 4096, 8192, 16384, 32768)
MODULUS = 65537
INPUT_BITS, OUTPUT_BITS = 16, 17
# The longest chain that each ring holds without a refresh.
LEVELED_DEPTHS = {4096: 2, 8192: 6, 16384: 12, 32768: 24}


def _draw(chance: random.Random, pairs: int) -> list[str]:
    """Neither 0 nor 1, whose powers would hide a missing step."""
    return [to_bits((chance.randrange(2, 1 << INPUT_BITS) for _ in range(pairs)), INPUT_BITS) for _ in "xy"]


def _pairs(inputs: Sequence[str]) -> Iterator[tuple[int, int]]:
    return zip(to_numbers(inputs[0], INPUT_BITS), to_numbers(inputs[1], INPUT_BITS), strict=True)


@dataclass(frozen=True)
class MultiplyChain(Workload):
    """`x * y^depth`, by one multiplication after another. Each client is a compute node with a chain of its own."""

    family = "multiply-chain"
    depth: int = ranged(1, 100_000)
    clients: int = ranged(1, 64, default=1)

    @property
    def needs(self) -> Needs:
        leveled_ring = next((ring for ring, depth in LEVELED_DEPTHS.items() if self.depth <= depth), None)
        return Needs(4096, leveled_ring, multiplications=self.depth * self.clients, refreshes=self.depth)

    def draw(self, chance: random.Random) -> Sequence[str]:
        return _draw(chance, self.clients)

    def evaluate(self, inputs: Sequence[str]) -> str:
        return to_bits((x * pow(y, self.depth, MODULUS) % MODULUS for x, y in _pairs(inputs)), OUTPUT_BITS)


@dataclass(frozen=True)
class Power(Workload):
    """`x * y^exponent` by squaring: the result of a chain, in the least depth."""

    family = "power"
    exponent: int = ranged(1, 100_000)

    @property
    def needs(self) -> Needs:
        depth = self.exponent.bit_length()
        return MultiplyChain(depth).needs._replace(multiplications=depth - 1 + self.exponent.bit_count())

    def draw(self, chance: random.Random) -> Sequence[str]:
        return _draw(chance, 1)

    def evaluate(self, inputs: Sequence[str]) -> str:
        return MultiplyChain(self.exponent).evaluate(inputs)


@dataclass(frozen=True)
class BasicOperations(Workload):
    """In each round `x + y`, `x * y` with a refresh, and `x * x`. The roles report each operation's median time."""

    family = "basic-operations"
    ring: int
    rounds: int = ranged(1, 100, default=5)

    def __post_init__(self) -> None:
        if self.ring not in RINGS:
            raise ValueError(f"ring must be one of {', '.join(map(str, RINGS))}")
        super().__post_init__()

    @property
    def needs(self) -> Needs:
        return Needs(self.ring, None, multiplications=3 * self.rounds, refreshes=self.rounds)

    def draw(self, chance: random.Random) -> Sequence[str]:
        return _draw(chance, self.rounds)

    def evaluate(self, inputs: Sequence[str]) -> str:
        # The smallest ring has no room for a multiplication under the usual modulus.
        modulus = 12289 if self.ring == 2048 else MODULUS
        return to_bits((each % modulus for x, y in _pairs(inputs) for each in (x + y, x * y, x * x)), OUTPUT_BITS)
