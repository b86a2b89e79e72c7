"""How time and memory grow from a million gates to ten million."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from bench2pc.backends.runners import Runner
from bench2pc.base import programs
from bench2pc.base.units import format_number
from bench2pc.targets.bench import MILLION, TEN_MILLION, Bench, Figures, figures_of, median
from bench2pc.targets.rows import MIB, Row

_SIZES = (MILLION, TEN_MILLION)


def _workload(gates: int) -> str:
    return f"parallel:kind=and,gates={gates}"


def _row(work: str, runs: Sequence[Sequence[Figures]], times: Sequence[str]) -> Row:
    def shown(figures: Sequence[float]) -> str:
        return f"{' and '.join(map(format_number, figures[:-1]))} ms, {format_number(figures[-1])} MiB"

    small, large = ([*(median(each, name) for name in times), median(each, "peak_rss_bytes") / MIB] for each in runs)
    return Row.growth(f"10^7 gates: {work}", small, large, shown, "10^6")


def _program(bench: Bench, work: str, name: str, arguments: Callable[[int], Sequence[str | Path]]) -> Row:
    command = (bench.kernels, "usage", "--", programs.installed(name))
    return _row(
        work, bench.in_turn([partial(figures_of, *command, *arguments(gates)) for gates in _SIZES]), ["wall_ms"]
    )


def files(bench: Bench) -> Iterator[Row]:
    generate = ("generate", "--structure=parallel", "--kind=and")
    yield _program(bench, "generator", "circuitgen", lambda gates: (*generate, f"--gates={gates}", "-o/dev/null"))
    for name in ("aby", "bristol-fashion"):
        paths = {gates: bench.scratch / f"{name}-{gates}.txt" for gates in _SIZES}
        for gates, path in paths.items():
            programs.run("circuitgen", *generate, f"--gates={gates}", f"--format={name}", f"--output={path}")
        commands = {gates: ("stats", path) for gates, path in paths.items()}
        yield _program(bench, f"parser and statistics, {name}", "circuitgen", commands.__getitem__)
        for path in paths.values():
            path.unlink()


def backends(bench: Bench, runners: Mapping[str, Runner]) -> Iterator[Row]:
    for runner in (runner for runner in runners.values() if not runner.unavailable):
        runs = bench.in_turn([bench.trial(_workload(gates), runner, "unshaped") for gates in _SIZES])
        yield _row(f"`{runner.label}`, load and total", runs, ["load_ms", "total_ms"])


def capture(bench: Bench, runners: Mapping[str, Runner]) -> Iterator[Row]:
    paths = {}
    for gates in _SIZES:
        bench.trial(_workload(gates), runners["yao"], "unshaped")()
        paths[gates] = bench.capture.rename(bench.scratch / f"{gates}.pcap")
    yield _program(bench, "counting `yao`'s capture", "bench2pc-netem", lambda gates: ("count", paths[gates]))
