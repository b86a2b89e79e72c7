"""A role that runs out of memory, and a trial that is suspended or stopped."""

import itertools
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import BIN, needs_namespaces, processes_with, toy_backend
from projects import Project, wait_for

from bench2pc.testbed import conductor, memory, pauses
from bench2pc.trial import measures

AND = "sequential:kind=and,gates=1"


def with_server(script):
    """The toy, whose server is started by a shell script."""
    backend = toy_backend()
    backend["roles"][0]["command"] = ["sh", "-c", script, "sh", *backend["roles"][0]["command"]]
    return backend


def test_roles_are_the_kernels_first_choice(trial):
    assert trial(AND, with_server("cat /proc/self/oom_score_adj >&2"))["detail"].endswith(": 1000")


def test_our_own_role_beyond_its_limit_costs_one_trial(trial):
    words = [str(BIN / "bench2pc-builtin"), "yao", "--party={party}", "--address={address[server]}:7000"]
    words += ["--circuit={circuit}", "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    backend = toy_backend()
    backend["roles"][0]["command"] = words
    backend["roles"][1]["command"] = ["prlimit", f"--data={8 << 20}", *words]
    record = trial("parallel:kind=xor,gates=1000000", backend)
    assert (record["status"], record["detail"][:6]) == ("out-of-memory", "client"), record["detail"]
    assert trial(AND, backend)["status"] == "ok"


def test_running_out_is_seen_when_the_peer_ends_first(trial):
    listen = "import socket, sys; peer = socket.create_server(('', 7000)).accept()[0]"
    complain = "print('what():  std::bad_alloc' + '\\n  a frame' * 500, file=sys.stderr, flush=True)"
    backend = toy_backend()
    backend["roles"][0]["command"] = [sys.executable, "-c", f"{listen}; {complain}; peer.close(); sys.exit(1)"]
    backend["roles"][1]["command"] = [
        *(sys.executable, "-c", "import os, socket, sys; socket.create_connection((sys.argv[1], 7000)).recv(1)"),
        "{address[server]}",
    ]
    assert trial(AND, backend)["status"] == "out-of-memory"


@pytest.mark.parametrize(
    ("status", "words", "oom_kills", "ran_out"),
    [
        (137, "", 1, True),
        (137, "", 0, False),
        (1, "the toy is broken", 1, False),
        (134, "memory allocation of 80 bytes failed", 0, True),
        (2, "there is no memory for another 64 MiB", 0, True),
        (1, "bench2pc-aby: std::bad_alloc", 0, True),
        (0, "no huge pages: Cannot allocate memory", 0, False),
    ],
)
def test_what_counts_as_running_out(status, words, oom_kills, ran_out):
    assert memory.ran_out(status, words, oom_kills) == ran_out


@needs_namespaces
def test_a_run_goes_on_after_a_role_ran_out(tmp_path, monkeypatch):
    greedy = toy_backend()
    greedy["roles"][0]["command"] = ["prlimit", f"--as={128 << 20}", sys.executable, "-c", "bytearray(1 << 28)"]
    project = Project(tmp_path)
    project.measure(monkeypatch, backends=[greedy, "yao"], repetitions=1)
    assert [record["status"] for record in project.records()] == ["out-of-memory", "ok"]


@pytest.mark.parametrize(("fault", "timeout_s"), [("none", 60), ("hang", 0.2)])
def test_a_suspend_disturbs_its_trial_and_is_no_timeout(trial, monkeypatch, fault, timeout_s):
    monkeypatch.setattr(pauses, "_suspended_s", itertools.count(step=3600).__next__)
    record = trial(AND, toy_backend(fault), timeout_s=timeout_s)
    assert (record["status"], record["detail"].startswith("the machine was suspended")) == ("disturbed", True)


@pytest.mark.parametrize("status", ["wrong-output", "out-of-memory"])
def test_a_pause_hides_no_wrong_output_and_no_lack_of_memory(status):
    assert measures.after_pause({"status": status, "detail": "why"}, "a pause")["status"] == status


def test_a_role_that_is_stopped_disturbs_its_trial(trial):
    record = trial(AND, with_server('(while sleep 0.05; do kill -CONT $$; done) & kill -STOP $$; exec "$@"'))
    assert (record["status"], record["detail"]) == ("disturbed", "server stood still for a while")


@pytest.mark.parametrize("who", ["harness", "worker", "link"])
def test_a_stop_around_the_roles_disturbs_the_trial(trial, testbed, tmp_path, who):
    def stop_and_continue():
        try:
            wait_for((tmp_path / "begun").exists)
            worker = testbed._worker.pid
            links = [int(pid) for pid in processes_with("--pcap=") if parent_of(pid) == worker]
            pid = {"harness": os.getpid(), "worker": worker, "link": links[0]}[who]
            # This process could not continue itself.
            if who != "harness":
                os.kill(pid, signal.SIGSTOP)
                wait_for(lambda: stat_of(pid)[0] == "T")
            os.kill(pid, signal.SIGCONT)
        finally:
            (tmp_path / "resumed").touch()

    with ThreadPoolExecutor() as pool:
        stopping = pool.submit(stop_and_continue)
        record = trial(
            AND, with_server('touch begun; until [ -e resumed ]; do sleep 0.01; done; exec "$@"'), pauses=True
        )
        stopping.result()
    assert (record["status"], "harness" in record["detail"]) == ("disturbed", who == "harness")


def stat_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def parent_of(pid):
    with suppress(OSError):
        return int(stat_of(pid)[1])
    return None


def test_a_sleep_that_overruns_counts_as_a_pause(monkeypatch):
    """As in a frozen container, which gets no signal."""
    clock, late_s = [0.0], iter([0.5, 60])

    def sleep(readers, writers, _, seconds):
        clock[0] += seconds + next(late_s)
        return [], [], []

    monkeypatch.setattr(conductor, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(conductor, "select", SimpleNamespace(select=sleep))
    idle = SimpleNamespace(roles=[], watched={}, overslept=False)
    idle._refuse_doubtful_reports = list
    for paused in (False, True):
        conductor.Conductor._serve(idle, 600)
        assert idle.overslept == paused
