"""Traces a NumPy function into a program on words, through NumPy's own protocols of dispatch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from bench2pc.workloads.tracer import reductions, refusals  # noqa: F401 (The first brings in all handlers.)
from bench2pc.workloads.tracer.filling import Filled, standing_in
from bench2pc.workloads.tracer.refusals import UnsupportedError
from bench2pc.workloads.tracer.secret import array, copied, record, secret
from bench2pc.workloads.tracer.steps import RECORDER, Recorder

__all__ = ["UnsupportedError", "named_outputs", "trace"]


def named_outputs(result: object) -> dict[str, Any]:
    """What a function has returned, by name."""
    if isinstance(result, Mapping):
        return {str(name): value for name, value in result.items()}
    if isinstance(result, tuple):
        names = getattr(result, "_fields", [f"result{place}" for place in range(len(result))])
        return dict(zip(names, result, strict=True))
    return {"result": result}


def trace(
    function: Callable[..., object],
    inputs: Mapping[str, NDArray[Any]],
    file: str,
    namespaces: Sequence[dict[str, Any]] = (),
) -> dict[str, object]:
    """The content of the program's file. Only the inputs' shapes and types count.

    Its lines are those of `file`. `namespaces` are the globals of the function and of its helpers.
    """
    filled: set[object] = set()
    while True:
        token = RECORDER.set(recorder := Recorder(file))
        try:
            given = {name: record(value.dtype, value.shape, "input", detail=name) for name, value in inputs.items()}
            with standing_in(namespaces, filled):
                result = function(**given)
            return recorder.program(list(inputs), _steps(named_outputs(result)))
        except Filled as stored:
            # Such an array has outlived an earlier call.
            if stored.origin in filled:
                raise refusals.opened().with_traceback(stored.__traceback__) from None
            filled.add(stored.origin)
        finally:
            RECORDER.reset(token)


def _steps(outputs: Mapping[str, Any]) -> dict[str, int]:
    for name, value in outputs.items():
        if value is not None and array(value).dtype.kind not in "biuf":
            raise refusals.no_output(f"the output {name} is a {type(value).__name__}")
    if any(value is None for value in outputs.values()) or not any(array(value).size for value in outputs.values()):
        raise refusals.no_output()
    dense = {name: copied(secret(value)) for name, value in outputs.items()}
    return {name: own.view_as(own.shape).step for name, own in dense.items() if own.size}
