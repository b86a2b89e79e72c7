"""TCP by hand, and layouts against real traffic."""

import pytest
from conftest import demand_of
from made_up_backends import SEGMENT

from bench2pc import backends
from bench2pc.advisor.demand import Demand
from bench2pc.base.tcp import Link, Pipe
from bench2pc.config.workload_text import parse_workload
from bench2pc.records.traffic import play
from bench2pc.workloads.circuits import Seats

LAYOUTS = {name: each.traits["layout"] for name, each in backends.built_in().items() if "layout" in each.traits}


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
    # emp packs eight bits into a byte, but sends a byte for each that is left over.
    slack = 64 if backend == "emp-ag2pc" else slack
    predicted = play(backend, LAYOUTS[backend], demand, Link(1, 0), 10).payload_bytes
    assert predicted == pytest.approx(record["payload_bytes"], abs=slack)


@pytest.mark.parametrize(
    ("backend", "options", "workload", "batch"),
    [
        ("yao", {"schedule": "stream"}, "comparator:bits=200", 1),
        ("yao", {"schedule": "stream"}, "universal:construction=liu,gates=20", 3),
        ("yao-three-halves", {"schedule": "stream"}, "adder:bits=128", 130),
        ("emp1-sh2pc", {}, "adder:bits=128", 130),
        ("emp1-ag2pc", {}, "wide:kind=and,gates=1000", 40),
        ("emp1-ag2pc", {}, "parallel:kind=xor,gates=100", 1),
        ("gmw-silent", {}, "wide:kind=and,gates=1000", 400),
        ("yao-authenticated", {}, "wide:kind=and,gates=1000", 4),
        ("yao-authenticated", {}, "wide:kind=and,gates=1000", 30),
        ("yao-authenticated", {}, "wide:kind=and,gates=1000", 320),
        ("gmw-silent", {}, "wide:kind=and,gates=1000", 5000),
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


def test_the_online_view_of_a_layout_starts_after_its_whole_setup():
    def flights(backend, receivers=(0, 1)):
        demand = Demand(30_000, 10_000, 4, (40, 24), 16, receivers)
        return play(backend, LAYOUTS[backend], demand, Link(2, 0, slow_start=False), 10, "online").total_ms

    expected = {"sgx": 2, "yao": 3, "yao-three-halves": 3, "emp-ag2pc": 3, "gmw": 6, "gmw-silent": 6}
    assert {backend: flights(backend) for backend in expected} == expected
    assert flights("yao", receivers=(1,)) == 2


@pytest.mark.parametrize(
    ("backend", "demand", "first", "further"),
    [
        # Each of the evaluator's OTs is replaced later, at 16 bytes.
        ("emp-sh2pc", Demand(10_000, 10_000, 1, (10_000, 10_000), 10_000), 350_000, 510_000),
        # SoftSpoken's 24,000 bytes give way to two rows of trees, and their share of the 71 that follow every 1,099.
        ("gmw-silent", Demand(37_176, 6400, 50, (128, 128), 128), 27_264, 3264 + 2 * 704 * (1 + 71 / 1099)),
    ],
)
def test_a_further_evaluation_of_a_layout_pays_its_share_of_the_stock(backend, demand, first, further):
    found = [play(backend, LAYOUTS[backend], demand, Link(1, 0), 10, view) for view in ("first", "further")]
    assert found[0].payload_bytes == pytest.approx(first, rel=0.01)
    assert found[1].payload_bytes - found[0].payload_bytes == pytest.approx(further - first)
