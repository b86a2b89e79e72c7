"""Further evaluations on a kept connection, and the figures that go with a trial's record."""

import json
from pathlib import Path

import pytest
from conftest import careless_backend, command, needs_namespaces, toy_backend
from made_up import RECORD
from projects import Project

from bench2pc import backends
from bench2pc.backends import runners
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import derived, traits
from bench2pc.trial import later, real_quote
from bench2pc.trial.disturbance import Judge

COUNTING = {"bob": {"metrics": {"and_gates": 1024}}}
AND = "sequential:kind=and,gates=1"
BYPASS_CAN_BE_CHOSEN = "Speculation_Store_Bypass:\tthread vulnerable" in Path("/proc/self/status").read_text()


@pytest.mark.parametrize("backend", [*traits.reserved_entries(), "yao-three-halves"])
@pytest.mark.parametrize(
    ("workload", "batch"), [("wide:kind=mixed,gates=300", 1), ("universal:construction=liu,gates=20", 3)]
)
def test_every_built_in_backend_repeats_with_the_same_bytes(trial, backend, workload, batch):
    record = trial(workload, backend, batch=batch, evaluations=4)
    assert (record["status"], record["evaluations"], record.get("steady_detail")) == ("ok", 4, None), record["detail"]
    further = record["further_evaluations"]
    assert [each["payload_bytes"] - record["payload_bytes"] for each in further] == [0, 0, 0]
    mean = sum(each["payload_bytes"] * each["weight"] for each in further)
    assert record["steady_payload_bytes"] == round(mean)
    assert record["steady_ms"] == pytest.approx(sum(each["total_ms"] * each["weight"] for each in further))


@pytest.mark.parametrize(("backend", "refill"), [("gmw-silent", 73 * 160), ("yao-authenticated", 2 * 71 * 704)])
def test_the_start_of_a_stock_has_no_weight_and_a_refill_has_its_share(trial, backend, refill):
    record = trial("wide:kind=and,gates=300", backend, evaluations=4)
    start, one, another, refilled = record["further_evaluations"]
    assert start["weight"] == 0 < refilled["weight"] < 0.01 and start["payload_bytes"] > 100_000
    assert one["payload_bytes"] == another["payload_bytes"] == refilled["payload_bytes"] - refill
    assert record["steady_payload_bytes"] == round(one["payload_bytes"] + refill * refilled["weight"])


def test_each_evaluation_has_fresh_inputs(tmp_path):
    for workload, count in (("aes128", 20), (AND, 4)):
        circuit = parse_workload(workload).make(tmp_path / "circuit.txt")
        assert len({circuit.seeded_case(0, 0), *circuit.further_cases(0, 0, 1, count)}) == count


@pytest.mark.parametrize(
    ("mode", "status", "cause"),
    [
        ("repeats", "ok", None),
        ("repeats-its-output", "wrong-output", "in evaluation 2: server's output is wrong"),
        ("repeats-setup-early", "failed", "in evaluation 2: bytes of this evaluation crossed the link too soon"),
        ("repeats-and-ends", "failed", "in evaluation 2: "),
        ("repeats-and-hangs", "failed", "in evaluation 2: after 2 s, still waiting"),
    ],
)
def test_a_further_evaluation_is_checked_like_the_first(trial, mode, status, cause):
    record = trial(AND, careless_backend(mode), shape=Shape(10**8, 0.004), evaluations=3, timeout_s=2)
    assert record["status"] == status and (record["detail"] or "").startswith(cause or "")
    assert (record["steady_ms"] is None) == bool(cause)


@pytest.mark.parametrize(
    ("backend", "why"),
    [(toy_backend(), "serves one evaluation"), (careless_backend("declines"), "cannot repeat: it has no reset")],
)
def test_a_backend_that_cannot_repeat_says_why_and_keeps_its_first_figures(trial, backend, why):
    record = trial(AND, backend, evaluations=3)
    assert (record["status"], record["steady_ms"], record["payload_bytes"]) == ("ok", None, 2)
    assert why in record["steady_detail"]


