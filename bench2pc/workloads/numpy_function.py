"""A user's pair of functions, `inputs` and `function`, with values for their parameters. NumPy runs them."""

import inspect
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from bench2pc.base.errors import UserError
from bench2pc.base.units import parse_count
from bench2pc.workloads import tracer
from bench2pc.workloads.user_code import UserCode

Arrays = dict[str, NDArray[Any]]
# If this many seeds give the same inputs, they are taken to be fixed.
_SEEDS = 64
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def to_bits(array: NDArray[Any]) -> str:
    """In C order, and each element with its least significant bit first."""
    octets = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
    bits = octets != 0 if array.dtype == np.bool_ else np.unpackbits(octets, bitorder="little")
    return (bits.astype(np.uint8) + ord("0")).tobytes().decode()


def from_bits(bits: str, like: NDArray[Any]) -> NDArray[Any]:
    ones = np.frombuffer(bits.encode(), np.uint8) == ord("1")
    elements = (
        ones if like.dtype == np.bool_ else np.packbits(ones, bitorder="little").view(like.dtype.newbyteorder("<"))
    )
    return elements.astype(like.dtype.name).reshape(like.shape)


class NumpyFunction:
    """Whatever is wrong with the file is a UserError."""

    def __init__(self, path: Path, text: bytes, given: Mapping[str, str]) -> None:
        """`given` has parameters as the user wrote them."""
        self.path, self._code = path, UserCode(path, text)
        self._inputs = self._code.defined("inputs", "inputs(rng, n=512):")
        self._function = self._code.defined("function", "function(database, sample):")
        with self._code.running():
            of_inputs, of_function = (inspect.signature(each).parameters for each in (self._inputs, self._function))
        if not of_inputs:
            raise UserError(f"{path}: `inputs` must take NumPy's random generator, as in: def inputs(rng, n=512):")
        self._keywords = {name: each.default for name, each in list(of_inputs.items())[1:] if each.kind in _NAMED}
        self._arguments = {name: each.default for name, each in of_function.items() if each.kind in _NAMED}
        defaults = self._arguments | self._keywords
        # With the defaults of `inputs`, so that `function` sees the same values.
        self.parameters = {name: each for name, each in self._keywords.items() if each is not inspect.Parameter.empty}
        self.parameters |= {name: self._value(name, text, defaults.get(name)) for name, text in given.items()}
        if missing := self._keywords.keys() - self.parameters.keys():
            raise UserError(f"{path}: the parameter {min(missing)} has no default, so it needs a value")
        # It has the inputs' names, shapes and types, in the order of the groups.
        self.example = self._drawn(0)
        if unknown := given.keys() - (known := [name for name in defaults if name not in self.example]):
            raise UserError(f"{path} has no parameter {min(unknown)!r}. It has {', '.join(known) or 'none'}")
        self._check_names()

    def _value(self, name: str, text: str, default: object) -> object:
        """Of the default's type. Without one it is a number if it looks like one."""
        try:
            if isinstance(default, bool):
                if text.lower() not in _TRUTHS:
                    raise ValueError("expected true or false")
                return _TRUTHS[text.lower()]
            if isinstance(default, float) or (not isinstance(default, int | str) and re.fullmatch(r"-?\d+\.\d+", text)):
                if not math.isfinite(number := float(text)):
                    raise ValueError("expected a finite number")
                return number
            if isinstance(default, int | np.integer) or (not isinstance(default, str) and re.match(r"-?\d", text)):
                return -parse_count(text[1:]) if text.startswith("-") else parse_count(text)
        except ValueError as error:
            raise UserError(f"{self.path}: {name}={text}: {error}") from None
        return text

    def _check_names(self) -> None:
        if unused := self.example.keys() - self._arguments.keys():
            raise UserError(f"{self.path}: `inputs` gives {min(unused)!r}, but `function` has no argument of that name")
        for name, default in self._arguments.items():
            if default is inspect.Parameter.empty and name not in self.example and name not in self.parameters:
                raise UserError(f"{self.path}: `function` takes {name!r}, which is neither an input nor a parameter")

    def _drawn(self, seed: int) -> Arrays:
        with self._code.running():
            given = self._inputs(default_rng(seed), **{name: self.parameters[name] for name in self._keywords})
            if not isinstance(given, Mapping) or not given or not all(isinstance(name, str) for name in given):
                raise UserError(
                    f"{self.path}: `inputs` must return a dictionary, with an array for each argument's name"
                )
            arrays = {name: np.array(given[name]) for name in (*self._arguments, *given) if name in given}
        for name, array in arrays.items():
            if array.dtype.kind not in "biu":
                raise UserError(
                    f"{self.path}: the input {name} is of {array.dtype}, but a secret is a bool or an integer of 8 to "
                    "64 bits. Scale fractions by a power of two, as in (x * 256).astype(np.int32)"
                )
            if not array.size:
                raise UserError(f"{self.path}: the input {name} has the shape {array.shape}, so it is empty")
        return arrays

    def draw(self, seed: int) -> list[str]:
        """A bit string for each input."""
        arrays = self._drawn(seed)
        if _kinds(arrays) != _kinds(self.example):
            raise UserError(
                f"{self.path}: the inputs' shapes and types are public, so they must be the same for every seed, but "
                f"`inputs` gave {_kinds(self.example)} and then {_kinds(arrays)}"
            )
        return [to_bits(each) for each in arrays.values()]

    def check_seeding(self) -> None:
        """Every backend must get the same inputs, and every repetition other ones."""
        first = [to_bits(each) for each in self.example.values()]
        if self.draw(0) != first:
            raise UserError(
                f"{self.path}: `inputs` gave two results for one seed. Draw all of them from `rng`, as in "
                "rng.integers(256, size=n), and not from np.random or random"
            )
        if all(self.draw(seed) == first for seed in range(1, _SEEDS)):
            raise UserError(
                f"{self.path}: `inputs` gives the same result for every seed, so a backend's wrong output could go "
                "unnoticed. Draw at least one input from `rng`, as in rng.integers(256, size=n)"
            )

    def _call(self, **inputs: object) -> object:
        return self._function(
            **inputs, **{name: own for name, own in self.parameters.items() if name in self._arguments}
        )

    def outputs(self, inputs: Sequence[str]) -> Arrays:
        """NumPy's own, for a bit string for each input."""
        pairs = zip(self.example.items(), inputs, strict=True)
        arrays = {name: from_bits(bits, like)[()] for (name, like), bits in pairs}
        with self._code.running():
            return {name: np.asarray(each) for name, each in tracer.named_outputs(self._call(**arrays)).items()}

    def evaluate(self, inputs: Sequence[str]) -> str:
        return "".join(map(to_bits, self.outputs(inputs).values()))

    def traced(self) -> dict[str, object]:
        """The content of its program's file."""
        with self._code.running():
            code = getattr(inspect.unwrap(self._function), "__code__", None)
            file = code.co_filename if code else str(self.path)
            return tracer.trace(self._call, self.example, file, self._code.namespaces)


def _kinds(arrays: Arrays) -> str:
    return ", ".join(f"{name}: {each.dtype.name}{list(each.shape)}" for name, each in arrays.items())
