"""Decides which item of a `case` statement is taken, and chooses among the items' words."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from bench2pc.verilog import operators
from bench2pc.verilog.cells import ONE, Bits, Cells, Z, number

# Past this many labels with wildcards, it takes too long to see whether they overlap.
_MAX_COMPARED = 512
# Constants become a table if it has at most that many rows for each label.
_ROWS_PER_LABEL = 8


class _Cube(NamedTuple):
    """A constant label, over the subject's bits that are not constant."""

    item: int
    cared: int
    value: int


class Choice:
    """Of the items whose `hits` are 1, the first is taken."""

    is_parallel = False

    def __init__(self, cells: Cells, hits: Sequence[int]) -> None:
        self._cells, self.hits = cells, hits

    def pick(self, words: dict[int, Bits], otherwise: Bits) -> Bits:
        """`words` has one for each item that can be taken, by its number."""
        for item, word in reversed(words.items()):
            otherwise = self._cells.mux(otherwise, word, self.hits[item])
        return otherwise


class _Parallel(Choice):
    """No two labels match at once."""

    is_parallel = True

    def __init__(self, cells: Cells, hits: Sequence[int], subject: Bits, cubes: Sequence[_Cube]) -> None:
        super().__init__(cells, hits)
        self._subject, self._cubes, self._rows = subject, cubes, 1 << len(subject)
        self._is_plain = all(cube.cared == self._rows - 1 for cube in cubes)
        self._is_full = sum(self._rows >> cube.cared.bit_count() for cube in cubes) == self._rows

    def pick(self, words: dict[int, Bits], otherwise: Bits) -> Bits:
        cells, own, hits = self._cells, list(words.values()), [self.hits[item] for item in words]
        is_dense = self._is_plain and self._rows <= _ROWS_PER_LABEL * len(self._cubes)
        if is_dense and max(map(max, own if self._is_full else [*own, otherwise])) <= Z and len(set(own)) > 1:
            rows = {cube.value: words[cube.item] for cube in self._cubes}
            table = tuple(bit for row in range(self._rows) for bit in rows.get(row, otherwise))
            chosen = cells.cell("$select", len(otherwise), table, s=self._subject)
        elif self._is_full:
            chosen = cells.one_of(own, hits)
        else:
            return cells.one_of([*own, otherwise], hits)
        # A subject with an x matches no label, unless a wildcard stands there.
        unknown = otherwise if self._is_plain else cells.one_of([*own, otherwise], hits)
        return cells.mux(unknown, chosen, operators.is_known(cells, self._subject))


def decode(cells: Cells, subject: Bits, items: Sequence[Sequence[Bits]], wildcards: Sequence[int]) -> Choice:
    """`wildcards` are the constants that match anything: z for `casez`, and x too for `casex`."""
    subject = _without_wildcards(cells, subject, wildcards)
    places = [place for place, bit in enumerate(subject) if bit > Z]
    hits, cubes, is_constant = [], list[_Cube](), bool(places)
    for item, labels in enumerate(items):
        own = []
        for label in (_without_wildcards(cells, each, wildcards) for each in labels):
            cells.spend(0, 2 + len(label) // 8)
            pairs = [pair for pair in zip(subject, label, strict=True) if {*pair}.isdisjoint(wildcards)]
            if any(a != b for a, b in pairs if max(a, b) <= Z):
                continue
            pairs = [pair for pair in pairs if max(pair) > Z]
            own.append(cells.same(*zip(*pairs, strict=True)) if pairs else ONE)
            if is_constant := is_constant and bool(pairs) and all(wanted <= ONE for _, wanted in pairs):
                cared = number(tuple(int(label[place] <= ONE) for place in places))
                cubes.append(_Cube(item, cared or 0, number(tuple(int(label[place] == ONE) for place in places)) or 0))
        hits.append(cells.any(own))
    if is_constant and _are_disjoint(cubes):
        return _Parallel(cells, hits, tuple(subject[place] for place in places), cubes)
    return Choice(cells, hits)


def _are_disjoint(cubes: Sequence[_Cube]) -> bool:
    if len({cube.cared for cube in cubes}) == 1:
        return len({cube.value for cube in cubes}) == len(cubes)
    pairs = itertools.combinations(cubes, 2)
    return len(cubes) <= _MAX_COMPARED and all((a.value ^ b.value) & a.cared & b.cared for a, b in pairs)


def _without_wildcards(cells: Cells, bits: Bits, wildcards: Sequence[int]) -> Bits:
    """Only a constant may be a wildcard."""
    if not wildcards or not (nets := tuple(bit for bit in bits if bit > Z)):
        return bits
    # Two NOTs turn a z into an x.
    plain = cells.defined(nets) if len(wildcards) > 1 else cells.invert(cells.invert(nets))
    cause = "an input can make a bit of this `casex` or `casez` x or z, which would match every label"
    guarded = iter(cells.guard(nets, cells.same(nets, plain), cause))
    return tuple(next(guarded) if bit > Z else bit for bit in bits)
