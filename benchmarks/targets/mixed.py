"""The rows of our own mixed protocol, all from cold."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from bench2pc.backends.runners import Runner
from bench2pc.base.networks import PROFILES
from bench2pc.base.units import format_number
from bench2pc.targets.bench import Bench, Figures, median
from bench2pc.targets.rows import MIB, Row
from bench2pc.workloads.applications import FILES
from benchmarks.targets.applications import planned, sent_bytes, size_of, sized, with_sharing
from benchmarks.targets.trials import Runners

_COLD = ("cold", "first")
_FUNCTIONS = Path(__file__).parents[1] / "functions"
# Neither the protocol nor its table of costs was tuned on these.
_UNTUNED = ("auction", "covariance", "quartiles")
# On each network: how many times faster it must be in the geometric mean, and on each application.
_FASTER = {"lan": (3, 2), "wan": (2, 1)}
_PRODUCTS, _ABY_PRODUCT_BYTES = 100_000, 1296
# Ten times their large size is past the limit on a function's input bits. These sizes are a factor of ten in work
# apart, and end at that limit.
_UP_TO_THE_LIMIT = {
    "biometric-matching": (7800, 78_000),
    "histogram": (312, 3120),
    "inner-product": (15_600, 156_000),
    "neural-network": (21, 38),
}
_SORTING = ("set-intersection",)


def _cold(bench: Bench, workload: str, runners: Sequence[Runner], network: str) -> tuple[float, float]:
    runs = bench.in_turn([bench.trial(workload, each, network, views=_COLD) for each in runners])
    return median(runs[0], "cold_ms"), median(runs[1], "cold_ms")


def _least_bytes(bench: Bench, workload: str, runner: Runner) -> float:
    """A table has the busier direction, so a plan is not run if that alone sends more than another plan did."""
    plans = {plan.text: (sent_bytes(plan, runner), each) for each, plan in planned(bench, workload, runner, "unshaped")}
    least = math.inf
    for busier, sharing in sorted(plans.values()):
        if busier < least:
            least = min(least, bench.trial(workload, with_sharing(runner, sharing), "unshaped")()["cold_payload_bytes"])
    return least


def against_aby(bench: Bench, runners: Runners) -> Iterator[Row]:
    pair = [runners["mixed"], runners["aby-mixed"]]
    baseline, large = f"`{pair[1].label}`", [sized(name, "LARGE") for name in FILES]
    if pair[1].unavailable:
        yield Row.unmeasured(f"`mixed` against {baseline}", pair[1].unavailable)
        return
    for network, (in_the_mean, on_each) in _FASTER.items():
        times = []
        for workload in large:
            times.append(_cold(bench, workload, pair, network))
            yield Row.faster(f"`mixed`, `{workload}`, {network.upper()}", *times[-1], "ms", baseline, on_each)
        ours, theirs = map(geometric_mean, zip(*times, strict=True))
        yield Row.faster(f"`mixed`, geometric mean, {network.upper()}", ours, theirs, "ms", baseline, in_the_mean)
    sent = []
    for workload in large:
        sent.append((_least_bytes(bench, workload, pair[0]) / 1e6, _least_bytes(bench, workload, pair[1]) / 1e6))
        yield Row.within(f"`mixed`, bytes on the plan that sends least, `{workload}`", *sent[-1], "MB", baseline, 1)
    ours, theirs = map(geometric_mean, zip(*sent, strict=True))
    yield Row.within("The same, geometric mean", ours, theirs, "MB", baseline, 1 / 4)
    for name in _UNTUNED:
        ours, theirs = _cold(bench, str(_FUNCTIONS / f"{name}.py"), pair, "lan")
        yield Row.faster(f"`mixed`, `{name}.py`, LAN", ours, theirs, "ms", baseline, 3)


def against_gates(bench: Bench, runners: Runners) -> Iterator[Row]:
    """One trial of each Boolean backend picks the two to measure. None is run that its round trips alone rule out."""
    garblers = [
        bench.runner(name, "adder", schedule=schedule)
        for name in ("yao", "yao-three-halves")
        for schedule in ("store", "stream")
    ]
    forms = [(each, "size") for each in garblers]
    forms += [(runners[name], form) for name in ("gmw", "gmw-silent") for form in ("size", "depth")]
    for network in _FASTER:
        for workload in (sized(name, "SMALL") for name in FILES):
            ours = bench.trial(workload, runners["mixed"], network, views=_COLD)
            tried: list[tuple[float, str, Callable[[], Figures]]] = []
            shape, most_ms = PROFILES[network].shape, 1.5 * ours()["cold_ms"]
            assert shape
            for runner, form in forms:
                gates = f"{workload},optimise={form}"
                trips = runner.backend.costs.round_trips(bench.circuit(gates, runner).sizes())
                if not tried or trips * shape.rtt_s * 1e3 < most_ms:
                    trial = bench.trial(gates, runner, network, views=_COLD)
                    tried.append((trial()["cold_ms"], runner.label, trial))
            best = sorted(tried, key=lambda each: each[0])[:2]
            ours_ms, *others = (median(each, "cold_ms") for each in bench.in_turn([ours, *(each[2] for each in best)]))
            theirs_ms, label = min(zip(others, (each[1] for each in best), strict=True))
            yield Row.within(f"`mixed`, `{workload}`, {network.upper()}", ours_ms, theirs_ms, "ms", f"`{label}`", 1.1)


def products(bench: Bench, runners: Runners) -> Iterator[Row]:
    record = bench.trial(f"{_FUNCTIONS / 'products.py'}:n={_PRODUCTS}", runners["mixed"], "unshaped")()
    work, baseline = "`mixed`, a product of two shared 32-bit words, of 10^5", f"{_ABY_PRODUCT_BYTES:,} bytes, ABY"
    yield Row.below(work, record["cold_payload_bytes"] / _PRODUCTS, "bytes", 170, baseline)


def growth(bench: Bench, runners: Runners) -> Iterator[Row]:
    def figures(runs: Sequence[Figures]) -> list[float]:
        return [median(runs, "cold_ms"), median(runs, "peak_rss_bytes") / MIB]

    def shown(own: Sequence[float]) -> str:
        return f"{format_number(own[0])} ms, {format_number(own[1])} MiB"

    for name in FILES:
        size, greater = _UP_TO_THE_LIMIT.get(name) or (size_of(name, "LARGE"), 10 * size_of(name, "LARGE"))
        trials = [bench.trial(f"{name}:n={n}", runners["mixed"], "lan", views=_COLD) for n in (size, greater)]
        small, large = map(figures, bench.in_turn(trials))
        row = Row.growth(f"`mixed`, `{name}:n={greater}`, LAN", small, large, shown, f"n={size}")
        if name in _SORTING:
            most = 10 * math.log(greater, size)
            met = all(after <= most * before for before, after in zip(small, large, strict=True))
            row = replace(row, target=f"at most {most:.1f}, n log n", met=met)
        yield row
