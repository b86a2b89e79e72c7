"""The study's rows of `make benchmarks`: technique 2 against a universal circuit on `yao`, and how its cost grows."""

import itertools
from collections.abc import Iterator, Sequence

from bench2pc.study import MIB, Bench, Row, amount, median

from .backends import GARBLE

_LEAST_LEAD = 10
_SIZES = {"10^5": 10**5, "10^6": 10**6, "10^7": 10**7}
# Each with its unit, and that in the record's.
_COSTS = (("total_ms", "ms", 1), ("payload_bytes", "MiB sent", MIB), ("peak_rss_bytes", "MiB resident", MIB))


def rows(bench: Bench) -> Iterator[Row]:
    runners = {mode: bench.runner(GARBLE.name, "aes128", mode) for mode in ("native", "sgx-sim")}
    yield from (Row.unmeasured(f"`{each.label}`", each.unavailable) for each in runners.values() if each.unavailable)
    modes = [mode for mode, each in runners.items() if not each.unavailable]
    yield from _against_universal_circuits(bench, modes)
    for mode in modes:
        yield from _growth(bench, mode)


def _against_universal_circuits(bench: Bench, modes: Sequence[str]) -> Iterator[Row]:
    runners, hidden = [bench.runner(GARBLE.name, "aes128", mode) for mode in modes], bench.hidden("aes128")
    trials = [bench.trial("aes128", runner, "unshaped") for runner in runners]
    trials += [bench.trial(each, bench.runner("yao", "aes128"), "unshaped") for each in hidden.values()]
    times = [median(each, "total_ms") for each in bench.in_turn(trials)]
    for runner, ours in zip(runners, times, strict=False):
        for construction, theirs in zip(hidden, times[len(runners) :], strict=True):
            work = f"`total_ms`, `{runner.label}`, AES, unshaped"
            yield Row.faster(work, ours, theirs, "ms", f"`yao` on `{construction}`", _LEAST_LEAD)


def _growth(bench: Bench, mode: str) -> Iterator[Row]:
    runner = bench.runner(GARBLE.name, "aes128", mode)
    runs = bench.in_turn(
        [bench.trial(f"random:kind=mixed,gates={size}", runner, "unshaped") for size in _SIZES.values()]
    )
    costs = [[median(records, name) / scale for name, _, scale in _COSTS] for records in runs]

    def shown(figures: Sequence[float]) -> str:
        return ", ".join(amount(each, unit) for each, (_, unit, _) in zip(figures, _COSTS, strict=True))

    for (before, small), (size, large) in itertools.pairwise(zip(_SIZES, costs, strict=True)):
        yield Row.growth(f"{size} random gates: `{runner.label}`, unshaped", small, large, shown, before)
