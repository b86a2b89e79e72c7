"""Advice on a NumPy function, whose backends on words have no model."""

import json

import pytest
from made_up_backends import LINK, QUESTION, choice, fitted, rows, steady

from bench2pc import cli
from bench2pc.advisor import validation
from bench2pc.advisor.advice import Advice
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import Model
from bench2pc.advisor.usage import Usage
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.cells import gather
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import traits

ON_WORDS = [name for name, entry in traits.built_in_entries().items() if traits.takes_only_words(entry)]
WORDS = Demand(0, 0, 0, (1, 1), 1, circuit_hash="program", owners=(0, 1), form="words")


def on_words(backend, ms, **fields):
    """A trial of WORDS on LINK."""
    record = steady(networks=[(100, 10)])[0] | dict.fromkeys(("gates", "and_gates", "and_depth"))
    record |= {"backend": backend, "form": "words", "circuit": "f", "circuit_hash": "program"}
    return [record | dict.fromkeys(("total_ms", "online_ms", "steady_ms", "cold_ms"), ms) | fields]


def advice_on(records, demands=(WORDS, QUESTION), shape=LINK):
    return Advice(fitted(records).running(demands), "f", demands, shape, Usage())


def test_a_circuit_gets_no_backend_that_takes_only_words():
    advice = Advice.of(Model.reference(), parse_workload("adder"), 1, LINK, Usage(), "semi-honest")
    assert {each.entrant.backend for each in advice.outlooks} == traits.built_in_entries().keys() - set(ON_WORDS)
    assert "sgx-words" in ON_WORDS and not advice.unpredicted


def test_a_record_that_it_declined_a_circuit_does_not_block_the_verdict():
    declined = steady()[0] | {"backend": "sgx-words", "status": "unavailable"}
    advice = advice_on([*steady(), declined], [QUESTION])
    assert list(rows(advice)) == ["steady"] and choice(advice, "warm").backend == "steady"


def test_unmeasured_backends_on_words_leave_only_a_verdict_on_gates():
    advice = advice_on(steady())
    assert choice(advice, "warm").backend is None and "sgx-words [words]" in choice(advice, "warm").why_none
    assert choice(advice, "warm", "on gates").backend == "steady"
    row = rows(advice)["sgx-words [words]"]
    assert row["predicted_total_ms"] is None and "cannot predict" in row["withheld"]


def test_no_group_of_backends_gets_the_same_verdict_twice():
    advice = Advice(
        Model.reference().running([WORDS, QUESTION]).against("malicious"), "f", [WORDS, QUESTION], LINK, Usage()
    )
    assert [each.among for each in advice.fewest_bytes if each.scenario == "cold"] == [
        "all",
        "without an enclave",
        "on gates",
    ]


def test_a_measured_cell_on_words_answers_for_its_own_link_alone():
    records = steady() + [each for place, name in enumerate(ON_WORDS) for each in on_words(name, 3 + place)]
    advice = advice_on(records)
    assert (choice(advice, "warm").backend, choice(advice, "warm").measured_ms) == (f"{ON_WORDS[0]} [words]", 3)
    assert not advice.unpredicted and all("on gates" not in each.among for each in advice.cheapest)
    elsewhere = advice_on(records, shape=Shape(10**9, 0.001))
    assert elsewhere.unpredicted and not rows(elsewhere)["sgx-words [words]"].get("measured_cold_payload_bytes")


@pytest.mark.parametrize("sizes", [{}, {"gates": 0, "and_gates": 0, "and_depth": 0}])
def test_cells_on_words_enter_no_fit_and_no_validation(sizes):
    both = steady() + on_words("steady", 5000, **sizes)
    assert rows(advice_on(both, [QUESTION])) == rows(advice_on(steady(), [QUESTION]))
    assert not validation.validate(fitted(steady()), gather.cells(both)).comparisons


def test_results_on_words_alone_answer_for_their_function_and_for_no_circuit():
    assert advice_on(on_words("sgx-words", 3)).determines_a_time
    with pytest.raises(UserError, match="only backends on words"):
        advice_on(on_words("sgx-words", 3), [QUESTION])


def test_the_command_predicts_a_function_from_its_gates_and_says_what_it_cannot(capsys):
    assert cli.main(["advise", "inner-product:n=8", "--network=wan", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    ands, found = answer["statistics"]["and_gates"], {row["label"]: row for row in answer["predictions"]}
    assert 32 * ands < found["yao [size]"]["predicted_payload_bytes"] < 2 * 32 * ands
    assert {row["backend"] for row in found.values() if row["form"] == "words"} == set(ON_WORDS)
    assert any("cannot predict sgx-words" in note and "bench2pc trial" in note for note in answer["notes"])


def test_a_function_that_is_too_large_for_gates_gets_no_figure_of_them(capsys):
    assert cli.main(["advise", "inner-product:n=100000", "--network=wan"]) == 2
    printed = capsys.readouterr().out
    assert "too large for gates" in printed and "yao" not in printed
