"""The study `iron`: its workloads, its backends in real trials, its enclaves' refusals and secrets, and its report."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from conftest import ROOT, command, memcheck_host, needs_sdk, needs_valgrind
from made_up import as_text

from bench2pc import studies
from bench2pc.backends.builds import enclave
from bench2pc.backends.builds import study as build
from bench2pc.base import plugins
from bench2pc.base.errors import UnavailableError
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import stored
from bench2pc.report.run import Run
from bench2pc.workloads.circuits import CircuitFile, Seats

IRON = studies.known_backends()["iron"]
MODES = ["native", "sgx-sim"]
REFERENCE = stored.REFERENCE / "iron"
CRATES = "studies/iron/crates"
MOCK = [ROOT / CRATES / "program/tests/memcheck_local.c"]
USE, SENT = "branches or addresses depend on secrets", "secret bytes leave the enclave unencrypted"


def output(record):
    assert record["status"] == "ok", record["detail"]
    assert [role for role, report in record["reports"].items() if report["output"]] == ["decryptor"]
    return record["output"]


def bits(number, width):
    return f"{number:0{width}b}"[::-1]


def made(workload, folder):
    return parse_workload(workload).make(folder / "made.txt")


@pytest.mark.parametrize("workload", ["ibe", "ibe:tag=0", "ibe:tag=16777215", "ore", "dnf3"])
def test_a_circuit_agrees_with_its_arithmetic_on_inputs_with_both_outcomes(workload, tmp_path):
    task = made(workload, tmp_path)
    case = task.seeded_case(0, 0, 1000)
    assert CircuitFile(task.name, task.path, task.stats, task.seats).case(case.inputs, 1000) == case
    assert 350 < case.expected[:: task.stats.outputs].count("1") < 650


@pytest.mark.parametrize("mode", MODES)
def test_ore_gives_1_when_the_first_is_smaller(trial, mode):
    pairs = [("0d3", "0d5"), ("0d5", "0d3"), ("0d5", "0d5"), ("0x7fffffff", "0x80000000"), (bits(1, 32), bits(2, 32))]
    record = trial("ore", "iron", [value for pair in pairs for value in pair], mode=mode, batch=5)
    assert output(record) == "10011" and record["enclave_mode"] == mode
    assert record["payload_bytes"] == 10 * 52 and record["bytes_cross_checked"]
    # The function enclave's whole life lies after `go`, and within the figure that is amortised.
    metrics = record["reports"]["decryptor"]["metrics"]
    steps = [metrics[f"{name}_ms"] for name in ("function_create", "local_attestation", "decrypt_evaluate")]
    assert min(steps) > 0 and sum(steps) <= metrics["decrypt_ms"] < record["total_ms"]
    assert record["evaluate_ms"] < steps[2] and (record["enclave_create_ms"] or 0) <= metrics["decryption_create_ms"]


@pytest.mark.parametrize(
    ("backend", "mode", "size"), [*(("iron", each, 55) for each in MODES), ("pairing-ibe", "", 68)]
)
def test_ibe_gives_the_payload_for_the_keys_tag_alone(trial, backend, mode, size):
    inputs = ["0xdeadbeef010203", "0xdeadbeef030201", "0x00000000010203", "0xdeadbeef810203"]
    record = trial("ibe:tag=66051", backend, inputs, mode=mode, batch=4)
    assert output(record) == "1" + bits(0xDEADBEEF, 32) + "0" * 33 + "1" + "0" * 32 + "0" * 33
    assert record["payload_bytes"] == 4 * size and record["bytes_cross_checked"]
    assert (record["owners"], record["receivers"]) == ([0], [1])


@pytest.mark.parametrize("mode", MODES)
def test_dnf3_is_amortised_over_1000(trial, mode):
    record = trial("dnf3", "iron", mode=mode, batch=1000)
    assert len(output(record)) == 1000 and record["payload_bytes"] == 3000 * 50


@pytest.mark.parametrize("mode", MODES)
def test_any_circuit_is_a_function(trial, mode):
    inputs = ["0x000102030405060708090a0b0c0d0e0f", "0x00112233445566778899aabbccddeeff"]
    assert output(trial("aes128", "iron", inputs, mode=mode)) == bits(0x69C4E0D86A7B0430D8CDB78070B4C55A, 128)


@needs_sdk
def test_a_function_key_follows_the_enclave_to_a_larger_heap(trial):
    record = trial("adder:bits=65536", "iron", mode="sgx-sim", batch=9)
    assert output(record) and record["reports"]["decryptor"]["settings"]["enclave_heap_limit_bytes"] > 4 << 20


def keep_files(monkeypatch, folder):
    """Has later trials share their parties' keys and their enclaves' sealed keys, and returns where those are."""
    (kept := folder / "kept").mkdir()
    for name in ("authority", "decryptor"):
        command("sgx2pc", "keygen", kept / f"{name}.key")
    roles = [replace(r, command=tuple(word.replace("{scratch}", str(kept)) for word in r.command)) for r in IRON.roles]
    monkeypatch.setattr(studies, "known_backends", lambda: {"iron": replace(IRON, roles=tuple(roles), prepare=())})
    return kept


@pytest.mark.parametrize("mode", MODES)
def test_sealed_keys_survive_a_restart_of_every_process(trial, monkeypatch, tmp_path, mode):
    kept = keep_files(monkeypatch, tmp_path)
    records = [trial(workload, "iron", mode=mode) for workload in ("ore", "dnf3")]
    assert all(map(output, records))
    first, second = ({role: each["settings"] for role, each in record["reports"].items()} for record in records)
    assert [each[role]["restored"] for each in (first, second) for role in ("key-manager", "decryptor")] == [0, 0, 1, 1]
    assert first["authority"]["encryption_key"] == second["authority"]["encryption_key"]

    (sealed := kept / "key-manager.sealed").write_bytes(sealed.read_bytes()[:-1])
    record = trial("ore", "iron", mode=mode)
    assert record["status"] == "failed" and "status 2" in record["detail"] and "were altered" in record["detail"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ore", "--backend=pairing-ibe"], "It runs ibe, and not ore"),
        (["ibe:tag=16777216", "--backend=iron"], "tag must be from 0 to 16,777,215"),
        (["ore", "--backend=iron", "--input=0d4294967296", "--input=0d1"], "does not fit its group of 32 bits"),
        (["universal:construction=liu,gates=10", "--backend=iron"], "give it the function itself"),
    ],
)
def test_what_it_cannot_run_is_bad_input(arguments, cause):
    done = subprocess.run([sys.executable, "-m", "bench2pc", "trial", *arguments], capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr, done.stderr


@pytest.mark.parametrize(("sealed", "cause"), [("missing/keys", "cannot write it"), ("/dev/zero", "were altered")])
def test_a_file_that_cannot_hold_sealed_keys_is_bad_input_before_any_key_is_made(sealed, cause, tmp_path):
    words = [build.program("iron", "bench2pc-iron"), "key-manager", "--listen=127.0.0.1:0", f"--sealed={sealed}"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_it_takes_no_other_seats_and_needs_an_input(tmp_path):
    with pytest.raises(UnavailableError, match="takes no other owners or receivers"):
        IRON.arranged(replace(made("ore", tmp_path), seats=Seats(receivers=(0,))))
    (path := tmp_path / "constant.txt").write_text("1 -3\nI -3 0\nO 0\n")
    with pytest.raises(UnavailableError, match="nothing to encrypt"):
        IRON.arranged(made(str(path), tmp_path))


@needs_valgrind
def test_the_enclaves_are_constant_time(trial):
    """Under the check, a heap's figure is of its secret bytes: the master keys, and the decryption key."""
    record = trial("ibe", "iron", batch=3, memcheck={"further": MOCK})
    assert output(record) and record["enclave_heap_bytes"] >= 32
    assert record["reports"]["key-manager"]["metrics"]["key_manager_heap_bytes"] >= 64
    assert record["reports"]["decryptor"]["metrics"]["decryption_heap_bytes"] >= 32


