"""Ratios and winners, on made-up records."""

import math

import pytest
from made_up import cell, circuit

from bench2pc.cells import contests, gather, rows
from bench2pc.records import intervals

CIRCUIT = circuit("sequential", "and", 100)
MACHINE = {"cpu": "a processor", "kernel": "6.1"}


def ran(backend, times=(None,), **fields):
    return cell(CIRCUIT, backend, "lan", times, **(MACHINE | fields))


def winner(*cells, column="total_ms"):
    (found,) = contests.contests(gather.cells(each for own in cells for each in own), column)
    return rows.contest(found) | {"tied_with": tuple(each.label for each in found.tied_with)}


def test_ratios_are_within_one_circuit_and_network():
    records = ran("yao", [2, 4, 8]) + ran("sgx", [1, 1, 1]) + ran("gmw", [9]) + cell(CIRCUIT, "aby-yao", "wan", [1] * 3)
    found = contests.ratios(gather.cells(records), "total_ms")
    pairs = {(each.above.cell.backend, each.below.cell.backend): each for each in found}
    assert len(found) == len(pairs) == 6
    three, single, expected = pairs["yao", "sgx"], pairs["gmw", "sgx"], intervals.ratio([2, 4, 8], [1, 1, 1])
    assert (three.estimate, three.low, three.high) == (4, expected.low, expected.high)
    assert single.estimate == pytest.approx(9) and math.isnan(single.low) and str(single) == "9.00 (no interval)"


STEADY = [10, 10.1, 9.9]


@pytest.mark.parametrize(
    ("rivals", "named", "reason"),
    [
        ([ran("gmw", [20, 21, 19])], True, "ahead of every other"),
        ([ran("gmw", [9, 11, 14])], False, "not separated from gmw"),
        # The second is clearly behind, but the third is not.
        ([ran("gmw", [12, 12.1, 11.9]), ran("aby-gmw", [5, 20, 80])], False, "not separated from aby-gmw"),
        ([ran("gmw", [15])], False, "not separated from gmw"),
        ([ran("gmw", [25])], True, "gmw has 1 trial"),
        ([ran("gmw", [1])], False, "gmw has only 1 trial"),
        ([ran("gmw", [50] * 3, status="disturbed")], False, "only disturbed trials of gmw"),
        ([ran("gmw", status="timeout")], True, "gmw timed out"),
        ([ran("gmw", status="timeout", timeout_s=0.4)], False, "not separated from gmw"),
        ([cell(CIRCUIT, "gmw", "lan", status="skipped", lower_bound_ms=7e5)], True, "gmw was skipped"),
        ([cell(CIRCUIT, "gmw", "lan", status="unavailable")], False, "only yao was measured"),
        ([ran("gmw", status="failed")], False, "not compared: gmw ended as failed"),
        ([ran("gmw", [20] * 3), ran("yao", status="wrong-output")], False, "wrong-output"),
        ([ran("gmw", [20] * 3), ran("yao", status="timeout")], False, "timeout"),
        ([ran("other", [900] * 3, timing="whole-process")], False, "other is whole-process"),
        ([ran("other", [1] * 3, timing="whole-process"), ran("gmw", [20] * 3)], True, "other is whole-process"),
    ],
)
def test_a_winner_is_named_only_where_the_data_separates_it(rivals, named, reason):
    found = winner(ran("yao", STEADY), *rivals)
    assert (found["winner"], reason in found["reason"]) == ("yao" if named else None, True), found["reason"]


def test_a_hairs_breadth_wins_in_bytes_but_not_in_time():
    cells = ran("yao", [100] * 3, payload_bytes=1000), ran("gmw", [100.5] * 3, payload_bytes=1001)
    assert (winner(*cells)["winner"], winner(*cells)["tied_with"]) == (None, ("gmw",))
    assert winner(*cells, column="payload_bytes")["winner"] == "yao"


def test_a_win_without_sgx_hardware_says_that_it_is_a_bound():
    for mode, is_bound in (("native", True), ("sgx-sim", True), ("sgx-hw", False)):
        found = winner(ran("sgx", STEADY, enclave_mode=mode), ran("yao", [30] * 3))
        assert found["winner"] == f"sgx ({mode})"
        assert (found["lower_bound"], "lower bound" in found["reason"]) == (is_bound, is_bound)


def test_cells_of_different_machines_do_not_compete():
    found = contests.contests(gather.cells(ran("yao", STEADY) + ran("gmw", [30] * 3, cpu="another")), "total_ms")
    assert [each.reason for each in found] == ["only yao was measured", "only gmw was measured"]


def test_a_backend_whose_output_nobody_checked_wins_nothing():
    slow = ran("gmw", [50, 51, 50])
    assert winner(ran("mine", [5, 5.1, 5]), slow)["winner"] == "mine"
    found = winner(ran("mine", [5, 5.1, 5], output_checked=False), slow)
    assert (found["winner"], found["reason"]) == (None, "nobody checked the output of mine")
