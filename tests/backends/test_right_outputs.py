"""Every backend, across real sockets. Those that need ABY are skipped without it."""

import csv
import json

import pytest
from conftest import SHARED, command, needs_namespaces, needs_shared, vectors

from bench2pc.workloads.circuits import Seats

BACKENDS = ["sgx", "yao", "gmw", "aby-yao", "aby-gmw"]


@needs_shared
@pytest.mark.parametrize("backend", BACKENDS)
def test_the_first_vector_of_every_public_circuit(trial, backend):
    for each in vectors(first_only=True):
        record = trial(SHARED / "circuits" / each["file"], backend, each["inputs"])
        assert (record["status"], record["output"]) == ("ok", each["output"]), (each["file"], record["detail"])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("seats", [Seats((1, 0), (0,)), Seats((1, 1), (1,)), Seats((0, 0), (0, 1))])
def test_owners_and_receivers(trial, backend, seats):
    record = trial("random:kind=mixed,gates=400", backend, seats=seats)
    assert record["status"] == "ok", record["detail"]
    assert sum(bool(report.get("output")) for report in record["reports"].values()) == len(seats.receivers)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_circuit_without_inputs_or_gates(trial, backend, tmp_path):
    (tmp_path / "constant.aby").write_text("0 -2\n1 -3\nO -3 -2\n")
    record = trial(tmp_path / "constant.aby", backend)
    assert (record["status"], record["output"]) == ("ok", "10"), record["detail"]


@needs_shared
@pytest.mark.parametrize("backend", ["yao", "gmw"])
def test_bytes_are_within_3_percent_of_aby(trial, backend):
    with (SHARED / "published/aby-measured-bytes.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[:4] == [f"aby-{backend}", "parallel", "and", "1000000"]]
    aby = sum(int(row[5]) + int(row[6]) for row in rows if row[4] != "base_ot")
    assert trial("parallel:kind=and,gates=1e6", backend)["payload_bytes"] == pytest.approx(aby, rel=0.03)


def test_sgx_needs_few_bytes_and_reports_its_enclave(trial):
    record = trial("parallel:kind=and,gates=1e6", "sgx")
    assert (record["status"], record["enclave_mode"], record["setup_ms"]) == ("ok", "native", 0)
    assert record["payload_bytes"] < 1000
    assert 0 < record["evaluate_ms"] < record["total_ms"]
    assert 9_000_000 < record["enclave_heap_bytes"] < record["peak_rss_bytes"]


@needs_namespaces
def test_the_trial_command_prints_a_whole_record(trial_command, tmp_path):
    arguments = ["sequential:kind=and,gates=10", "--backend=yao", "--input=1", "--input=1", "--json"]
    done = trial_command(*arguments, "--bandwidth=50mbit", "--rtt=20ms", "--pcap", tmp_path / "a.pcap")
    record = json.loads(done.stdout)
    assert (done.returncode, record["output"], record["network"], record["rtt_ms"]) == (0, "1", "custom", 20)
    assert record["first_setup_ms"] + record["first_online_ms"] == pytest.approx(record["total_ms"])
    assert "derived" not in record and record["cold_ms"] >= 60 and record["online_ms"] >= 30
    # A lower bound holds however busy the machine is: Yao needs two round trips.
    assert 40 <= record["total_ms"] < record["wall_ms"]
    assert record["bytes_cross_checked"] and record["link_type"] in ("netem", "delay-line")
    assert all(record[key] for key in ("schema_version", "version", "cpu", "kernel", "circuit_hash", "runner_files"))
    assert (tmp_path / "a.pcap").stat().st_size > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["parallel:kind=and,gates=4", "--option=threads=2"], "yao has no option threads"),
        (["missing.txt"], "neither a file nor a built-in"),
        (["parallel:kind=and,gates=1000"], "961 or 1024"),
        (["parallel:kind=nand,gates=4"], "and, xor, mixed"),
        (["parallel:gates=4"], "expected parallel:kind="),
        (["parallel:kind=and,gates=4", "--input=1"], "takes 2 inputs"),
        (["parallel:kind=and,gates=4", "--bandwidth=100", "--rtt=1ms"], "no unit"),
        (["parallel:kind=and,gates=4", "--bandwidth=1Gbit/s"], "give an --rtt too"),
        (["parallel:kind=and,gates=4", "--pcap=no/such/folder"], "folder that exists"),
    ],
)
def test_bad_trial_arguments(arguments, cause):
    done = command("bench2pc", "trial", "--backend=yao", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
