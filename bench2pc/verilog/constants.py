"""Lets slang evaluate what is constant. It is quicker, and it knows real numbers, strings and all system functions."""

import functools
from collections.abc import Callable
from typing import Any

import pyslang
from pyslang import ast

from bench2pc.verilog.cells import Bits, check_width, constant, from_digits, number
from bench2pc.verilog.selects import joined

_Kind = ast.ExpressionKind


def bits_of(value: Any) -> Bits | None:
    """Of one of slang's constants."""
    if isinstance(own := value.value, pyslang.SVInt):
        check_width(width := own.bitWidth)
        if not own.hasUnknown:
            own = own.slice(width - 1, 0)
            own.setSigned(False)
            return constant(int(own.toString(pyslang.LiteralBase.Hex, False), 16), width)
        return from_digits("".join(str(own[bit]) for bit in reversed(range(width))))
    parts = [bits_of(each) for each in reversed(own)] if isinstance(own, list) else []
    return joined([part for part in parts if part]) if parts and all(parts) else None


def within(node: Any, *kinds: Any) -> list[Any]:
    found: list[Any] = []
    node.visit(lookup_table=dict.fromkeys(kinds, found.append))
    return found


def _callees(node: Any) -> list[Any]:
    return [call.subroutine for call in within(node, _Kind.Call) if not call.isSystemCall]


@functools.cache
def may_assign(node: Any) -> bool:
    steps = (each for each in within(node, _Kind.UnaryOp) if each.op.name.endswith("crement"))
    return bool(within(node, _Kind.Assignment) or any(steps) or _callees(node))


def evaluated(expression: Any, scope: Any, read: Callable[[Any], Bits] | None = None) -> Any:
    """With `read`, it may name variables whose bits are known by now, such as a loop's counter."""
    (context := ast.EvalContext(scope)).pushEmptyFrame()
    names = within(expression, _Kind.NamedValue) if read and not may_assign(expression) else []
    for symbol, name in {each.symbol: each for each in names}.items():
        is_variable = read and isinstance(symbol, ast.VariableSymbol) and symbol.type.isIntegral
        if read and is_variable and (known := number(bits := read(name))) is not None:
            text = f"{len(bits)}'{'s' if symbol.type.isSigned else ''}h{known:x}"
            context.createLocal(symbol, pyslang.ConstantValue(pyslang.SVInt(text)))
    return expression.eval(context)


def of_call(call: Any, scope: Any, is_alone: bool) -> Bits | None:
    """slang gives every call new variables. Static ones could hold what another call has left.

    That counts as x for a call that `is_alone`, outside any block.
    """
    is_safe = is_alone and _starts_as_x(call.subroutine)
    context = ast.EvalContext(scope, ast.EvalFlags.RequireConstant if is_safe else ast.EvalFlags(0))
    found = call.eval(context)
    return None if len(context.diagnostics) else bits_of(found)


@functools.cache
def _starts_as_x(subroutine: Any) -> bool:
    reached = [subroutine]
    for each in reached:
        reached += [other for other in dict.fromkeys(_callees(each.body)) if other not in reached]
    declared = (own for each in reached for own in within(each.body, ast.StatementKind.VariableDeclaration))
    return all(own.symbol.type.isFourState for own in declared)