def _branch(byte):
    return f"if {byte} & 8 == 8 {{ core::hint::black_box(()); }}"


MANAGER, DECRYPTION = (f"{CRATES}/{name}/src/lib.rs" for name in ("key-manager", "decryption"))
TUPLES = f"{CRATES}/function/src/tuples.rs"
PLANTS = {
    "signing key": (MANAGER, "self.signing.sign(statement)", _branch("self.signing.as_bytes()[0]"), USE),
    "key, decryption enclave": (DECRYPTION, "let wrapped = request.wrap(", "out.tell(key)?;", SENT),
    "key, function enclave": (TUPLES, "let mut filled = 0;", _branch("key[0]"), USE),
    "plaintext": (TUPLES, "for first in (0..bits)", _branch("plain[0]"), USE),
}


@pytest.mark.slow
@needs_valgrind
@pytest.mark.parametrize("plant", PLANTS)
def test_a_planted_leak_fails_the_check(trial, plant):
    file, before, leak, finding = PLANTS[plant]
    record = trial("ore", "iron", memcheck={"further": MOCK, "planted": [(file, before, f"{leak} {before}")]})
    assert record["status"] == "failed" and finding in record["detail"], record["detail"]


@pytest.mark.slow
@needs_valgrind
def test_a_planted_leak_of_an_unsealed_key_fails_the_check(trial, monkeypatch, tmp_path):
    keep_files(monkeypatch, tmp_path)
    before = "self.0 = Some(Keys { parameters,"
    check = {"further": MOCK, "planted": [(MANAGER, before, f"{_branch('decryption[0]')} {before}")]}
    assert output(trial("ore", "iron", memcheck=check))
    record = trial("ore", "iron", memcheck=check)
    assert record["status"] == "failed" and USE in record["detail"], record["detail"]


