"""The rows of today's protocols: silent OT, three-halves garbling and streaming."""

from collections.abc import Iterator
from dataclasses import replace

from bench2pc.targets.bench import MILLION, TEN_MILLION, Bench, median
from bench2pc.targets.rows import MIB, Row, amount
from benchmarks.targets.trials import WIDE, Runners, floor_ms

_AES = "aes128"
_UNIVERSAL = "universal:construction=valiant,gates=10000"
# A process's peak counts as flat if it grows by no more than this for eight times the work.
_FLAT = 1.25


def _blocks(bench: Bench, ands: int) -> int:
    """The batch of AES that has at least this many ANDs."""
    return -(-ands // bench.circuit(_AES).stats.and_gates)


def silent(bench: Bench, runners: Runners) -> Iterator[Row]:
    def all_bytes(label: str, gates: int) -> int:
        record = bench.trial(f"parallel:kind=and,gates={gates}", runners[label], "unshaped")()
        return int(record["payload_bytes"] + record["one_time_payload_bytes"])

    work = "`gmw-silent`, bytes with one-time traffic"
    baseline = f"{amount(all_bytes('gmw', MILLION) / 1e6, 'MB')}, `gmw`"
    yield Row.below(work, all_bytes("gmw-silent", MILLION) / 1e6, "MB", 3, baseline)
    yield Row.below(f"{work}, 10^7 ANDs", all_bytes("gmw-silent", TEN_MILLION) / TEN_MILLION, "bytes an AND", 1)
    batch = _blocks(bench, 10 * MILLION)
    runs = bench.in_turn([bench.trial(_AES, runners[label], "lan", batch) for label in ("gmw-silent", "gmw")])
    ours, theirs = (median(each, "total_ms") for each in runs)
    yield Row.faster("`total_ms`, `gmw-silent`, 10^7 ANDs of AES, LAN", ours, theirs, "ms", "`gmw`", 2)


def three_halves(bench: Bench, runners: Runners) -> Iterator[Row]:
    runner = runners["yao-three-halves"]
    (records,) = bench.trials(WIDE, [runner], "lan").values()
    yield Row.below(f"`{runner.label}`, payload", median(records, "payload_bytes") / MILLION, "bytes an AND", 24.7)
    total, floor = median(records, "total_ms"), floor_ms(bench, runner, records[0])
    yield Row.within(f"`total_ms`, `{runner.label}`, LAN", total, floor, "ms", "the link's floor", 1.1)
    ours, theirs = (
        bench.trial(_UNIVERSAL, each, "unshaped")()["payload_bytes"] / 1e6 for each in (runner, runners["yao"])
    )
    yield Row.within(f"`{runner.label}`, universal circuit, n = 10,000", ours, theirs, "MB", "`yao`", 0.4)


def streaming(bench: Bench, runners: Runners) -> Iterator[Row]:
    stream, emp = bench.runner("yao", _AES, schedule="stream"), runners["emp-sh2pc"]
    work = "Streaming `yao`, 2,000 AES blocks"
    able = [each for each in (stream, emp) if not each.unavailable]
    ours, *theirs = bench.in_turn([bench.trial(_AES, each, "unshaped", 2000) for each in able])
    if emp.unavailable:
        yield Row.unmeasured(f"{work}, unshaped", emp.unavailable)
    else:
        times = median(ours, "total_ms"), median(theirs[0], "total_ms")
        yield Row.faster(f"{work}, unshaped", *times, "ms", f"`{emp.label}`", 2)
    peak = median(ours, "peak_rss_bytes") / MIB
    stored = bench.trial(_AES, runners["yao"], "unshaped", 2000)()["peak_rss_bytes"] / MIB
    yield Row.below(f"{work}, `peak_rss_bytes`", peak, "MiB", 64, f"{amount(stored, 'MiB')}, with stored tables")
    largest = bench.trial(_AES, stream, "unshaped", _blocks(bench, 100 * MILLION))()["peak_rss_bytes"] / MIB
    flat = Row.within("The same, 10^8 ANDs", largest, peak, "MiB", "2,000 blocks", _FLAT)
    yield replace(flat, met=flat.met and largest < 64)
