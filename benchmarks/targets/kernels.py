"""The rows that need no link: the enclave's evaluator, garbling and silent OT."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench2pc.backends import built_in
from bench2pc.base import programs
from bench2pc.base.errors import UnavailableError
from bench2pc.targets.bench import MILLION, Bench, BenchmarkError, median
from bench2pc.targets.rows import Row

_GARBLINGS = 1000
# emp-ot names each set by the depth of its trees.
_FERRET_SETS = (10, 11, 12, 13)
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


def silent_ots(bench: Bench, emp: Path) -> Iterator[Row]:
    for command, adversary in (("silent", "semi-honest"), ("silent-malicious", "malicious")):
        runs = bench.programs((bench.kernels, command, 4), *((emp, command, each, 4) for each in _FERRET_SETS))
        ours, *theirs = (median(each, "ns_per_ot") for each in runs)
        least, best = min(zip(theirs, _FERRET_SETS, strict=True))
        work = f"A silent OT, {adversary}, one thread for each end"
        yield Row.faster(work, ours, least, "ns", f"emp-ot 1.0's Ferret with its best set, b{best}", 2)


def garbling(bench: Bench, emp: Path) -> Iterator[Row]:
    aes, path = bench.circuit("aes128").path, bench.scratch / "aes-bristol.txt"
    programs.run("circuitgen", "convert", "--to=bristol-fashion", f"--output={path}", "--", aes)
    ours, theirs = bench.programs((bench.kernels, "garble", path, _GARBLINGS), (emp, "garble", path, _GARBLINGS))
    if ours[0]["table_bytes"] != theirs[0]["table_bytes"]:
        raise BenchmarkError(f"the two garblers did not do the same work: {ours[0]} and {theirs[0]}")
    times = (1e3 * median(runs, "garble_ms") for runs in (ours, theirs))
    yield Row.faster("Garbling AES, one core, fixed key", next(times), next(times), "µs", "emp-tool 1.0, re-keyed", 2)


def with_emp(work: str, measure: Callable[..., Iterable[Row]]) -> Part:
    """Gives `measure` the program in benchmarks/emp, built against the installation that `emp1-sh2pc` runs."""
    build = replace(
        built_in()["emp1-sh2pc"].software.build,
        sources=("emp", "../frameworks/emp/bristol.h", "{installed[EMP1_PREFIX]}/include/emp-*"),
        commands=(
            ("cmake", "{config_dir}/emp", "-DCMAKE_PREFIX_PATH={installed[EMP1_PREFIX]}", "-DCMAKE_BUILD_TYPE=Release"),
            ("cmake", "--build", "."),
        ),
        programs=("emp-kernels",),
    )
    try:
        return partial(measure, emp=build.program("emp-kernels", Path(__file__).parent.parent))
    except UnavailableError as error:
        missing = Row.unmeasured(work, str(error))
        return lambda _: [missing]
