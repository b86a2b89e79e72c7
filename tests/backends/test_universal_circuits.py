"""Private function evaluation: universal circuits on every backend, and the real functions."""

import json
import random
import socket
import subprocess
from contextlib import ExitStack
from subprocess import PIPE

import pytest
from conftest import ROOT, SHARED, command, needs_aby, needs_namespaces, needs_shared, vectors

from bench2pc import config
from bench2pc.base.errors import UserError

BACKENDS = ["sgx", "yao", "gmw", "aby-yao", "aby-gmw"]
UNIVERSAL = "C 0 1\nX 0 1 2 3\nY 2 3 4\nU 2 3 5\nO 2 3 4 5\n"


@pytest.fixture
def evaluate(tmp_path):
    def run(programming, bits="10", circuit=UNIVERSAL):
        (tmp_path / "uc").write_text(circuit)
        (tmp_path / "prog").write_text(programming, newline="")
        return command("circuitgen", "eval", "uc", "--programming=prog", f"--input={bits}", cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("programming", "output"),
    [("0\n1\n4\n", "1011"), ("0\n0\n11\n", "1000"), ("1\n1\n2\n", "0101"), ("\ufeff1 \r\n\r\n0\r\n13", "0110")],
)
def test_what_the_gates_mean(evaluate, programming, output):
    assert evaluate(programming).stdout.strip() == output


@pytest.mark.parametrize(
    ("programming", "circuit", "message"),
    [
        ("0\n1\n", UNIVERSAL, "prog: line 2: the programming is too short: it has 2 values for 3 gates"),
        ("0\n1\n4\n0\n", UNIVERSAL, "prog: line 4: the programming is too long"),
        ("0\n2\n4\n", UNIVERSAL, "prog: line 2: the value is out of range: a switch takes 0 or 1"),
        ("0\n1\n16\n", UNIVERSAL, "prog: line 3: the value is out of range: a universal gate takes 0 to 15"),
        ("-1\n1\n4\n", UNIVERSAL, "prog: line 1: the value is out of range"),
        ("0\n", "C 0 1\nA 0 1 2\nO 2", "not universal"),
        ("0\n", "S 0\nC 1\nY 0 1 2\nO 2", "lists its inputs on `C`"),
        ("0\n", "C 0 1\nY 0 1 2\nA 0 1 3\nO 2", "uc: line 3: the file mixes"),
        ("0\n", "C 0 1\nY 0 1 2\nX 0 1 3\nO 2", "uc: line 3: `X` takes 4 wire ids"),
    ],
)
def test_bad_programmings_and_circuits(evaluate, programming, circuit, message):
    done = evaluate(programming, circuit=circuit)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@needs_shared
def test_public_vectors_in_the_clear_and_after_conversion(tmp_path):
    assert len(vectors(universal=True)) > 10
    for each in vectors(universal=True):
        circuit, programming = (SHARED / "circuits" / each[key] for key in ("file", "programming"))
        for to in ("aby", "bristol-fashion"):
            command("circuitgen", "convert", circuit, "--to", to, "-o", tmp_path / to)
        bits = command("circuitgen", "programming", circuit, programming).stdout.strip()
        for file, given in [
            (circuit, "programming"),
            (tmp_path / "aby", "programming"),
            (tmp_path / "bristol-fashion", "input"),
        ]:
            option = f"--programming={programming}" if given == "programming" else f"--input={bits}"
            assert (
                command("circuitgen", "eval", file, option, "--input", *each["inputs"]).stdout.strip() == each["output"]
            )


