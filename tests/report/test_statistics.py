"""Intervals, flags, ratios and winners, on made-up records."""

import math
import random

import pandas as pd
import pytest
from made_up import cell, circuit, frames_of
from scipy import stats

from bench2pc.base.networks import PROFILES
from bench2pc.records import intervals
from bench2pc.records.calibration import Calibration
from bench2pc.report import published, statistics, tables
from bench2pc.report.findings import findings
from bench2pc.report.frames import BYTES
from bench2pc.report.run import Run

CIRCUIT = circuit("sequential", "and", 100)
MACHINE = {"cpu": "a processor", "kernel": "6.1"}


def ran(backend, times=(None,), **fields):
    return cell(CIRCUIT, backend, "lan", times, **(MACHINE | fields))


def winner(*cells, column="total_ms"):
    (row,) = statistics.winners(frames_of([each for found in cells for each in found])[0], column).to_dict("records")
    return row | {"winner": None if pd.isna(row["winner"]) else row["winner"]}


def test_intervals_agree_with_scipys():
    above, below = [10, 12, 17, 11], [3, 2.9, 3.05]
    logarithms = [list(map(math.log, sample)) for sample in (above, below)]
    for ours, test in (
        (intervals.geometric_mean(above), stats.ttest_1samp(logarithms[0], 0)),
        (intervals.ratio(above, below), stats.ttest_ind(*logarithms, equal_var=False)),
    ):
        assert [ours.low, ours.high] == pytest.approx([math.exp(end) for end in test.confidence_interval(0.95)])


def test_the_interval_of_three_trials_holds_the_truth_19_times_in_20():
    noise = random.Random(1)
    found = [intervals.geometric_mean([noise.lognormvariate(0, 0.3) for _ in range(3)]) for _ in range(4000)]
    assert sum(each.low <= 1 <= each.high for each in found) / len(found) == pytest.approx(0.95, abs=0.012)


def test_a_cell_has_an_interval_from_three_ok_trials_on():
    records = ran("yao", [1, 10, 100]) + ran("gmw", [5, 6]) + ran("sgx", [7, 8, 9], status="disturbed")
    three, two, disturbed = frames_of(records)[1].to_dict("records")
    # Student's t at two degrees of freedom is 4.3027, and the logarithms' standard deviation is one decade.
    reach = 10 ** (4.30265 / math.sqrt(3))
    assert [three["total_ms_low"], three["total_ms_high"]] == pytest.approx([10 / reach, 10 * reach], rel=1e-4)
    assert (three["total_ms_geomean"], three["total_ms_mean"]) == pytest.approx((10, 37))
    assert (three["payload_bytes_low"], three["payload_bytes_high"]) == (500, 500)
    assert all(math.isnan(each[f"total_ms_{end}"]) for each in (two, disturbed) for end in ("low", "high"))


def test_an_outlier_is_counted_and_kept():
    records = ran("yao", [10, 10.1, 9.9, 10, 30]) + ran("gmw", [10, 10, 10, 10.5]) + ran("sgx", [5, 10, 15, 20])
    summary = frames_of(records)[1]
    assert list(summary["outliers"]) == [1, 0, 0]
    assert list(summary["unstable"]) == [True, False, True]
    assert list(summary.loc[0, ["n", "total_ms_mean", "total_ms_max"]]) == pytest.approx([5, 14, 30])


def test_ratios_are_within_one_circuit_and_network():
    records = ran("yao", [2, 4, 8]) + ran("sgx", [1, 1, 1]) + ran("gmw", [9]) + cell(CIRCUIT, "aby-yao", "wan", [1] * 3)
    trials, summary = frames_of(records)
    found = statistics.ratios(trials).set_index(["numerator", "denominator"])
    assert len(found) == 6
    expected = intervals.ratio([2, 4, 8], [1, 1, 1])
    assert list(found.loc[("yao", "sgx (sgx-sim)"), ["ratio", "low", "high"]]) == [4, expected.low, expected.high]
    assert statistics.ratio(trials, summary.iloc[0], summary.iloc[1]) == expected
    single = statistics.ratio(trials, summary.iloc[2], summary.iloc[1])
    assert single.estimate == pytest.approx(9) and math.isnan(single.low)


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
    found = statistics.winners(frames_of(ran("yao", STEADY) + ran("gmw", [30] * 3, cpu="another"))[0])
    assert list(found["reason"]) == ["only yao was measured", "only gmw was measured"]


def test_a_backend_whose_output_nobody_checked_wins_nothing():
    slow = ran("gmw", [50, 51, 50])
    assert winner(ran("mine", [5, 5.1, 5]), slow)["winner"] == "mine"
    found = winner(ran("mine", [5, 5.1, 5], output_checked=False), slow)
    assert (found["winner"], found["reason"]) == (None, "nobody checked the output of mine")


def test_a_run_on_several_nodes_says_so():
    records = [
        each | {"node": node, "link": Calibration(PROFILES["lan"], "delay-line", 0.0, 1.0, node=node).to_json()}
        for each, node in zip(ran("yao", [5, 5.1, 5]), "aab", strict=True)
    ]
    run = Run(records)
    assert [row[0] for row in tables.links_table(run.links).rows] == ["lan on a", "lan on b"]
    coverage = findings(run, published.claims(run.trials, run.summary))[-1]
    assert "Cells with trials from several nodes of one kind: 1." in coverage.details


def test_a_whole_processs_bytes_are_said_to_include_its_one_time_traffic():
    records = ran("yao", [5]) + ran("mine", [9], timing="whole-process", variant="whole-process")
    assert "mine (whole-process): the bytes include all one-time" in tables.comparison(frames_of(records)[1], BYTES)


def test_the_findings_say_if_circuits_have_different_backends():
    def rivals(*others):
        second = (each for name in others for each in cell(circuit("sequential", "xor", 100), name, "lan", [1]))
        run = Run([*ran("yao", [5]), *ran("gmw", [6]), *second])
        found = findings(run, published.claims(run.trials, run.summary))
        return [each.details for each in found if each.topic == "Rivals"]

    assert rivals("gmw", "yao") == []
    assert rivals("sgx") == [("gmw and yao: 1 circuit.", "sgx: 1 circuit.")]
