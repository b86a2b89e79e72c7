"""NumPy's ufuncs, and the other functions that work on each element alone. NumPy itself gives each type."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bench2pc.workloads.tracer import refusals
from bench2pc.workloads.tracer.filling import Fillable
from bench2pc.workloads.tracer.moves import concatenate, gathered
from bench2pc.workloads.tracer.secret import (
    HANDLERS,
    Secret,
    apply,
    array,
    checked,
    copied,
    handles,
    secret,
    stand_in,
)
from bench2pc.workloads.tracer.steps import RECORDER

_ON_BOOLS = {"add": "or", "maximum": "or", "multiply": "and", "minimum": "and"}


def binary(name: str, a: Secret, b: Any) -> Secret:
    """The second operand gets the type of the first."""
    name = _ON_BOOLS.get(name, name) if a.dtype == np.bool_ else name
    return apply(np.bool_ if name in ("less", "equal") else a.dtype, "binary", a, secret(b, a.dtype), detail=name)


def _known(value: Secret) -> int | None:
    """Its elements, if they are one public number."""
    step = RECORDER.get().steps[value.view_as(value.shape).step] if value.size else None
    is_constant = step is not None and (step.op, step.shape) == ("constant", (1,))
    return int.from_bytes(step.detail, "little", signed=value.dtype.kind == "i") if step and is_constant else None


def _divide(name: str, a: Secret, b: Secret) -> Secret:
    by = _known(b)
    if by is None or by < 1 or by & (by - 1):
        return binary(name, a, b)
    operation, operand = ("shift_right", by.bit_length() - 1) if name == "divide" else ("and", by - 1)
    return binary(operation, a, np.broadcast_to(operand, b.shape))


def _power(base: Secret, exponents: Secret) -> Secret:
    exponent = _known(exponents)
    if exponent is None:
        instead = "Use one public exponent, or write 1 << x for 2 ** x"
        raise refusals.UnsupportedError("an exponent is a secret or differs between elements", instead)
    result = base if exponent else secret(np.broadcast_to(base.dtype.type(1), base.shape))
    for bit in f"{exponent:b}"[1:]:
        result = binary("multiply", result, result)
        result = binary("multiply", result, base) if bit == "1" else result
    return secret(np.broadcast_to(result, np.broadcast_shapes(base.shape, exponents.shape)))


def _invert(value: Secret) -> Secret:
    return binary("xor", value, ~np.zeros((), value.dtype))


def _negative(value: Secret) -> Secret:
    return binary("subtract", secret(0, value.dtype), value)


def _absolute(value: Secret) -> Secret:
    """A form that takes one adder, where a choice between x and -x would take two ANDs a bit."""
    if value.dtype.kind != "i":
        return value
    signs = binary("shift_right", value, 8 * value.itemsize - 1)
    return binary("subtract", binary("xor", value, signs), signs)


def _bit_count(value: Secret) -> Any:
    bits = [(_absolute(value) >> bit).astype(np.uint8) & 1 for bit in range(8 * value.itemsize)]
    return np.stack(bits, axis=-1).sum(axis=-1, dtype=np.uint8)


def _logical(name: str, a: Secret, b: Secret) -> Secret:
    return binary(name, secret(a, np.bool_), b)


# Each gets its operands in the types of NumPy's loop.
UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    **{getattr(np, name): partial(binary, name) for name in ("add", "subtract", "multiply", "minimum", "maximum")},
    **{getattr(np, f"bitwise_{name}"): partial(binary, name) for name in ("and", "or", "xor")},
    **{getattr(np, f"logical_{name}"): partial(_logical, name) for name in ("and", "or", "xor")},
    np.left_shift: partial(binary, "shift_left"),
    np.right_shift: partial(binary, "shift_right"),
    np.floor_divide: partial(_divide, "divide"),
    np.remainder: partial(_divide, "remainder"),
    np.divmod: lambda a, b: (_divide("divide", a, b), _divide("remainder", a, b)),
    np.power: _power,
    np.square: lambda value: binary("multiply", value, value),
    np.negative: _negative,
    np.positive: copied,
    np.absolute: _absolute,
    np.sign: lambda value: (value > 0).astype(value.dtype) - (value < 0),
    np.invert: _invert,
    np.logical_not: lambda value: _invert(secret(value, np.bool_)),
    np.bitwise_count: _bit_count,
}
# The operation, whether its operands are swapped, and whether its result is inverted.
_COMPARISONS: dict[np.ufunc, tuple[str, bool, bool]] = {
    np.less: ("less", False, False),
    np.greater: ("less", True, False),
    np.greater_equal: ("less", False, True),
    np.less_equal: ("less", True, True),
    np.equal: ("equal", False, False),
    np.not_equal: ("equal", False, True),
}


def _compare(ufunc: np.ufunc, a: Any, b: Any) -> Secret:
    """It is exact also where no type holds both operands."""
    name, swapped, inverted = _COMPARISONS[ufunc]
    for own, other in ((a, b), (b, a)):
        is_number = type(own) is int and other.dtype.kind in "iu"
        if is_number and not np.iinfo(other.dtype).min <= own <= np.iinfo(other.dtype).max:
            return secret(np.broadcast_to(ufunc(stand_in(a), stand_in(b)), other.shape))
    a, b = (b, a) if swapped else (a, b)
    common = np.result_type(stand_in(a), stand_in(b))
    if common.kind == "f" and {array(a).dtype.kind, array(b).dtype.kind} == {"i", "u"}:
        result, first_is_signed = binary(name, secret(a, np.uint64), b), a.dtype.kind == "i"
        negative = secret(a if first_is_signed else b) < 0
        result = result | negative if name == "less" and first_is_signed else result & ~negative
    else:
        result = binary(name, secret(a, common), b)
    return _invert(result) if inverted else result


def _operand(value: Any) -> Any:
    """Python's numbers stay as they are, because they take the type of the other operand."""
    return value if type(value) in (int, float) else array(value)