@needs_shared
@pytest.mark.parametrize("backend", BACKENDS)
def test_public_vectors_reach_the_data_owner_alone(trial, backend):
    for each in vectors(universal=True):
        circuit, programming = (SHARED / "circuits" / each[key] for key in ("file", "programming"))
        record = trial(circuit, backend, each["inputs"], programming=programming)
        assert (record["status"], record["output"], record["receivers"]) == ("ok", each["output"], [1]), record[
            "detail"
        ]
        assert sum(bool(report.get("output")) for report in record["reports"].values()) == 1


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_truth_table_on_every_input(trial, tmp_path, backend):
    pairs = [(a, b) for a in (0, 1) for b in (2, 3)]
    gates = "".join(f"U {a} {b} {4 + index}\n" for index, (a, b) in enumerate(pairs * 16))
    (tmp_path / "uc").write_text(f"C 0 1 2 3\n{gates}O {' '.join(map(str, range(4, 68)))}\n")
    (tmp_path / "prog").write_text("".join(f"{table}\n" * 4 for table in range(16)))
    record = trial(tmp_path / "uc", backend, ["0101"], programming=tmp_path / "prog")
    assert (record["status"], record["output"]) == ("ok", "".join(f"{table:04b}"[::-1] for table in range(16)))


def test_the_data_owners_process_gets_nothing_of_the_programming(trial, testbed, tmp_path, monkeypatch):
    launches, observe = [], testbed.observe
    monkeypatch.setattr(testbed, "observe", lambda launch: launches.append(launch) or observe(launch))
    (tmp_path / "uc").write_text(UNIVERSAL)
    (tmp_path / "prog").write_text("1\n0\n6\n")
    assert trial(tmp_path / "uc", "yao", ["10"], programming=tmp_path / "prog")["status"] == "ok"
    assert [role.input for role in launches[0].roles] == ["100110", "10"]
    assert not any("prog" in word.replace(str(tmp_path), "") for word in launches[0].roles[1].command[1:])


@pytest.mark.parametrize(("backend", "most_bytes"), [("sgx", 75_000), ("aby-yao", 1.03 * 24.4e6)])
def test_bytes_at_the_thesiss_largest_size(trial, backend, most_bytes):
    record = trial("universal:construction=valiant,gates=10000", backend)
    assert record["status"] == "ok" and 0.85 * most_bytes < record["payload_bytes"] < most_bytes


@pytest.mark.parametrize("construction", ["valiant", "liu"])
def test_a_hidden_function_is_still_that_function(tmp_path, construction):
    entry = {"universal": construction, "function": "adder", "bits": 8, "pad_to": 100}
    (tmp_path / "c.yaml").write_text(
        json.dumps({"name": "n", "backends": ["yao"], "networks": ["lan"], "circuits": [entry]})
    )
    circuit, draw = config.load(tmp_path / "c.yaml").workloads[0].make(tmp_path / "uc.txt"), random.Random(0)
    options = ["--programming=uc.programming", "--input=0x0203", "--print=decimal"]
    assert command("circuitgen", "eval", "uc.txt", *options, cwd=tmp_path).stdout == "5\n"
    for a, b in [(draw.getrandbits(8), draw.getrandbits(8)) for _ in range(5)]:
        assert int(circuit.case([hex(b << 8 | a)]).expected[::-1], 2) == a + b


@needs_namespaces
def test_aes_by_its_name_with_the_fips_vector(trial_command):
    inputs = ["--input=0x000102030405060708090a0b0c0d0e0f", "--input=0x00112233445566778899aabbccddeeff"]
    done = trial_command("aes128", "--backend=gmw", "--network=unshaped", *inputs)
    assert (done.returncode, "0x69c4e0d86a7b0430d8cdb78070b4c55a" in done.stdout) == (0, True), done.stderr


