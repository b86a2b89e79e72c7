"""Traces a NumPy function into a program on words, through NumPy's own protocols of dispatch."""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from bench2pc.workloads.tracer import reductions  # noqa: F401 (It brings in all handlers.)
from bench2pc.workloads.tracer.refusals import UnsupportedError
from bench2pc.workloads.tracer.secret import RECORDER, copied, record, secret
from bench2pc.workloads.tracer.steps import Recorder

__all__ = ["UnsupportedError", "named_outputs", "trace"]


def named_outputs(result: object) -> dict[str, Any]:
    """What a function has returned, by name."""
    if isinstance(result, Mapping):
        return {str(name): value for name, value in result.items()}
    if isinstance(result, tuple):
        names = getattr(result, "_fields", [f"output{place}" for place in range(len(result))])
        return dict(zip(names, result, strict=True))
    return {"output": result}


def trace(function: Callable[..., object], inputs: Mapping[str, NDArray[Any]], file: str) -> dict[str, object]:
    """The content of the program's file. Only the inputs' shapes and types count. Its lines are those of `file`."""
    recorder = Recorder(file)
    token = RECORDER.set(recorder)
    try:
        given = {name: record(value.dtype, value.shape, "input", detail=name) for name, value in inputs.items()}
        outputs = {name: copied(secret(value)) for name, value in named_outputs(function(**given)).items()}
        return recorder.program(list(inputs), {name: own.memory.step for name, own in outputs.items() if own.size})
    finally:
        RECORDER.reset(token)
