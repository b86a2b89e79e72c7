"""How time and memory grow from a million gates to ten million."""

from collections.abc import Iterator, Sequence

from bench2pc.base import programs
from bench2pc.base.units import format_number
from bench2pc.targets.bench import MILLION, TEN_MILLION, Bench, Figures, median
from bench2pc.targets.rows import MIB, Row
from benchmarks.targets.trials import Runners

_SIZES = (MILLION, TEN_MILLION)


def _workload(gates: int) -> str:
    return f"parallel:kind=and,gates={gates}"


def _row(work: str, runs: Sequence[Sequence[Figures]], time: str) -> Row:
    def shown(figures: Sequence[float]) -> str:
        return f"{format_number(figures[0])} ms, {format_number(figures[1])} MiB"

    small, large = ([median(each, time), median(each, "peak_rss_bytes") / MIB] for each in runs)
    return Row.growth(f"10^7 gates: {work}", small, large, shown, "10^6")


def files(bench: Bench) -> Iterator[Row]:
    circuitgen, generate = programs.installed("circuitgen"), ("generate", "--structure=parallel", "--kind=and")
    runs = bench.usages(*((circuitgen, *generate, f"--gates={gates}", "-o/dev/null") for gates in _SIZES))
    yield _row("generator", runs, "wall_ms")
    for name in ("aby", "bristol-fashion"):
        paths = {gates: bench.scratch / f"{name}-{gates}.txt" for gates in _SIZES}
        for gates, path in paths.items():
            programs.run("circuitgen", *generate, f"--gates={gates}", f"--format={name}", f"--output={path}")
        runs = bench.usages(*((circuitgen, "stats", path) for path in paths.values()))
        yield _row(f"parser and statistics, {name}", runs, "wall_ms")
        for path in paths.values():
            path.unlink()


def backends(bench: Bench, runners: Runners) -> Iterator[Row]:
    for runner in (runner for runner in runners.values() if not runner.unavailable):
        runs = bench.in_turn([bench.trial(_workload(gates), runner, "unshaped") for gates in _SIZES])
        yield _row(f"`{runner.label}`, `total_ms`", runs, "total_ms")


def capture(bench: Bench, runners: Runners) -> Iterator[Row]:
    commands = []
    for gates in _SIZES:
        bench.trial(_workload(gates), runners["yao"], "unshaped")()
        path = bench.capture.rename(bench.scratch / f"{gates}.pcap")
        commands.append((programs.installed("bench2pc-netem"), "count", path))
    yield _row("counting `yao`'s capture", bench.usages(*commands), "wall_ms")
