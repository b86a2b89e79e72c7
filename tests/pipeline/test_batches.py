"""Batches, from the config and the command line to the tables."""

import json
import random

import pandas as pd
import pytest
from conftest import awkward_circuit, command, needs_aby, needs_namespaces, toy_backend
from made_up import MIXED_STATUSES, bare_record, comparison, dot_plot
from projects import AND, Project

from bench2pc import backends, config
from bench2pc.backends import runners
from bench2pc.base.errors import UserError
from bench2pc.base.networks import PROFILES
from bench2pc.config.workload_text import parse_workload
from bench2pc.pipeline import estimate
from bench2pc.records import journal
from bench2pc.records.traffic import Sizes
from bench2pc.trial import measures
from bench2pc.workloads.circuits import Seats


def test_circuitgen_prints_a_line_for_each_instance():
    inputs = [f"--input=0d{number}" for number in (1, 2, 7, 7, 0, 5)]
    adder = command("circuitgen", "function", "adder", "--bits=4", "-o", "/dev/stdout").stdout
    done = command("circuitgen", "eval", "/dev/stdin", "--batch=3", "--print=decimal", *inputs, input=adder)
    assert done.stdout == "3\n14\n5\n"


@pytest.mark.parametrize(
    ("batch", "inputs", "cause"),
    [
        (2, ["1", "1"], "takes 4 inputs, 2 for each instance in turn, but got 2"),
        (2, ["1", "1", "1", "11"], "instance 1"),
        (0, [], "from 1 to 1048576"),
    ],
)
def test_circuitgen_prints_nothing_for_a_malformed_batch(tmp_path, batch, inputs, cause):
    (tmp_path / "c").write_text(AND)
    done = command("circuitgen", "eval", tmp_path / "c", f"--batch={batch}", *(f"--input={bits}" for bits in inputs))
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True), done.stderr


@pytest.mark.parametrize("workload", ["sequential:kind=and,gates=3", "adder:bits=16"])
def test_each_instance_has_its_own_inputs_and_the_first_is_that_of_a_batch_of_one(tmp_path, workload):
    circuit = parse_workload(workload).make(tmp_path / "c")
    case = circuit.seeded_case(5, 2, 20)
    instances = [case.inputs[first : first + 2] for first in range(0, 40, 2)]
    assert instances[0] == circuit.seeded_case(5, 2).inputs
    assert len(set(instances)) == min(20, 2**circuit.stats.inputs)
    assert case.expected == "".join(circuit.case(each).expected for each in instances)
    assert circuit.input_of(1, case) == "".join(second for _, second in instances)
    assert case == circuit.seeded_case(5, 2, 20) != circuit.seeded_case(5, 3, 20)


def test_a_single_instance_is_drawn_from_the_seed_the_hash_and_the_repetition(tmp_path):
    circuit = parse_workload("adder:bits=16").make(tmp_path / "c")
    drawn = random.Random(f"5 {circuit.stats.hash} 2").getrandbits(32)
    assert "".join(circuit.seeded_case(5, 2).inputs) == f"{drawn:032b}"


def test_a_wrong_bit_names_its_instance():
    detail = measures._wrong_output({"a": {"output": "000010"}}, ["a"], "000000", 2)
    assert detail == "a's output is wrong in 1 of 6 bits, first at bit 1 of instance 1"


@pytest.mark.parametrize("backend", ["sgx", "yao", "gmw", "aby-yao", "aby-gmw"])
@pytest.mark.parametrize(
    ("workload", "batch"), [("random:kind=mixed,gates=400", 65), ("universal:construction=valiant,gates=20", 9)]
)
def test_every_backend_evaluates_a_batch(trial, backend, workload, batch):
    result = trial(workload, backend, batch=batch)
    assert (result["status"], result["batch"]) == ("ok", batch), result["detail"]
    assert len(result["output"]) == batch * result["outputs"]


@needs_aby
@pytest.mark.parametrize("backend", ["aby-yao", "aby-gmw"])
def test_abys_simd_gates_on_awkward_circuits(trial, tmp_path, backend):
    for seed, batch in enumerate([2, 7, 8, 9, 64, 65, 1024]):
        draw = random.Random(seed)
        (tmp_path / "c").write_text(awkward_circuit(draw))
        seats = Seats(receivers=draw.choice([(0, 1), (0,), (1,)]))
        result = trial(tmp_path / "c", backend, seats=seats, timeout_s=10, batch=batch)
        assert result["status"] == "ok", (batch, result["detail"])


@needs_aby
def test_abys_yao_runs_no_batch_with_112_bit_labels():
    """Unrefused, it gives wrong outputs or corrupts its heap."""
    reasons = [
        runners.resolve(backends.built_in()[name].with_options({"security_bits": bits}), "native")
        .for_batch(batch)
        .unavailable
        for name, bits, batch in [("aby-yao", 112, 2), ("aby-yao", 112, 1), ("aby-yao", 80, 2), ("aby-gmw", 112, 2)]
    ]
    assert reasons == ["It cannot run a batch above 1 with security_bits=112.", None, None, None]


