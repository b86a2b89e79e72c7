"""The fit and the advice, on made-up backends."""

from dataclasses import replace

import pytest
from conftest import demand_of
from made_up_backends import (
    LINK,
    QUESTION,
    advice_from,
    asked_as,
    chatty,
    choice,
    fitted,
    lasting,
    made_up,
    points,
    rows,
    steady,
)

from bench2pc.advisor import text, validation
from bench2pc.advisor.advice import Advice
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import Entrant, Model
from bench2pc.advisor.usage import Usage
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.base.tcp import Link, Pipe
from bench2pc.cells import gather
from bench2pc.records import traits


def test_general_terms_recover_an_unknown_backend():
    advice = advice_from(made_up("mine", lambda rtt, depth, sending: 3 + rtt * (2 + depth / 2) + sending, 10, 48))
    warm = 3 + 10 * (2 + 25) + (481_000 + 333 * 66) * 8 / 1e5
    expected = {"payload_bytes": 481_000, "one_time_payload_bytes": 0, "online_ms": warm, "total_ms": warm}
    expected |= {"cold_ms": warm + 11, "steady_ms": warm, "cold_payload_bytes": 481_000, "slow_start_ms": 0}
    assert {name: rows(advice)["mine"][f"predicted_{name}"] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert advice.extrapolations == []
    printed = text.describe(advice, "a test", equations=True)
    assert "payload_bytes = 481,000 = 1000" in printed and "48 x 10,000 ANDs" in printed
    assert "mine is modelled with general terms" in printed and "Not known to bench2pc" in printed


def test_a_layout_that_the_bytes_contradict_is_not_used():
    advice = advice_from(made_up("yao", lambda rtt, *_: rtt, bytes_per_and=20, variant="security_bits=80"))
    assert rows(advice)["yao (security_bits=80)"]["predicted_payload_bytes"] == pytest.approx(201_000)
    assert "differ from its layout" in text.describe(advice, "a test")


def test_the_cheapest_depends_on_the_scenario_and_the_points_are_where_the_lines_cross():
    advice = advice_from(steady() + chatty())
    chosen = [(each.scenario, each.backend, round(each.predicted_ms)) for each in advice.cheapest]
    assert chosen == [
        ("cold", "chatty", 43),
        ("warm", "steady", 20),
        ("setup ahead", "steady", 20),
        ("further", "steady", 20),
    ]
    assert points(advice, "warm", "rtt_ms") == [(4, "chatty", "steady", "all")]
    assert points(advice, "cold", "rtt_ms") == [(49, "chatty", "steady", "all")]
    assert points(advice, "cold", "evaluations") == [(7.5, "chatty", "steady", "all")]
    assert points(advice, "warm", "bandwidth_mbit_s") == []
    assert "chatty, but steady from 8 evaluations on" in text.describe(advice, "a test")


def narrow(**fields):
    """It pays for slow start in its first evaluation only."""
    records = made_up("narrow", lambda rtt, _, sending: 1 + rtt + sending, bytes_per_and=32, **fields)
    for each in records:
        link = Link.of(Shape.of_row(each))
        waits = Pipe(link).send(0, each["payload_bytes"]) - link.rtt_ms / 2 - link.sending_ms(each["payload_bytes"])
        each |= {name: each[name] + waits for name in ("total_ms", "online_ms", "first_online_ms", "cold_ms")}
    return records


def test_slow_start_is_paid_once_and_a_head_start_in_it_wins_nothing():
    def advice_with(**head_start):
        wide = made_up("wide", lambda rtt, _, sending: 30 + rtt + sending, 2000, 32, **head_start)
        return advice_from(narrow() + wide, shape=Shape(100_000_000, 0.1))

    advice = advice_with()
    assert [choice(advice, each).backend for each in ("cold", "warm", "further")] == ["narrow", "wide", "narrow"]
    assert points(advice, "cold", "evaluations") == []
    row = rows(advice)["narrow"]
    assert row["predicted_slow_start_ms"] == pytest.approx(row["predicted_total_ms"] - row["predicted_steady_ms"])
    assert row["predicted_slow_start_ms"] > 300 and choice(advice, "warm").slow_start == "0 ms, modelled"
    for head_start in ({"max_cwnd_at_go": 800}, {"one_time_payload_bytes": 300_000}):
        first = choice(advice_with(**head_start), "warm")
        assert first.backend is None and "could explain the lead of wide over narrow" in first.why_none


def test_a_lead_that_is_larger_than_any_head_start_stands():
    assert choice(advice_from(steady(max_cwnd_at_go=800) + chatty()), "warm").backend == "steady"


def test_a_point_says_among_whom_it_decides():
    bulky = made_up("bulky", lambda rtt, _, sending: rtt + sending, bytes_per_and=10)
    enclave = made_up("sgx", lambda rtt, *_: rtt / 2, enclave_mode="native")
    advice = advice_from(steady() + bulky + enclave)
    mbit_s = (101_000 + 70 * 66) * 8 / 10e3
    assert points(advice, "warm", "bandwidth_mbit_s") == [(mbit_s, "steady", "bulky", "without an enclave")]
    overall, plain = (each for each in advice.cheapest if each.scenario == "warm")
    assert (overall.backend, plain.backend, plain.too_close_to_call) == ("sgx (native)", "bulky", ["steady"])
    assert "without SGX hardware" in overall.trust and "lower bound" in overall.trust


@pytest.mark.parametrize(
    ("keep", "term"),
    [
        (lambda record: record["and_gates"] == 0, "ANDs"),
        (lambda record: record["input_groups"][1] == 1, "input bits of party 1"),
        (lambda record: record["rtt_ms"] == 1, "ms of "),
    ],
)
def test_what_the_results_leave_open_is_withheld(keep, term):
    advice = advice_from(list(filter(keep, steady())) + chatty(), Demand(30_000, 10_000, 50, (40, 64), 16))
    assert f"too few or too alike to determine the term '{term}" in rows(advice)["steady"]["withheld"]
    warm = choice(advice, "warm")
    assert (warm.backend, warm.predicted_ms, warm.not_compared) == (None, None, ["steady"])
    assert "The first evaluation: no verdict, as steady could be cheapest" in text.describe(advice, "a test")


def test_a_withheld_backend_blocks_no_verdict_if_its_lower_bound_is_higher():
    entry = traits.built_in_entries()["emp-ag2pc"]
    model = Model([*fitted(steady()).backends, Entrant.of_entry(entry)])
    advice = Advice(model, "question", [QUESTION], LINK, Usage())
    assert "no usable trial" in rows(advice)["emp-ag2pc (0.3.0)"]["withheld"]
    assert (choice(advice, "warm").backend, choice(advice, "warm").not_compared) == ("steady", ["emp-ag2pc (0.3.0)"])
    # Its three flights could beat that.
    assert choice(advice, "setup ahead").backend is None


def test_a_lower_bound_that_a_cell_undercuts_proves_nothing():
    known = {"traits": traits.in_entry(traits.built_in_entries()["polytune"])}
    quick = [each for each in made_up("polytune", lambda *_: 1, **known) if each["and_gates"] == 0]
    assert choice(advice_from(steady() + quick), "warm").backend is None


def test_a_measured_cell_answers_its_own_question_and_no_other():
    records = steady() + chatty()
    place = next(index for index, each in enumerate(records) if each["rtt_ms"] == 5)
    records[place] = asked = lasting(records[place], 40)
    advice = asked_as(asked, records)
    row, warm = rows(advice)["steady"], choice(advice, "warm")
    assert (row["measured_total_ms"], row["predicted_total_ms"]) == (40, None) and "misses" in row["measured_only"]
    assert (warm.backend, warm.measured_ms, warm.predicted_ms) == ("chatty", 17, None)
    printed = text.describe(advice, "a test")
    assert "40.0 m" in printed and "chatty, 17.0 ms, measured" in printed
    demand = demand_of(asked)
    others = [{"receivers": (1,)}, {"owners": (1, 0)}, {"batch": 2}, {"circuit_hash": "other"}]
    for other in (
        *(replace(advice, demands=[replace(demand, **each)]) for each in others),
        replace(advice, shape=LINK),
    ):
        assert "measured_total_ms" not in rows(other)["steady"]
    assert rows(replace(advice, shape=LINK))["steady"]["measured_payload_bytes"] == 1000


@pytest.mark.parametrize(("factor", "winner"), [(1.1, "steady"), (1.3, None)])
def test_a_model_that_misses_a_cell_gives_no_verdict_in_that_view(factor, winner):
    records = steady()
    odd = next(each for each in records if (each["rtt_ms"], each["and_gates"]) == (5, 40_000))
    odd["steady_ms"] *= factor
    advice = advice_from(records + chatty())
    assert (choice(advice, "further").backend, choice(advice, "warm").backend) == (winner, "steady")
    if not winner:
        assert "steady_ms: the model misses its own cell by 22%" in rows(advice)["steady"]["withheld"]
        assert not any(each.decides for each in advice.break_even if each.axis == "evaluations")


@pytest.mark.parametrize(("every", "winner"), [(48, "steady"), (1, None)])
def test_misses_on_another_kind_of_link_count_only_if_they_abound(every, winner):
    records = steady()
    for number, each in enumerate([each for each in records if each["rtt_ms"] == 1][::every]):
        each["steady_ms"] *= 2 + number % 7
    assert choice(advice_from(records + chatty(), shape=Shape(10**8, 0.08)), "further").backend == winner


@pytest.mark.parametrize(("status", "winner"), [("timeout", None), ("wrong-output", "chatty")])
def test_no_model_overrules_a_cell_that_gave_no_result(status, winner):
    records = steady()
    asked = next(each for each in records if each["rtt_ms"] == 100)
    asked["status"] = status
    advice = asked_as(asked, records + chatty())
    assert f"ended as {status}" in rows(advice)["steady"]["withheld"] and choice(advice, "warm").backend == winner


def test_a_derived_figure_is_marked_wins_nothing_and_is_not_fitted_or_validated():
    summed = steady(cold_ms=1, derived=["cold_ms"])
    advice = asked_as(summed[0], summed + chatty())
    row = rows(advice)["steady"]
    assert (row["derived_cold_ms"], row["measured_cold_ms"], row["derived"]) == (1, None, "predicted_cold_ms")
    assert row["predicted_cold_ms"] == pytest.approx(112) and "1.00 d" in text.describe(advice, "a test")
    assert choice(advice, "cold").backend is None
    # One run's sums do not spoil another's spans.
    mixed = fitted(steady() + steady(cold_ms=1, derived=["cold_ms"], networks=[(50, 60)]))
    assert mixed.fitted[0].predict("cold_ms", QUESTION, LINK) == pytest.approx(121)
    new = gather.cells(steady(cold_ms=1, derived=["cold_ms"], networks=[(50, 70)]))
    assert {each.measured_cold_ms for each in validation.validate(mixed, new).comparisons} == {None}


def test_an_online_view_that_is_a_first_evaluation_does_not_pass_for_one_on_a_warm_connection():
    records = narrow()
    for each in records[::2]:
        each["online_ms"] = each["steady_ms"]
    row = rows(advice_from(records, shape=Shape(100_000_000, 0.1)))["narrow"]
    assert row["predicted_online_ms"] == pytest.approx(row["predicted_steady_ms"])


def test_bytes_are_ranked_from_cold_and_further_with_the_evaluations_at_which_they_change_places():
    stocked = steady(one_time_payload_bytes=1_000_000, steady_payload_bytes=1500)
    advice = advice_from(stocked + chatty(bytes_per_and=10))
    found = [(each.scenario, each.backend, round(each.predicted_bytes)) for each in advice.fewest_bytes]
    assert found == [("cold", "chatty", 101_000), ("further", "steady", 1500)]
    assert points(advice, "bytes", "evaluations") == [(1 + 900_000 / 99_500, "chatty", "steady", "all")]
    assert "Bytes in all: chatty, but steady from 11 evaluations on" in text.describe(advice, "a test")


def test_each_backend_is_shown_in_its_better_form():
    deep = made_up("deep", lambda rtt, depth, _: 5 + rtt * depth)
    bulky = made_up("bulky", lambda rtt, _, sending: rtt + sending, bytes_per_and=32)
    forms = [replace(QUESTION, form="size"), replace(QUESTION, and_gates=20_000, and_depth=2, form="depth")]
    advice = Advice(fitted(deep + bulky), "question", forms, LINK, Usage())
    assert list(rows(advice)) == ["deep [depth]", "bulky [size]"]
    assert choice(advice, "warm").backend == "deep [depth]"


def test_it_says_where_it_extrapolates():
    advice = advice_from(steady(), Demand(300, 100, 50, (40, 100), 16), Shape(2_000_000_000, 0.002))
    assert advice.extrapolations == [
        "gates: 300, where the fit has 500 to 90,000",
        "input bits of party 1: 100, where the fit has 1 to 64",
        "bandwidth: 2 Gbit/s, where the fit has 10 Mbit/s to 1 Gbit/s",
    ]


@pytest.mark.parametrize("fields", [{"status": "disturbed"}, {"loss": 0.01}, {"rtt_ms": None}, {"input_groups": []}])
def test_trials_that_the_model_cannot_describe_stay_out_of_it(fields):
    others = [lasting(record, 5000) | fields for record in steady() * 2]
    advice = advice_from(steady() + others)
    assert rows(advice)["steady"]["predicted_total_ms"] == pytest.approx(20)
    assert len(advice.model.notes) == ("status" not in fields)
    with pytest.raises(UserError, match="needs ok trials"):
        fitted(others)


def test_a_whole_process_is_compared_only_from_cold():
    advice = advice_from(steady() + made_up("wrapped", lambda *_: 3, timing="whole-process", variant="whole-process"))
    row = rows(advice)["wrapped (whole-process)"]
    times = {name: ms for name, ms in row.items() if name.endswith("_ms") and ms}
    assert times == pytest.approx({"predicted_whole_process_ms": 3, "predicted_cold_ms": 3})
    assert [each.backend for each in advice.cheapest] == ["wrapped (whole-process)", "steady", "steady", "steady"]


def test_a_backend_without_one_time_work_has_no_cold_time():
    advice = advice_from([record | {"one_time_ms": None, "cold_ms": None} for record in steady()])
    assert rows(advice)["steady"]["withheld"] == "cold_ms: the results have no one_time_ms"


def test_a_batch_is_predicted_only_from_batches():
    question = replace(QUESTION, batch=101)
    assert "too few or too alike" in rows(advice_from(steady(), question))["steady"]["withheld"]
    batches = [
        lasting(each | {"batch": batch}, each["total_ms"] + ms)
        for batch in (8, 200)
        for each in steady()
        for ms in [(batch - 1) * each["gates"] / 1e5]
    ]
    assert rows(advice_from(steady() + batches, question))["steady"]["predicted_total_ms"] == pytest.approx(50)


def load(advice):
    [outlook] = advice.outlooks
    return advice.usage.of(outlook)


def test_a_days_load_follows_from_the_further_evaluation_its_bytes_and_the_processor_time():
    found = load(advice_from(steady(cpu_ms=30), per_day=17_280_000, price_per_gb=0.09))
    expected = {"evaluations_per_s": 50, "mbit_s": 1.6, "links": 1, "cores": 6, "gb_per_day": 17.28}
    assert {name: found.values[name] for name in expected} == pytest.approx(expected)
    assert found.values["connections"] in (4, 5) and found.values["usd_per_day"] == pytest.approx(17.28 * 0.09)
    assert (found.link_carries_it, found.rests_on) == (True, "modelled further bytes, modelled processor time")


def test_cores_from_a_model_that_misses_its_cells_are_called_rough():
    records = [each | {"cpu_ms": 30 * (1 + number % 2)} for number, each in enumerate(steady())]
    found = load(advice_from(records, per_day=17_280_000))
    assert 6 <= found.values["cores"] <= 12 and "rough processor time (the model misses" in found.rests_on


def test_a_load_that_the_link_cannot_carry_needs_links_and_not_connections():
    records = steady(bytes_per_and=620)
    for each in records:
        each |= dict.fromkeys(("party0_sent_bytes", "party1_sent_bytes"), each["payload_bytes"] / 2)
    question = Demand(2_000_000, 786_000, 50, (40, 24), 16)
    advice = advice_from(records, question, Shape(10**9, 0.001), per_day=17_280_000)
    found = load(advice)
    # Half goes each way, with 66 bytes of headers for every 1,448.
    assert (found.values["links"], found.values["connections"], found.link_carries_it) == (408, None, False)
    assert found.values["cores"] is None and "unknown processor time" in found.rests_on
    printed = text.describe(advice, "a test")
    assert "The link of 1 Gbit/s cannot carry" in printed and "sends 780 Gbit/s, and needs 408 such links" in printed


def test_a_backend_that_cannot_repeat_has_no_further_evaluation_and_connects_each_time():
    once = {"steady_detail": "It has no reset.", "steady_ms": None, "steady_payload_bytes": None}
    records = steady(one_time_payload_bytes=500, **once)
    advice = advice_from(records, per_day=10**6)
    assert "no further evaluation. It has no reset" in rows(advice)["steady"]["withheld"]
    assert (load(advice).values["evaluations_per_s"], load(advice).values["gb_per_day"]) == (None, pytest.approx(1.5))
    assert choice(advice_from(records + chatty()), "further").backend == "chatty"


def test_only_backends_that_resist_the_adversary_are_compared():
    model = fitted(steady() + made_up("sgx", lambda rtt, *_: 99 + rtt, enclave_mode="native"))
    advice = Advice(model.against("malicious"), "question", [QUESTION], LINK, Usage())
    assert list(rows(advice)) == ["sgx (native)"] and len(model.against("semi-honest").backends) == 2
    assert rows(advice)["sgx (native)"]["adversary"] == "malicious, with trusted hardware"
    assert "do not resist a malicious peer: steady" in advice.notes[0] and "no protocol that does" in advice.notes[1]
    with pytest.raises(UserError, match="no backend in the results resists"):
        fitted(steady()).against("malicious")


def test_a_caveat_goes_with_every_number_even_if_the_records_are_older_than_it():
    entry = traits.built_in_entries()["emp-ag2pc"]
    advice = advice_from(made_up("emp-ag2pc", lambda rtt, *_: rtt, traits={"trust": entry["trust"]}))
    assert {each.caveat for each in (*advice.cheapest, *advice.fewest_bytes)} == {entry["caveat"]}
    assert rows(advice)["emp-ag2pc"]["caveat"] == entry["caveat"]
    printed = " ".join(text.describe(advice, "a test").split())
    assert printed.count("emp-ag2pc *") == 2 and printed.count(entry["caveat"]) == 7
    assert rows(advice_from(made_up("emp-ag2pc", lambda rtt, *_: rtt)))["emp-ag2pc"]["caveat"] is None
