"""Whatever combines elements along an axis: sums, products of matrices, extremes and sorting."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from bench2pc.workloads.tracer import refusals
from bench2pc.workloads.tracer.elementwise import UFUNCS, call
from bench2pc.workloads.tracer.moves import concatenate
from bench2pc.workloads.tracer.secret import HANDLERS, Secret, apply, array, copied, handles, secret

_FOLDS = "add multiply minimum maximum bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor"


def _folded_type(ufunc: np.ufunc, value: Secret, dtype: DTypeLike | None) -> Secret:
    if ufunc.__name__ not in _FOLDS.split():
        raise refusals.unknown(f"np.{ufunc.__name__} along an axis")
    return secret(value, ufunc.reduce(np.zeros(1, value.dtype), dtype=dtype).dtype)


def _lined_up(value: Any, axis: Any) -> tuple[Any, tuple[int, ...]]:
    """With the axes made into one that comes last, and the shape in which they are kept with a length of 1."""
    axes = sorted(normalize_axis_tuple(range(value.ndim) if axis is None or not value.ndim else axis, value.ndim))
    others = [own for own in range(value.ndim) if own not in axes]
    shape = [*(value.shape[own] for own in others), math.prod(value.shape[own] for own in axes)]
    kept = tuple(1 if own in axes else length for own, length in enumerate(value.shape))
    return value.transpose(others + axes).reshape(shape), kept


@handles("reduce")
def _reduce(
    ufunc: np.ufunc,
    value: Any,
    axis: Any = 0,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    value = _folded_type(ufunc, secret(value), dtype)
    if where is not True or not value.size:
        neutral = ufunc.reduce(np.zeros(0, value.dtype), dtype=value.dtype) if initial is None else initial
        value = np.where(where, value, secret(neutral if initial is None or ufunc is not np.add else 0, value.dtype))
    rows, kept = _lined_up(value, axis)
    if not rows.size:
        result = secret(np.full(rows.shape[:-1], 0 if ufunc is np.add else neutral, value.dtype))
    elif ufunc is np.add and value.dtype != np.bool_:
        result = apply(value.dtype, "sum", rows)
    else:
        rows = np.moveaxis(rows, -1, 0)
        while half := len(rows) // 2:
            rows = concatenate([call(ufunc, rows[:half], rows[half : 2 * half]), rows[2 * half :]])
        result = rows[0]
    result = copied(result if initial is None else call(ufunc, result, secret(initial, value.dtype)))
    return result.reshape(kept) if keepdims else result


def _along(ufunc: np.ufunc, value: Any, axis: Any = None, dtype: DTypeLike | None = None, **options: Any) -> Any:
    return _reduce(ufunc, value, axis, dtype, **options)


for _names, _ufunc in {
    "sum": np.add,
    "prod": np.multiply,
    "min amin": np.minimum,
    "max amax": np.maximum,
    "any": np.logical_or,
    "all": np.logical_and,
}.items():
    HANDLERS.update({getattr(np, name): partial(_along, _ufunc) for name in _names.split()})
HANDLERS[np.count_nonzero] = lambda value, axis=None, **options: value.astype(bool).sum(axis, **options)
HANDLERS[np.ptp] = lambda value, axis=None, **options: value.max(axis, **options) - value.min(axis, **options)
HANDLERS[np.trace] = lambda value, offset=0: value.diagonal(offset).sum(-1)
HANDLERS[np.array_equal] = lambda a, b: np.shape(a) == np.shape(b) and np.all(a == b)


def _place_of_best(beats: np.ufunc, value: Secret, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """Neighbours meet in rounds, so the first of equal elements wins. Each round gives one more bit of its place."""
    rows, kept = _lined_up(value, axis)
    rows = np.moveaxis(rows, -1, 0)
    places, bit = secret(np.broadcast_to(0, rows.shape), np.min_scalar_type(len(rows) - 1)), 1
    while paired := len(rows) // 2 * 2:
        first, second = slice(0, paired, 2), slice(1, paired, 2)
        wins = beats(rows[second], rows[first])
        winners = wins.astype(places.dtype) if bit == 1 else np.where(wins, places[second] | bit, places[first])
        places, bit = concatenate([winners, places[paired:]]), 2 * bit
        rows = concatenate([np.where(wins, rows[second], rows[first]), rows[paired:]])
    result = places[0].astype(np.intp)
    return result.reshape(kept) if keepdims else result


HANDLERS[np.argmin], HANDLERS[np.argmax] = partial(_place_of_best, np.less), partial(_place_of_best, np.greater)


@handles("accumulate")
def _accumulate(ufunc: np.ufunc, value: Any, axis: int | None = 0, dtype: DTypeLike | None = None) -> Any:
    value = _folded_type(ufunc, value.ravel() if axis is None or not value.ndim else value, dtype)
    if ufunc is np.add and value.dtype != np.bool_:
        return _on_last_axis("scan", value, axis or 0)
    return np.moveaxis(_prefixes(ufunc, np.moveaxis(value, axis or 0, 0)), 0, axis or 0)


def _prefixes(ufunc: np.ufunc, rows: Any) -> Any:
    """Brent and Kung's way, in under two operations an element."""
    if len(rows) < 2:
        return copied(rows)
    half = len(rows) // 2
    odd = _prefixes(ufunc, call(ufunc, rows[: 2 * half : 2], rows[1::2]))
    even = concatenate([rows[:1], call(ufunc, odd[: (len(rows) - 1) // 2], rows[2::2])])
    return concatenate([np.stack([even[:half], odd], 1).reshape(2 * half, *rows.shape[1:]), even[half:]])


def _on_last_axis(op: str, value: Any, axis: int) -> Any:
    result: Any = apply(value.dtype, op, np.moveaxis(value, axis, -1))
    return np.moveaxis(result, -1, axis)


HANDLERS[np.cumsum] = lambda value, axis=None, dtype=None: _accumulate(np.add, value, axis, dtype)
HANDLERS[np.cumprod] = lambda value, axis=None, dtype=None: _accumulate(np.multiply, value, axis, dtype)


@handles(np.sort)
def _sort(value: Secret, axis: int | None = -1, kind: object = None, *, stable: object = None) -> Any:
    return _on_last_axis("sort", value.ravel() if axis is None else value, axis or 0)


HANDLERS["sort"] = lambda value, *arguments, **options: value.__setitem__(..., _sort(value, *arguments, **options))


@handles(np.diff)
def _diff(value: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    value = array(value)
    edge = tuple(1 if own == axis % value.ndim else length for own, length in enumerate(value.shape))
    parts = [array(part) for part in (prepend, value, append) if part is not None]
    whole: Any = concatenate([part if part.ndim else np.broadcast_to(part, edge) for part in parts], axis)
    rows = np.moveaxis(whole, axis, -1)
    for _ in range(n):
        rows = (np.not_equal if rows.dtype == np.bool_ else np.subtract)(rows[..., 1:], rows[..., :-1])
    return np.moveaxis(rows, -1, axis)


def _dot(a: Any, b: Any) -> Any:
    """Along the last axis. The other axes are broadcast."""
    dtype = np.result_type(a.dtype, b.dtype)
    a, b = secret(a, dtype), secret(b, dtype)
    return apply(dtype, "dot", a, b) if dtype != np.bool_ and a.size and b.size else (a * b).sum(-1, dtype)


def _matmul(a: Any, b: Any) -> Any:
    if b.ndim == 1:
        return _dot(a, b)
    return _dot(a[..., None, :], b.mT[..., None, :, :]) if a.ndim > 1 else _dot(a, b.mT)


UFUNCS.update({np.matmul: _matmul, np.vecdot: _dot})


@handles(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = array(a), array(b)
    ours, theirs = (range(a.ndim - axes, a.ndim), range(axes)) if isinstance(axes, int) else axes
    ours, theirs = normalize_axis_tuple(ours, a.ndim), normalize_axis_tuple(theirs, b.ndim)
    last = range(-len(ours), 0)
    (a, _), (b, _) = (_lined_up(np.moveaxis(own, at, last), last) for own, at in ((a, ours), (b, theirs)))
    return _dot(a.reshape(*a.shape[:-1], *[1] * (b.ndim - 1), a.shape[-1]), b)


@handles(np.dot)
def _np_dot(a: Any, b: Any) -> Any:
    a, b = array(a), array(b)
    return _tensordot(a, b, (-1, max(b.ndim - 2, 0))) if a.ndim and b.ndim else a * b


HANDLERS[np.inner] = lambda a, b: _tensordot(a, b, (-1, -1) if array(a).ndim and array(b).ndim else 0)
HANDLERS[np.vdot] = lambda a, b: _dot(array(a).ravel(), array(b).ravel())
HANDLERS[np.outer] = lambda a, b: array(a).reshape(-1, 1) * array(b).ravel()


@handles(np.einsum)
def _einsum(subscripts: str, *operands: Any, optimize: object = False) -> Any:
    terms, arrow, result = subscripts.replace(" ", "").partition("->")
    names = terms.split(",")
    if "." in subscripts or any(len(set(own)) < len(own) for own in names):
        raise refusals.unknown("np.einsum with ... or with a letter twice in one operand")
    letters = sorted(set(terms) - {","})
    result = result if arrow else "".join(letter for letter in letters if terms.count(letter) == 1)
    order = [*result, *(letter for letter in letters if letter not in result)]
    dtype, product = np.result_type(*(array(operand).dtype for operand in operands)), None
    for own, operand in zip(names, operands, strict=True):
        factor = secret(operand, dtype).transpose([own.index(letter) for letter in order if letter in own])
        factor = factor[tuple(slice(None) if letter in own else None for letter in order)]
        product = factor if product is None else product * factor
    return _along(np.add, product, tuple(range(len(result), len(order))), dtype)


@handles(np.convolve)
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    short, long = sorted((np.atleast_1d(array(own)) for own in (a, v)), key=len)
    spare = len(short) - 1
    padding = {"full": (spare, spare), "same": (spare - spare // 2, spare // 2), "valid": (0, 0)}[mode]
    return _dot(sliding_window_view(np.pad(long, padding), len(short)), short[::-1])


@handles(np.unpackbits)
def _unpackbits(value: Any, axis: int | None = None, *, bitorder: str = "big") -> Any:
    rows = value.ravel() if axis is None else np.moveaxis(value, axis, -1)
    shifts = np.arange(8, dtype=np.uint8)[:: -1 if bitorder == "big" else 1]
    bits = (rows[..., None] >> shifts & 1).reshape(*rows.shape[:-1], -1)
    return bits if axis is None else np.moveaxis(bits, -1, axis)


@handles(np.isin)
def _isin(element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    found = (array(element)[..., None] == array(test_elements).ravel()).any(axis=-1)
    return ~found if invert else found


@handles(np.searchsorted)
def _searchsorted(edges: Any, values: Any, side: str = "left") -> Any:
    return {"left": np.less, "right": np.less_equal}[side](edges, array(values)[..., None]).sum(axis=-1)
