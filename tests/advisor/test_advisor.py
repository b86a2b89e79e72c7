"""The advisor: TCP by hand, layouts against real traffic, the fit on made-up backends, and the reference."""

import argparse
import itertools
import json
import math
from dataclasses import replace

import pytest
from conftest import command, demand_of

from bench2pc import backends
from bench2pc.advisor import text, validation
from bench2pc.advisor.advice import Advice
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.model import Model
from bench2pc.advisor.usage import Usage
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Network, Shape
from bench2pc.base.tcp import Link, Pipe
from bench2pc.cells import gather
from bench2pc.commands import advise as advise_command
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import stored
from bench2pc.records.calibration import Calibration
from bench2pc.records.migration import from_version_1
from bench2pc.records.traffic import play
from bench2pc.workloads.circuits import Seats

SEGMENT = 1448
LAYOUTS = {name: each.traits["layout"] for name, each in backends.built_in().items() if "layout" in each.traits}
QUESTION = Demand(30_000, 10_000, 50, (40, 24), 16)
LINK = Shape(100_000_000, 0.01)


@pytest.mark.parametrize(
    ("segments", "window", "waits"), [(10, 10, 0), (11, 10, 1), (30, 10, 1), (31, 10, 2), (221, 10, 4), (221, 46, 2)]
)
def test_slow_start_doubles_the_window_each_round_trip(segments, window, waits):
    assert Pipe(Link(100, 0), window).send(0, segments * SEGMENT) == 50 + 100 * waits


def test_a_link_that_is_full_at_once_costs_only_its_frames():
    assert Pipe(Link(1, 0.001)).send(7, 1000 * SEGMENT) == pytest.approx(7 + 1514 + 0.5)


def test_only_a_window_that_is_used_grows():
    idle, busy = Pipe(Link(100, 0)), Pipe(Link(100, 0))
    for turn in range(30):
        idle.send(200 * turn, 1)
    busy.send(0, 30 * SEGMENT)
    assert [pipe.send(10_000, 30 * SEGMENT) for pipe in (idle, busy)] == [10_150, 10_050]


@pytest.mark.parametrize("backend", LAYOUTS)
@pytest.mark.parametrize(
    ("workload", "seats"),
    [
        ("comparator:bits=200", Seats(receivers=(0,))),
        ("comparator:bits=200", Seats(owners=(0, 0), receivers=(1,))),
        ("universal:construction=liu,gates=20", None),
    ],
)
def test_a_layout_has_the_bytes_that_the_backend_sends(trial, backend, workload, seats):
    record = trial(workload, backend, seats=seats)
    demand = demand_of(record)
    # The layers of a universal circuit differ in width, and each is rounded up to bytes.
    slack = demand.and_depth if "gmw" in backend and not seats else 4
    predicted = play(backend, LAYOUTS[backend], demand, Link(1, 0), 10).payload_bytes
    assert predicted == pytest.approx(record["payload_bytes"], abs=slack)


@pytest.mark.parametrize(
    ("backend", "options", "workload", "batch"),
    [
        ("yao", {"schedule": "stream"}, "comparator:bits=200", 1),
        ("yao", {"schedule": "stream"}, "universal:construction=liu,gates=20", 3),
        ("yao-three-halves", {"schedule": "stream"}, "adder:bits=128", 130),
        ("gmw-silent", {}, "wide:kind=and,gates=1000", 1200),
        ("gmw-silent", {}, "wide:kind=and,gates=1000", 4700),
    ],
)
def test_so_has_the_layout_of_a_stream_or_of_several_instances_of_ferret(trial, backend, options, workload, batch):
    record = trial(workload, backend, batch=batch, **options)
    predicted = play(backend, record["traits"]["layout"], demand_of(record), Link(1, 0), 10).payload_bytes
    assert predicted == pytest.approx(record["payload_bytes"], abs=4)


def test_a_workload_gives_each_partys_bits_and_the_universal_gates():
    assert Demand.of(parse_workload("sha256")).input_bits == (512, 256)
    hidden = Demand.of(parse_workload("universal:construction=valiant,gates=100"))
    assert (hidden.universal_gates, hidden.input_bits[1], hidden.receivers) == (98, 1, (1,))


