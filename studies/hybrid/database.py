"""Bob's queries to Alice's database. He alone gets the answers."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench2pc.study import Seats, Stats, ranged, to_bits, to_numbers

from .workload import Workload

ENTRY_BITS = 64
# From the least significant: 1 for a set, the index, and the value to set.
_INDEX_BITS = 31
QUERY_BITS = 1 + _INDEX_BITS + ENTRY_BITS


def query(index: int, value: int | None = None) -> int:
    """A set, or without a value a get."""
    return index << 1 if value is None else 1 | index << 1 | value << 1 + _INDEX_BITS


@dataclass(frozen=True)
class Database(Workload):
    family = "database"
    seats = Seats(receivers=(1,))
    entries: int = ranged(1, 1 << 17)
    queries: int = ranged(1, 1 << 16)
    # The last queries are the sensitive ones. The paper has this share of them.
    sensitive_percent: int = ranged(1, 100, default=5)

    def stats(self, path: Path) -> Stats:
        return self.uncounted([ENTRY_BITS * self.entries, QUERY_BITS * self.queries], ENTRY_BITS * self.queries)

    def and_gates(self, hybrid: bool) -> int:
        garbled = math.ceil(self.queries * self.sensitive_percent / 100) if hybrid else self.queries
        return garbled * (self.entries - 1 + 2 * ENTRY_BITS * self.entries + ENTRY_BITS)

    def draw(self, chance: random.Random) -> Sequence[str]:
        """Gets and sets are equally likely."""
        entries = [chance.getrandbits(ENTRY_BITS) for _ in range(self.entries)]
        queries = [
            query(chance.randrange(self.entries), chance.choice([None, chance.getrandbits(ENTRY_BITS)]))
            for _ in range(self.queries)
        ]
        return [to_bits(entries, ENTRY_BITS), to_bits(queries, QUERY_BITS)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        entries, answers = to_numbers(inputs[0], ENTRY_BITS), []
        for number, each in enumerate(to_numbers(inputs[1], QUERY_BITS), 1):
            value, index = divmod(each >> 1, 1 << _INDEX_BITS)
            if index >= self.entries:
                raise ValueError(f"query {number} has the index {index}, but the last entry's is {self.entries - 1}")
            answers.append(entries[index])
            if each & 1:
                entries[index] = value
        return to_bits(answers, ENTRY_BITS)
