"""Finds a field, an element or a stretch within a value, for reading and for writing."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from pyslang import ast

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, X, constant, number, resized, window
from bench2pc.verilog.limits import RefusalError
from bench2pc.verilog.signals import width_of

SELECTS = {ast.ElementSelectExpression, ast.RangeSelectExpression, ast.MemberAccessExpression}
# A select's first bit. If only the inputs say where that is, the nets of its first element as a signed number.
Start = int | Bits


def elements(bits: Sequence[int], width: int) -> list[Bits]:
    return [tuple(bits[start : start + width]) for start in range(0, len(bits), width)]


def joined(words: Sequence[Sequence[int]]) -> Bits:
    """The first word is the least significant."""
    return tuple(words[0]) if len(words) == 1 else tuple(bit for word in words for bit in word)


class Select:
    """What the types say about one select. A loop meets it many times, so `select_of` works that out once."""

    def __init__(self, expression: Any) -> None:
        whole, self.width, self._index = expression.value.type, width_of(expression.type), None
        is_field = isinstance(expression, ast.MemberAccessExpression)
        if is_field and (whole.isTaggedUnion or not (whole.isIntegral or whole.isUnpackedStruct)):
            raise RefusalError(f"the members of the type `{whole}` are not supported")
        self._whole = width_of(whole)
        if is_field:
            offset = cast(ast.FieldSymbol, expression.member).bitOffset
            self._offset: int = offset if whole.isIntegral else self._whole - offset - self.width
            return
        bounds = whole.fixedRange
        # The bits of an element, and whether the index counts from the most significant element.
        self._stride, self._ascending = self._whole // bounds.width, bounds.left < bounds.right
        if isinstance(expression, ast.ElementSelectExpression):
            index, is_highest = expression.selector, False
        else:
            kind, index = expression.selectionKind, expression.left
            is_simple = kind is ast.RangeSelectionKind.Simple
            is_highest = not self._ascending if is_simple else kind is ast.RangeSelectionKind.IndexedDown
        self._index, self._signed = index, index.type.isSigned
        # What the index is if the selected elements start at the lowest.
        self._below = bounds.lower + (self.width // self._stride - 1 if is_highest else 0)

    def start(self, cells: Cells, value: Callable[[Any], Bits]) -> Start:
        if self._index is None:
            return self._offset
        if (known := number(index := value(self._index), self._signed)) is not None:
            start: int = (known - self._below) * self._stride
            return self._whole - start - self.width if self._ascending else start
        if X in index:
            return -self.width
        length = max(len(index), (abs(self._below) + self._whole // self._stride).bit_length()) + 2
        index = resized(index, length, self._signed)
        return cells.binary("$sub", length, index, constant(self._below, length)) if self._below else index

    def _by_index(self, bits: Bits) -> Bits:
        return joined(elements(bits, self._stride)[::-1]) if self._ascending else bits

    def _shifted(self, cells: Cells, kind: str, bits: Bits, amount: Bits, width: int) -> Bits:
        """By whole elements, so each of their bits moves on its own."""
        own, stride = self._by_index(bits), self._stride
        planes = [
            cells.cell(kind, width // stride, own[bit::stride], amount, signs=(False, True)) for bit in range(stride)
        ]
        return self._by_index(joined(list(zip(*planes, strict=True))))

    def read(self, cells: Cells, start: Bits, whole: Bits) -> Bits:
        """For an index that the inputs decide. What lies outside is x."""
        if self.width == self._stride:
            return cells.cell("$select", self.width, self._by_index(whole), s=start)
        return self._shifted(cells, "$shiftx", whole, start, self.width)

    def spread(self, cells: Cells, start: Start, bits: Bits, mask: Bits) -> tuple[Bits, Bits]:
        """What is written, and whether it is, for each bit of the whole. Nothing is written outside it, or at x."""
        if isinstance(start, int):
            return tuple(window(bits, -start, self._whole, X)), tuple(window(mask, -start, self._whole, ZERO))
        amount = cells.cell("$neg", len(start), start)
        if self.width > self._stride:
            moved, marked = (self._shifted(cells, "$shift", each, amount, self._whole) for each in (bits, mask))
            return moved, cells.defined(marked)
        hits = cells.defined(cells.cell("$shl", self._whole // self._stride, (ONE,), start))
        masks = [[cells.all((hit, bit)) for bit in mask] if {*mask} != {ONE} else [hit] * len(mask) for hit in hits]
        return bits * len(hits), self._by_index(joined(masks))


select_of = functools.cache(Select)
