"""A user's NumPy file: how it is read, what is refused, and the inputs and right outputs that it gives."""

import json
import pickle
import sys

import pytest
from conftest import ROOT, command

from bench2pc.base import programs
from bench2pc.base.errors import UserError
from bench2pc.config.workload_text import parse_workload
from bench2pc.workloads.circuits import Seats

NEAREST = ROOT / "examples/nearest/nearest.py"
DRAW = "def inputs(rng, n=2):\n    return {'a': rng.integers(9, size=n), 'b': rng.integers(9, size=n)}\n"
ADD = "def function(a, b):\n    return a + b\n"


@pytest.fixture
def read(tmp_path):
    def workload(text, keys="", name="mine.py"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else f"import numpy as np\n{text}".encode())
        return parse_workload(f"{path}:{keys}".rstrip(":"))

    return workload


def made(workload, folder, form="words"):
    return workload.in_form(form).make(folder / f"{form}.txt")


def test_all_forms_have_one_program_and_the_same_inputs(tmp_path):
    workload = parse_workload(f"{NEAREST}:n=3")
    assert (workload.name, [each.form for each in workload.forms]) == ("nearest:n=3", ["words", "size", "depth"])
    words, size, depth = files = [made(workload, tmp_path, each.form) for each in workload.forms]
    assert {each.labels["program_hash"] for each in workload.forms} == {words.stats.hash}
    assert {each.program.read_text() for each in files} == {words.path.read_text()}
    assert size.stats.and_gates < depth.stats.and_gates and size.stats.and_depth > depth.stats.and_depth
    assert len({each.seeded_case(7, 1, batch=2) for each in files}) == 1
    assert len({words.seeded_case(seed, repetition) for seed in (0, 1) for repetition in (0, 1)}) == 4
    assert words.seeded_case(7, 1, batch=2).inputs[:2] == words.seeded_case(7, 1).inputs
    for each in files:
        case = each.case(["sample=1,2,3,4", "database=9,9,9,9,1,2,3,7,0,0,0,0"])
        assert int(case.expected[::-1], 2) == 9


def test_groups_follow_the_arguments_and_elements_have_their_least_bit_first(read, tmp_path):
    text = """
def inputs(rng):
    return {"late": np.array([[1, -2], [3, 4]], ">i2").T, "flag": rng.random() < 0.5, "unused": 1}
def function(unused, flag, late):
    return {"first": late[0, 1], "not": ~flag}
"""
    circuit = made(read(text), tmp_path)
    assert circuit.stats.input_groups == (64, 1, 64) and circuit.seats == Seats((0, 0, 1))
    case = circuit.seeded_case(0, 0)
    assert case.inputs[2] == "".join(f"{each % 2**16:016b}"[::-1] for each in (1, 3, -2, 4))
    assert case.expected == "1100000000000000" + "10"[int(case.inputs[1])]


def test_parameters_have_their_defaults_types_and_reach_the_function_too(read, tmp_path):
    text = """
def inputs(rng, n=2, top=1, share=0.5, signed=False, kind="7"):
    assert (type(share), type(signed), type(kind)) == (float, bool, str)
    return {"a": rng.integers(9, size=n)}
def function(a, n, top, offset=0):
    return a[:top] * 0 + n + offset
"""
    workload = read(text, "top=2,offset=-1e3,share=1,signed=true,kind=8")
    assert workload.name == "mine:top=2,offset=-1000,share=1.0,signed=True,kind=8"
    assert workload.labels["parameters"] == {"n": 2, "top": 2, "offset": -1000, "share": 1, "signed": True, "kind": "8"}
    again = pickle.loads(pickle.dumps(workload))
    assert made(again, tmp_path).seeded_case(0, 0).expected == 2 * f"{-998 % 2**64:064b}"[::-1]


