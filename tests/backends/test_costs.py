"""A backend's traffic for the dry run, and its lower bound: from its layout, or as its entry states them."""

import json
import math
import statistics

import pytest
from conftest import ROOT, demand_of, toy_backend

from bench2pc import backends, studies
from bench2pc.backends import Backend
from bench2pc.base.networks import PROFILES, Shape
from bench2pc.pipeline import estimate
from bench2pc.records import stored, traits
from bench2pc.records.traffic import Sizes

WAN = PROFILES["wan"].shape
MILLION = Sizes(10**6, 10**6, 1000, (1, 1), 1000)
LAYOUT = {"steps": {"end1": {"sender": "server", "bytes": "10 * and_gates"}, "end0": "end1"}}
WITH_LAYOUTS = [name for name, backend in backends.built_in().items() if "layout" in backend.traits]


def costs(**keys):
    return Backend.from_entry(toy_backend() | keys).costs


def test_no_built_in_entry_states_its_traffic_twice():
    for entry in (traits.built_in_entries()[name] for name in WITH_LAYOUTS):
        for keys in (entry, *entry.get("when", ())):
            assert "lower_bound" not in keys, entry["name"]
            assert not keys.get("cost", {}).keys() & {"round_trips", "round_trips_per_layer", "bytes_per_and"}


def test_a_layout_gives_the_bound_without_headers_and_the_estimate_with_them_and_slow_start():
    own = costs(layout=LAYOUT)
    assert own.least_s(MILLION, WAN) == pytest.approx(0.05 + 0.8) and own.least_s(MILLION, None) == 0
    assert own.expected(MILLION, WAN).total_ms > 50 + 800 * 1514 / 1448 + 300


@pytest.mark.parametrize("layout", [{}, {"layout": LAYOUT}])
def test_what_an_entry_states_holds_with_a_layout_or_without(layout):
    own = costs(cost={"bytes_per_and": 100}, lower_bound={"round_trips_per_layer": 0.5, "bytes_per_and": 1}, **layout)
    assert own.expected(MILLION, WAN).total_ms == pytest.approx(200 + 8000)
    assert own.least_s(MILLION, WAN) == pytest.approx(50 + 0.08)


@pytest.mark.parametrize(
    "keys", [{}, {"layout": LAYOUT, "lower_bound": {}}, {"layout": {"steps": {"end0": "1 / 0", "end1": 1}}}]
)
def test_no_cell_is_skipped_without_a_bound_or_by_a_layout_that_fails(keys):
    assert costs(**keys).least_s(MILLION, WAN) == 0


@pytest.mark.parametrize(
    ("name", "options", "seconds"),
    [
        ("gmw", {}, 50.15 + 1.3),
        ("aby-yao", {}, 0.25 + 2.56),
        ("aby-yao", {"security_bits": 112}, 0.25 + 2.24),
        ("aby-yao", {"security_bits": 80}, 0.25 + 1.6),
    ],
)
def test_the_bound_is_rounds_and_bytes_alone(name, options, seconds):
    own = backends.built_in()[name].with_options(options).costs
    assert own.least_s(MILLION, WAN) == pytest.approx(seconds, abs=0.06)


def test_the_layout_of_silent_ot_has_the_engines_own_parameters():
    sets = json.loads((ROOT / "engine/src/ot/ferret/sets.json").read_text())
    assert backends.built_in()["gmw-silent"].traits["layout"]["steps"]["sets"] == sets
    assert 'include!("sets.json")' in (ROOT / "engine/src/ot/ferret/sets.rs").read_text()


@pytest.fixture(scope="module")
def measured():
    """Every ok trial of a circuit in the reference runs, with its backend and sizes."""
    found = []
    for path in stored.REFERENCE.rglob("trials.jsonl.gz"):
        for record in stored.load(path.parent):
            if record["status"] == "ok" and not record.get("study"):
                words = (word.partition("=") for word in (record.get("variant") or "").split(", "))
                options = {key: int(value) if value.isdigit() else value for key, _, value in words if value}
                backend = studies.known_backends()[record["backend"]].with_options(options)
                found.append((record, backend, demand_of(record)))
    on_gates = (name for name in WITH_LAYOUTS if not traits.takes_only_words(traits.built_in_entries()[name]))
    assert {backend.name for _, backend, _ in found} >= set(on_gates)
    return found


def test_no_reference_trial_beats_its_bound(measured):
    for record, backend, sizes in measured:
        # A link is calibrated to within a few percent.
        assert 1e3 * backend.costs.least_s(sizes, Shape.of_row(record)) <= 1.03 * record["total_ms"], record


def test_the_estimates_are_within_a_factor_of_the_reference(measured):
    times = [
        estimate.trial_s(backend.costs, sizes, Shape.of_row(record)) * 1e3 / record["wall_ms"]
        for record, backend, sizes in measured
        if backend.name in WITH_LAYOUTS and record.get("evaluations", 1) == 1
    ]
    assert 0.8 < statistics.median(times) < 1.25 and statistics.mean(abs(math.log(each)) for each in times) < 0.3


def test_the_estimate_of_memory_is_at_least_half_of_the_reference():
    for record in (each for each in stored.load(stored.REFERENCE) if each["status"] == "ok"):
        expected = estimate.memory_bytes(backends.built_in()[record["backend"]], demand_of(record))
        assert expected > 0.5 * sum(record["role_peak_rss_bytes"].values()), record


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in WITH_LAYOUTS),
        *((name, {"schedule": "stream"}) for name in ("yao", "yao-three-halves")),
        *((name, {"security_bits": bits}) for name in ("aby-yao", "aby-gmw") for bits in (112, 80)),
        *((name, {"threads": 4}) for name in ("aby-yao", "aby-gmw")),
    ],
    ids=str,
)
def test_no_option_beats_its_bound_or_changes_the_bytes_unknown_to_its_layout(trial, name, options):
    record = trial("multiplier:bits=16", name, shape=(shape := Shape(2_000_000, 0.02)), **options)
    own, sizes = backends.built_in()[name].with_options(options).costs, demand_of(record)
    assert 1e3 * own.least_s(sizes, shape) <= record["total_ms"]
    # Each of ABY's threads pads its own OTs, and GMW rounds each layer up to bytes.
    slack = {"rel": 0.5 if "threads" in options else 0.005, "abs": sizes.and_depth}
    assert own.expected(sizes, shape).payload_bytes == pytest.approx(record["payload_bytes"], **slack)
