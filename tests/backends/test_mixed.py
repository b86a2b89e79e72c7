"""Our own mixed protocol in whole trials. The engine's tests have its edges, and what its messages must not show."""

import random

import pytest
import random_numpy
import random_plans

from bench2pc.workloads import plans
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.circuits import Seats


def written(folder, body, size=1000, dtype="uint32"):
    inputs = f"{{name: rng.integers(100, size={size}, dtype='{dtype}') for name in 'ab'}}"
    text = f"import numpy as np\ndef inputs(rng, n=1):\n    return {inputs}\ndef function(a, b):\n    {body}\n"
    (folder / "mine.py").write_text(text)
    return folder / "mine.py"


@pytest.mark.parametrize("name", FILES)
def test_an_application_is_right_with_and_without_a_barrier(trial, name):
    record = trial(name, "mixed", views=("first", "online"))
    assert record["status"] == "ok", record["detail"]
    assert record["setup_payload_bytes"] > 0


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 30))])
def test_a_random_plan_of_a_random_function_gives_what_numpy_does(trial, tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    (tmp_path / "mine.py").write_text(random_numpy.file(seed, chance.sample(random_numpy.STATEMENTS, 60))[0])
    monkeypatch.setattr(plans, "make", random_plans.maker(seed))
    seats = Seats(tuple(chance.choices((0, 1), k=18)), chance.choice([(0, 1), (0,), (1,)]))
    batch, views = chance.choice([1, 1, 3, 67]), ("first", "online")
    record = trial(tmp_path / "mine.py", "mixed", seats=seats, batch=batch, views=views)
    assert record["status"] == "ok", record["detail"]


@pytest.mark.parametrize(("workload", "batch"), [("gcd", 1), ("neural-network", 2), ("biometric-matching", 64)])
def test_each_view_is_measured(trial, workload, batch):
    record = trial(workload, "mixed", batch=batch, evaluations=3, views=("cold", "first", "further", "online"))
    assert (record["status"], record.get("derived")) == ("ok", None), record["detail"]
    assert record["steady_payload_bytes"] <= record["payload_bytes"] < record["cold_payload_bytes"]
    assert record["setup_payload_bytes"] > record["online_payload_bytes"] > 0


@pytest.mark.parametrize(
    ("body", "most"),
    [
        ("return (a + b) @ (a - b)", 170),
        ("return ((a + b) ** 2).sum(dtype='u4')", 85),
        ("return a @ b", 85),
        ("return (a + b).astype('u1') @ (a - b).astype('u1')", 23),
        ("return (a * a + np.sort(b) // 3).sum(dtype='u4')", 0.001),
    ],
)
def test_a_product_sends_only_the_cross_terms_and_bits_that_it_needs(trial, tmp_path, body, most):
    record = trial(written(tmp_path, body, 50_000), "mixed", sharing="arithmetic+boolean")
    assert (record["status"], record["cold_payload_bytes"] / 50_000 <= most) == ("ok", True), record["detail"]


def test_the_hashes_of_a_matrix_product_count_against_its_security(trial, tmp_path):
    record = trial(written(tmp_path, "return a @ b", (64, 64)), "mixed")
    assert record["security_bits"] == 128 - (64**3 * 32 // 2 - 1).bit_length()


@pytest.mark.parametrize(
    ("sharing", "step", "fewest"),
    [
        ("yao", "np.minimum(x, b) ^ a", 3),
        ("boolean", "(x + b) ^ (x >> 1)", 8),
        ("arithmetic+yao", "(x + a) * (x - b)", 12),
    ],
)
def test_memory_does_not_grow_with_the_tables_and_ots_that_are_used_up(trial, tmp_path, sharing, step, fewest):
    """Where it needs many OTs, even the shorter run has Ferret's large instances."""

    def run(repeats):
        body = f"x = a + b\n    for _ in range({repeats}):\n        x = {step}\n    return x"
        return trial(written(tmp_path, body, 4096), "mixed", sharing=sharing)

    short, long = run(fewest), run(4 * fewest)
    assert long["payload_bytes"] > 2.5 * short["payload_bytes"]
    assert long["peak_rss_bytes"] < short["peak_rss_bytes"] + (4 << 20)