@pytest.mark.parametrize(
    ("times", "status"),
    [
        ([(10, 0), (10, 0), (11, 1)], "ok"),
        ([(10, 0), (10, 0), (90, 80)], "disturbed"),
        ([(10.4, 0.4)] * 3, "ok"),
        ([(10.6, 0.6)] * 3, "disturbed"),
    ],
)
def test_it_is_the_mean_that_must_not_be_disturbed(times, status):
    further = [{"reports": {}, "total_ms": ms, "lost_ms": lost, "payload_bytes": 1} for ms, lost in times]
    assert later.further({"status": "ok"}, further, Judge())["status"] == status


@needs_namespaces
def test_a_run_measures_them_afresh_and_ends_with_the_views(tmp_path, monkeypatch):
    project = Project(tmp_path)
    assert not project.cells() & project.cells(evaluations=2)
    screen = project.run("--evaluations=3", repetitions=1).stdout.rpartition("times in ms")[2]
    trials = project.trials()
    assert set(trials["evaluations"]) == {3} and (trials["steady_ms"] > 0).all()
    assert " ".join(screen.split()).count("cold first further online") == 2
    assert "AND depth 1, 2 input bits" in screen and "≥" in screen


def test_too_many_evaluations_are_refused(tmp_path):
    for count in ("0", "1001", "two"):
        done = command("bench2pc", "trial", AND, "--backend=yao", f"--evaluations={count}")
        assert done.returncode == 2 and "--evaluations" in done.stderr
    with pytest.raises(UserError, match="allows at most 44"):
        parse_workload("wide:kind=and,gates=1e6").source.regular_stats().check_batch("wide", 1, 45)


@pytest.mark.parametrize(
    ("fields", "bits"),
    [
        ({"backend": "yao"}, 108),
        ({"backend": "gmw", "batch": 4}, 106),
        ({"backend": "aby-yao", "security_bits": 80}, 60),
        ({"backend": "yao", "further_evaluations": [{}]}, 107),
        ({"backend": "yao", "and_gates": 0, "inputs": 1024}, 118),
        ({"backend": "aby-gmw"}, 108),
        ({"backend": "aby-gmw", "further_evaluations": [{"fixed_key_hashes": 2**24}]}, 104),
        ({"backend": "sgx"}, 128),
        ({"backend": "gmw", "and_gates": 8, "reports": {"a": {"metrics": {"fixed_key_hashes": 24_700}}}}, 113),
        ({"backend": "hybrid", "study": "hybrid", "and_gates": None, "reports": COUNTING}, 118),
        ({"backend": "mine", "traits": {"fixed_key": True}}, 108),
    ],
)
def test_hashing_under_a_fixed_key_costs_security(fields, bits):
    record = RECORD | {
        "security_bits": 128,
        "and_gates": 10**6,
        "inputs": 2,
        "traits": traits.reserved(fields["backend"]),
    }
    found = derived.security(record := record | fields)
    assert (found["security_bits"], found["security_parameter"]) == (bits, record["security_bits"])


def test_the_real_quote_is_really_verified_and_is_recorded_beside_a_mock(trial, samples, monkeypatch):
    record = trial(AND, "sgx")
    assert record["dcap_quote_bytes"] == (samples / "sgx_quote").stat().st_size and record["dcap_verify_ms"] > 0
    assert "dcap_verify_ms" not in trial(AND, "yao")
    words = ["quote", samples / "sgx_quote", "--time-against", samples / "sgx_quote_collateral.json"]
    assert "verify_ms" in json.loads(command("sgx2pc", *words, "--at=1751328000").stdout)
    assert "expired" in command("sgx2pc", *words, "--at=1851328000").stderr.lower()
    monkeypatch.setenv("CARGO_HOME", "/nowhere")
    assert real_quote.cost.__wrapped__() == {}


def test_store_bypass_is_disabled_in_a_labelled_variant_or_else_that_is_unavailable(trial):
    variant = backends.built_in()["sgx"].with_options({"store_bypass": "disabled"})
    runner = runners.resolve(variant, "native")
    assert runner.label == "sgx (native, store_bypass=disabled)" and bool(runner.unavailable) != BYPASS_CAN_BE_CHOSEN
    if BYPASS_CAN_BE_CHOSEN:
        states = [
            trial(AND, "sgx", **options)["reports"]["host"]["settings"]["store_bypass"]
            for options in ({}, {"store_bypass": "disabled"})
        ]
        assert states == ["thread vulnerable", "thread mitigated"]
