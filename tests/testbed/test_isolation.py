"""Isolation, captures, and backends that misbehave."""

import os
import secrets
import socket
from collections import defaultdict
from pathlib import Path

import dpkt
import pytest
from conftest import processes_with, toy_backend

from bench2pc.base.networks import Shape
from bench2pc.testbed.local import preflight

AND = "sequential:kind=and,gates=1"


def test_a_role_sees_only_its_link_and_the_machine_is_untouched(trial):
    before = socket.if_nameindex()
    record = trial(AND, toy_backend())
    assert (record["status"], record["payload_bytes"], record["bytes_cross_checked"]) == ("ok", 2, True)
    for report in record["reports"].values():
        # Kernels with tunnel modules put a dead device for each in every namespace, so routes are what counts.
        assert {"lo", "link0"} <= set(report["interfaces"])
        assert (report["route_masks"], report["congestion_control"]) == (["FFFFFFFF"], "cubic")
        # No delay line needs favouring.
        assert report["policy"] == os.sched_getscheduler(0) == getattr(os, record["role_policy"])
    assert socket.if_nameindex() == before


@pytest.mark.parametrize(
    ("fault", "status", "detail"),
    [
        ("wrong-bit", "wrong-output", "server's output is wrong in 1 of 1 bits"),
        ("crash-unless:never", "failed", "server ended with status 1: the toy is broken"),
        ("miscount", "failed", "server reports 2 sent_bytes, but the capture has 1"),
        ("wrong-clock", "failed", "CLOCK_MONOTONIC"),
        ("bad-json", "failed", "not JSON"),
    ],
)
def test_a_faulty_backend_is_caught(trial, fault, status, detail):
    record = trial(AND, toy_backend(fault))
    assert (record["status"], detail in record["detail"]) == (status, True), record["detail"]


def test_a_backend_cannot_claim_an_enclave_mode_that_it_does_not_report(trial):
    assert "enclave mode native was asked for" in trial(AND, toy_backend() | {"enclave": True})["detail"]


def held_namespaces():
    """The network namespaces that any process of these tests is in, or has a descriptor of."""
    found, mark = set(), f"BENCH2PC_TEST_PROCESS={os.getpid()}\0".encode()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if mark in (process / "environ").read_bytes():
                found |= {str(link.readlink()) for link in [process / "ns/net", *(process / "fd").iterdir()]}
        except OSError:
            continue
    return {name for name in found if name.startswith("net:")}


def test_a_hang_is_a_timeout_and_leaves_nothing(trial):
    mark, before = f"hang-{secrets.token_hex(8)}", held_namespaces()
    record = trial(AND, toy_backend(mark), timeout_s=2)
    assert (record["status"], record["total_ms"]) == ("timeout", None)
    assert processes_with(mark) == []
    assert before and held_namespaces() <= before
    assert trial(AND, toy_backend())["status"] == "ok"


def count_with_dpkt(path, one_time_frames):
    """Payload as the set of byte positions in each stream, which shares no logic with the counter under test."""
    positions, starts, wire_bytes = defaultdict(set), {}, 0
    with path.open("rb") as file:
        for number, (_, frame) in enumerate(dpkt.pcap.Reader(file)):
            ip = dpkt.ethernet.Ethernet(frame).data
            tcp, stream = ip.data, (ip.src, ip.data.sport, ip.dst, ip.data.dport)
            assert len(tcp.data) == 0, "the capture holds payload"
            size = ip.len - 4 * ip.hl - 4 * tcp.off
            offset = (tcp.seq - starts.setdefault(stream, tcp.seq)) % 2**32
            positions[number >= one_time_frames] |= {(stream, offset + index) for index in range(size)}
            if number >= one_time_frames:
                wire_bytes += size + len(frame) * max(1, len(range(0, size, 1514 - len(frame))))
    return len(positions[False]), len(positions[True] - positions[False]), wire_bytes


@pytest.mark.parametrize("backend", ["sgx", "yao"])
@pytest.mark.parametrize("shape", [None, Shape(100_000_000, 0.004), Shape(100_000_000, 0.004, loss=0.05)], ids=str)
def test_counts_agree_with_dpkt(trial, tmp_path, backend, shape):
    record = trial("parallel:kind=and,gates=10000", backend, shape=shape)
    assert record["status"] == "ok", record["detail"]
    counts = count_with_dpkt(tmp_path / "capture.pcap", record["one_time_frames"])
    assert counts == (record["one_time_payload_bytes"], record["payload_bytes"], record["wire_bytes"])
    if backend == "yao":
        assert record["payload_bytes"] == 32 * 10000 + 2048 + 1 + 48 + 2 * 13
        assert record["retransmitted_bytes"] > 0 or not (shape and shape.loss)


def test_the_link_is_never_faster_than_its_profile(trial):
    shape = Shape(10_000_000, 0.03)
    record = trial("parallel:kind=and,gates=10000", "yao", shape=shape)
    assert record["total_ms"] >= 1e3 * (2 * shape.rtt_s + shape.sending_s(320_000 * 1514 / 1448))


@pytest.mark.parametrize(
    ("file", "content", "remedy"),
    [
        (".dockerenv", "", "docker run --security-opt seccomp=unconfined"),
        (
            "proc/sys/kernel/apparmor_restrict_unprivileged_userns",
            "1\n",
            "-w kernel.apparmor_restrict_unprivileged_userns=0",
        ),
        ("proc/sys/user/max_user_namespaces", "0\n", "-w user.max_user_namespaces=15000"),
        ("proc/sys/user/max_user_namespaces", "100\n", "No known setting"),
    ],
)
def test_the_remedy_fits_the_system(tmp_path, file, content, remedy):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(content)
    assert remedy in preflight.remedy(tmp_path)
