"""The array that stands in for a secret while a function is traced."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from bench2pc.workloads.tracer import refusals
from bench2pc.workloads.tracer.memory import Memory, Run
from bench2pc.workloads.tracer.steps import MAX_ELEMENTS, RECORDER, Shape, Step, View, check_size, dense_strides

# By NumPy's function, or by the name of an array's method or of a ufunc's method. The other modules fill it.
HANDLERS: dict[object, Callable[..., Any]] = {}
# It is never written, so it takes no memory.
PHANTOMS = np.zeros(MAX_ELEMENTS, np.int8)
_START = PHANTOMS.ctypes.data
Handler = TypeVar("Handler", bound=Callable[..., Any])


def handles(*keys: object) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(keys, handler))
        return handler

    return register


def handled(name: str, handler: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    try:
        return handler(*arguments, **options)
    except TypeError as error:
        if option := next((key for key in options if f"unexpected keyword argument '{key}'" in str(error)), None):
            raise refusals.no_option(name, option) from None
        raise


class Secret(NDArrayOperatorsMixin):
    """Its `phantom` is a view of bytes that nobody reads. NumPy slices it, and so works out each offset and stride."""

    def __init__(self, memory: Memory, phantom: NDArray[np.int8], dtype: np.dtype[Any]) -> None:
        self.memory, self.phantom, self.dtype = memory, phantom, dtype
        # NumPy's scalars differ from its arrays without axes: `+=` may widen one, and does not change it in place.
        self.is_scalar = not phantom.ndim

    def as_array(self) -> "Secret":
        own = Secret(self.memory, self.phantom, self.dtype)
        own.is_scalar = False
        return own

    @property
    def start(self) -> int:
        """The place of its first element in its memory."""
        return self.phantom.ctypes.data - _START

    def view_as(self, shape: Shape) -> View:
        """Broadcast to this shape."""
        own = self.phantom if shape == self.shape else np.broadcast_to(self.phantom, shape)
        strides = tuple(stride if length > 1 else 0 for length, stride in zip(shape, own.strides, strict=True))
        start, reaches = self.start, [stride * (length - 1) for length, stride in zip(shape, strides, strict=True)]
        low, high = (start + sum(end(reach, 0) for reach in reaches) for end in (min, max))
        run = self.memory.run(low, high + 1) if own.size else Run(-1, 0)
        return View(run.step, start + run.shift, strides)

    @property
    def shape(self) -> Shape:
        return self.phantom.shape

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method not in HANDLERS:
            raise refusals.unknown(f"np.{ufunc.__name__}.{method}")
        return handled(f"np.{ufunc.__name__}.{method}", HANDLERS[method], ufunc, *operands, **options)

    def __array_function__(self, function: Any, _types: object, arguments: Any, options: dict[str, Any]) -> Any:
        name = f"{function.__module__}.{function.__name__}".replace("numpy", "np", 1)
        if function not in HANDLERS:
            raise refusals.unknown(name)
        return handled(name, HANDLERS[function], *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name in ("ndim", "size"):
            return getattr(self.phantom, name)
        if name in ("T", "mT"):
            return np.transpose(self) if name == "T" else np.swapaxes(self, -1, -2)
        if name in ("itemsize", "nbytes"):
            return self.dtype.itemsize * (self.size if name == "nbytes" else 1)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        if handler := HANDLERS.get(name) or HANDLERS.get(getattr(np, name, None)):
            return partial(handled, f"x.{name}", handler, self)
        raise refusals.unknown(f"x.{name}")

    def __getitem__(self, key: object) -> "Secret":
        return HANDLERS["getitem"](self, key)  # type: ignore[no-any-return]

    def __setitem__(self, key: object, value: object) -> None:
        HANDLERS["setitem"](self, key, value)

    def __pow__(self, exponent: Any) -> Any:
        """An array takes a short cut to its square, which gives bools another type."""
        is_square = type(exponent) is int and exponent == 2 and not self.is_scalar
        return np.square(self) if is_square else np.power(self, exponent)

    def __copy__(self, _memo: object = None) -> "Secret":
        return copied(self)

    __deepcopy__ = __copy__

    def __len__(self) -> int:
        return len(self.phantom)

    def __iter__(self) -> Iterator["Secret"]:
        return (self[place] for place in range(len(self)))

    def __repr__(self) -> str:
        return f"<secret {self.dtype} of shape {self.shape}>"

    def __bool__(self) -> NoReturn:
        raise refusals.branch()

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise refusals.opened()

    __index__ = __int__ = __float__ = __hash__ = __array__


def checked(dtype: DTypeLike) -> np.dtype[Any]:
    own = np.dtype(dtype)
    if own.kind not in "biu":
        raise refusals.no_integer(own)
    return np.dtype(own.name)


def record(dtype: DTypeLike, shape: Shape, op: str, *views: View, detail: object = None) -> Secret:
    """An empty result needs no step."""
    own = checked(dtype)
    step = Step(own.name, shape, op, views, detail)
    check_size(step.result_shape)
    size = math.prod(step.result_shape)
    number = RECORDER.get().add(step) if size else -1
    return Secret(Memory(size, Run(number, 0)), PHANTOMS[:size].reshape(step.result_shape), own)


def apply(dtype: DTypeLike, op: str, *operands: Secret, detail: object = None) -> Secret:
    """A step whose operands are broadcast against each other."""
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    return record(dtype, shape, op, *(operand.view_as(shape) for operand in operands), detail=detail)


def has_secret(value: object) -> bool:
    return isinstance(value, Secret) or (isinstance(value, list | tuple) and any(map(has_secret, value)))


def array(value: Any) -> Any:
    """A secret or a public array, also from a list."""
    if isinstance(value, Secret):
        return value
    return HANDLERS[np.stack](value) if has_secret(value) else np.asarray(value)


def secret(value: Any, dtype: DTypeLike | None = None) -> Secret:
    """Converts as `astype` does. A public value becomes a constant, which holds a repeated row or column once."""
    value = array(value)
    own = checked(value.dtype if dtype is None else dtype)
    if isinstance(value, Secret):
        return value if value.dtype == own else apply(own, "cast", value)
    check_size(value.shape)
    held = value[(*(slice(None if stride else 1) for stride in value.strides), ...)].astype(own.newbyteorder("<"))
    for axis in range(held.ndim if held.size else 0):
        if (held == (first := held.take([0], axis))).all():
            held = first
    constant = record(own, (held.size,), "constant", detail=held.tobytes())
    if held.size == value.size:
        return Secret(constant.memory, constant.phantom.reshape(value.shape), own)
    return Secret(constant.memory, np.broadcast_to(constant.phantom.reshape(held.shape), value.shape), own)


def copied(value: Secret) -> Secret:
    """The whole result of a step, in order, and with a memory of its own."""
    view = value.view_as(value.shape)
    is_dense = view == View(view.step, 0, dense_strides(value.shape))
    if not is_dense or value.size != math.prod(RECORDER.get().steps[view.step].result_shape):
        return apply(value.dtype, "cast", value)
    return Secret(Memory(value.size, Run(view.step, 0)), PHANTOMS[: value.size].reshape(value.shape), value.dtype)


def stand_in(value: Any) -> Any:
    """Something of a secret's type, on which NumPy can work out the type of a result."""
    return np.zeros((), value.dtype) if isinstance(value, Secret) else value
