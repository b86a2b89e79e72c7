"""Lets a function fill an array from `np.zeros` with secrets, and make one from a list of them with `np.array`.

NumPy's protocols reach neither, as no argument is a secret. So while it is traced, the function's `np` is a stand-in.
An array from it is public until a secret is stored in it. Tracing then starts again, with that array a secret.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench2pc.workloads.tracer import refusals
from bench2pc.workloads.tracer.secret import HANDLERS, array, copied, handled, has_secret, secret

_MAKERS = "zeros ones empty full eye identity arange array asarray zeros_like ones_like empty_like full_like"
_TAKE_A_LIST = "sum prod min max argmin argmax any all cumsum sort count_nonzero"


class Filled(BaseException):
    """A secret went into the array that was made at `origin`. A function's own `except` must not catch it."""

    def __init__(self, origin: object) -> None:
        self.origin = origin


class Fillable(np.ndarray[Any, Any]):
    """A public array that knows which call it comes from, as do its views and copies."""

    origin: object = None

    def __array_finalize__(self, parent: object) -> None:
        self.origin = getattr(parent, "origin", None)

    def __array_wrap__(self, result: NDArray[Any], context: Any = None, return_scalar: bool = False) -> Any:
        return result[()] if return_scalar else super().__array_wrap__(result, context, return_scalar)

    def __setitem__(self, key: Any, value: Any) -> None:
        if has_secret([key, value]):
            raise Filled(self.origin)
        super().__setitem__(key, value)


def _made(name: str, filled: set[object], *arguments: Any, **options: Any) -> Any:
    function, caller = getattr(np, name), sys._getframe(1)
    if function in HANDLERS and has_secret([*arguments, *(each for key, each in options.items() if key != "like")]):
        return handled(f"np.{name}", HANDLERS[function], *arguments, **options)
    if not isinstance(made := getattr(np, name.replace("empty", "zeros"))(*arguments, **options), np.ndarray):
        return made
    if (origin := (caller.f_code, caller.f_lasti)) in filled:
        return copied(secret(made)).as_array()
    fillable = made.view(Fillable)
    fillable.origin = origin
    return fillable


def _on_list(function: Callable[..., Any], a: Any, *arguments: Any, **options: Any) -> Any:
    return function(array(a) if has_secret(a) else a, *arguments, **options)


class _Joiner:
    """For `np.r_` and `np.c_`, in which a Python number takes the type of the arrays."""

    def __init__(self, name: str, axis: int) -> None:
        self._name, self._axis = name, axis

    def __getitem__(self, key: Any) -> Any:
        if not has_secret(given := list(key) if isinstance(key, tuple) else [key]):
            return getattr(np, self._name)[key]
        if any(isinstance(part, str | slice) for part in given):
            raise refusals.UnsupportedError(f"np.{self._name} takes only arrays beside a secret", "Use np.concatenate")
        dtype = np.result_type(*(part if type(part) is int else array(part).dtype for part in given))
        parts: list[Any] = [np.atleast_1d(secret(part, dtype)) for part in given]
        return np.concatenate([each[:, None] if self._axis and each.ndim == 1 else each for each in parts], self._axis)


@contextmanager
def standing_in(namespaces: Iterable[dict[str, Any]], filled: set[object]) -> Iterator[None]:
    """In these globals. The arrays from the origins that are `filled` are secrets."""
    own: dict[str, Any] = {name: partial(_made, name, filled) for name in _MAKERS.split()}
    own |= {name: partial(_on_list, getattr(np, name)) for name in _TAKE_A_LIST.split()}
    own |= {"r_": _Joiner("r_", 0), "c_": _Joiner("c_", -1)}
    module = ModuleType(np.__name__)
    vars(module).update(own, __getattr__=partial(getattr, np))
    stand_ins = {id(np): module} | {id(getattr(np, name)): each for name, each in own.items()}
    found = [(space, name, each) for space in namespaces for name, each in space.items() if id(each) in stand_ins]
    try:
        for space, name, each in found:
            space[name] = stand_ins[id(each)]
        yield
    finally:
        for space, name, each in found:
            space[name] = each
