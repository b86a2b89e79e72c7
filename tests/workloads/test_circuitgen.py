import json

import pytest
from conftest import SHARED, command, needs_shared, vectors


def evaluate(path, inputs):
    return command("circuitgen", "eval", path, *(f"--input={bits}" for bits in inputs)).stdout.strip()


@needs_shared
def test_every_public_vector():
    assert len(vectors()) > 100
    assert [
        each for each in vectors() if evaluate(SHARED / "circuits" / each["file"], each["inputs"]) != each["output"]
    ] == []


@needs_shared
@pytest.mark.parametrize("to", ["aby", "bristol-fashion"])
def test_converted_public_circuits_keep_their_vectors(to, tmp_path):
    for each in {each["file"]: each for each in vectors()}.values():
        assert (
            command(
                "circuitgen", "convert", SHARED / "circuits" / each["file"], "--to", to, "-o", tmp_path / "c"
            ).returncode
            == 0
        )
        first, *rest = each["inputs"]
        inputs = [first, "".join(rest)] if to == "aby" and rest else each["inputs"]
        assert evaluate(tmp_path / "c", inputs) == each["output"], each["file"]


def test_generate_then_stats(tmp_path):
    arguments = ["generate", "--structure", "parallel", "--kind", "mixed", "--gates", "1e4", "-o"]
    for name in ("a b é", "again"):
        command("circuitgen", *arguments, name, cwd=tmp_path)
    assert (tmp_path / "a b é").read_bytes() == (tmp_path / "again").read_bytes()
    stats = json.loads(command("circuitgen", "stats", tmp_path / "again", "--json").stdout)
    assert [stats[key] for key in ("inputs", "outputs", "gates", "and_gates", "and_depth")] == [2, 100, 10000, 5000, 50]


def test_a_malformed_circuit_names_file_line_and_cause_and_costs_no_output_file(tmp_path):
    (tmp_path / "bad.aby").write_text("S 0\nC 1\nA 0 7 2\nO 2\n")
    (tmp_path / "out").write_text("precious")
    done = command("circuitgen", "convert", "bad.aby", "--to", "aby", "-o", "out", cwd=tmp_path)
    assert done.returncode == 2
    assert "bad.aby: line 3: wire 7 is undefined" in done.stderr
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize(
    ("inputs", "cause"), [(["1"], "takes 2 inputs"), (["1", "11"], "[1, 2] bits"), (["1", "2"], "0 nor 1")]
)
def test_wrong_inputs(inputs, cause, tmp_path):
    (tmp_path / "and").write_text("S 0\nC 1\nA 0 1 2\nO 2\n")
    done = command("circuitgen", "eval", tmp_path / "and", *(f"--input={bits}" for bits in inputs))
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
