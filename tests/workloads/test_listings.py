"""The work of the plans of our own mixed protocol."""

import json

import pytest
from conftest import command
from test_plans import LAN, WAN, made, of_body

from bench2pc import backends
from bench2pc.workloads.applications import FILES

TABLE = backends.built_in()["mixed"].planner


def work(folder, body, sharing="arithmetic+boolean", size=256, wire=LAN):
    plan = of_body(folder, body, size=size).plan(TABLE, sharing, wire, 1)
    units = {name: lanes for name, (_, lanes) in plan.work.units.items()}
    return {**units, "ots": units.get("ot", 0) + units.get("reverse_ot", 0), "rounds": plan.work.rounds}


@pytest.mark.parametrize(
    ("body", "ots"),
    [
        ("(a + b) * (a - b)", 64),
        ("(a + b) ** 2", 31),
        ("a * b", 32),
        ("(a + b) * a", 32),
        ("(a * b).astype('u2')", 16),
        ("(a + b) * 77 + a * a", 0),
    ],
)
def test_a_product_takes_an_ot_for_each_bit_of_each_cross_term(tmp_path, body, ots):
    assert work(tmp_path, body)["ots"] == 256 * ots


@pytest.mark.parametrize("body", ["a @ b[0]", "b @ a[0]"])
def test_a_matrix_product_shares_its_ots_and_opens_each_factor_once(tmp_path, body):
    found = work(tmp_path, body, size=(100, 30))
    assert (found["ots"], found["product_bit"]) == (30 * 32, 3000 * (32 * 33 // 2 + 32))


@pytest.mark.parametrize("sharing", ["yao", "boolean", "arithmetic+yao", "arithmetic+boolean"])
def test_what_one_party_knows_costs_nothing(tmp_path, sharing):
    plain, prepared = (
        work(tmp_path, body, sharing)
        for body in ("a < b", "np.sort(a * a ^ a // 3) < np.maximum(b, b[::-1]).cumsum(dtype='u4')")
    )
    assert all(plain.get(name) == prepared.get(name) for name in ("ots", "yao_and", "yao_half", "rounds"))


@pytest.mark.parametrize("body", ["(a ^ b) & a", "(a ^ b) & b", "a & b", "np.concatenate([a, b])[:256] & (a ^ b)"])
def test_an_and_with_a_bit_that_one_party_knows_takes_half(tmp_path, body):
    garbled, shared = (work(tmp_path, body, sharing) for sharing in ("yao", "boolean"))
    assert (garbled["yao_half"], garbled.get("yao_and"), shared["ots"]) == (256 * 32, None, 256 * 32)


def test_a_part_of_a_join_stays_with_the_party_that_knows_it(tmp_path):
    assert work(tmp_path, "np.concatenate([a * a, b * b])[:256].sum(dtype='u4') < 5")["ots"] == 0


def test_each_party_works_alone_on_its_own_columns_of_a_join(tmp_path):
    body = "(lambda both: np.where(both > 50, both * both, 7).sum(dtype='u4'))(np.concatenate([a, b], axis=1))"
    assert work(tmp_path, body, "auto", (20, 30))["ots"] == 0


def test_rounds_grow_with_the_depth_and_not_with_the_size(tmp_path):
    def rounds(body, size):
        return work(tmp_path, body, "boolean", size, WAN)["rounds"]

    assert rounds("a < b", 1) == rounds("a < b", 10_000) == rounds("a < b, a[::-1] > b, a == b", 100) == 7


@pytest.mark.parametrize("name", FILES)
def test_each_plan_of_an_application_keeps_to_its_sharings(tmp_path, name):
    function = made(name, tmp_path)
    for sharing in ("yao", "boolean", "arithmetic+yao", "arithmetic+boolean"):
        assert set(function.plan(TABLE, sharing, WAN, 1).sharings.split("+")) <= set(sharing.split("+"))


def test_a_plan_shows_what_stays_in_the_clear(tmp_path):
    of_body(tmp_path, "np.sort(a) @ b")
    plan = json.loads(command("bench2pc", "plan", tmp_path / "mine.py", "--backend=mixed", "--json").stdout)
    assert {each["operation"]: each["sharing"] for each in plan["operations"]} == {
        "sort": "in the clear",
        "dot": "arithmetic",
    }
    assert plan["sharings"] == "arithmetic"
