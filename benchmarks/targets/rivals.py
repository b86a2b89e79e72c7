"""The rows of today's protocols: silent OT, three-halves garbling, streaming and authenticated garbling."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from subprocess import run

from bench2pc.backends import Backend
from bench2pc.backends.runners import Runner, resolve
from bench2pc.targets.bench import MILLION, TEN_MILLION, Bench, median
from bench2pc.targets.rows import MIB, Row, amount
from benchmarks.targets.trials import WIDE, Runners, floor_ms

_AES = "aes128"
_UNIVERSAL = "universal:construction=valiant,gates=10000"
# A process's peak counts as flat if it grows by no more than this for eight times the work.
_FLAT = 1.25
_VIEW_TIMES = {"cold": "cold_ms", "first": "total_ms", "further": "steady_ms", "online": "online_ms"}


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
    stream, emp = bench.runner("yao", _AES, schedule="stream"), runners["emp1-sh2pc (1.0)"]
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


def cold_bytes(bench: Bench) -> Iterator[Row]:
    for runner, workload, limit, before in (
        (bench.runner("gmw-silent", _AES), _AES, 70_000, "1,195,296 bytes, with Ferret alone"),
        (
            bench.runner("yao-three-halves", _AES, schedule="stream"),
            "wide:kind=and,gates=10000",
            330_000,
            "575,968 bytes, with all input labels sent",
        ),
    ):
        sent = bench.trial(workload, runner, "unshaped", views=["cold"])()["cold_payload_bytes"]
        yield Row.below(f"`{runner.label}`, `{workload}` from cold", sent, "bytes", limit, before)


def authenticated(bench: Bench, runners: Runners) -> Iterator[Row]:
    pair = bench.runner("yao-authenticated", _AES), runners["emp1-ag2pc (1.0)"]
    name, rival = (f"`{each.label}`" for each in pair)
    if pair[1].unavailable:
        yield Row.unmeasured(f"{name} against {rival}", pair[1].unavailable)
        return
    work = f"{name}, 200 AES blocks"
    runs = bench.in_turn([bench.trial(_AES, each, "unshaped", 200, views=["cold"]) for each in pair])
    ours, theirs = (median(each, "cold_ms") for each in runs)
    yield Row.faster(f"{work} from cold, unshaped", ours, theirs, "ms", rival, 2)
    ours, theirs = (median(each, "peak_rss_bytes") / MIB for each in runs)
    yield Row.within(f"{work}, `peak_rss_bytes`", ours, theirs, "MiB", rival, 0.5)
    ours, theirs = (median(each, "cold_payload_bytes") / (200 * bench.circuit(_AES).stats.and_gates) for each in runs)
    yield Row.below(f"{work} from cold", ours, "bytes an AND", 140, f"{amount(theirs, 'bytes an AND')}, {rival}")
    for workload in (_AES, "sha256"):
        for network in ("lan", "wan"):
            runs = bench.in_turn([bench.trial(workload, each, network, views=list(_VIEW_TIMES)) for each in pair])
            for view, time in _VIEW_TIMES.items():
                ours, theirs = (median(each, time) for each in runs)
                baseline = f"{rival}, its whole evaluation" if view == "online" else rival
                yield Row.within(f"{name}, `{workload}`, {network.upper()}, {view}", ours, theirs, "ms", baseline, 1)
        for size in ("cold_payload_bytes", "payload_bytes", "steady_payload_bytes"):
            ours, theirs = (median(each, size) for each in runs)
            yield Row.within(f"{name}, `{workload}`, `{size}`", ours, theirs, "bytes", rival, 1)


def _own_program(alice: list[str], bob: list[str]) -> Runner:
    """With its own circuit and inputs, on the link that our runner gets."""
    env = ["env", "EMP_PORT=7766", "EMP_PEER_IP={address[alice]}"]
    roles = [
        {"name": "alice", "party": 0, "listens": 7766, "command": [*env, *alice]},
        {"name": "bob", "party": 1, "connects": ["alice"], "command": [*env, *bob]},
    ]
    entry = {"name": "own", "timing": "whole-process", "own_timer": r"wall total +([0-9.]+) s", "roles": roles}
    return resolve(Backend.from_entry(entry), "native")


def own_timers(bench: Bench, runners: Runners, emp: Path) -> Iterator[Row]:
    """Our runners for emp's 1.0 line, on the very circuits that its own programs have."""
    chain = Path(os.environ["EMP1_PREFIX"], "bin", "bench_100m").absolute()
    for label, circuit, batch, program, command, baseline in (
        ("emp1-sh2pc (1.0)", "aes128", 2000, emp, "{program} sh2pc {party} {batch}", "the calls of its `test_aes`"),
        ("emp1-ag2pc (1.0)", "sha256_256", 52, chain, "SHA_ITERS={batch} {program} {party}", "its `bench_100m`"),
    ):
        work, runner = f"`total_ms`, `{label}`, {batch:,} times emp's `{circuit}`, unshaped", runners[label]
        if runner.unavailable or not program.exists():
            yield Row.unmeasured(work, runner.unavailable or f"Build emp's {program.name}, and copy it to {program}.")
            continue
        run([emp, "write", circuit, path := str(bench.scratch / f"{circuit}.aby")], check=True)
        own = _own_program(
            *([word.format(program=program, party=party, batch=batch) for word in command.split()] for party in (1, 2))
        )
        ours, theirs = bench.in_turn([bench.trial(path, runner, "unshaped", batch), bench.trial(path, own, "unshaped")])
        yield Row.within(work, median(ours, "total_ms"), median(theirs, "own_ms"), "ms", baseline, 1.15)
