"""`bench2pc advise`, and its answers from the reference runs."""

import argparse
import json

import pytest
from conftest import command
from made_up_backends import (
    advice_from,
    chatty,
    fitted,
    lasting,
    rows,
    steady,
)

from bench2pc.advisor import text, validation
from bench2pc.advisor.advice import Advice
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import Model
from bench2pc.advisor.usage import Usage
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.base.tcp import Link
from bench2pc.cells import gather
from bench2pc.commands import advise as advise_command
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import stored, traits

ON_GATES = {name: entry for name, entry in traits.built_in_entries().items() if not traits.takes_only_words(entry)}


@pytest.fixture
def advise(capsys):
    def run(*words):
        parser = argparse.ArgumentParser()
        advise_command.add_arguments(parser)
        parser.add_argument("--json", action="store_true")
        return advise_command.execute(parser.parse_args(map(str, words))), capsys.readouterr().out

    return run


def saved(folder, records):
    folder.mkdir()
    stored.save(folder, records)
    return folder


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"total_ms": 75, "payload_bytes": 1199}, 0),
        ({"total_ms": 79}, 1),
        ({"payload_bytes": 1201}, 1),
        ({"total_ms": 49}, 1),
    ],
)
def test_a_validation_fails_where_a_target_is_missed_or_not_shown(advise, tmp_path, change, status):
    # The model expects 70 ms and 1,000 bytes of the new network.
    fit, new = saved(tmp_path / "fit", steady()), [each | change for each in steady(networks=[(50, 60)])]
    found, printed = advise("--results", fit, "--validate", saved(tmp_path / "new", new + steady()))
    assert (found, "NOT met" in printed) == (status, bool(status))
    assert "Of 48 cells" in printed and "144 cells that are in the fit were not compared" in printed


def test_cross_validation_does_not_see_the_circuit_that_it_predicts():
    records = steady()
    odd = [lasting(each, 1) | {"circuit": "odd", "circuit_hash": "odd"} for each in records[:3]]
    found = validation.cross_validate(fitted(records + odd)).comparisons
    assert [each.predicted_total_ms for each in found if each.circuit == "odd"] == pytest.approx([11, 110, 15])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give a circuit and its network"),
        (["aes128"], "give a circuit and its network"),
        (["aes128", "--bandwidth=1Gbit/s"], "give an --rtt too"),
        (["aes128", "--network=lan", "--rtt=1h"], "the rtt must be from"),
        (["nothing", "--network=lan"], "neither a file nor a built-in"),
        (["aes128", "--network=lan", "--results=nowhere"], "nowhere is not a folder"),
        (["aes128", "--validate"], "so give none"),
        (["aes128", "--network=lan", "--price-per-gb=0.09"], "needs the evaluations a day"),
        (["aes128", "--network=lan", "--per-day=0"], "evaluations a day must be from 1"),
        (["aes128", "--network=lan", "--per-day=9", "--price-per-gb=nan"], "price of a GB must be"),
        (["aes128", "--network=lan", "--batch=1000000"], "too large"),
        (["--validate", stored.REFERENCE], "gives no cell to compare"),
    ],
)
def test_bad_input_names_its_cause(advise, words, cause):
    with pytest.raises(UserError, match=cause):
        advise(*words)


def test_results_that_determine_no_time_are_an_error(advise, tmp_path):
    with pytest.raises(UserError, match="too few or too alike to predict any time"):
        advise("aes128", "--network=wan", "--results", saved(tmp_path / "one", steady()[:1]))


def test_the_command_predicts_a_file_from_the_reference_and_its_terms_add_up(tmp_path):
    (tmp_path / "and.aby").write_text("S 0\nC 1\nA 0 1 2\nO 2\n")
    done = command("bench2pc", "advise", "and.aby", "--bandwidth=100Mbit/s", "--rtt=50ms", "--json", cwd=tmp_path)
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["kind"], answer["fitted_to"]) == (0, "prediction", "the reference runs")
    assert {row["backend"] for row in answer["predictions"]} == ON_GATES.keys()
    assert all(row["predicted_cold_ms"] or "cold_ms" in row["withheld"] for row in answer["predictions"])
    found = {row["label"].removesuffix(f" ({row['enclave_mode']})"): row for row in answer["predictions"]}
    for name, round_trips in {"sgx": 1, "yao": 2, "gmw": 2, "aby-yao": 3, "aby-gmw": 3}.items():
        row = found[name]
        assert row["predicted_total_ms"] / 50 == pytest.approx(round_trips, rel=0.1)
        terms = (each for each in answer["model"] if each["label"] == row["label"] and "first_" in each["measure"])
        assert sum(each["coefficient"] * each["value"] for each in terms) == pytest.approx(row["predicted_total_ms"])


