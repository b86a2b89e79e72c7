"""The steps of a program on words, as they are recorded. `common/word-form` defines what they mean."""

import math
import sys
from collections import Counter
from contextvars import ContextVar
from typing import Any, NamedTuple

from bench2pc.workloads.tracer.refusals import UnsupportedError

# Those of `common/word-form`, which checks all limits. These two bound the tracer's own time and memory.
MAX_STEPS, MAX_ELEMENTS = 200_000, 1 << 24
Shape = tuple[int, ...]


class View(NamedTuple):
    step: int
    offset: int
    strides: Shape


class Step(NamedTuple):
    dtype: str
    shape: Shape
    op: str
    views: tuple[View, ...] = ()
    # A constant's bytes, a binary operation's name, or an axis with the indices to take or the lengths to join.
    detail: Any = None

    @property
    def result_shape(self) -> Shape:
        return self.shape[:-1] if self.op in ("sum", "dot") else self.shape


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) if length > 1 else 0 for axis, length in enumerate(shape))


def check_size(shape: Shape) -> None:
    if math.prod(shape) > MAX_ELEMENTS:
        what = f"an array of shape {shape} is past the limit of {MAX_ELEMENTS:,} elements"
        raise UnsupportedError(what, "Take a smaller size")


class Recorder:
    """A step that is recorded twice is kept once."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.steps: list[Step] = []
        self._lines: list[int] = []
        self._numbers: dict[Step, int] = {}

    def add(self, step: Step) -> int:
        number = self._numbers.setdefault(step, len(self.steps))
        if number == len(self.steps):
            if number == MAX_STEPS:
                what = f"the function is past the limit of {MAX_STEPS:,} steps"
                raise UnsupportedError(what, "Work on whole arrays, and not on one element at a time")
            frame: Any = sys._getframe()
            while frame and frame.f_code.co_filename != self.file:
                frame = frame.f_back
            self.steps.append(step)
            # What is recorded after the function has returned belongs to the line of its operands.
            inherited = (self._lines[view.step] for view in step.views)
            self._lines.append(frame.f_lineno if frame else max(inherited, default=0))
        return number

    def program(self, inputs: list[str], outputs: dict[str, int]) -> dict[str, object]:
        """What goes into a program's file. It has the inputs, and the steps that an output needs."""
        readers = Counter(outputs.values())
        for number in reversed(range(len(self.steps))):
            if number in readers:
                readers.update(view.step for view in self.steps[number].views)
        for number in sorted(readers):
            step = self.steps[number]
            if step.op == "sum" and readers[read := step.views[0].step] == 1 and (dot := _dot(step, self.steps[read])):
                self.steps[number] = dot
                del readers[read]
        kept = {old: new for new, old in enumerate(sorted({*range(len(inputs)), *readers}))}
        return {
            "program_on_words": 1,
            "steps": [_plain(self.steps[number], kept) for number in kept],
            "outputs": [kept[number] for number in outputs.values()],
            "input_names": inputs,
            "output_names": list(outputs),
            "lines": [self._lines[number] for number in kept],
        }


RECORDER: ContextVar[Recorder] = ContextVar("recorder")


def _dot(total: Step, product: Step) -> Step | None:
    """One step for both, if the sum reads each product once."""
    axes = {pair: axis for axis, pair in enumerate(zip(product.shape, dense_strides(product.shape), strict=True))}
    pairs = list(zip(total.shape, total.views[0].strides, strict=True))
    if product.detail != "multiply" or sorted(p for p in pairs if p[0] > 1) != sorted(p for p in axes if p[0] > 1):
        return None
    views = (
        view._replace(strides=tuple(view.strides[axes[pair]] if pair[0] > 1 else 0 for pair in pairs))
        for view in product.views
    )
    return total._replace(op="dot", views=tuple(views))


def _plain(step: Step, numbers: dict[int, int]) -> dict[str, object]:
    views = [view._replace(step=numbers[view.step])._asdict() for view in step.views]
    fields: object = views[0] if len(views) == 1 else views
    match step.op:
        case "constant":
            fields = list(step.detail)
        case "binary":
            fields = [step.detail, *views]
        case "take":
            fields = [step.detail[0], fields, step.detail[1]]
        case "join":
            fields = [step.detail[0], list(zip(step.detail[1], views, strict=True))]
    return {"dtype": step.dtype, "shape": step.shape, "op": "input" if step.op == "input" else {step.op: fields}}
