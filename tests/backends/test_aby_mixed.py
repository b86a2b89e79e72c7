"""ABY in all three sharings: its traps, and plans that no planner would choose."""

import contextlib
import os
import random
import subprocess
import sys

import pytest
import random_numpy
import random_plans
from conftest import needs_aby

from bench2pc.workloads import plans
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.circuits import Seats

pytestmark = needs_aby


@pytest.mark.parametrize("name", FILES)
def test_an_application_is_right_and_its_plan_is_in_the_record(trial, name):
    record = trial(name, "aby-mixed")
    assert record["status"] == "ok", record["detail"]
    products = record["plan"]["units"].get("product_bit", 0) // int(record["plan"]["letters"].partition(":")[0])
    assert record["reports"]["client"]["metrics"]["aby_products"] == products


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 60))])
def test_a_random_plan_of_a_random_function_gives_what_numpy_does(trial, tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    (tmp_path / "mine.py").write_text(random_numpy.file(seed, chance.sample(random_numpy.STATEMENTS, 60))[0])
    monkeypatch.setattr(plans, "make", random_plans.maker(seed))
    seats = Seats(tuple(chance.choices((0, 1), k=18)), chance.choice([(0, 1), (0,), (1,)]))
    record = trial(tmp_path / "mine.py", "aby-mixed", seats=seats, batch=chance.choice([1, 1, 3, 67]), timeout_s=40)
    assert record["status"] == "ok", record["detail"]


def test_the_garbler_has_keys_for_a_conversion_that_follows_many_from_boolean_sharing(trial, tmp_path, monkeypatch):
    """Stock ABY would read 16 MB past the end of its keys here. A little past it, the output is still right."""
    inputs = "def inputs(rng): return {name: rng.integers(2**32, size=2**15, dtype='u4') for name in 'ab'}"
    (tmp_path / "mine.py").write_text(f"{inputs}\ndef function(a, b): return (a ^ b).max() * b[0] < a[0]\n")
    monkeypatch.setattr(plans, "make", random_plans.maker(2, xor="b", maximum="y", multiply="a", less="y", cast="b"))
    record = trial(tmp_path / "mine.py", "aby-mixed")
    assert (record["status"], record["plan"]["units"]["boolean_to_yao"]) == ("ok", 2**20), record["detail"]


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"security_bits": 80}])
def test_each_view_and_option(trial, options):
    views = ("cold", "first", "further", "online")
    record = trial("biometric-matching", "aby-mixed", batch=2, evaluations=3, views=views, **options)
    assert (record["status"], record.get("derived")) == ("ok", None), record["detail"]
    assert record["steady_payload_bytes"] == pytest.approx(record["payload_bytes"], rel=0.01)
    assert record["setup_payload_bytes"] > 4 * record["online_payload_bytes"] > 0


@contextlib.contextmanager
def busy_cores():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.mark.parametrize("machine", [contextlib.nullcontext, busy_cores])
@pytest.mark.parametrize("runs", [12, pytest.param(250, marks=pytest.mark.slow)])
def test_products_are_right_in_every_run(trial, machine, runs):
    """Without the runner's workaround, about one run in six is wrong."""
    with machine():
        records = [trial("inner-product:n=1000", "aby-mixed", views=("first",)) for _ in range(runs)]
    assert {(each["status"], each["sharings"]) for each in records} == {("ok", "arithmetic, ring 32")}