def test_config_entries(tmp_path):
    (tmp_path / "uc.txt").write_text(UNIVERSAL)
    (tmp_path / "prog").write_text("1\n0\n6\n")
    (tmp_path / "and.txt").write_text("S 0\nC 1\nA 0 1 2\nO 2\n")

    def names(entries):
        (tmp_path / "c.yaml").write_text(f"name: n\nbackends: [yao]\nnetworks: [lan]\ncircuits: [{entries}]")
        return [each.name for each in config.load(tmp_path / "c.yaml").workloads]

    assert names("{universal: valiant, gates: [10, 1e2]}, {function: [aes128, adder], bits: 8}") == [
        "universal:construction=valiant,gates=10",
        "universal:construction=valiant,gates=100",
        "aes128",
        "adder:bits=8",
    ]
    assert names("{file: uc.txt, programming: prog}, {universal: liu, file: and.txt}") == ["uc", "and, hidden (liu)"]
    for entry, message in [
        ("{file: uc.txt}", "needs its programming file"),
        ("{file: uc.txt, programming: and.txt}", "and.txt: line 1: the value is out of range"),
        ("{file: uc.txt, programming: prog, receivers: [0, 1]}", "party 1 has its input and output"),
        ("{function: aes128, bits: 8}", "fixed width"),
        ("{function: adder, pad_to: 8}", "only a `universal` circuit"),
        ("{universal: valiant, gates: 2}", "from 3 to"),
        ("{universal: valiant}", "'gates' is missing"),
    ]:
        with pytest.raises(UserError) as raised:
            names(entry)
        assert message in str(raised.value)
    assert config.load(config.locate("functions")).name == "functions"


@needs_shared
@pytest.mark.parametrize("construction", ["valiant", "liu"])
@pytest.mark.parametrize("file", ["bristol-old/adder_32bit.txt", "bristol-fashion/aes_128.txt"])
def test_public_circuits_keep_their_vectors_when_hidden(tmp_path, construction, file):
    options = [f"--construction={construction}", "-o", "uc", "--programming=prog"]
    assert command("circuitgen", "universal", SHARED / "circuits" / file, *options, cwd=tmp_path).returncode == 0
    for each in [each for each in vectors() if each["file"] == file][-2:]:
        done = command(
            "circuitgen", "eval", "uc", "--programming=prog", "--input", "".join(each["inputs"]), cwd=tmp_path
        )
        assert done.stdout.strip() == each["output"], done.stderr


@pytest.fixture(scope="module")
def aby_reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("aby_reader")
    subprocess.run(["cmake", "-S", ROOT / "tests/aby_reader", "-B", folder], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder / "aby_reader"


@needs_aby
@pytest.mark.parametrize("construction", ["valiant", "liu"])
def test_abys_own_reader_agrees_with_our_universal_circuits(aby_reader, tmp_path, construction):
    command("circuitgen", "function", "multiplier", "--bits=4", "-o", "f", cwd=tmp_path)
    command(
        "circuitgen", "universal", "f", f"--construction={construction}", "-o", "uc", "--programming=prog", cwd=tmp_path
    )
    for inputs in (["1011", "0111"], ["1111", "1001"]):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with ExitStack() as stack:
            for party in "01":
                arguments = ["timeout", "60", aby_reader, party, str(port), "uc", "prog", "".join(inputs)]
                client = stack.enter_context(
                    subprocess.Popen(arguments, cwd=tmp_path, stdin=PIPE, stdout=PIPE, text=True)
                )
                stack.callback(client.terminate)
            expected = command(
                "circuitgen", "eval", "f", "--input", inputs[0], "--input", inputs[1], cwd=tmp_path
            ).stdout
            assert client.stdout.readline() == expected != ""


@pytest.mark.parametrize("construction", ["valiant", "liu"])
def test_a_function_without_gates_still_makes_a_universal_circuit(tmp_path, construction):
    (tmp_path / "f").write_text("S 0\nO 0 0\n")
    command(
        "circuitgen", "universal", "f", f"--construction={construction}", "-o", "uc", "--programming=prog", cwd=tmp_path
    )
    assert command("circuitgen", "eval", "uc", "--programming=prog", "--input=1", cwd=tmp_path).stdout == "11\n"
    assert (tmp_path / "prog").stat().st_mode & 0o077 == 0
