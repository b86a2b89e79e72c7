"""ABY itself: its traps, its bytes and its options."""

import csv
import json
import os
import random
import re
import subprocess

import pytest
from conftest import SHARED, awkward_circuit, command, needs_aby, needs_namespaces, needs_shared, vectors

from bench2pc import backends
from bench2pc.backends import runners
from bench2pc.base.networks import Shape
from bench2pc.workloads.circuits import Seats

PROTOCOLS = ["aby-yao", "aby-gmw"]
VIEWS = ("cold", "first", "online")
WITHOUT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("ABY_PREFIX", "SGX_SDK", "EMP_PREFIX", "EMP1_PREFIX", "MP_SPDZ_HOME")
}


@needs_aby
def test_yao_outputs_need_not_be_in_depth_order(trial, tmp_path):
    # The client's input comes a round later than the server's. Unmended, each output is wrong half of the time.
    server = " ".join(map(str, range(1, 65)))
    (tmp_path / "c").write_text(f"S {server}\nC 0\nO 0 {server}")
    assert trial(tmp_path / "c", "aby-yao")["status"] == "ok"


@needs_aby
@needs_shared
def test_the_floating_point_adder_is_right_every_time(trial):
    vector = next(each for each in vectors() if each["file"] == "aby/fp_ieee_add_32.aby")
    records = [trial(SHARED / "circuits" / vector["file"], "aby-yao", vector["inputs"]) for _ in range(20)]
    assert {(record["status"], record["output"]) for record in records} == {("ok", vector["output"])}


@needs_aby
@pytest.mark.parametrize("inputs", ["", "S 0", "C 0", "S 0\nC 1"])
@pytest.mark.parametrize("outputs", ["O -3 -2 -3", "A -3 -3 5\nO -3 -2 5"])
def test_yao_with_only_constant_outputs(trial, tmp_path, inputs, outputs):
    (tmp_path / "c").write_text(f"{inputs}\n0 -2\n1 -3\n{outputs}\n")
    record = trial(tmp_path / "c", "aby-yao", timeout_s=10)
    assert (record["status"], record["output"]) == ("ok", "101"), record["detail"]


@needs_aby
def test_the_base_ots_hash_only_under_the_lock():
    """The race is too rare to provoke, so this checks that no call of the hash gets around the lock."""
    program = runners.resolve(backends.built_in()["aby-yao"], "native").values["program"]["bench2pc-aby"]
    listing = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", program], text=True)
    callees = re.findall(r"\t(?:call|jmp) +\w+ <(\w*)_ZN6crypto8hash_ctrEPhjS0_jm>", listing)
    assert callees.count("") == 1 and callees.count("__wrap_") > 0


@needs_aby
@pytest.mark.parametrize("backend", PROTOCOLS)
def test_awkward_circuits(trial, tmp_path, backend):
    for seed in range(20):
        draw = random.Random(seed)
        (tmp_path / "c").write_text(awkward_circuit(draw))
        seats = Seats(receivers=draw.choice([(0, 1), (0,), (1,)]))
        record = trial(tmp_path / "c", backend, seats=seats, timeout_s=10)
        assert record["status"] == "ok", (seed, record["detail"])


@needs_aby
@pytest.mark.parametrize("backend", PROTOCOLS)
def test_owners_of_more_groups_than_abys_format_has(trial, tmp_path, backend):
    (tmp_path / "c").write_text("2 6\n4 1 1 1 1\n1 2\n2 1 0 1 4 AND\n2 1 2 3 5 XOR\n")
    record = trial(tmp_path / "c", backend, ["1", "1", "1", "0"], seats=Seats((1, 0, 1, 0)))
    assert (record["status"], record["output"]) == ("ok", "11")