@pytest.mark.parametrize(
    ("text", "keys", "said"),
    [
        (DRAW, "", "does not define `function`"),
        (ADD, "", "does not define `inputs`"),
        (DRAW + "def function(a, b)\n", "", "line 4: expected ':'"),
        ("import no_such_module\n", "", "line 2: ModuleNotFoundError"),
        ("raise SystemExit(3)\n", "", "line 2: SystemExit: 3"),
        (b"\xff\xfe" + (DRAW + ADD).encode("utf-16-le"), "", "mine.py"),
        (ADD + "def inputs(): pass\n", "", "must take NumPy's random generator"),
        (ADD + "def inputs(rng): return 1, 2\n", "", "must return a dictionary"),
        (ADD + DRAW.replace("rng.integers", "np.random.randint").replace("9", "2**60"), "", "two results for one seed"),
        (ADD + DRAW.replace("rng.integers", "np.random.default_rng(1).integers"), "", "same result for every seed"),
        (ADD + DRAW.replace("size=n", "size=(rng.integers(1, 99), 1)", 1), "", "the same for every seed"),
        (ADD + DRAW.replace("integers(9, ", "random("), "", "the input a is of float64"),
        (ADD + DRAW.replace("'b'", "'c'"), "", "`inputs` gives 'c', but `function` has no argument"),
        (DRAW + "def function(a, b, c): return a\n", "", "takes 'c', which is neither"),
        (DRAW + "def function(a, b): a + b\n", "", "the function returns nothing"),
        (DRAW + "def function(a, b): return 'yes'\n", "", "the output result is a str"),
        (DRAW.replace("n=2", "n") + ADD, "", "the parameter n has no default"),
        (DRAW + ADD, "m=3", "has no parameter 'm'. It has n"),
        (DRAW + ADD, "a=3", "has no parameter 'a'"),
        (DRAW + ADD, "n=many", "n=many: expected a whole number"),
        (DRAW + ADD, "n=1,024", "a comma in a number"),
        (DRAW + ADD, "n=0", "so it is empty"),
        (DRAW + ADD, "n=-1", "line 3: ValueError: negative dimensions"),
        (DRAW + ADD, "n=1e5", "mine.py: the program has 12800000 input bits, and the limit is"),
        (DRAW + ADD, "optimise=speed", "expected size, depth or best"),
    ],
    ids=lambda each: str(each)[-30:],
)  # fmt: skip
def test_a_faulty_file_is_refused_with_the_cause(read, text, keys, said):
    with pytest.raises(UserError) as refusal:
        read(text, keys)
    assert said in str(refusal.value)


def test_a_file_from_windows_is_the_same_function(read):
    text = "# Größe\n" + DRAW + ADD
    saved = [b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(), b"# coding: latin-1\n" + text.encode("latin-1")]
    assert {read(each).source.identity() for each in saved} == {read(text).source.identity()}


def test_the_identity_changes_with_what_is_computed_and_with_what_is_drawn(read):
    texts = [DRAW + ADD, DRAW + ADD.replace("+", "-"), DRAW.replace("9", "99") + ADD]
    assert len({read(each).source.identity() for each in texts}) == 3


def test_each_folder_has_its_own_modules_and_a_refusal_names_them(read, tmp_path):
    text = DRAW + "def function(a, b):\n    import helper\n    return helper.both(a, b)\n"
    for folder, operator in enumerate("+*/"):
        (tmp_path / str(folder)).mkdir()
        (tmp_path / f"{folder}/helper.py").write_text(f"def both(a, b):\n    return a {operator} b\n")
    found = [read(text, name=f"{folder}/mine.py") for folder in (0, 1)]
    assert [int(made(each, tmp_path).case(["a=3,0", "b=4,0"]).expected[::-1], 2) for each in found] == [7, 12]
    with pytest.raises(UserError, match=r"2/helper\.py: line 2: this gives float64"):
        read(text, name="2/mine.py")
    assert "helper" not in sys.modules and not list(tmp_path.rglob("__pycache__"))


def test_a_run_keeps_the_text_and_notices_a_change_in_what_that_reads(read, tmp_path):
    (helper := tmp_path / "helper.py").write_text("STEP = 1")
    planned = pickle.dumps(read("from helper import STEP\n" + DRAW + ADD.replace("+ b", "+ b + STEP")))
    (tmp_path / "mine.py").unlink()
    assert int(made(pickle.loads(planned), tmp_path).case(["a=3,0", "b=4,0"]).expected[:64][::-1], 2) == 8
    helper.write_text("STEP = 2")
    with pytest.raises(UserError, match="computes something else than when the run began"):
        made(pickle.loads(planned), tmp_path)


@pytest.mark.parametrize("form", ["words", "size"])
def test_a_program_that_numpy_contradicts_is_never_made(read, tmp_path, form):
    workload = read(DRAW + ADD.replace("+ b", "+ b + isinstance(a, np.ndarray)"))
    with pytest.raises(UserError, match="NumPy and the traced program give different outputs"):
        made(workload, tmp_path, form)


def test_the_trace_command_writes_a_program_and_keeps_prints_out_of_its_output(read, tmp_path):
    read("print('loaded')\n" + DRAW + ADD + "if __name__ == '__main__':\n    raise SystemExit(1)\n")
    done = command("bench2pc", "trace", "mine.py:n=3", "-o", "program.json", "--json", cwd=tmp_path)
    said = json.loads(done.stdout)
    assert (done.stderr, said["inputs"], said["outputs"]) == ("loaded\n", {"a": 192, "b": 192}, {"result": 192})
    stats = json.loads(programs.run("circuitgen", "stats", "--json", tmp_path / "program.json"))
    assert stats["hash"] == said["program_hash"]
    for words, refusal in ((["aes128"], "is no NumPy function"), (["mine.py", "-o", "mine.py"], "a program is JSON")):
        done = command("bench2pc", "trace", *words, cwd=tmp_path)
        assert done.returncode == 2 and refusal in done.stderr
