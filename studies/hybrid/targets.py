"""The study's rows of `make benchmarks`, on `lan` as in the paper."""

from collections.abc import Iterator

from bench2pc.study import MIB, Bench, Row, median, overtaken_at

from . import crossover, paper

_QUERIES = 25_000
_ENTRIES = (1000, 2500, 5000, 10_000, 20_000, 40_000)


def _against_yao(bench: Bench, workload: str, published: int) -> Iterator[Row]:
    """A trial of `yao` fills the link for a minute or two, so there is only one."""
    runner = bench.runner("hybrid", workload)
    [hybrid] = bench.in_turn([bench.trial(workload, runner, "lan")])
    yao = bench.trial(workload, bench.runner("yao", workload), "lan")()
    work = f"`{runner.label}` on `{workload}`, LAN, beside the paper's {published} times for a circuit of its own"
    yield Row.faster(work, median(hybrid, "total_ms"), yao["total_ms"], "ms", "`yao`, one trial", published)
    peak_bytes = max(record["peak_rss_bytes"] for record in (yao, *hybrid))
    yield Row.below(f"A role's memory on `{workload}`", peak_bytes / MIB, "MiB", 4096)


def _oram(bench: Bench) -> Row:
    times = {}
    for entries in _ENTRIES:
        workload = f"database:entries={entries},queries={_QUERIES}"
        runners = [bench.runner("sgx-oblivious", workload, memory=memory) for memory in ("scan", "oram")]
        scan, oram = ([each["total_ms"] for each in found] for found in bench.trials(workload, runners, "lan").values())
        times[entries] = scan, oram
    work = f"The ORAM of `{runners[0].label}` overtakes the scan, with {_QUERIES:,} queries, LAN"
    return Row(work, crossover.describe(times), "the scan", "", "at some size", bool(overtaken_at(times)))


def rows(bench: Bench) -> Iterator[Row]:
    for workload, published in paper.HEADLINES.items():
        yield from _against_yao(bench, workload, published)
    yield _oram(bench)
