"""Plans, and the schedules that follow from them. None of this needs ABY."""

import itertools
import json
import runpy

import pytest
import random_numpy
import random_plans
from conftest import command

from bench2pc import backends
from bench2pc.base.errors import UnavailableError
from bench2pc.base.networks import PROFILES
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import traits
from bench2pc.records.calibration import Route
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.plans.costs import Prices, Wire
from bench2pc.workloads.plans.survey import Surveyor

TABLE = backends.built_in()["aby-mixed"].planner
LAN, WAN = (Wire.of(PROFILES[name].shape) for name in ("lan", "wan"))


def made(workload, folder):
    return parse_workload(str(workload)).in_form("words").make(folder / "program.json")


def of_body(folder, body, dtype="uint32", size=256):
    inputs = (
        f"dict(a=rng.integers(100, size={size}, dtype='{dtype}'), b=rng.integers(100, size={size}, dtype='{dtype}'))"
    )
    text = f"import numpy as np\ndef inputs(rng):\n    return {inputs}\ndef function(a, b):\n    return {body}\n"
    (folder / "mine.py").write_text(text)
    return made(folder / "mine.py", folder)


def check(function, plan):
    case = function.seeded_case(0, 0)
    assert random_plans.opened(function.schedule(plan), case.inputs) == case.expected


@pytest.mark.parametrize("seed", [2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 11))])
def test_a_random_plan_of_a_random_function_gives_what_numpy_does(tmp_path, seed):
    (tmp_path / "mine.py").write_text(random_numpy.file(seed)[0])
    function = made(tmp_path / "mine.py", tmp_path)
    check(function, random_plans.maker(seed)(function.program, (0, 1), TABLE))


@pytest.mark.parametrize("size", [1, 2, 17, 35, 300])
@pytest.mark.parametrize("sharing", ["yao", "boolean", "arithmetic+boolean"])
def test_long_rows_are_summed_scanned_and_sorted(tmp_path, size, sharing):
    body = "a.sum(1, 'i1'), (a < b).sum(0), a.cumsum(1, 'i1'), (a < b).cumsum(1), np.sort(a - b)"
    function = of_body(tmp_path, body, "int8", (2, size))
    check(function, function.plan(TABLE, sharing, WAN, 1))


@pytest.mark.parametrize("name", FILES)
def test_each_plan_of_an_application_is_right_and_keeps_to_its_sharings(tmp_path, name):
    function = made(name, tmp_path)
    check(function, function.plan(TABLE, "auto", LAN, 1))
    for sharing in ("yao", "boolean", "arithmetic+yao", "arithmetic+boolean"):
        assert function.plan(TABLE, sharing, WAN, 1).sharings.partition(",")[0] == sharing or name == "inner-product"


def test_the_plan_follows_the_link_and_the_batch(tmp_path):
    function = made("gcd", tmp_path)
    assert function.plan(TABLE, "auto", WAN, 1).sharings == "yao"
    # With time for its rounds, Boolean sharing sends half as much in each direction.
    assert "boolean" in function.plan(TABLE, "auto", Wire(1e-6, 1e-6), 1000).sharings


def test_a_real_link_counts_with_its_longest_and_slowest_route():
    routes = [Route("a", "b", 10, 80, 8), Route("c", "b", 30, 100, None)]
    assert Wire.of(None, routes) == pytest.approx((0.015, 1e-6))


@pytest.mark.parametrize("wire", [LAN, WAN])
def test_no_plan_of_a_short_program_is_much_cheaper_than_auto(tmp_path, wire):
    function = of_body(tmp_path, "np.maximum(a * b, a) * b + (a ^ b)")
    auto = function.plan(TABLE, "auto", wire, 1)
    letters = ("y" if step.given else "aybd" if step.fits_arithmetic else "ybd" for step in auto.steps)
    surveys = Surveyor(function.program, (0, 1), TABLE).ask(
        [f"32:{''.join(each)}" for each in itertools.product(*letters)]
    )
    price = Prices(TABLE, wire, 1, 32).of_plan
    least = min(price(each.total.units, each.total.rounds) for each in surveys[1])
    assert len(surveys[1]) == 576 and price(auto.work.units, auto.work.rounds) <= 1.02 * least


