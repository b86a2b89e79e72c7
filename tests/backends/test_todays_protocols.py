"""Today's protocols in the built-in engine, through whole trials."""

import pytest
from conftest import demand_of

from bench2pc import backends
from bench2pc.base.networks import Shape

RIVALS = [
    ("gmw-silent", {}),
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


@pytest.mark.parametrize(("backend", "options"), RIVALS[1:])
def test_a_small_circuit_takes_one_and_a_half_round_trips(trial, backend, options):
    """That it takes no longer is a target of `make benchmarks ONLY=links`."""
    record = right(trial("adder:bits=8", backend, shape=Shape(10**9, 0.2), **options))
    costs = backends.built_in()[backend].with_options(options).costs
    assert record["total_ms"] >= 300 and costs.round_trips(demand_of(record)) == 1.5


def test_an_and_takes_197_bits_and_a_switch_16_bytes(trial):
    small, large = (right(trial(f"sequential:kind=and,gates={n}", "yao-three-halves")) for n in (8, 8008))
    assert large["payload_bytes"] - small["payload_bytes"] == 1000 * 197
    hidden = "universal:construction=valiant,gates=300"
    ours, thesis = (right(trial(hidden, name))["payload_bytes"] for name in ("yao-three-halves", "yao"))
    assert ours < 0.4 * thesis


def test_iknp_is_cheaper_below_the_size_that_the_caveat_names(trial):
    def all_bytes(backend, gates):
        record = right(trial(f"parallel:kind=and,gates={gates}", backend))
        return record["payload_bytes"] + record["one_time_payload_bytes"], record.get("caveat")

    (below, caveat), (above, _) = (all_bytes("gmw-silent", side**2) for side in (191, 195))
    assert "37,000" in caveat and all_bytes("gmw", 191**2)[0] < below and above < all_bytes("gmw", 195**2)[0]
