"""The rows of real functions: the enclave on words, and ABY's mixed sharings with their planner."""

import os
import runpy
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench2pc.backends import Backend
from bench2pc.backends.runners import Runner, resolve
from bench2pc.base.networks import PROFILES
from bench2pc.config.workload_text import parse_workload
from bench2pc.targets.bench import Bench, BenchmarkError, Figures, median
from bench2pc.targets.rows import Row, amount
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.numpy_source import NumpyFile
from bench2pc.workloads.plans import SHARINGS, Plan
from bench2pc.workloads.plans.costs import Prices, Wire
from bench2pc.workloads.study_source import WORDS
from benchmarks.targets.trials import Runners

# ABY's own programs, with the options under which they compute an application.
_EXAMPLES = {
    "inner-product:n=1000": ["innerproduct_test", "-n", "1000", "-b", "32"],
    "biometric-matching:n=128": ["min-euclidean-dist_test", "-n", "128", "-d", "4", "-g", "1"],
}
# Stock ABY's races can end one of them, or make it hang.
_RETRIES = 5
# Silph's plan on ABY, as encryptogroup/SING publishes it.
_SILPH = ("biometric-matching:n=16384", 168.6)


def size_of(name: str, size: str) -> int:
    return int(runpy.run_path(str(FILES[name]))[size])


def sized(name: str, size: str) -> str:
    return f"{name}:n={size_of(name, size)}"


def enclave(bench: Bench, runners: Runners) -> Iterator[Row]:
    for mode in ("native", "sgx-sim"):
        pair = [runners[f"{name} ({mode})"] for name in ("sgx-words", "sgx")]
        if not pair[0].unavailable:
            runs = bench.trials("biometric-matching:n=2048", pair, "unshaped").values()
            ours, gates = (median(each, "evaluate_ms") for each in runs)
            work = f"`evaluate_ms`, `{pair[0].label}`, biometric matching with 2,048 rows"
            yield Row.faster(work, ours, gates, "ms", "`sgx` on its gates", 100)


def _example(program: str, *options: str) -> Runner:
    """Unmodified, and so with its own inputs and without a check of its output."""
    command = [
        str(Path(os.environ["ABY_PREFIX"], "bin", program)),
        "-r",
        "{party}",
        "-a",
        "{address[server]}",
        *options,
    ]
    roles = [
        {"name": "server", "party": 0, "listens": 7766, "command": command},
        {"name": "client", "party": 1, "connects": ["server"], "command": command},
    ]
    entry = {"name": "example", "timing": "whole-process", "accepts": [WORDS], "roles": roles}
    return resolve(Backend.from_entry(entry), "native")


def aby_bytes(bench: Bench, runners: Runners) -> Iterator[Row]:
    runner = runners["aby-mixed"]

    def megabytes(workload: str, runner: Runner, retries: int = 0) -> float:
        try:
            record = bench.trial(workload, runner, "lan", timeout_s=30)()
        except BenchmarkError:
            if not retries:
                raise
            return megabytes(workload, runner, retries - 1)
        return float(record["payload_bytes"] + (record["one_time_payload_bytes"] or 0)) / 1e6

    for workload in (*_EXAMPLES, _SILPH[0]):
        work = f"`{runner.label}`, bytes with one-time traffic, `{workload}`"
        example = _example(*_EXAMPLES[workload]) if workload in _EXAMPLES and not runner.unavailable else None
        if reason := runner.unavailable or (example and example.unavailable):
            yield Row.unmeasured(work, reason)
            continue
        baseline = (
            (megabytes(workload, example, _RETRIES), "MB", "ABY's example")
            if example
            else (_SILPH[1], "MB", "Silph, published")
        )
        yield Row.within(work, megabytes(workload, runner), *baseline, 1.1)


def _plan(function: object, runner: Runner, sharing: str, network: str) -> Plan:
    assert isinstance(function, NumpyFile) and runner.backend.planner
    return function.plan(runner.backend.planner, sharing, Wire.of(PROFILES[network].shape), 1)


def planned(bench: Bench, workload: str, runner: Runner, network: str) -> list[tuple[str, Plan]]:
    return [(each, _plan(bench.circuit(workload, runner), runner, each, network)) for each in SHARINGS]


def with_sharing(runner: Runner, sharing: str) -> Runner:
    return replace(runner, backend=runner.backend.with_options({"sharing": sharing}))


def sent_bytes(plan: Plan, runner: Runner) -> float:
    """By the table of costs. Only a table for a ring counts words."""
    ring = plan.text.partition(":")[0]
    prices = Prices(runner.backend.planner or {}, Wire(0, 0), 1, int(ring) if ring.isdigit() else 0)
    return sum(prices.sent_bytes(name, lanes) for name, (_, lanes) in plan.work.units.items())


def _floor_ms(plan: Plan, runner: Runner, network: str) -> float:
    """The link alone takes this long for the plan's rounds, or for its bytes if both directions share them evenly."""
    wire = Wire.of(PROFILES[network].shape)
    return 1e3 * max(plan.work.rounds * wire.round_s, sent_bytes(plan, runner) * wire.byte_s / 2)


def _auto_against_fixed(bench: Bench, runner: Runner, workload: str, network: str, view: str) -> Row:
    """A fixed plan is not run if it is `auto`'s own, or if the link alone takes longer for it than `auto` did."""
    made, field = dict(planned(bench, workload, runner, network)), {"cold": "cold_ms", "first": "total_ms"}[view]
    trials = {each: bench.trial(workload, with_sharing(runner, each), network, views=(view,)) for each in SHARINGS}
    first = trials["auto"]()
    floors = {each: _floor_ms(plan, runner, network) for each, plan in made.items() if each != "auto"}
    rivals = [each for each, floor in floors.items() if floor < first[field]] or [min(floors, key=floors.__getitem__)]
    distinct = {made[each].text: trials[each] for each in (*rivals, "auto")}
    runs = bench.in_turn(list(distinct.values())) if len(distinct) > 1 else [[first]]
    times = {text: median(each, field) for text, each in zip(distinct, runs, strict=True)}
    best = min(rivals, key=lambda each: times[made[each].text])
    work = f"`{runner.label}`, `sharing: auto`, `{workload}`, {network.upper()}"
    return Row.within(work, times[made["auto"].text], times[made[best].text], "ms", f"`{best}`", 1.15)


def plans(bench: Bench, runners: Runners, name: str, view: str) -> Iterator[Row]:
    if (runner := runners[name]).unavailable:
        yield Row.unmeasured("`sharing: auto`", runner.unavailable)
        return
    for workload in (sized(each, size) for size in ("SMALL", "LARGE") for each in FILES):
        for network in ("lan", "wan"):
            yield _auto_against_fixed(bench, runner, workload, network, view)


def planning(bench: Bench, runners: Runners) -> Iterator[Row]:
    runner = runners["aby-mixed"]

    def timed(workload: str) -> Figures:
        start = time.perf_counter()
        function = parse_workload(workload).in_form(WORDS).make(bench.scratch / "program.json")
        _plan(function, runner, "auto", "lan")
        return {"s": time.perf_counter() - start}

    for name in FILES:
        runs = bench.in_turn([partial(timed, sized(name, size)) for size in ("SMALL", "LARGE")])
        small, large = (median(each, "s") for each in runs)
        work = f"Tracing, checking and planning `{sized(name, 'LARGE')}`"
        row = Row.below(work, large, "s", 2, f"{amount(small, 's')} at the small size")
        yield replace(row, ratio=f"{large / small:.2f} times")
