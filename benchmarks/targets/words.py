"""The enclave's evaluator on words, beside NumPy running the same file and beside plain C."""

import json
import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bench2pc.backends.builds.declared import Build
from bench2pc.targets.bench import Bench, BenchmarkError, Figures, figures_of, median
from bench2pc.targets.rows import Row
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.tracer import named_outputs, trace
from benchmarks.targets.kernels import Part

# As many as `bench2pc-kernels` and the C program time.
_ROUNDS = 31
_IN_C = ("inner-product", "biometric-matching")
_PLAIN = Build(
    tools=("cc",),
    sources=("words",),
    commands=(("cc", "-O3", "-Wall", "-Werror", "-o", "plain", "{config_dir}/words/plain.c"),),
    programs=("plain",),
)


def evaluation() -> Part:
    """Builds the C program."""
    return partial(_rows, plain=_PLAIN.program("plain", Path(__file__).parent.parent))


def _packed(arrays: object) -> bytes:
    """No application has a bool among its inputs and outputs."""
    return b"".join(np.asarray(array).tobytes() for array in named_outputs(arrays).values())


def _in_numpy(function: Callable[[], object]) -> Figures:
    times = []
    with np.errstate(all="ignore"):
        output = _packed(function())
        for _ in range(_ROUNDS):
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
    return {"ms": 1e3 * statistics.median(times), "output": output.hex()}


def _times_us(bench: Bench, name: str, plain: Path) -> list[float]:
    """Of the evaluator, of NumPy, and of C if it has the application."""
    file = runpy.run_path(str(FILES[name]))
    inputs = file["inputs"](np.random.default_rng(0), n=file["LARGE"])
    program, packed = bench.scratch / f"{name}.json", bench.scratch / f"{name}.input"
    program.write_text(json.dumps(trace(file["function"], inputs, str(FILES[name]))))
    packed.write_bytes(_packed(inputs))
    works = [
        partial(figures_of, (bench.kernels, "words", program, packed)),
        partial(_in_numpy, partial(file["function"], **inputs)),
    ]
    if name in _IN_C:
        works.append(partial(figures_of, (plain, name, packed)))
    figures = bench.in_turn(works)
    if len({run["output"] for runs in figures for run in runs}) != 1:
        raise BenchmarkError(f"the evaluator and its baselines give different outputs for {name}")
    return [1e3 * median(runs, "ms") for runs in figures]


def _rows(bench: Bench, plain: Path) -> Iterator[Row]:
    times = {name: _times_us(bench, name, plain) for name in FILES}
    work = "Evaluator on words (native)"
    ours, numpy = (statistics.geometric_mean(each[side] for each in times.values()) for side in (0, 1))
    mean = Row.faster(f"{work}, geometric mean of the large applications", ours, numpy, "µs", "NumPy", 1)
    ratios = ", ".join(f"{name} {each[1] / each[0]:.2f}" for name, each in times.items())
    yield replace(mean, ratio=f"{mean.ratio} ({ratios})")
    for name in _IN_C:
        yield Row.within(f"{work}, `{name}`", times[name][0], times[name][2], "µs", "plain C", 3)
