"""The rows that need no link: the enclave's evaluator, garbling and silent OT."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from bench2pc.backends.builds.declared import Build
from bench2pc.base import programs
from bench2pc.base.errors import UnavailableError
from bench2pc.targets.bench import MILLION, Bench, BenchmarkError, median
from bench2pc.targets.rows import Row

_GARBLINGS = 1000
Part = Callable[[Bench], Iterable[Row]]


def evaluation(bench: Bench) -> Iterator[Row]:
    def row(work: str, workload: str, batch: int, unit: str, least: float) -> Row:
        (runs,) = bench.programs((bench.kernels, "evaluate", bench.circuit(workload).path, batch))
        ours, plain = (median(runs, name) * {"ms": 1, "µs": 1e3}[unit] for name in ("evaluator_ms", "plain_ms"))
        return Row.faster(work, ours, plain, unit, "plain loop", least)

    for structure in ("sequential", "parallel", "random"):
        for kind in ("and", "mixed"):
            workload = f"{structure}:kind={kind},gates={MILLION}"
            yield row(f"Evaluator (native), {structure}, {kind}", workload, 1, "ms", 1)
    yield row("Evaluator (native), AES, one instance of 1,024", "aes128", 1024, "µs", 100)


def _silent_ots(bench: Bench, emp: Path) -> Iterator[Row]:
    ours, theirs = (median(each, "ns_per_ot") for each in bench.programs((bench.kernels, "silent", 4), (emp, 4)))
    yield Row.faster("A silent OT, one thread for each end", ours, theirs, "ns", "emp-ot's Ferret", 3)


def _garbling(bench: Bench, emp: Path) -> Iterator[Row]:
    aes, path = bench.circuit("aes128").path, bench.scratch / "aes-bristol.txt"
    programs.run("circuitgen", "convert", "--to=bristol-fashion", f"--output={path}", "--", aes)
    ours, theirs = bench.programs((bench.kernels, "garble", path, _GARBLINGS), (emp, path, _GARBLINGS))
    if ours[0]["table_bytes"] != theirs[0]["table_bytes"]:
        raise BenchmarkError(f"the two garblers did not do the same work: {ours[0]} and {theirs[0]}")
    times = (1e3 * median(runs, "garble_ms") for runs in (ours, theirs))
    yield Row.faster("Garbling AES, one core, fixed key", next(times), next(times), "µs", "emp-tool, re-keyed", 2)


# Each of our programs that calls emp: a header that it needs and that header's library, its row, and what measures it.
_WITH_EMP = {
    "emp-garble": ("emp-tool/emp-tool.h", "emp-tool", "Garbling AES, one core", _garbling),
    "emp-ferret": ("emp-ot/ferret/ferret_cot.hpp", "emp-ot 0.3.0", "A silent OT", _silent_ots),
}


def against(name: str) -> Part:
    """Builds that program against the emp that EMP_PREFIX names."""
    landmark, library, work, measure = _WITH_EMP[name]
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
    try:
        return partial(measure, emp=build.program(name, Path(__file__).parent.parent))
    except UnavailableError as error:
        missing = Row.unmeasured(work, str(error))
        return lambda _: [missing]
