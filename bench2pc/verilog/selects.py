"""Finds a field, an element or a stretch within a value, for reading and for writing."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from pyslang import ast

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, X, constant, number, resized, window
from bench2pc.verilog.limits import RefusalError
from bench2pc.verilog.signals import width_of

SELECTS = {ast.ElementSelectExpression, ast.RangeSelectExpression, ast.MemberAccessExpression}


def elements(bits: Sequence[int], width: int) -> list[Bits]:
    return [tuple(bits[start : start + width]) for start in range(0, len(bits), width)]


def joined(words: Sequence[Sequence[int]]) -> Bits:
    """The first word is the least significant."""
    return tuple(words[0]) if len(words) == 1 else tuple(bit for word in words for bit in word)


class _Layout(NamedTuple):
    width: int
    # Of a field.
    start: int = 0
    # The index's expression and sign, and what it is if the selected elements start at the lowest.
    index: Any = None
    signed: bool = False
    below: int = 0
    elements: int = 1
    stride: int = 1
    ascending: bool = False


@functools.cache
def _layout(expression: Any) -> _Layout:
    whole, width = expression.value.type, width_of(expression.type)
    if isinstance(expression, ast.MemberAccessExpression):
        if whole.isTaggedUnion or not (whole.isIntegral or whole.isUnpackedStruct):
            raise RefusalError(f"the members of the type `{whole}` are not supported")
        offset = cast(ast.FieldSymbol, expression.member).bitOffset
        return _Layout(width, offset if whole.isIntegral else width_of(whole) - offset - width)
    bounds = whole.fixedRange
    stride, ascending = width_of(whole) // bounds.width, bounds.left < bounds.right
    if isinstance(expression, ast.ElementSelectExpression):
        index, is_highest = expression.selector, False
    else:
        kind, index = expression.selectionKind, expression.left
        is_simple = kind is ast.RangeSelectionKind.Simple
        is_highest = not ascending if is_simple else kind is ast.RangeSelectionKind.IndexedDown
    below = bounds.lower + (width // stride - 1 if is_highest else 0)
    return _Layout(width, 0, index, index.type.isSigned, below, bounds.width, stride, ascending)


@dataclass(slots=True)
class Select:
    width: int
    # The first bit, unless only the inputs say where it is.
    start: int | None
    # In that case, the first element as a signed number, and the bits of an element.
    index: Bits = ()
    stride: int = 1
    # Whether `index` counts from the most significant element.
    ascending: bool = False

    @classmethod
    def of(cls, expression: Any, cells: Cells, value: Callable[[Any], Bits]) -> "Select":
        width, start, named, signed, below, count, stride, ascending = _layout(expression)
        if named is None:
            return cls(width, start)
        if (known := number(index := value(named), signed)) is not None:
            start = (known - below) * stride
            return cls(width, count * stride - start - width if ascending else start)
        if X in index:
            return cls(width, -width)
        length = max(len(index), (abs(below) + count).bit_length()) + 2
        index = resized(index, length, signed)
        if below:
            index = cells.binary("$sub", length, index, constant(below, length))
        return cls(width, None, index, stride, ascending)

    def _by_index(self, bits: Bits) -> Bits:
        return joined(elements(bits, self.stride)[::-1]) if self.ascending else bits

    def _shifted(self, cells: Cells, kind: str, bits: Bits, amount: Bits, width: int) -> Bits:
        """By whole elements, so each of their bits moves on its own."""
        own, stride = self._by_index(bits), self.stride
        planes = [
            cells.cell(kind, width // stride, own[bit::stride], amount, signs=(False, True)) for bit in range(stride)
        ]
        return self._by_index(joined(list(zip(*planes, strict=True))))

    def read(self, cells: Cells, whole: Bits) -> Bits:
        """For an index that the inputs decide. What lies outside is x."""
        if self.width == self.stride:
            return cells.cell("$select", self.width, self._by_index(whole), s=self.index)
        return self._shifted(cells, "$shiftx", whole, self.index, self.width)

    def spread(self, cells: Cells, bits: Bits, mask: Bits, whole: int) -> tuple[Bits, Bits]:
        """What is written, and whether it is, for each bit of the whole. Nothing is written outside it, or at x."""
        if self.start is not None:
            return tuple(window(bits, -self.start, whole, X)), tuple(window(mask, -self.start, whole, ZERO))
        amount = cells.cell("$neg", len(self.index), self.index)
        if self.width > self.stride:
            moved, marked = (self._shifted(cells, "$shift", each, amount, whole) for each in (bits, mask))
            return moved, cells.defined(marked)
        hits = cells.defined(cells.cell("$shl", whole // self.stride, (ONE,), self.index))
        masks = [[cells.all((hit, bit)) for bit in mask] if {*mask} != {ONE} else [hit] * len(mask) for hit in hits]
        return bits * len(hits), self._by_index(joined(masks))
