"""Runners that are careless about time or talk, and trying one's own."""

import json
import os
import subprocess

import pytest
from conftest import BIN, ROOT, careless_backend, command, needs_namespaces, toy_backend
from projects import Project

from bench2pc.base.networks import Shape

AND = "sequential:kind=and,gates=1"
# A crossing takes 50 ms.
WAN = Shape(100_000_000, 0.1)


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("through-a-file", "needs client's input, but no bytes went from client to server"),
        ("early", "worked on its input before `go`"),
        ("works-early", "worked on its input before `go`"),
        ("stamps-first", "the link needs at least 50.000 ms"),
    ],
)
def test_a_time_that_cannot_be_true_fails(trial, mode, cause):
    record = trial(AND, careless_backend(mode), shape=WAN)
    assert (record["status"], cause in str(record["detail"])) == ("failed", True), record["detail"]


def test_a_time_that_leaves_out_rounds_fails(trial):
    record = trial(AND, careless_backend("stamps-midway"), shape=Shape(100_000_000, 0.2))
    assert (record["status"], "at least 500.000 ms" in str(record["detail"])) == ("failed", True), record["detail"]


@pytest.mark.parametrize(
    ("mode", "least_ms"), [("honest", 50), ("late-start", 350), ("sleepless", 50), ("logs", 50), ("says-goodbye", 50)]
)
def test_all_of_the_time_is_counted(trial, mode, least_ms):
    record = trial(AND, careless_backend(mode), shape=WAN)
    assert (record["status"], record["total_ms"] >= least_ms) == ("ok", True), record["detail"]


@pytest.mark.parametrize(
    "metric",
    [
        "evaluate_ms:-5.0",
        "ecalls:-1",
        "ecalls:1.5",
        "threads:true",
        'evaluate_ms:"1"',
        "own_ms:-1",
        f"own_bytes:{10**30}",
    ],
)
def test_a_value_that_no_time_or_size_can_have_fails_its_trial(trial, metric):
    record = trial(AND, toy_backend(f"metric:{metric}"))
    assert (record["status"], f"server's {metric.partition(':')[0]} is" in record["detail"]) == ("failed", True)


def test_a_server_that_ends_before_it_listens_fails_without_the_timeout(trial):
    backend = toy_backend() | {"timing": "whole-process"}
    backend["roles"][0]["command"] = ["sh", "-c", "echo no licence >&2"]
    record = trial(AND, backend)
    assert record["status"] == "failed"
    assert record["detail"] == "before it listened on port 7000, server ended with status 0: no licence"


@needs_namespaces
def test_trial_takes_a_configs_backend_network_and_circuit_and_shows_standard_error(tmp_path):
    networks = {"slow": {"bandwidth": "1 Mbit/s", "rtt": "20 ms"}}
    path = Project(tmp_path).write(backends=[careless_backend("honest")], networks=networks)
    done = command("bench2pc", "trial", "../$(x) {y}", "--config", path, "--backend=mine", "--json")
    record = json.loads(done.stdout)
    assert [record[name] for name in ("status", "backend", "network", "tolerance")] == ["ok", "mine", "slow", None]
    assert "server: a word from party 0\n" in done.stderr and "client: a word from party 1\n" in done.stderr
    done = command("bench2pc", "trial", AND, "--backend=mine")
    assert (done.returncode, "--config FILE" in done.stderr) == (2, True)


@pytest.mark.slow
@needs_namespaces
def test_the_gate_for_another_repository_passes_the_same_code_and_fails_slower_code(tmp_path):
    source = (ROOT / "tests/careless_runner.py").read_text()
    backend = careless_backend("late-start")
    for role in backend["roles"]:
        role["command"][1] = "runner.py"
    settings = {"name": "gate", "backends": [backend], "networks": ["unshaped"], "repetitions": 4, "tolerance": "off"}
    (tmp_path / "bench.yaml").write_text(
        json.dumps(settings | {"circuits": [{"structure": "sequential", "kind": "and", "gates": 1}]})
    )
    (tmp_path / "runner.py").write_text(source)
    for words in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "t"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)

    def gate():
        words = [ROOT / "examples/ci/gate", "HEAD", "bench.yaml", "--threshold=50%"]
        variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
        done = subprocess.run(words, cwd=tmp_path, env=variables, capture_output=True, text=True)
        return done.returncode, done.stdout.split("**")[1].partition(".")[0]

    assert gate() == (0, "No regression found")
    (tmp_path / "runner.py").write_text(source.replace("0.3 if mode", "0.9 if mode"))
    assert gate() == (1, "Regression")
