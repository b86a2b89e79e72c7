"""`api.benchmark` on a pair of functions that live in a notebook."""

import importlib
import json
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from conftest import ROOT, needs_namespaces

from bench2pc import api, backends, config
from bench2pc.workloads.circuits import Seats

CELL = """
import json
import numpy as np
from bench2pc import api
from beside import LIMIT

WEIGHTS = np.array([3, 1, 2], np.uint8)

def score(rows):
    out = np.zeros(len(rows), np.uint8)
    for place, row in enumerate(rows):
        out[place] = row @ WEIGHTS
    return out

def winners(ours, theirs):
    return np.count_nonzero(score(ours + theirs) > LIMIT)

draw = lambda rng, n=1: {name: rng.integers(9, size=(n, 3), dtype=np.uint8) for name in ("ours", "theirs")}
networks = {"near": ("1 Gbit/s", "1 ms")}
found = api.benchmark(
    winners, draw, parameters={"n": 2}, backends=["sgx-words", "yao"], networks=networks, repetitions=1, views="first"
)
print(json.dumps([[each[key] for key in ("circuit", "form", "status")] for each in found.records]))
"""


def inputs(rng, n=2):
    return {"a": rng.integers(9, size=n), "b": rng.integers(9, size=n)}


@pytest.fixture
def unmeasured(monkeypatch):
    monkeypatch.setattr(api, "run", lambda path, _: config.load(path))


@pytest.mark.slow
@needs_namespaces
def test_functions_go_from_main_to_results_with_their_globals_and_helpers(tmp_path):
    (tmp_path / "beside.py").write_text("LIMIT = 40")
    done = subprocess.run([sys.executable, "-c", CELL], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert {tuple(each[:2]) for each in found} == {("winners:n=2", form) for form in ("words", "size", "depth")}
    assert {each[2] for each in found} <= {"ok", "disturbed"}


def test_it_has_every_key_of_an_entry_and_by_default_the_backends_on_words_too(unmeasured):
    keys = {"owners": {"a": 1, "b": 0}, "receivers": (1,), "batch": range(1, 3), "optimise": "depth"}
    made = api.benchmark(lambda a, b: a * b, inputs, parameters={"n": 2 ** np.arange(2)}, **keys)
    assert [each.name for each in made.workloads] == [f"lambda:n={n},optimise=depth" for n in (1, 2)]
    assert {(each.seats, each.batches) for each in made.workloads} == {(Seats((1, 0), (1,)), (1, 2))}
    on_words = {name for name, each in backends.built_in().items() if "words" in each.scope.accepts}
    assert {each.name for each in made.backends} == {"sgx", "yao", "gmw", "aby-yao", "aby-gmw", "sgx-words", *on_words}


@pytest.mark.parametrize(
    ("circuit", "keys", "names"),
    [
        ("gcd:n=2,optimise=size", {}, ["gcd:n=2,optimise=size"]),
        (ROOT / "examples/nearest/nearest.py", {"parameters": {"n": [1, 2]}}, ["nearest:n=1", "nearest:n=2"]),
        (ROOT / "examples/auction/auction.v", {"parameters": {"BIDS": 1}, "circuit_name": "one"}, ["one"]),
        ("adder", {"bits": [4, 8]}, ["adder:bits=4", "adder:bits=8"]),
        ("adder:bits=4", {"universal": "liu", "pad_to": 99}, ["adder:bits=4, hidden (liu,pad_to=99)"]),
    ],
)
def test_the_keys_go_with_any_circuit(unmeasured, circuit, keys, names):
    assert [each.name for each in api.benchmark(circuit, **keys).workloads] == names


def test_a_function_may_come_from_a_module_of_its_own_name(unmeasured, monkeypatch, tmp_path):
    (tmp_path / "product.py").write_text("def product(a, b):\n    return a * b\n")
    monkeypatch.syspath_prepend(tmp_path)
    made = api.benchmark(importlib.import_module("product").product, inputs)
    # The steps of a run have not imported it.
    del sys.modules["product"]
    program = pickle.loads(pickle.dumps(made.workloads[0])).in_form("words").make(tmp_path / "program.json")
    del sys.modules["product"]
    assert int(program.case(["a=3,0", "b=4,0"]).expected[::-1], 2) == 12


def test_a_refusal_names_the_users_line_and_no_file_of_ours(unmeasured):
    def larger(a, b):
        return a if a[0] > b[0] else b

    with pytest.raises(api.UserError) as refusal:
        api.benchmark(larger, inputs)
    line = larger.__code__.co_firstlineno + 1
    assert str(refusal.value).startswith(f"{__file__}: line {line}: a branch depends on a secret")
    with pytest.raises(api.UserError, match=r"^larger has no parameter 'm'"):
        api.benchmark(larger, inputs, parameters={"m": 1})
    with pytest.raises(api.UserError, match=r"^unknown key 'owner'"):
        api.benchmark(larger, inputs, owner=[0, 1])
    with pytest.raises(api.UserError, match="needs a second one that draws its inputs"):
        api.benchmark(larger)
    lock = threading.Lock()
    with pytest.raises(api.UserError, match="cannot be handed to another process"):
        api.benchmark(lambda a, b: lock and a, inputs)


def test_networks_are_given_as_in_a_config(tmp_path):
    given = {"backends": ["sgx-words"], "repetitions": 1, "views": "first", "directory": tmp_path}
    made = api.benchmark("gcd", networks=["lan"], **given)
    assert set(made.trials()["network"]) == {"lan"}
    for wrong in (["dsl"], {"dsl": ("50 Mbit/s",)}, 5):
        with pytest.raises(api.UserError, match="networks"):
            api.benchmark("gcd", networks=wrong, **given)
