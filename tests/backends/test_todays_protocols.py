"""Today's protocols in the built-in engine, through whole trials."""

import pytest
from conftest import demand_of

from bench2pc import backends
from bench2pc.base.networks import Shape

RIVALS = [
    ("gmw-silent", {}),
    ("yao-authenticated", {}),
    ("yao-three-halves", {}),
    ("yao-three-halves", {"schedule": "stream"}),
    ("yao", {"schedule": "stream"}),
]


def right(record):
    assert record["status"] == "ok", record["detail"]
    return record


@pytest.mark.parametrize(("backend", "options"), RIVALS)
def test_each_repeats_a_batch_of_a_real_function(trial, backend, options):
    record = right(trial("aes128", backend, batch=3, evaluations=3, **options))
    assert record["steady_ms"] and (record["setup_ms"] == 0) == bool(options)


@pytest.mark.parametrize(("backend", "options"), RIVALS[2:])
def test_a_small_circuit_takes_one_and_a_half_round_trips(trial, backend, options):
    """That it takes no longer is a target of `make benchmarks ONLY=links`."""
    record = right(trial("adder:bits=8", backend, shape=Shape(10**9, 0.2), **options))
    costs = backends.built_in()[backend].with_options(options).costs
    assert record["total_ms"] >= 300 and costs.round_trips(demand_of(record)) == 1.5


@pytest.mark.parametrize(
    ("backend", "options", "rounds"),
    [
        ("sgx", {}, 2),
        ("yao", {}, 3),
        ("yao-three-halves", {}, 3),
        ("yao-three-halves", {"schedule": "stream"}, 3),
        ("gmw", {}, 2 + 2),
        ("gmw-silent", {}, 2 + 2),
        ("yao-authenticated", {}, 5),
        pytest.param("polytune", {}, 4, marks=pytest.mark.slow),
    ],
)
def test_every_view_of_a_rust_role_is_a_span_of_its_own(trial, backend, options, rounds):
    record = right(trial("sequential:kind=and,gates=2", backend, shape=Shape(10**9, 0.1), views=None, **options))
    assert (record.get("derived"), record["online_rounds"]) == (None, rounds)
    # A full stock of OTs makes a setup cheaper than the first.
    spared = record["payload_bytes"] - record["setup_payload_bytes"] - record["online_payload_bytes"]
    assert spared > 0 if backend in ("gmw-silent", "yao-authenticated") else spared == 0
    has_setup = backend != "sgx" and not options
    assert [record[name] >= 50 for name in ("setup_ms", "first_setup_ms")] == [has_setup] * 2


@pytest.mark.parametrize(
    "backend", ["yao-three-halves", "gmw", "yao-authenticated", pytest.param("polytune", marks=pytest.mark.slow)]
)
def test_a_batch_of_universal_circuits_pauses(trial, backend):
    record = right(trial("universal:construction=liu,gates=20", backend, batch=3, views=["online"]))
    assert record.get("derived") is None


@pytest.mark.slow
def test_polytunes_security_counts_the_hashes_of_its_ots(trial):
    """One OT for each input and AND, 15 more for each AND, and 160 for the checks of each of two batches."""
    record = right(trial("sequential:kind=and,gates=100", "polytune"))
    assert record["reports"]["garbler"]["metrics"]["fixed_key_hashes"] == 2 + 16 * 100 + 2 * 160
    assert record["security_bits"] == 117


def test_further_bytes_of_silent_gmw_have_their_share_of_a_refill(trial):
    record = right(trial("aes128", "gmw-silent", evaluations=2))
    # Two rows of trees take the place of SoftSpoken's OTs, and 71 rows follow every 1,099.
    trees = 2 * 704 * (1 + 71 / 1099)
    assert record["steady_payload_bytes"] == pytest.approx(record["payload_bytes"] - 12800 * 15 / 8 + trees, abs=1)


def test_an_and_takes_197_bits_and_a_switch_16_bytes(trial):
    small, large = (right(trial(f"sequential:kind=and,gates={n}", "yao-three-halves")) for n in (8, 8008))
    assert large["payload_bytes"] - small["payload_bytes"] == 1000 * 197
    hidden = "universal:construction=valiant,gates=300"
    ours, thesis = (right(trial(hidden, name))["payload_bytes"] for name in ("yao-three-halves", "yao"))
    assert ours < 0.4 * thesis


@pytest.mark.parametrize(
    ("workload", "backend", "options", "most"),
    [
        ("aes128", "gmw-silent", {}, 70_000),
        ("wide:kind=and,gates=10000", "yao-three-halves", {"schedule": "stream"}, 330_000),
    ],
)
def test_a_small_circuit_pays_little_for_its_ots_from_cold(trial, workload, backend, options, most):
    assert right(trial(workload, backend, views=["cold"], **options))["cold_payload_bytes"] <= most