def _protocol_tests(**environment):
    """The Rust tests of the refusals and the restart, which `cargo test` alone runs in `native`."""
    cargo = ["cargo", "test", "--release", "--locked", "--workspace", "--test=iron", "protocol::"]
    done = subprocess.run(cargo, cwd=ROOT / "studies", env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0 and " 0 passed" not in done.stdout, done.stdout + done.stderr


@needs_sdk
def test_the_signed_enclaves_refuse_the_same_and_restore_their_keys(tmp_path):
    signed = build.simulator_folder("iron", IRON.software.images)
    for image in IRON.software.images:
        (tmp_path / image.name).symlink_to(signed / image.name)
        # Another heap makes another MRENCLAVE.
        foreign = enclave.signed(image.name, build.library("iron", image), True, (5,), [ROOT / image.glue[0]])
        (tmp_path / f"{image.name}-foreign").symlink_to(enclave.with_glue({".": foreign}, simulated=True))
    _protocol_tests(IRON_TEST_IMAGES=str(tmp_path))


@pytest.mark.slow
@needs_valgrind
def test_refusals_and_restarts_are_constant_time_too(tmp_path):
    for image in IRON.software.images:
        for name in (image.name, f"{image.name}-foreign"):
            memcheck_host(build.library("iron", image), tmp_path / name, *MOCK)
    _protocol_tests(IRON_TEST_MEMCHECK=str(tmp_path))


def test_an_image_has_no_mock_and_needs_the_sdks_glue():
    assert b"mock:" in build.program("iron", "bench2pc-iron").read_bytes()
    for image in IRON.software.images:
        library = build.library("iron", image).read_bytes()
        assert b"local_verify" in library and b"mock" not in library


@pytest.fixture(scope="module")
def reference():
    return stored.load(REFERENCE)


def tables_of(records):
    return {table.name: table for table in plugins.part("iron", "report").tables(Run(records)) if table.rows}


def test_the_reference_tables_are_those_of_its_records(reference):
    measured = {(each["status"], each["enclave_mode"]) for each in reference if each["status"] != "disturbed"}
    assert measured == {("ok", "sgx-sim"), ("ok", None)}
    tables = tables_of(reference)
    assert sorted(as_text(tables["iron-5gen"]).rows) == [["dnf3", "3 min", "2.5 GB"], ["ore", "4 min", "4.7 GB"]]


def test_the_amortised_figure_is_the_whole_decryption_over_the_batch(reference):
    def timed(record):
        times = {("iron", 1): 20, ("iron", 1000): 80, ("pairing-ibe", 1): 2, ("pairing-ibe", 1000): 2000}
        decryptor = record["reports"]["decryptor"]
        metrics = decryptor["metrics"] | {"decrypt_ms": times[record["backend"], record["batch"]]}
        return record | {"reports": record["reports"] | {"decryptor": decryptor | {"metrics": metrics}}}

    records = [timed(each) for each in reference if each["circuit"] == "ibe" and each["status"] == "ok"]
    tables = tables_of(records)
    columns = ["backend", "batch", "published: decrypt ms", "measured: decrypt ms", "measured: ciphertext bytes"]
    assert sorted([row[name] for name in columns] for row in tables["iron-amortised"].data) == [
        ["iron", 1, "17.8", 20, 55],
        ["iron", 1000, "0.39", 0.08, 55],
        ["pairing-ibe", 1, "49", 2, 68],
        ["pairing-ibe", 1000, "49", 2, 68],
    ]
    assert (
        sorted(round(row["ratio"], 6) for row in tables["iron-ratios"].data) == [0.1, 25] and "iron-5gen" not in tables
    )
    baseline_alone = [each for each in records if each["backend"] == "pairing-ibe"]
    assert list(tables_of(baseline_alone)) == ["iron-setup", "iron-amortised"]
    assert tables_of([each | {"backend": "yao"} for each in baseline_alone]) == {}
