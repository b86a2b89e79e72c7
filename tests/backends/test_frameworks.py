"""Other people's frameworks, through whole trials. Those that are not installed are skipped."""

import os
import runpy

import pytest
from conftest import ROOT, SHARED, command, needs_shared, toy_backend, vectors

from bench2pc import backends
from bench2pc.backends import runners
from bench2pc.base.networks import Shape
from bench2pc.workloads.circuits import Seats

# It is built on first use, which takes a minute.
POLYTUNE = pytest.param("polytune", marks=pytest.mark.slow)
IN_PHASES = ["emp-sh2pc", "emp-ag2pc", "emp1-sh2pc", "emp1-ag2pc", POLYTUNE]
MP_SPDZ = ["mp-spdz-yao", "mp-spdz-semi-bin"]
FRAMEWORKS = [*IN_PHASES, *MP_SPDZ]


def right(record):
    assert record["status"] == "ok", record["detail"]
    return record


@pytest.mark.parametrize("backend", FRAMEWORKS)
@pytest.mark.parametrize(
    ("workload", "owners", "batch"),
    [
        ("adder:bits=70", (0, 1), 1),
        ("random:kind=mixed,gates=300", (1, 0), 67),
        ("comparator:bits=8", (0, 0), 2),
        ("comparator:bits=8", (1, 1), 1),
        ("parallel:kind=xor,gates=100", (0, 1), 1),
    ],
)
def test_each_runs_any_circuit_batch_and_owners(trial, backend, workload, owners, batch):
    record = right(trial(workload, backend, seats=Seats(owners), batch=batch))
    assert record["adversary"] == backends.built_in()[backend].traits["adversary"]
    assert any(map(str.isdigit, record["backend_version"]))


@pytest.mark.parametrize("backend", IN_PHASES)
@pytest.mark.parametrize(
    ("workload", "seats"), [("adder", Seats(receivers=(0,))), ("universal:construction=liu,gates=20", None)]
)
def test_one_party_alone_can_get_the_output_again_and_again(trial, backend, workload, seats):
    record = right(trial(workload, backend, seats=seats, batch=2, evaluations=3, views=("first", "online")))
    assert record["steady_ms"] and bool(record["setup_ms"]) == (backend in ("emp-ag2pc", "polytune"))


@pytest.mark.parametrize(("backend", "bits"), [("emp-sh2pc", 128), ("emp-ag2pc", 117), ("emp1-sh2pc", 125)])
def test_emp_starts_cold_and_has_three_flights_online(trial, backend, bits):
    record = right(trial("adder:bits=32", backend, shape=Shape(10**9, 0.1), views=("cold", "first", "online")))
    assert (record["online_rounds"], record.get("derived")) == (3, None) and record["cold_ms"] > 0
    assert record["setup_payload_bytes"] + record["online_payload_bytes"] == record["payload_bytes"]
    # For its 32 ANDs, emp-ag2pc makes 320 buckets of 5 leaky triples.
    assert record["security_bits"] == bits


def test_emp1_ag2pc_says_that_its_online_time_is_its_whole_evaluation(trial):
    record = right(trial("adder:bits=32", "emp1-ag2pc", views=("cold", "first", "online")))
    assert (record["derived"], record["online_ms"]) == (["online_ms"], record["total_ms"])
    assert (record["variant"], record["security_bits"]) == ("1.0", 125) and record["cold_ms"] > 0


@pytest.mark.slow
def test_emp1_ag2pc_splits_a_long_batch_into_chunks(trial):
    record = right(trial("aes128", "emp1-ag2pc", batch=1563, timeout_s=300))
    assert record["reports"]["party0"]["settings"]["chunks"] == 2


@pytest.mark.parametrize(("backend", "refill_bytes"), [("emp-sh2pc", 16384 * 16), ("emp1-sh2pc", 2048 * 127)])
@pytest.mark.parametrize(
    ("workload", "owners", "evaluations", "refills"),
    [
        # The first of these needs `again full`, the second `again empty`, and the third neither.
        ("wide:kind=and,gates=10000", (0, 1), 2, 10000 / 16384),
        ("adder:bits=32", (0, 1), 2, 32 / 16384),
        ("wide:kind=and,gates=10000", (0, 1), 4, 10000 / 16384),
        ("wide:kind=and,gates=10000", (1, 1), 2, 0),
        ("adder:bits=32", (0, 0), 2, 0),
    ],
)
def test_emp_sh2pc_pays_for_its_stock_of_ots_in_the_long_run(
    trial, backend, refill_bytes, workload, owners, evaluations, refills
):
    record = right(trial(workload, backend, seats=Seats(owners), evaluations=evaluations))
    assert record["reports"]["bob"].get("refills_per_evaluation", 0) == refills
    assert record["steady_payload_bytes"] == record["payload_bytes"] + refills * refill_bytes


