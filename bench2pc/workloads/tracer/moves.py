"""Indexing, reshaping, joining and assignment: whatever moves elements to public places."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike, NDArray

from bench2pc.workloads.tracer import refusals
from bench2pc.workloads.tracer.memory import Memory, Run
from bench2pc.workloads.tracer.secret import (
    HANDLERS,
    PHANTOMS,
    Secret,
    array,
    copied,
    handles,
    has_secret,
    record,
    secret,
)

Move = Callable[[NDArray[Any]], Any]


def _is_view(phantom: NDArray[np.int8]) -> bool:
    return not phantom.size or np.may_share_memory(phantom, PHANTOMS)


def viewed(value: Secret, move: Move) -> Any:
    """Where NumPy would copy, as in a reshape, the move is tried again on a dense copy."""
    found = move(value.phantom)
    if isinstance(found, list | tuple):
        return type(found)(Secret(value.memory, part, value.dtype) for part in found)
    if isinstance(found, np.ndarray) and _is_view(found):
        return Secret(value.memory, found, value.dtype)
    dense = copied(value)
    found = move(dense.phantom)
    is_view = isinstance(found, np.ndarray) and _is_view(found)
    return Secret(dense.memory, found, value.dtype) if is_view else gathered(dense, move)


def _take(value: Secret, axis: int, indices: NDArray[Any]) -> Secret:
    shape = (*value.shape[:axis], indices.size, *value.shape[axis + 1 :])
    taken = record(value.dtype, shape, "take", value.view_as(value.shape), detail=(axis, (*indices.ravel().tolist(),)))
    return taken.reshape((*shape[:axis], *indices.shape, *shape[axis + 1 :]))  # type: ignore[no-any-return]


def gathered(value: Secret, move: Move) -> Secret:
    """NumPy moves the elements' numbers, which start at 1. So a 0 is one that the move has filled in."""
    places, flat = np.asarray(move(np.arange(1, value.size + 1).reshape(value.shape))), value.ravel()
    if places.all():
        return _take(flat, 0, places - 1)
    return _take(concatenate([np.zeros(1, value.dtype), flat]), 0, places)


def _move(how: Callable[[Secret, Move], Any], function: Any, value: Any, *arguments: Any, **options: Any) -> Any:
    if has_secret([*arguments, *options.values()]):
        raise refusals.index()
    return how(secret(value), lambda own: function(own, *arguments, **options))


_VIEWS = (
    "reshape ravel transpose swapaxes moveaxis squeeze expand_dims broadcast_to flip fliplr flipud rot90 diagonal "
    "atleast_1d atleast_2d atleast_3d matrix_transpose split array_split hsplit vsplit"
)
for _name in _VIEWS.split():
    HANDLERS[getattr(np, _name)] = partial(_move, viewed, getattr(np, _name))
for _name in ("reshape", "transpose"):
    HANDLERS[_name] = partial(_move, viewed, getattr(np.ndarray, _name))
HANDLERS[sliding_window_view] = partial(_move, viewed, sliding_window_view)
_function: Any
for _function in (np.take, np.take_along_axis, np.repeat, np.tile, np.delete, np.diag, np.triu, np.tril):
    HANDLERS[_function] = partial(_move, gathered, _function)
for _function in (np.shape, np.ndim, np.size):
    HANDLERS[_function] = partial(_move, lambda value, ask: ask(value.phantom), _function)
HANDLERS["copy"] = copied
HANDLERS["fill"] = lambda target, value: target.__setitem__(..., value)
HANDLERS["flatten"] = lambda value, order="C": copied(value.ravel(order))


def _parts(key: object) -> tuple[Any, ...]:
    parts = key if isinstance(key, tuple) else (key,)
    for part in parts:
        if has_secret([part.start, part.stop, part.step] if isinstance(part, slice) else part):
            raise refusals.size() if getattr(part, "dtype", None) == np.bool_ else refusals.index()
    return parts


def _is_basic(part: object) -> bool:
    return part is None or part is ... or (isinstance(part, int | np.integer | slice) and not isinstance(part, bool))


def _region(value: Secret, parts: tuple[Any, ...]) -> Secret:
    found = value.phantom[parts if any(part is ... for part in parts) else (*parts, ...)]
    return Secret(value.memory, found, value.dtype)


