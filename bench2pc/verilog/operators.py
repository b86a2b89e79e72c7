"""Verilog's operators and system functions, on operands that already have their widths."""

from collections.abc import Callable
from typing import Any

from pyslang import ast

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, X, Z, constant, number, resized, window

_Binary, _Unary = ast.BinaryOperator, ast.UnaryOperator
_WORDS = {
    _Binary.Add: "$add",
    _Binary.Subtract: "$sub",
    _Binary.Multiply: "$mul",
    _Binary.Divide: "$div",
    _Binary.Mod: "$mod",
    _Binary.BinaryAnd: "$and",
    _Binary.BinaryOr: "$or",
    _Binary.BinaryXor: "$xor",
}
_COMPARISONS = {
    _Binary.LessThan: "$lt",
    _Binary.LessThanEqual: "$le",
    _Binary.GreaterThan: "$gt",
    _Binary.GreaterThanEqual: "$ge",
    _Binary.Equality: "$eq",
}
_INVERSES = {
    _Binary.BinaryXnor: _Binary.BinaryXor,
    _Binary.Inequality: _Binary.Equality,
    _Binary.CaseInequality: _Binary.CaseEquality,
    _Binary.WildcardInequality: _Binary.WildcardEquality,
}
_LEFT_SHIFTS = (_Binary.LogicalShiftLeft, _Binary.ArithmeticShiftLeft)
# Past this width, working out a constant power could take longer than a refusal may.
_MAX_POWER_BITS = 4096


def binary(cells: Cells, op: Any, a: Bits, b: Bits, signed: bool, right: Any) -> Bits:
    """`signed` is of the left operand, and `right` is the other's expression."""
    width = len(a)
    if kind := _WORDS.get(op):
        if width > 64 and kind in ("$mul", "$div", "$mod"):
            cells.spend(width * width // 4096)
        return cells.binary(kind, width, a, b, signed)
    if kind := _COMPARISONS.get(op):
        return cells.binary(kind, 1, a, b, signed)
    if op in _INVERSES:
        return cells.invert(binary(cells, _INVERSES[op], a, b, signed, right))
    if op is _Binary.CaseEquality:
        return (cells.same(a, b),)
    if op is _Binary.WildcardEquality:
        return (matches(cells, a, b),)
    if op is _Binary.LogicalEquivalence:
        return cells.binary("$eq", 1, (cells.any(a),), (cells.any(b),))
    if op is _Binary.Power:
        base, exponent = number(a, signed), number(b, right.type.isSigned)
        if base is None or exponent is None or exponent < 0 or max(width, len(b)) > _MAX_POWER_BITS:
            return cells.cell("$pow", width, a, b, signs=(signed, right.type.isSigned))
        cells.spend(width * exponent.bit_length())
        return constant(pow(base, exponent, 1 << width), width)
    is_left, fills = op in _LEFT_SHIFTS, signed and op is _Binary.ArithmeticShiftRight
    if (amount := number(b)) is not None:
        return tuple(window(a, -amount if is_left else amount, width, a[-1] if fills else ZERO))
    return cells.cell("$shl" if is_left else "$sshr", width, a, b, signs=(fills, False))


def matches(cells: Cells, a: Bits, pattern: Bits) -> int:
    """`a ==? pattern`"""
    if not (pairs := [pair for pair in zip(a, pattern, strict=True) if pair[1] not in (X, Z)]):
        return ONE
    own, wanted = zip(*pairs, strict=True)
    cause = "the right side of a wildcard comparison can be x or z, depending on the inputs"
    return cells.binary("$eq", 1, own, cells.guard(wanted, is_known(cells, wanted), cause))[0]


def is_known(cells: Cells, bits: Bits) -> int:
    return cells.same(bits, cells.defined(bits))


def unary(cells: Cells, op: Any, a: Bits) -> Bits:
    if op is _Unary.Plus:
        return a
    if op is _Unary.BitwiseNot:
        return cells.invert(a)
    if op is _Unary.Minus:
        return cells.binary("$sub", len(a), constant(0, len(a)), a)
    if op in (_Unary.BitwiseAnd, _Unary.BitwiseNand):
        bit = cells.all(a)
    elif op in (_Unary.BitwiseXor, _Unary.BitwiseXnor):
        bit = sum(a) % 2 if max(a) <= ONE else cells.cell("$reduce_xor", 1, a)[0]
    else:
        bit = cells.any(a)
    return (bit,) if op in (_Unary.BitwiseAnd, _Unary.BitwiseOr, _Unary.BitwiseXor) else cells.invert((bit,))


def _count(cells: Cells, bits: Bits) -> Bits:
    total = constant(0, 32)
    for bit in cells.defined(bits):
        total = cells.binary("$add", 32, total, resized((bit,), 32))
    return total


def _ceiling_log(cells: Cells, bits: Bits) -> Bits:
    found = constant(0, 32)
    for power in range(len(bits)):
        (exceeds,) = cells.binary("$gt", 1, bits, constant(1 << power, len(bits)))
        found = cells.mux(found, constant(power + 1, 32), exceeds)
    return found


SYSTEM_FUNCTIONS: dict[str, Callable[[Cells, Bits], Bits]] = {
    "$signed": lambda _, bits: bits,
    "$unsigned": lambda _, bits: bits,
    "$countones": _count,
    "$onehot": lambda cells, bits: cells.binary("$eq", 1, _count(cells, bits), constant(1, 32)),
    "$onehot0": lambda cells, bits: cells.binary("$le", 1, _count(cells, bits), constant(1, 32)),
    "$isunknown": lambda cells, bits: cells.invert((is_known(cells, bits),)),
    "$clog2": _ceiling_log,
}
