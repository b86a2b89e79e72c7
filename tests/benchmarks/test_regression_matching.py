"""The whole gate on two made-up probes, each a script that its own revision holds."""

import contextlib
import json
import os

import pytest

from bench2pc.base import locks
from benchmarks.regression import build
from benchmarks.regression.__main__ import main
from benchmarks.regression.repository import Repository
from benchmarks.regression.workloads import PROBE

SCRIPT = f"{PROBE}/script"
YAO, GMW = {"circuit_hash": "aa", "outputs": 2}, {"circuit_hash": "bb", "outputs": 2}


def write_probe(root, workloads):
    reports = {name: {"rounds_ns": [1000]} | report for name, report in workloads.items()} | {"list": list(workloads)}
    cases = "".join(f"{name}) echo '{json.dumps(report)}';;\n" for name, report in reports.items())
    (root / PROBE).mkdir(parents=True, exist_ok=True)
    (root / SCRIPT).write_text(f"#!/bin/sh\ncase $1 in\n{cases}esac\n")


@pytest.fixture
def gate(tmp_path, monkeypatch, capsys):
    """Runs the gate on a working tree with the given workloads. The base has YAO and GMW."""

    def built(_, tree, side):
        program = tmp_path / side
        program.write_bytes(tree[SCRIPT])
        program.chmod(0o755)
        return program

    def run(workloads, *options):
        write_probe(root, workloads)
        status = main([f"--checkout={root}", "--base=HEAD", "--instructions=no", *options])
        return status, capsys.readouterr().out

    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    monkeypatch.setattr(build.Builder, "build", built)
    # Their times are made up, so they need not wait for the trials of other tests.
    monkeypatch.setattr(locks, "machine_to_ourselves", contextlib.nullcontext)
    root = tmp_path / "checkout"
    write_probe(root, {"yao": YAO, "gmw": GMW})
    for step in ("init", "add .", "-c user.name=t -c user.email=t@invalid commit -m Base"):
        Repository(root).git(*step.split())
    return run


def test_an_unchanged_probe_passes_with_no_warning(gate):
    status, text = gate({"yao": YAO, "gmw": GMW})
    assert status == 0 and "No regression found" in text and "Warning" not in text


def test_each_side_is_timed_by_its_own_probe(gate):
    status, text = gate({"yao": YAO | {"rounds_ns": [2000]}, "gmw": GMW})
    assert status == 1 and "slower: time" in text and "`Accept-Slowdown: yao`" in text


def test_a_new_workload_and_a_new_key_pass_and_the_edit_is_named(gate):
    status, text = gate({"yao": YAO | {"batch": 1}, "gmw": GMW, "mixed": GMW}, "--json")
    report = json.loads(text)
    assert status == 0 and [row["workload"] for row in report["workloads"]] == ["yao", "gmw"]
    assert all(words in " ".join(report["notes"]) for words in ("next change on: mixed", "has changed in script"))


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({}, "does not have it"),
        ({"renamed": YAO}, "does not have it"),
        ({"yao": YAO | {"outputs": 1}}, "other work than in the base, in outputs"),
        ({"yao": {"outputs": 2}}, "other work than in the base, in circuit_hash"),
    ],
)
def test_a_removed_or_changed_workload_fails_until_it_is_accepted(gate, changed, reason):
    status, text = gate({"gmw": GMW} | changed, "--json")
    report = json.loads(text)
    (unmatched,) = report["unmatched"]
    assert status == 1 and [row["workload"] for row in report["workloads"]] == ["gmw"]
    assert unmatched["workload"] == "yao" and reason in unmatched["reason"]
    status, text = gate({"gmw": GMW} | changed, "--accept=yao")
    assert status == 0 and f"{reason}. That is accepted by ACCEPT" in text


def test_a_probe_without_workloads_fails(gate):
    status, text = gate({})
    assert status == 1 and "The gate fails for yao, gmw" in text