def test_the_ring_is_no_wider_than_the_products(tmp_path):
    function = of_body(tmp_path, "(a * b).max(), (a < b).sum()", "uint16")
    assert function.plan(TABLE, "auto", LAN, 1).sharings.endswith("ring 16")


def test_a_public_factor_takes_no_product(tmp_path):
    plan = of_body(tmp_path, "(a << 3) @ np.arange(256, dtype='u4') + b * 7").plan(TABLE, "auto", LAN, 1)
    assert (plan.sharings, "product_bit" in plan.work.units) == ("arithmetic, ring 32", False)


def test_a_choice_between_constants_takes_no_product(tmp_path):
    function = of_body(
        tmp_path, "np.where(a < b, np.uint32(3), np.arange(256, dtype='u4')) @ np.arange(256, dtype='u4')"
    )
    check(function, plan := function.plan(TABLE, "auto", LAN, 1))
    assert plan.work.units["boolean_to_arithmetic"][1] == 256 and "product_bit" not in plan.work.units


@pytest.mark.parametrize(
    ("body", "elements"), [("(a * b)[1:] < (a * b)[:-1]", 256), ("(a * b)[:9] < (a * b)[-9:]", 18)]
)
def test_slices_are_converted_one_by_one_only_if_that_is_less(tmp_path, body, elements):
    plan = of_body(tmp_path, body).plan(TABLE, "arithmetic+yao", LAN, 1)
    assert plan.work.units["arithmetic_to_yao"][1] == 32 * elements


def test_a_choice_in_boolean_sharing_is_one_vector_and(tmp_path):
    units = of_body(tmp_path, "np.where((a & 1).astype(bool), a, b)").plan(TABLE, "boolean", LAN, 1).work.units
    assert (units["boolean_vector"], "boolean_and" in units) == ((1, 256), False)


def test_a_function_that_is_too_large_for_a_schedule_is_unavailable(tmp_path):
    function = of_body(tmp_path, "a @ b", "uint8", (700, 700))
    with pytest.raises(UnavailableError, match=r"too large for a schedule.*the limit is 268435456"):
        function.plan(TABLE, "auto", LAN, 1)


def test_planning_does_not_grow_with_the_elements(tmp_path):
    sizes = runpy.run_path(FILES["gcd"])
    small, large = (made(f"gcd:n={n}", tmp_path).plan(TABLE, "yao", LAN, 1) for n in (2, sizes["LARGE"]))
    assert [gates for gates, _ in small.work.units.values()] == [gates for gates, _ in large.work.units.values()]


def test_a_user_prints_a_plan_without_the_backend():
    words = ("plan", "biometric-matching:n=512", "--backend=aby-mixed")
    plan = json.loads(command("bench2pc", *words, "--json").stdout)
    assert (plan["sharings"], plan["units"]["product_bit"]) == ("arithmetic+yao, ring 32", 512 * 4 * 32)
    assert {"line": 18, "operation": "minimum", "sharing": "yao", "steps": 9, "elements": 511} in plan["operations"]
    assert ": boolean, in " in command("bench2pc", *words, "--option=sharing=boolean").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gcd", "--backend=yao"], "yao has no planner"),
        (["adder", "--backend=aby-mixed"], "It runs NumPy functions, and not circuits"),
        (["gcd", "--backend=aby-mixed", "--option=sharing=fast"], "arithmetic+yao"),
    ],
)
def test_a_plan_that_cannot_be_made_is_refused(words, cause):
    done = command("bench2pc", "plan", *words)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda entry: entry["planner"].pop("yao_and"), "lacks yao_and"),
        (lambda entry: entry["planner"].update(yao_or={}), "has no yao_or"),
        (lambda entry: entry["planner"]["round"].update(ms=1), "unknown field `ms`"),
        (lambda entry: entry["planner"]["round"].update(ns=-1), ">= 0"),
        (lambda entry: entry.update(accepts=["circuit"]), "accepts"),
        (lambda entry: entry["option_choices"].update(sharing=["fast"]), "the option sharing"),
    ],
)
def test_a_faulty_table_of_costs_is_refused(change, cause):
    change(entry := json.loads(json.dumps(traits.built_in_entries()["aby-mixed"])))
    with pytest.raises(ValueError, match=cause):
        backends.Backend.from_entry(entry)