@handles("__call__")
def call(ufunc: np.ufunc, *given: Any, out: Any = None, dtype: DTypeLike | None = None, **options: Any) -> Any:
    if unknown := set(options) - {"casting"}:
        raise refusals.no_option(f"np.{ufunc.__name__}", min(unknown))
    operands = list(map(_operand, given))
    if ufunc in _COMPARISONS:
        result = _compare(ufunc, *operands)
    elif ufunc not in UFUNCS and ufunc is not np.true_divide:
        raise refusals.unknown(f"np.{ufunc.__name__}")
    else:
        types = (*(getattr(operand, "dtype", type(operand)) for operand in operands), *[None] * ufunc.nout)
        signature = (*[None] * ufunc.nin, *[None if dtype is None else np.dtype(dtype)] * ufunc.nout)
        loop = ufunc.resolve_dtypes(types, signature=signature, **options)
        checked(loop[-1])
        result = UFUNCS[ufunc](*map(secret, operands, loop))
    if out is None:
        return result if isinstance(result, tuple) else copied(result)
    (target,) = out
    if isinstance(target, Fillable) or (isinstance(target, Secret) and not target.is_scalar):
        target[...] = result
        return target
    # `total += secret` gives the name the result, whether it had a scalar or a public array of its own.
    if target is not given[0] or (isinstance(target, np.ndarray) and target.base is not None):
        raise refusals.opened()
    return copied(secret(result, target.dtype if isinstance(target, np.ndarray) else None))


@handles("outer")
def _outer(ufunc: np.ufunc, a: Any, b: Any, **options: Any) -> Any:
    a, b = array(a), array(b)
    return call(ufunc, a.reshape(a.shape + (1,) * b.ndim), b, **options)


@handles("astype", np.astype)
def _astype(value: Secret, dtype: DTypeLike, copy: bool = True) -> Secret:
    return copied(secret(value, dtype)) if copy else secret(value, dtype)


@handles(np.where)
def _where(condition: Any, *choices: Any) -> Secret:
    if not choices:
        raise refusals.size()
    condition, (a, b) = array(condition), map(_operand, choices)
    dtype = np.result_type(stand_in(a), stand_in(b))
    if isinstance(condition, Secret):
        return apply(dtype, "select", secret(condition, np.bool_), secret(a, dtype), secret(b, dtype)).as_array()
    # A public choice only moves elements, so it costs no gate.
    a, b = secret(a, dtype), secret(b, dtype)
    return gathered(
        concatenate([a, b], None),
        lambda places: np.where(condition, places[: a.size].reshape(a.shape), places[a.size :].reshape(b.shape)),
    ).as_array()


@handles(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    dtype = np.result_type(*(stand_in(_operand(choice)) for choice in (*choicelist, default)))
    pairs = reversed(list(zip(condlist, choicelist, strict=True)))
    return reduce(lambda rest, pair: _where(pair[0], secret(pair[1], dtype), rest), pairs, secret(default, dtype))


@handles(np.clip)
def _clip(value: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Secret:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    result = secret(value)
    if result.dtype.kind != "b":
        low = None if type(low) is int and low <= np.iinfo(result.dtype).min else low
        high = None if type(high) is int and high >= np.iinfo(result.dtype).max else high
    bounds = {ufunc: _operand(own) for ufunc, own in ((np.maximum, low), (np.minimum, high)) if own is not None}
    result = secret(result, np.result_type(result.dtype, *map(stand_in, bounds.values())))
    for ufunc, bound in bounds.items():
        result = call(ufunc, result, bound)
    return copied(result)


HANDLERS[np.result_type] = lambda *values: np.result_type(*map(stand_in, values))