def test_both_forms_of_a_function_can_be_asked_for():
    small, shallow = Demand.of_forms(parse_workload("adder:optimise=best"), 1)
    assert (small.form, shallow.form) == ("size", "depth") and shallow.and_depth < small.and_depth
    assert small == Demand.of(parse_workload("adder"))


def test_by_default_every_backend_against_a_malicious_peer_is_listed():
    found = {each.backend for each in Model.reference().against("malicious").backends}
    assert found == {name for name, entry in ON_GATES.items() if entry["adversary"] == "malicious"}


def test_the_advice_on_a_cell_of_the_reference_is_that_cell(advise):
    folder = stored.REFERENCE / "field"
    answer = json.loads(advise("aes128", "--network=wan", "--json", "--results", folder)[1])
    place = (answer["statistics"]["circuit_hash"], 1, 100)
    cells = (cell for cell in gather.cells(stored.load(folder)) if cell.is_ok and not cell.is_whole_process)
    times = {
        cell.label: cell["total_ms"].median for cell in cells if (cell.circuit_hash, cell.batch, cell.rtt_ms) == place
    }
    assert times and times.items() <= {row["label"]: row["measured_total_ms"] for row in answer["predictions"]}.items()
    for each in answer["cheapest"]:
        assert each["scenario"] != "warm" or each["measured_ms"] == times.get(each["backend"])


def test_no_lower_bound_of_a_built_in_backend_is_above_a_cell_of_the_reference():
    bounded = [(each.lower_bound, sample) for each in Model.reference().backends for sample in each.samples]
    shares = [
        bound.traffic(each.demand, Link.of(each.shape)).total_ms / each.cell["total_ms"].median
        for bound, each in bounded
        if bound
    ]
    assert 0 < max(shares) < 1


def test_the_reference_model_meets_its_targets_on_the_runs_that_were_left_out(advise):
    status, printed = advise("--validate", "--json")
    functions, held_out = json.loads(printed)["validations"]
    for run in (functions, held_out):
        cells = run["comparisons"]
        assert len({cell["label"] for cell in cells}) == 5 and any(cell["new_circuit"] for cell in cells)
        for cell in cells:
            assert cell["predicted_payload_bytes"] == pytest.approx(cell["measured_payload_bytes"], rel=0.02, abs=200)
        assert run["median_time_error"] < 0.10
    assert all(cell["new_network"] for cell in held_out["comparisons"])
    assert status == 0


def test_an_engineers_question_is_answered_from_the_reference():
    workload, usage = parse_workload("aes128"), Usage(10_000, 0.09)
    asked = (Demand.of_forms(workload, batch) for batch in (1, 100))
    single, batched = (rows(Advice(Model.reference(), "aes128", each, Shape(10**9, 0.03), usage)) for each in asked)
    yao = single["yao"]
    # Two round trips, and the tables' time on the link.
    assert yao["predicted_steady_ms"] == pytest.approx(62, rel=0.05) and yao["predicted_total_ms"] > 140
    directions = yao["predicted_party0_sent_bytes"], yao["predicted_party1_sent_bytes"]
    assert directions == pytest.approx((210_960, 2080), rel=0.01)
    assert yao["predicted_usd_per_day"] == pytest.approx(213_040 * 10_000 * 0.09 / 1e9, rel=0.01)
    rates = [each["gmw-silent"]["predicted_evaluations_per_s"] for each in (single, batched)]
    assert rates[1] > 50 * rates[0]
    # Older runs have this backend too, from when its start took 1.2 MB.
    assert single["gmw-silent"]["predicted_cold_payload_bytes"] == pytest.approx(35_056, rel=0.01)


def test_the_validation_shows_what_the_fit_adds_where_computing_counts(advise):
    cells = json.loads(advise("--validate", "--json")[1])["validations"][0]["comparisons"]
    bound = [each for each in cells if 2 * each["layout_total_ms"] < each["measured_total_ms"]]
    assert bound and all(each["layout_total_ms"] < each["predicted_total_ms"] for each in bound)
    assert f"bound by computing {len(bound)} " in " ".join(advise("--validate")[1].split())


def test_no_break_even_is_denied_where_nothing_could_be_predicted():
    on_lan = [record for record in steady() + chatty() if record["rtt_ms"] == 1]
    words = text.describe(advice_from(on_lan, shape=Shape(1_000_000_000, 0.001)), "made-up records")
    assert "stays the same" not in words and "allow no prediction for some networks" in words