@handles("getitem")
def _get(value: Secret, key: object) -> Secret:
    parts = _parts(key)
    if all(map(_is_basic, parts)):
        if (found := _region(value, parts)).ndim:
            return found
        # One element is a copy, which no later assignment changes.
        return Secret(Memory(1, Run(*found.view_as(())[:2])), PHANTOMS[0, ...], value.dtype)
    *before, last = parts
    if all(isinstance(part, slice) for part in before) and np.asarray(last).dtype.kind in "iu":
        return _take(value[tuple(before)], len(before), np.arange(value.shape[len(before)])[np.asarray(last)])
    return gathered(value, lambda places: places[parts])


@handles("setitem")
def _set(target: Secret, key: object, value: Any) -> None:
    if isinstance(key, Secret) and key.dtype == np.bool_ and np.ndim(value) == 0:
        mask = key.reshape(key.shape + (1,) * (target.ndim - key.ndim))
        key, value = ..., np.where(mask, secret(value, target.dtype), target)
    parts, memory = _parts(key), target.memory
    if not target.phantom.flags.writeable:
        raise ValueError("assignment destination is read-only")
    whole, value = Secret(memory, PHANTOMS[: memory.size], target.dtype), secret(value, target.dtype)
    if not all(map(_is_basic, parts)):
        order = np.arange(memory.size)
        strides = [stride * order.itemsize for stride in target.phantom.strides]
        places = np.lib.stride_tricks.as_strided(order[target.start :], target.shape, strides)[parts].copy()
        order[places.ravel()] = memory.size + np.arange(places.size)
        _store(whole, _take(concatenate([whole, _spread(value, places.shape).ravel()]), 0, order))
    elif (region := _region(target, parts)).phantom.flags.c_contiguous:
        _store(region, _spread(value, region.shape))
    else:
        _store(whole, _replaced(whole, region, _spread(value, region.shape)))


def _store(region: Secret, new: Secret) -> None:
    """Into a region without gaps."""
    if region.size:
        view = new.ravel().view_as((region.size,))
        region.memory.store(region.start, region.start + region.size, Run(view.step, view.offset - region.start))


def _replaced(whole: Secret, region: Secret, new: Any) -> Secret:
    """The flat `whole` with new elements in a view of it. It goes by the strides, so that it lists no place."""
    forwards = (*(slice(None, None, -1 if stride < 0 else 1) for stride in region.phantom.strides), ...)
    strides = region[forwards].phantom.strides
    order = sorted(range(region.ndim), key=lambda axis: -strides[axis])
    axes = [(region.shape[axis], strides[axis]) for axis in order if region.shape[axis] > 1]
    new = new[forwards].transpose(order).reshape([length for length, _ in axes])
    return _in_rows(whole, region[forwards].start, axes, new)


def _in_rows(rows: Secret, offset: int, axes: Sequence[tuple[int, int]], new: Secret) -> Secret:
    """Cuts each row into `length` shorter ones of `stride` elements, until one element of each is to be replaced."""
    if not axes:
        return concatenate([rows[..., :offset], new[..., None], rows[..., offset + 1 :]], -1)
    (length, stride), *others = axes
    *outer, width = rows.shape
    if (span := length * stride) > width:
        return _in_rows(concatenate([rows, rows[..., : span - width]], -1), offset, axes, new)[..., :width]
    start = min(offset, width - span)
    if stride > 1:
        new = _in_rows(rows[..., start : start + span].reshape(*outer, length, stride), offset - start, others, new)
    return concatenate([rows[..., :start], new.reshape(*outer, span), rows[..., start + span :]], -1)


def _spread(value: Secret, shape: tuple[int, ...]) -> Any:
    """As an assignment broadcasts, which drops leading axes of length 1."""
    return np.broadcast_to(value, (1,) * (value.ndim - len(shape)) + shape).reshape(shape)


@handles(np.concatenate)
def concatenate(arrays: Sequence[Any], axis: int | None = 0, *, dtype: DTypeLike | None = None) -> Secret:
    given = [array(part) if axis is not None else array(part).ravel() for part in arrays]
    axis = normalize_axis_index(axis or 0, given[0].ndim)
    common = np.result_type(*{part.dtype for part in given}) if dtype is None else dtype
    parts = [secret(part, common) for part in given if part.size] or [secret(given[0], common)]
    if len(parts) == 1 and parts[0].size:
        return copied(parts[0])
    shape = (*given[0].shape[:axis], sum(part.shape[axis] for part in given), *given[0].shape[axis + 1 :])
    views, lengths = (part.view_as(part.shape) for part in parts), tuple(part.shape[axis] for part in parts)
    return record(common, shape, "join", *views, detail=(axis, lengths))