@pytest.mark.parametrize(("and_gates", "words"), [(1, 1), (64, 1), (65, 2), (10**7, 156250), (10**7 + 1, 78126)])
def test_mp_spdz_makes_its_triples_in_few_batches_and_wastes_none(and_gates, words):
    assert runpy.run_path(str(ROOT / "frameworks/mp-spdz/prepare.py"))["batch_size"](and_gates) == words


@pytest.mark.parametrize("backend", MP_SPDZ)
def test_mp_spdz_keeps_its_own_timer_and_declines_one_receiver(trial, backend):
    record = right(trial("adder", backend))
    assert 0 < record["reports"]["party1"]["metrics"]["own_ms"] < record["total_ms"]
    # The default batch of triples alone would take a megabyte.
    assert record["payload_bytes"] < 100_000
    declined = trial("adder", backend, seats=Seats(receivers=(1,)))
    assert declined["status"] == "unavailable" and "both parties" in declined["detail"]


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("backend", FRAMEWORKS)
@pytest.mark.parametrize("vector", vectors(first_only=True), ids=lambda vector: vector["file"])
def test_a_public_circuit_gives_its_known_output(trial, backend, vector):
    record = trial(SHARED / "circuits" / vector["file"], backend, inputs=vector["inputs"], timeout_s=600)
    assert right(record)["output"] == vector["output"]


@pytest.mark.parametrize("backend", FRAMEWORKS)
def test_copies_and_constants_survive_the_frameworks_own_reader(trial, backend, tmp_path):
    (path := tmp_path / "copies.aby").write_text("S 0\nC 1\n0 -2\n1 -3\nA 0 1 2\nX 2 -3 3\nO 2 2 0 -2 -3 -3 3 1\n")
    assert right(trial(path, backend, inputs=["1", "0"]))["output"] == "00101110"


@pytest.mark.parametrize("target", ["bristol", "bristol-fashion"])
def test_conversion_writes_only_xor_and_and_inv(tmp_path, target):
    (path := tmp_path / "copies.aby").write_text("S 0\nC 1\n0 -2\n1 -3\nV 0 1 2\nM 2 -3 0 3\nO 2 2 0 -2 -3 -3 3 1\n")
    command("circuitgen", "convert", path, "--to", target, "-o", converted := tmp_path / "converted", check=True)
    header, gates = converted.read_text().split("\n\n")
    assert {line.split()[-1] for line in gates.splitlines()} == {"XOR", "AND", "INV"}
    assert header.splitlines()[1:] == (["1 1 8"] if target == "bristol" else ["2 1 1", "1 8"])
    for first, second in ("00", "01", "10", "11"):
        before, after = (
            command("circuitgen", "eval", each, "--input", first, "--input", second) for each in (path, converted)
        )
        assert before.stdout == after.stdout != ""


@pytest.mark.parametrize(
    ("kind", "workload", "seats"),
    [("no_ands", "sequential:kind=xor,gates=1", None), ("one_receiver", "adder", Seats(receivers=(0,)))],
)
def test_a_backend_can_decline_a_kind_of_circuit(trial, kind, workload, seats):
    entry = toy_backend() | {"declines": {kind: "It will not."}}
    record = trial(workload, entry, seats=seats)
    assert (record["status"], record["detail"]) == ("unavailable", "It will not.")
    right(trial("sequential:kind=and,gates=1", entry))


def test_a_new_version_has_its_cells_measured_afresh(tmp_path):
    backend = backends.Backend.from_entry(toy_backend() | {"version": ["cat", "{config_dir}/VERSION"]}, tmp_path)
    assert "VERSION" in runners.resolve(backend, "native").unavailable
    found = []
    for version in ("1.0", "1.1"):
        (tmp_path / "VERSION").write_text(f"{version}\n")
        found.append(runners.resolve(backend, "native"))
    assert [each.version for each in found] == ["1.0", "1.1"] and found[0].identity() != found[1].identity()


@pytest.mark.skipif(not os.environ.get("EMP_PREFIX"), reason="EMP_PREFIX is not set")
def test_emp_ag2pc_makes_all_of_its_triples_also_in_memory_that_was_used_before(trial):
    assert right(trial("wide:kind=and,gates=10000", "emp-ag2pc", evaluations=3))["steady_ms"]
