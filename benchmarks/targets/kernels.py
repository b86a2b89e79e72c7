"""The rows that need no link: the enclave's evaluator, garbling and silent OT."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench2pc.backends.builds.declared import Build
from bench2pc.base import programs
from bench2pc.targets.bench import MILLION, Bench, BenchmarkError, figures_of, median
from bench2pc.targets.rows import Row

_GARBLINGS = 1000


def evaluation(bench: Bench) -> Iterator[Row]:
    def row(work: str, workload: str, batch: int, unit: str, least: float) -> Row:
        (runs,) = bench.in_turn([partial(figures_of, bench.kernels, "evaluate", bench.circuit(workload).path, batch)])
        ours, plain = (median(runs, name) * {"ms": 1, "µs": 1e3}[unit] for name in ("evaluator_ms", "plain_ms"))
        return Row.faster(work, ours, plain, unit, "plain loop", least)

    for structure in ("sequential", "parallel", "random"):
        for kind in ("and", "mixed"):
            yield row(
                f"Evaluator (native), {structure}, {kind}", f"{structure}:kind={kind},gates={MILLION}", 1, "ms", 1
            )
    yield row("Evaluator (native), AES, one instance of 1,024", "aes128", 1024, "µs", 100)


def _emp_program(name: str, landmark: str, library: str) -> Path:
    """Builds a program of ours against the emp that EMP_PREFIX names. Raises UnavailableError."""
    build = Build(
        installed={"EMP_PREFIX": f"include/{landmark}"},
        remedy=f"Install {library} by its makers' instructions, and set EMP_PREFIX to its CMAKE_INSTALL_PREFIX.",
        tools=("cmake",),
        sources=("emp", "{installed[EMP_PREFIX]}/include/emp-*"),
        commands=(
            ("cmake", "{config_dir}/emp", "-DCMAKE_PREFIX_PATH={installed[EMP_PREFIX]}", "-DCMAKE_BUILD_TYPE=Release"),
            ("cmake", "--build", ".", "--target", name),
        ),
        programs=(f"bin/{name}",),
    )
    return build.program(name, Path(__file__).parent.parent)


def emp_garbler() -> Path:
    return _emp_program("emp-garble", "emp-tool/emp-tool.h", "emp-tool")


def emp_ferret() -> Path:
    return _emp_program("emp-ferret", "emp-ot/ferret/ferret_cot.hpp", "emp-ot 0.3.0")


def silent_ots(bench: Bench, emp: Path) -> Iterator[Row]:
    runs = bench.in_turn([partial(figures_of, *command, 4) for command in ((bench.kernels, "silent"), (emp,))])
    ours, theirs = (median(each, "ns_per_ot") for each in runs)
    yield Row.faster("A silent OT, one thread for each end", ours, theirs, "ns", "emp-ot's Ferret", 3)


def garbling(bench: Bench, emp: Path) -> Iterator[Row]:
    path = bench.scratch / "aes-bristol.txt"
    programs.run(
        "circuitgen", "convert", "--to=bristol-fashion", f"--output={path}", "--", bench.circuit("aes128").path
    )
    commands = ((bench.kernels, "garble"), (emp,))
    ours, theirs = bench.in_turn([partial(figures_of, *command, path, _GARBLINGS) for command in commands])
    if ours[0]["table_bytes"] != theirs[0]["table_bytes"]:
        raise BenchmarkError(f"the two garblers did not do the same work: {ours[0]} and {theirs[0]}")
    times = (1e3 * median(runs, "garble_ms") for runs in (ours, theirs))
    yield Row.faster("Garbling AES, one core, fixed key", next(times), next(times), "µs", "emp-tool, re-keyed", 2)