def made_up(backend, online_ms, one_time_ms=10, bytes_per_and=0, networks=((1000, 1), (100, 100), (10, 5)), **fields):
    """Records of a backend whose time is `online_ms(rtt, depth, ms of sending)`. Nothing here was measured."""
    records = []
    sizes = itertools.product((0, 1000, 40_000), (1, 100), (1, 64), (1, 64), (1, 32))
    for (ands, depth, first, second, outputs), (mbit_s, rtt) in itertools.product(sizes, networks):
        size = 1000 + bytes_per_and * ands
        ms = online_ms(rtt, depth, (size + 66 * math.ceil(size / SEGMENT)) * 8 / mbit_s / 1e3)
        name = f"{ands} {depth} {first} {second} {outputs}"
        record = {"circuit": name, "circuit_hash": name, "gates": 50_000 // depth + ands, "and_gates": ands}
        record |= {"and_depth": depth, "input_groups": [first, second], "inputs": first + second, "outputs": outputs}
        record |= {"owners": [0, 1], "receivers": [0, 1], "status": "ok"}
        record |= {"backend": backend, "enclave_mode": None, "max_cwnd_at_go": 10**6}
        record |= {"network": f"{mbit_s} {rtt}", "bandwidth_mbit_s": mbit_s, "rtt_ms": rtt, "loss": 0}
        link = Calibration(Network(record["network"], Shape(round(mbit_s * 1e6), rtt / 1e3)), "delay-line", 0.0, rtt)
        record |= {"link": link.to_json(), "link_type": link.link_type}
        record |= {"setup_ms": 0, "online_ms": ms, "total_ms": ms, "one_time_ms": one_time_ms, "load_ms": 1}
        records.append(from_version_1(record | {"payload_bytes": size, "one_time_payload_bytes": 0} | fields))
    return records


def steady(**fields):
    return made_up("steady", lambda rtt, *_: 10 + rtt, one_time_ms=100, **fields)


def chatty(**fields):
    return made_up("chatty", lambda rtt, *_: 2 + 3 * rtt, **fields)


def fitted(records):
    return Model.fit(gather.cells(map(from_version_1, records)))


def advice_from(records, demand=QUESTION, shape=LINK):
    return Advice(fitted(records), "question", demand, shape, Usage())


def points(advice, scenario, axis):
    found = (each for each in advice.break_even if (each.scenario, each.axis) == (scenario, axis))
    return [(pytest.approx(each.value, rel=1e-3), each.faster_below, each.faster_above, each.decides) for each in found]


def test_general_terms_recover_an_unknown_backend():
    advice = advice_from(made_up("mine", lambda rtt, depth, sending: 3 + rtt * (2 + depth / 2) + sending, 10, 48))
    warm = 3 + 10 * (2 + 25) + (481_000 + 333 * 66) * 8 / 1e5
    expected = {"payload_bytes": 481_000, "one_time_payload_bytes": 0, "online_ms": warm, "total_ms": warm}
    assert advice.predictions["mine"].values == pytest.approx(expected | {"cold_ms": warm + 11, "steady_ms": warm})
    assert advice.extrapolations == []
    printed = text.describe(advice, "a test")
    assert "payload_bytes = 481,000 = 1000" in printed and "48 x 10,000 ANDs" in printed
    assert "mine is modelled with general terms" in printed and "Not known to bench2pc" in printed


def test_a_layout_that_the_bytes_contradict_is_not_used():
    advice = advice_from(made_up("yao", lambda rtt, *_: rtt, bytes_per_and=20, variant="security_bits=80"))
    assert advice.predictions["yao (security_bits=80)"].values["payload_bytes"] == pytest.approx(201_000)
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


def test_slow_start_is_paid_once_and_not_for_every_further_evaluation():
    def cold_window(rtt, _, sending):
        segments = sending / 1514 / 8 * 1e3 * {1: 1000, 100: 100, 5: 10}[rtt]
        return 1 + Pipe(Link(rtt, sending / segments / 1514)).send(0, round(segments) * SEGMENT) + rtt / 2

    narrow = made_up("narrow", cold_window, bytes_per_and=32, max_cwnd_at_go=10)
    wide = made_up("wide", lambda rtt, _, sending: 30 + rtt + sending, one_time_ms=2000, bytes_per_and=32)
    advice = advice_from(narrow + wide, shape=Shape(100_000_000, 0.1))
    assert [each.backend for each in advice.cheapest if each.scenario != "setup ahead"] == ["narrow", "wide", "narrow"]
    assert points(advice, "cold", "evaluations") == []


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
    assert f"too few or too alike to determine the term '{term}" in advice.predictions["steady"].withheld["total_ms"]
    [warm] = [each for each in advice.cheapest if each.scenario == "warm"]
    assert (warm.backend, warm.not_compared) == ("chatty", ["steady"])


def test_it_says_where_it_extrapolates():
    advice = advice_from(steady(), Demand(300, 100, 50, (40, 100), 16), Shape(2_000_000_000, 0.002))
    assert advice.extrapolations == [
        "gates: 300, where the fit has 500 to 90,000",
        "input bits of party 1: 100, where the fit has 1 to 64",
        "bandwidth: 2 Gbit/s, where the fit has 10 Mbit/s to 1 Gbit/s",
    ]


@pytest.mark.parametrize("fields", [{"status": "disturbed"}, {"loss": 0.01}, {"rtt_ms": None}, {"input_groups": []}])
def test_trials_that_the_model_cannot_describe_stay_out_of_it(fields):
    others = [record | {"online_ms": 5000} | fields for record in steady() * 2]
    advice = advice_from(steady() + others)
    assert advice.predictions["steady"].values["total_ms"] == pytest.approx(20)
    assert len(advice.model.notes) == ("status" not in fields)
    with pytest.raises(UserError, match="needs ok trials"):
        fitted(others)


def test_a_whole_process_time_is_kept_apart_and_never_the_cheapest():
    advice = advice_from(steady() + made_up("wrapped", lambda *_: 3, timing="whole-process", variant="whole-process"))
    times = {name: ms for name, ms in advice.predictions["wrapped (whole-process)"].values.items() if "_ms" in name}
    assert times == {"whole_process_ms": pytest.approx(3)}
    assert {each.backend for each in advice.cheapest} == {"steady"} and advice.break_even == []


def test_a_backend_without_one_time_work_has_no_cold_time():
    [prediction] = advice_from([record | {"one_time_ms": None} for record in steady()]).predictions.values()
    assert prediction.withheld == {"cold_ms": "the backend reports no one_time_ms"}


def test_a_batch_is_predicted_only_from_batches():
    question = replace(QUESTION, batch=101)
    assert "too few or too alike" in advice_from(steady(), question).predictions["steady"].withheld["total_ms"]
    batches = [
        each | {"batch": batch} | dict.fromkeys(("online_ms", "total_ms"), each["total_ms"] + ms)
        for batch in (8, 200)
        for each in steady()
        for ms in [(batch - 1) * each["gates"] / 1e5]
    ]
    assert advice_from(steady() + batches, question).predictions["steady"].values["total_ms"] == pytest.approx(50)


def test_a_days_use_follows_from_the_further_evaluation_and_the_bytes():
    found = Usage(per_day=10**8 + 1, price_per_gb=0.09).of({"steady_ms": 50, "payload_bytes": 2e6}, batch=10)
    expected = {"evaluations_per_s": 200, "connections": 6, "gb_per_day": 20_000.002, "usd_per_day": 1800.00018}
    assert found == pytest.approx(expected, rel=1e-12)


def test_a_backend_that_cannot_repeat_has_no_further_evaluation_and_connects_each_time():
    records = steady(steady_detail="It has no reset.", one_time_payload_bytes=500)
    [prediction] = advice_from(records).predictions.values()
    assert prediction.withheld == {"steady_ms": "no further evaluation. It has no reset"}
    found = Usage(per_day=10**6).of(prediction.values, 1)
    assert (found["evaluations_per_s"], found["gb_per_day"]) == (None, pytest.approx(1.5))


def test_only_backends_that_resist_the_adversary_are_compared():
    model = fitted(steady() + made_up("sgx", lambda rtt, *_: 99 + rtt, enclave_mode="native"))
    advice = Advice(model.against("malicious"), "question", QUESTION, LINK, Usage())
    assert list(advice.predictions) == ["sgx (native)"] and len(model.against("semi-honest").backends) == 2
    assert "do not resist a malicious peer: steady" in advice.notes[0] and "no protocol that does" in advice.notes[1]
    with pytest.raises(UserError, match="no backend in the results resists"):
        fitted(steady()).against("malicious")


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
    odd = [each | {"circuit": "odd", "circuit_hash": "odd", "online_ms": 1, "total_ms": 1} for each in records[:3]]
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
    assert (done.returncode, answer["kind"], answer["fitted_to"]) == (0, "prediction", "the reference thesis run")
    rows = {row["backend"]: row for row in answer["predictions"]}
    round_trips = {"sgx": 1, "yao": 2, "gmw": 2, "aby-yao": 3, "aby-gmw": 3}
    assert {name: row["predicted_total_ms"] / 50 for name, row in rows.items()} == pytest.approx(round_trips, rel=0.1)
    for row in rows.values():
        terms = (each for each in answer["model"] if each["label"] == row["label"] and each["measure"].endswith("_ms"))
        assert sum(each["coefficient"] * each["value"] for each in terms) == pytest.approx(row["predicted_cold_ms"])


def test_the_reference_model_meets_its_targets_on_the_runs_that_were_left_out(advise):
    status, printed = advise("--validate", "--json")
    functions, held_out = json.loads(printed)["validations"]
    for run in (functions, held_out):
        cells = run["comparisons"]
        assert len({cell["label"] for cell in cells}) == 5 and all(cell["new_circuit"] for cell in cells)
        for cell in cells:
            assert cell["predicted_payload_bytes"] == pytest.approx(cell["measured_payload_bytes"], rel=0.02, abs=200)
        assert run["median_time_error"] < 0.10
    assert all(cell["new_network"] for cell in held_out["comparisons"])
    assert status == 0


def test_an_engineers_question_is_answered_from_the_reference(advise):
    words = ["aes128", "--bandwidth=1Gbit/s", "--rtt=30ms", "--per-day=10_000", "--price-per-gb=0.09", "--json"]
    single, batched = (
        {row["backend"]: row for row in json.loads(advise(*words, *more)[1])["predictions"]}
        for more in ([], ["--batch=100"])
    )
    yao = single["yao"]
    # Two round trips, and the tables' time on the link.
    assert yao["predicted_steady_ms"] == pytest.approx(62, rel=0.05) and yao["predicted_total_ms"] > 140
    directions = yao["predicted_party0_sent_bytes"], yao["predicted_party1_sent_bytes"]
    assert directions == pytest.approx((210_960, 2080), rel=0.01)
    assert yao["predicted_usd_per_day"] == pytest.approx(213_040 * 10_000 * 0.09 / 1e9, rel=0.01)
    assert batched["gmw"]["predicted_evaluations_per_s"] > 50 * single["gmw"]["predicted_evaluations_per_s"]


def test_the_validation_shows_what_the_fit_adds_where_computing_counts(advise):
    cells = json.loads(advise("--validate", "--json")[1])["validations"][0]["comparisons"]
    bound = [each for each in cells if 2 * each["layout_total_ms"] < each["measured_total_ms"]]
    assert bound and all(each["layout_total_ms"] < each["predicted_total_ms"] for each in bound)
    assert f"bound by computing {len(bound)} " in " ".join(advise("--validate")[1].split())


def test_no_break_even_is_denied_where_nothing_could_be_predicted():
    on_lan = [record for record in steady() + chatty() if record["rtt_ms"] == 1]
    words = text.describe(advice_from(on_lan, shape=Shape(1_000_000_000, 0.001)), "made-up records")
    assert "stays the same" not in words and "allow no prediction for some networks" in words