@needs_namespaces
def test_the_trial_command_takes_the_inputs_of_each_instance_in_turn():
    inputs = [f"--input=0d{number}" for number in (1, 2, 7, 7)]
    done = command("bench2pc", "trial", "adder:bits=4", "--backend=gmw", "--network=unshaped", "--batch=2", *inputs)
    shown = {line[:27].strip(): line[27:] for line in done.stdout.splitlines()}
    assert [int(shown[f"output {instance}, in hex"], 16) for instance in (0, 1)] == [3, 14]
    total, share = (float(shown[name].replace(",", "")) for name in ("payload_bytes", "payload_bytes_per_instance"))
    assert share == pytest.approx(total / 2, abs=0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["adder", "--batch=2", "--input=0d1", "--input=0d1"], "takes 4 inputs, 2 for each instance in turn"),
        (["adder:bits=1", "--batch=2", "--input=1", "--input=1", "--input=1", "--input=11"], "bits in instance 1"),
        (["adder", "--batch=0"], "from 1 to 1,048,576"),
        (["adder", "--batch=1e6"], "16,777,216 input bits in all, which allows at most 262,144 instances"),
        (["parallel:kind=and,gates=1e8", "--batch=21"], "AND gates in all, which allows at most 20 instances"),
        (["parallel:kind=xor,gates=1e8", "--batch=1e3"], "gates and inputs in all"),
        (["parallel:kind=xor,gates=1e4", "--batch=1e6"], "output bits in all"),
    ],
)
def test_bad_batches_in_a_single_trial(arguments, cause):
    done = command("bench2pc", "trial", "--backend=yao", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_circuits_batch_overrides_the_configs(tmp_path):
    project = Project(tmp_path)
    single = project.cells()
    assert project.cells(batch=1) == single < project.cells(batch=[1, 8])
    circuits = [{"file": "and.aby"}, {"function": "adder", "batch": "1_024"}]
    loaded = config.load(project.write(batch=[1, "1e2"], circuits=circuits))
    assert [each.batches for each in loaded.workloads] == [(1, 100), (1024,)]


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        (0, "batch is 0: a batch has from 1"),
        ([], "at least one size"),
        ("many", "expected a whole number"),
        ([100, "1e2"], "listed twice"),
        (list(range(1, 5002)), "more than 10,000 cells"),
        ([1, 3000], r"batch\[1\] is 3000: .* at most 2,000 instances"),
    ],
)
def test_bad_batches_in_a_config(tmp_path, batch, cause):
    circuits = [{"structure": "parallel", "kind": "and", "gates": "1e6"}]
    with pytest.raises(UserError, match=cause):
        config.load(Project(tmp_path).write(batch=batch, circuits=circuits))


@needs_namespaces
def test_a_run_keeps_batches_apart_and_opens_records_without_one(tmp_path):
    project = Project(tmp_path)
    project.run(backends=["gmw", toy_backend()], repetitions=1)
    first = project.trials()
    for path in project.results.glob("records/*"):
        old = [{key: each[key] for key in each.keys() - {"batch", "harness_ms"}} for each in journal.read(path)]
        path.write_text("".join(json.dumps(each | {"schema_version": 1}) + "\n" for each in old))

    done = project.run(batch=[1, 8])
    assert set(first.started_at) < set(project.trials().started_at)
    summary = pd.read_csv(project.results / "summary.csv")
    assert summary[["backend", "batch", "status", "n"]].to_numpy().tolist() == [
        ["gmw", 1, "ok", 1],
        ["toy", 1, "ok", 1],
        ["gmw", 8, "ok", 1],
        ["toy", 8, "unavailable", 0],
    ]
    assert summary.payload_bytes_per_instance[2] == summary.payload_bytes[2] / 8
    assert "Unavailable: toy. It cannot run a batch above 1" in done.stderr


@needs_namespaces
def test_a_batch_that_a_function_turns_out_too_large_for_is_refused_before_any_trial(tmp_path):
    project = Project(tmp_path)
    done = project.run(status=2, circuits=[{"file": "and.aby"}, {"function": "adder", "batch": "1e6"}])
    assert "at most 262,144 instances" in done.stderr and not list(project.results.glob("records/*"))


def test_tables_and_figures_say_what_is_a_batch_and_what_an_instance(tmp_path):
    records = [bare_record("sgx", "ok", 2), bare_record("sgx", "ok", 4) | {"batch": 100_000}]
    text = comparison(records)
    rows = [[cell.strip() for cell in line.split("|")[2:-1]] for line in text.splitlines() if line.startswith("| c ")]
    assert rows == [["1", "2.00"], ["100,000", "4.00"], ["1", "2.00"], ["100,000", "0.0000400"]]
    assert [line for line in text.splitlines() if line.startswith("## ")] == [
        "## Time of a whole batch, in ms (total_ms)",
        "## Time per instance, in ms (total_ms_per_instance)",
    ]
    assert " 320 |" in comparison(records, "payload_bytes")
    drawn = dot_plot(records, tmp_path / "time.svg")
    assert "c, batch of 100,000" in drawn and "a whole batch" in drawn and "one evaluation" not in drawn + text


def test_a_table_without_batches_is_of_single_evaluations():
    text = comparison(MIXED_STATUSES)
    assert "one evaluation" in text and "batch" not in text


def test_the_estimate_grows_with_a_batchs_bytes_and_not_with_its_rounds():
    costs, wan = backends.built_in()["gmw"].costs, PROFILES["wan"].shape
    one, many = (estimate.trial_s(costs, Sizes(1000, 1000, 1000, (1, 1), 1, batch=batch), wan) for batch in (1, 10_001))
    assert many - one == pytest.approx(wan.sending_s(10_000 * 1000 * 16.25), rel=0.15)
