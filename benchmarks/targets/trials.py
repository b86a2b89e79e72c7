"""The rows that come from whole trials."""

from collections.abc import Iterator, Mapping

from bench2pc.backends.runners import Runner
from bench2pc.base.networks import PROFILES, Network, Shape
from bench2pc.targets.bench import MILLION, TEN_MILLION, Bench, Figures, median
from bench2pc.targets.rows import MIB, Row
from bench2pc.trial.calibration import calibrate

WIDE = f"parallel:kind=and,gates={MILLION}"
_SMALL = "adder:bits=8"
Runners = Mapping[str, Runner]


def _enclaves(runners: Runners) -> list[Runner]:
    return [runner for runner in runners.values() if runner.enclave_mode and not runner.unavailable]


def against_aby(bench: Bench, runners: Runners) -> Iterator[Row]:
    if reason := runners["aby-yao"].unavailable:
        yield Row.unmeasured("`yao` and `gmw` against ABY", reason)
        return
    records = bench.trials(WIDE, [runner for runner in runners.values() if not runner.enclave_mode], "unshaped")
    for label, least in (("yao", 4), ("gmw", 3)):
        pair, baseline = (records[label], records[f"aby-{label}"]), f"`aby-{label}`"
        ours, theirs = (median(each, "total_ms") for each in pair)
        yield Row.faster(f"`total_ms`, `{label}`, unshaped", ours, theirs, "ms", baseline, least)
        ours, theirs = (median(each, "peak_rss_bytes") / MIB for each in pair)
        yield Row.within(f"`peak_rss_bytes`, `{label}`", ours, theirs, "MiB", baseline, 1 / 3)


def heap(bench: Bench, runners: Runners) -> Iterator[Row]:
    for gates, size, limit, baseline in ((MILLION, "10^6", 16, "205 MB, published"), (TEN_MILLION, "10^7", 93, "")):
        workloads = [f"{structure}:kind=mixed,gates={gates}" for structure in ("sequential", "parallel")]
        for runner in _enclaves(runners):
            most = max(bench.trial(workload, runner, "unshaped")()["enclave_heap_bytes"] for workload in workloads)
            yield Row.below(
                f"Enclave heap, most of a family, {size} gates, `{runner.label}`", most / MIB, "MiB", limit, baseline
            )


def floor_ms(bench: Bench, runner: Runner, record: Figures) -> float:
    """For `WIDE`: the busier direction's payload at TCP's ceiling, and the protocol's round trips."""
    shape = PROFILES[record["network"]].shape
    round_trips = runner.backend.costs.round_trips(bench.circuit(WIDE).sizes())
    assert shape
    sending_ms = 8 * max(record["party0_sent_bytes"], record["party1_sent_bytes"]) / shape.ceiling_mbit_s / 1e3
    return float(sending_ms + round_trips * shape.rtt_s * 1e3)


def against_the_link(bench: Bench, runners: Runners) -> Iterator[Row]:
    for label, records in bench.trials(WIDE, _enclaves(runners), "wan").items():
        total, least = median(records, "total_ms"), records[0]["rtt_ms"] + median(records, "evaluate_ms")
        yield Row.within(f"`total_ms`, `{label}`, WAN", total, least, "ms", "round trip and evaluation", 1.05)
    limits = {"yao": 1.2, "gmw": 1.3}
    for label, records in bench.trials(WIDE, [runners[label] for label in limits], "lan").items():
        total, floor = median(records, "total_ms"), floor_ms(bench, runners[label], records[0])
        yield Row.within(f"`total_ms`, `{label}`, LAN", total, floor, "ms", "the link's floor", limits[label])
    for name, schedule in (("yao-three-halves", "store"), ("yao-three-halves", "stream"), ("yao", "stream")):
        runner = bench.runner(name, _SMALL, schedule=schedule)
        (records,) = bench.trials(_SMALL, [runner], "wan").values()
        total, least = median(records, "total_ms"), 1.5 * records[0]["rtt_ms"]
        yield Row.within(f"`total_ms`, `{runner.label}`, 8-bit adder, WAN", total, least, "ms", "1.5 round trips", 1.3)
    yield from _mobile_link(bench)


def _mobile_link(bench: Bench) -> Iterator[Row]:
    link = calibrate(bench.testbed, Network("mobile", Shape(50_000_000, 0.06, uplink_bit_s=10_000_000, jitter_s=0.01)))
    for what, found, asked, limit in (
        ("goodput", link.goodput_mbit_s, 47.82, 5),
        ("uplink's goodput", link.uplink_goodput_mbit_s, 9.564, 5),
        ("jitter", link.jitter_ms, 10, 20),
    ):
        yield Row.below(f"{link.network}: error of the {what}", 100 * abs((found or 0) / asked - 1), "%", limit)


def harness(bench: Bench, runners: Runners) -> Iterator[Row]:
    for label, records in bench.trials("parallel:kind=and,gates=100", list(runners.values()), "unshaped").items():
        yield Row.below(f"`harness_ms`, `{label}`, 100 gates", median(records, "harness_ms"), "ms", 100)