@handles(np.stack)
def _stack(arrays: Sequence[Any], axis: int = 0, *, dtype: DTypeLike | None = None) -> Secret:
    return concatenate([np.expand_dims(array(part), axis) for part in arrays], axis, dtype=dtype)


@handles(np.hstack)
def _hstack(arrays: Sequence[Any]) -> Secret:
    parts = [np.atleast_1d(array(part)) for part in arrays]
    return concatenate(parts, int(parts[0].ndim > 1))


HANDLERS[np.vstack] = lambda arrays: concatenate([np.atleast_2d(array(part)) for part in arrays])
HANDLERS[np.dstack] = lambda arrays: concatenate([np.atleast_3d(array(part)) for part in arrays], 2)
HANDLERS[np.column_stack] = lambda arrays: concatenate([np.atleast_2d(array(part).T).T for part in arrays], 1)
HANDLERS[np.append] = lambda arr, values, axis=None: concatenate([arr, values], axis)


@handles(np.unravel_index)
def _unravel_index(indices: Secret, shape: Any) -> tuple[Any, ...]:
    rest: Any = secret(indices, np.intp)
    found: list[Any] = []
    for length in np.ravel(shape).tolist()[:0:-1]:
        rest, own = divmod(rest, length)
        found.insert(0, own)
    return rest, *found


@handles(np.roll)
def _roll(value: Secret, shift: Any, axis: Any = None) -> Any:
    if np.ndim(shift) or np.ndim(axis) or has_secret(shift):
        return _move(gathered, np.roll, value, shift, axis)
    if axis is None:
        return _roll(value.ravel(), shift, 0).reshape(value.shape)
    return concatenate(np.split(value, [-shift % max(value.shape[axis], 1)], axis)[::-1], axis)


@handles(np.pad)
def _pad(value: Secret, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    if mode in ("edge", "reflect", "symmetric", "wrap"):
        return _move(gathered, np.pad, value, pad_width, mode)
    if mode != "constant":
        raise refusals.unknown(f"np.pad in the mode {mode}")
    widths, fills = (np.broadcast_to(array(own), (value.ndim, 2)) for own in (pad_width, constant_values))
    for axis in range(value.ndim):
        shapes = ((*value.shape[:axis], int(width), *value.shape[axis + 1 :]) for width in widths[axis])
        pairs = zip(fills[axis], shapes, strict=True)
        sides: list[Any] = [np.broadcast_to(secret(fill, value.dtype), own) for fill, own in pairs]
        value = concatenate([sides[0], value, sides[1]], axis)
    return value


@handles(np.full_like)
def _full_like(like: Any, fill_value: Any, dtype: DTypeLike | None = None, shape: Any = None) -> Secret:
    fill = secret(fill_value, like.dtype if dtype is None else dtype)
    return copied(_spread(fill, np.broadcast_shapes(like.shape if shape is None else shape))).as_array()


HANDLERS[np.zeros_like] = HANDLERS[np.empty_like] = lambda like, *more, **options: _full_like(like, 0, *more, **options)
HANDLERS[np.ones_like] = lambda like, *more, **options: _full_like(like, 1, *more, **options)


def _made(function: Any, *arguments: Any, **options: Any) -> Secret:
    """For `like=secret`."""
    if has_secret([*arguments, *options.values()]):
        raise refusals.size()
    return copied(secret(function(*arguments, **options))).as_array()


for _function in (np.zeros, np.ones, np.arange):
    HANDLERS[_function] = partial(_made, _function)
HANDLERS[np.empty] = HANDLERS[np.zeros]
HANDLERS[np.full] = lambda shape, fill_value, dtype=None, order=None: _full_like(
    array(fill_value), fill_value, dtype, shape
)
HANDLERS[np.array] = HANDLERS[np.copy] = lambda value, dtype=None: copied(secret(value, dtype)).as_array()
HANDLERS[np.asarray] = lambda value, dtype=None: (
    secret(value, dtype).as_array() if isinstance(value, Secret) else HANDLERS[np.array](value, dtype)
)
