"""The Python API, on the reference and on made-up records."""

import math

import made_up
import pytest

from bench2pc import api, config
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import stored

WIDE = "parallel:kind=and,gates=1000000"


@pytest.fixture(scope="module")
def reference():
    return api.load()


def test_the_reference_is_the_default_and_its_enclave_mode_is_in_every_label(reference):
    assert set(reference.trials()["label"]) == {"sgx (sgx-sim)", "yao", "gmw", "aby-yao", "aby-gmw"}
    sizes = reference.medians("payload_bytes").loc["wan", WIDE]
    own = [
        each for each in reference.records if (each["circuit"], each["network"], each["status"]) == (WIDE, "wan", "ok")
    ]
    sent = {each["backend"]: each["payload_bytes"] for each in own}
    assert (sizes["sgx (sgx-sim)"], sizes["aby-yao"]) == (sent["sgx"], sent["aby-yao"])
    ratios = reference.ratios("payload_bytes").set_index(["circuit", "network", "numerator", "denominator"])
    assert ratios["ratio"].to_dict()[WIDE, "wan", "aby-yao", "sgx (sgx-sim)"] == pytest.approx(
        sent["aby-yao"] / sent["sgx"]
    )
    assert any("without SGX hardware" in line for line in reference.caveats())


def test_a_change_to_a_frame_does_not_reach_the_results(reference):
    summary = reference.summary()
    summary["total_ms"] = -1
    assert reference.summary()["total_ms"].min() > 0


def test_medians_hold_only_ok_trials_and_keep_batches_and_conditions_apart():
    circuit = made_up.circuit("sequential", "and", 10)
    records = made_up.cell(circuit, "yao", "lan", [1, 2, 9]) + made_up.cell(circuit, "yao", "lan", [7], batch=8)
    medians = api.Results(records + made_up.cell(circuit, "gmw", "lan", [5], status="disturbed")).medians().loc["lan"]
    assert medians["yao"].to_dict() == {circuit["circuit"]: 2, f"{circuit['circuit']}, batch of 8": 7}
    assert medians["gmw"].isna().all()
    with pytest.raises(api.UserError, match="several conditions"):
        api.Results(records + made_up.cell(circuit, "yao", "lan", [3], cpu="another")).medians()


def test_a_circuit_is_found_by_its_content(reference):
    name = "sequential:kind=and,gates=10"
    assert set(reference.of_circuit("sequential:gates=1e1,kind=and").summary()["circuit"]) == {name}
    assert reference.of_circuit("sequential:kind=and,gates=11") is None


def test_advice_knows_every_built_in_backend():
    advice = api.advise("aes128", "100 Mbit/s", "100 ms", adversary="malicious", per_day=17_280_000)
    costs = advice.costs().set_index("backend")
    assert set(costs.index) == {"sgx", "yao-authenticated", "emp-ag2pc", "emp1-ag2pc", "polytune"}
    assert list(costs.loc[["sgx", "emp-ag2pc"], "link_carries_it"]) == [True, False]
    assert set(advice.fewest_bytes()["scenario"]) == {"cold", "further"}
    assert any("never aborts" in line for line in advice.warnings())


def test_predictions_are_named_so_and_a_sweep_passes_through_them(reference):
    predictions = reference.predict("sequential:kind=and,gates=20", "100 Mbit/s", "2 s")
    costs = predictions.costs().set_index("backend")
    assert all(name.startswith("predicted_") for name in costs.select_dtypes("number"))
    assert costs.loc["gmw", "predicted_online_ms"] == pytest.approx(11 * 2000, rel=0.05)
    last = predictions.sweep("rtt_ms").groupby("backend").last()
    assert last.loc["gmw", "predicted_online_ms"] == pytest.approx(costs.loc["gmw", "predicted_online_ms"])
    assert math.isnan(costs.loc["gmw", "predicted_whole_process_ms"])
    assert any(line.startswith("Extrapolates in round trip: 2 s") for line in predictions.warnings())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda results: results.medians("speed"), "'speed' is not a measure"),
        (lambda results: results.figure("pie"), "pie"),
        (lambda results: results.predict("aes128", 100, "1 ms"), "it has no unit"),
        (lambda _: api.load("nowhere"), "nowhere is not a folder"),
        (lambda _: api.run("no-such-config"), "^no-such-config is neither a file nor a shipped config"),
    ],
)
def test_bad_input_names_its_cause(reference, call, cause):
    with pytest.raises(api.UserError, match=cause):
        call(reference)


@pytest.mark.parametrize(
    "workload",
    [
        "aes128",
        "adder:bits=8,optimise=depth",
        "random:kind=and,gates=9,seed=4",
        "universal:construction=liu,gates=9,seed=2",
        "dijkstra:nodes=20",
        "ibe:tag=0",
    ],
)
def test_a_benchmark_is_a_config_of_that_very_circuit(monkeypatch, workload):
    monkeypatch.setattr(api, "run", lambda path, _: config.load(path))
    made = api.benchmark(workload)
    assert [each.name for each in made.workloads] == [parse_workload(workload).name]
    assert [str(each) for each in made.networks] == ["lan (1 Gbit/s, 1 ms)", "wan (100 Mbit/s, 100 ms)"]
    assert len(made.backends) == 5


def test_two_runs_are_never_pooled(tmp_path):
    folder = api.REFERENCE / "held-out"
    with pytest.raises(api.UserError, match="never pooled"):
        api.load(folder, folder)
    stored.save(tmp_path, [api.load(folder).records[0] | {"network": "lan"}])
    with pytest.raises(api.UserError, match="another profile for the network lan"):
        api.load(api.REFERENCE, tmp_path)


def test_the_caveats_say_that_the_enclaves_time_is_a_lower_bound(reference):
    assert any("lower bound" in line for line in reference.caveats())
