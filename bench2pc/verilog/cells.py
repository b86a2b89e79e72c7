"""The cells of a design, named and written as in Yosys's JSON. What is constant is worked out at once."""

import functools
import json
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bench2pc.verilog.limits import Limits, RefusalError

# A word's nets, the least significant first. The first four nets are the constants.
Bits = tuple[int, ...]
ZERO, ONE, X, Z = range(4)
_SPELT: dict[int, int | str] = {ZERO: "0", ONE: "1", X: "x", Z: "z"}

MAX_WIDTH = 10_000_000
_TO_DIGITS, _FROM_DIGITS = bytes.maketrans(b"\0\1", b"01"), bytes.maketrans(b"01xz", b"\0\1\2\3")


def from_digits(digits: str) -> Bits:
    return tuple(digits.encode().translate(_FROM_DIGITS)[::-1])


@functools.lru_cache(maxsize=4096)
def constant(value: int, width: int) -> Bits:
    return from_digits(f"{value % (1 << width):0{width}b}")


@functools.lru_cache(maxsize=4096)
def number(bits: Bits, signed: bool = False) -> int | None:
    """None unless every bit is 0 or 1."""
    if bits[0] > ONE or max(bits) > ONE:
        return None
    value = int(bytes(bits).translate(_TO_DIGITS)[::-1], 2)
    return value - (1 << len(bits)) if signed and bits[-1] else value


def resized(bits: Bits, width: int, signed: bool = False) -> Bits:
    return bits[:width] + (bits[-1] if signed else ZERO,) * (width - len(bits))


def window(bits: Sequence[int], start: int, width: int, fill: int) -> Sequence[int]:
    """`width` bits from `start` on, with `fill` for those that lie outside."""
    if 0 <= start <= len(bits) - width:
        return bits[start : start + width]
    below = min(max(-start, 0), width)
    found = (fill,) * below + tuple(bits[max(start, 0) : max(start + width, 0)])
    return found + (fill,) * (width - len(found))


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_OF_NUMBERS: dict[str, Callable[[int, int], int]] = {
    **{f"${name}": getattr(operator, name) for name in ("add", "sub", "mul", "xor", "lt", "le", "gt", "ge", "eq")},
    "$and": operator.and_,
    "$or": operator.or_,
    "$eqx": operator.eq,
    "$div": _quotient,
    "$mod": lambda a, b: a - b * _quotient(a, b),
}