@needs_aby
@needs_shared
@pytest.mark.parametrize("backend", PROTOCOLS)
@pytest.mark.parametrize(
    "cell", [("sequential", "and", "100"), ("parallel", "mixed", "10000"), ("parallel", "xor", "100")]
)
def test_the_capture_agrees_with_abys_published_bytes(trial, backend, cell):
    with (SHARED / "published/aby-measured-bytes.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[:4] == [backend, *cell] and row[4] != "base_ot"]
    record = trial("{}:kind={},gates={}".format(*cell), backend)
    assert record["payload_bytes"] == pytest.approx(sum(int(row[5]) + int(row[6]) for row in rows), abs=100)


@needs_aby
@pytest.mark.parametrize(("backend", "rounds", "bits"), [("aby-yao", 4, 122), ("aby-gmw", 8 + 3, 121)])
def test_the_barrier_splits_an_evaluation_where_aby_does(trial, backend, rounds, bits):
    # On a short link, a party that is late would seem to answer its peer's message of the same round.
    record = trial("adder:bits=8", backend, shape=Shape(10**9, 0.1), batch=3, views=("first", "online"))
    assert (record["status"], record.get("derived"), record["online_rounds"]) == ("ok", None, rounds), record["detail"]
    assert record["setup_payload_bytes"] + record["online_payload_bytes"] == record["payload_bytes"]
    # GMW has 24 ANDs and 48 input bits here, but makes 104 triples.
    assert record["security_bits"] == bits


@needs_aby
@pytest.mark.parametrize(
    ("backend", "options"), [("aby-yao", {"security_bits": 80}), ("aby-gmw", {"threads": 2, "security_bits": 112})]
)
@pytest.mark.parametrize("owners", [(0, 1), (0, 0)])
def test_a_universal_circuit_is_set_up_with_its_programming_alone(trial, backend, options, owners):
    seats = Seats(owners, receivers=(1,))
    record = trial("universal:construction=liu,gates=20", backend, seats=seats, batch=67, views=VIEWS, **options)
    assert (record["status"], record.get("derived")) == ("ok", None), record["detail"]
    assert record["cold_ms"] > 0 and record["online_ms"] > 0


@needs_aby
def test_reading_a_long_input_is_not_taken_for_work_on_it(trial):
    record = trial("wide:kind=xor,gates=1000", "aby-gmw", batch=2000)
    assert (record["status"], record["detail"]) == ("ok", None)


@needs_aby
@pytest.mark.parametrize("backend", PROTOCOLS)
def test_options_take_effect_and_are_recorded(trial, backend):
    default, weaker, threaded = (
        trial("parallel:kind=and,gates=10000", backend, **options)
        for options in ({}, {"security_bits": 80}, {"threads": 2})
    )
    assert [
        (each["status"], each["variant"], each["threads"], each["security_parameter"])
        for each in (default, weaker, threaded)
    ] == [
        ("ok", None, 1, 128),
        ("ok", "security_bits=80", 1, 80),
        ("ok", "threads=2", 2, 128),
    ]
    assert default["security_bits"] == 114
    assert weaker["payload_bytes"] < 0.7 * default["payload_bytes"]
    # Threads share out the OTs, of which Yao has one here.
    assert (threaded["payload_bytes"] > default["payload_bytes"]) == (backend == "aby-gmw")
    metrics = default["reports"]["client"]["metrics"]
    assert 0 < metrics["aby_total_ms"] <= default["total_ms"] and metrics["aby_and_gates"] == 10000


@pytest.mark.parametrize(
    ("arguments", "variables", "remedy"),
    [
        (["--backend=aby-yao"], {}, "set ABY_PREFIX"),
        (["--backend=aby-gmw"], {"ABY_PREFIX": "/"}, "ABY_PREFIX is /, which has no include/abycore"),
        (["--backend=sgx", "--enclave=sgx-sim"], {}, "set SGX_SDK"),
        (["--backend=sgx", "--enclave=sgx-hw"], {}, "SGX_SDK"),
    ],
)
def test_a_missing_backend_in_a_single_trial_gets_its_remedy(arguments, variables, remedy):
    done = command("bench2pc", "trial", "parallel:kind=and,gates=4", *arguments, "--json", env=WITHOUT | variables)
    assert (done.returncode, done.stdout, remedy in done.stderr) == (2, "", True), done.stderr


@needs_namespaces
def test_doctor_lists_what_is_there():
    listed = json.loads(command("bench2pc", "doctor", "--json", env=WITHOUT).stdout)["backends"]
    available = {(each["backend"], each["enclave_mode"]) for each in listed if each["available"]}
    ours = {(name, None) for name in ("yao", "gmw", "yao-three-halves", "gmw-silent", "yao-authenticated", "polytune")}
    assert (len(listed), available) == (22, {("sgx", "native"), ("sgx-words", "native"), ("mixed", None), *ours})
    assert all(each["remedy"] for each in listed if not each["available"])