class Cells:
    def __init__(self, limits: Limits) -> None:
        # The statement or declaration that is being elaborated.
        self.place: Any = None
        self.limits, self.spend = limits, limits.spend
        self._free = Z + 1
        # Each cell's outputs and place by all that it is, so that equal cells are one.
        self._cells: dict[tuple[str, int, Bits, Bits, Bits, bool, bool, str], tuple[Bits, Any]] = {}

    def nets(self, width: int) -> range:
        check_width(width)
        self.spend(width)
        self._free += width
        return range(self._free - width, self._free)

    def cell(
        self, kind: str, width: int, a: Bits, b: Bits = (), s: Bits = (), signs: Sequence[bool] = (), cause: str = ""
    ) -> Bits:
        self.spend(len(a) + len(b) + len(s))
        key = (kind, width, a, b, s, bool(signs and signs[0]), bool(signs and signs[1]), cause)
        if not (found := self._cells.get(key)):
            found = self._cells[key] = tuple(self.nets(width)), self.place
        return found[0]

    def connect(self, nets: Bits, source: Bits) -> None:
        self._cells["$buf", nets[0], source, (), (), False, False, ""] = nets, self.place

    def binary(self, kind: str, width: int, a: Bits, b: Bits, signed: bool = False) -> Bits:
        if (right := number(b, signed)) is not None and (left := number(a, signed)) is not None:
            if right or kind not in ("$div", "$mod"):
                return constant(_OF_NUMBERS[kind](left, right), width)
            return (X,) * width
        return self.cell(kind, width, a, b, signs=(signed, signed))

    def invert(self, a: Bits) -> Bits:
        value = number(a)
        return self.cell("$not", len(a), a) if value is None else constant(~value, len(a))

    def any(self, bits: Sequence[int]) -> int:
        return self._reduced("$reduce_or", bits, ZERO)

    def all(self, bits: Sequence[int]) -> int:
        return self._reduced("$reduce_and", bits, ONE)

    def _reduced(self, kind: str, bits: Sequence[int], neutral: int) -> int:
        rest = dict.fromkeys(bits)
        if 1 - neutral in rest:
            return 1 - neutral
        rest.pop(neutral, None)
        return self.cell(kind, 1, tuple(rest))[0] if len(rest) > 1 else next(iter(rest), neutral)

    def mux(self, a: Bits, b: Bits, select: int) -> Bits:
        """`select ? b : a`"""
        if select <= ONE or a == b:
            return b if select == ONE else a
        differing = [place for place, pair in enumerate(map(operator.ne, a, b)) if pair]
        if len(differing) == len(a):
            return self.cell("$mux", len(a), a, b, (select,))
        a_own, b_own = (tuple(map(side.__getitem__, differing)) for side in (a, b))
        chosen = dict(zip(differing, self.cell("$mux", len(differing), a_own, b_own, (select,)), strict=True))
        return tuple(map(chosen.get, range(len(a)), a))

    def one_of(self, words: Sequence[Bits], selects: Sequence[int]) -> Bits:
        """The word whose select is 1, of which there is at most one, or else the last word, which has none."""
        cases = [(word, select) for word, select in zip(words, selects, strict=False) if word != words[-1]]
        if len(cases) < 2:
            return self.mux(words[-1], *cases[0]) if cases else words[-1]
        joined = tuple(bit for word, _ in cases for bit in word)
        return self.cell("$pmux", len(words[-1]), words[-1], joined, tuple(select for _, select in cases))

    def defined(self, bits: Bits) -> Bits:
        """With 0 for each x and z."""
        if max(bits) <= Z:
            return bits if max(bits) <= ONE else tuple(int(bit == ONE) for bit in bits)
        return self.cell("$defined", len(bits), bits)

    def same(self, a: Bits, b: Bits) -> int:
        """`a === b`"""
        return int(a == b) if a == b or max(a + b) <= Z else self.cell("$eqx", 1, a, b)[0]

    def guard(self, bits: Bits, holds: int, cause: str) -> Bits:
        """The same bits. If an output needs them, and some input makes `holds` 0, the design is refused."""
        if holds == ONE:
            return bits
        # What is sure to be refused reads nothing, so that a register's feedback does not pass for a loop.
        return self.cell("$guard", len(bits), (ZERO,) * len(bits) if holds == ZERO else bits, s=(holds,), cause=cause)

    def operands(self) -> dict[int, Bits]:
        """What each net's cell reads."""
        joined = ((y, a + b + s) for (_, _, a, b, s, *_), (y, _) in self._cells.items())
        return {net: reads for y, reads in joined for net in y}

    def as_json(self, where: Callable[[Any], str]) -> Iterator[str]:
        """The members of a module's `cells`."""
        comma, source = "", functools.cache(lambda place: json.dumps(where(place)))
        for (kind, _, a, b, s, a_signed, b_signed, cause), (y, place) in self._cells.items():
            signs = f'"parameters":{{"A_SIGNED":{a_signed:d},"B_SIGNED":{b_signed:d}}},' if a_signed or b_signed else ""
            words = f',"cause":{json.dumps(cause)}' if cause else ""
            ports = json.dumps({name: spelt(bits) for name, bits in zip("ABSY", (a, b, s, y), strict=True) if bits})
            attributes = f'{{"src":{source(place)}{words}}}'
            yield f'{comma}"":{{"type":"{kind}",{signs}"attributes":{attributes},"connections":{ports}}}'
            comma = ",\n"


def spelt(bits: Sequence[int]) -> Sequence[int | str]:
    return list(map(_SPELT.get, bits, bits)) if bits and min(bits) <= Z else tuple(bits)


def check_width(width: int) -> None:
    if width > MAX_WIDTH:
        raise RefusalError(f"a value of {width:,} bits is past the limit of {MAX_WIDTH:,}")
