"""What a cell makes of its records: its status, and each measure's value, interval and flags."""

import math

import pytest
from made_up import MIXED_STATUSES, bare_record, cell, circuit

from bench2pc.cells import gather, rows
from bench2pc.cells.cell import Flag


def ran(backend, times=(None,), **fields):
    return cell(circuit("sequential", "and", 100), backend, "lan", times, **fields)


def test_only_ok_trials_enter_the_statistics():
    sgx, yao, gmw, _ = map(rows.summary, gather.cells(MIXED_STATUSES))
    columns = ["status", "n", "total_ms", "total_ms_mean", "total_ms_max", "n_disturbed", "n_wrong_output"]
    assert [sgx[name] for name in columns] == ["ok", 3, 2, 4, 9, 1, 1]
    assert [yao[name] for name in columns] == ["disturbed", 2, 15, 15, 20, 2, 0]
    assert math.isnan(gmw["total_ms"])


def test_a_disturbed_median_is_no_result():
    time = gather.cells(MIXED_STATUSES)[1]["total_ms"]
    assert (time.median, time.ok, math.isnan(time.result)) == (15, [], True)


def test_a_pause_without_a_number_does_not_hide_a_timeout():
    records = [bare_record(*each, None) for each in (("gmw", "disturbed"), ("gmw", "timeout"), ("yao", "disturbed"))]
    assert [each.status for each in gather.cells(records)] == ["timeout", "disturbed"]


@pytest.mark.parametrize(
    "change",
    [
        *({name: "other"} for name in ("cpu", "kernel", "enclave_mode", "link_type", "circuit_hash", "code_hash")),
        *({"rtt_ms": 7}, {"owners": [1, 0]}, {"receivers": [1]}),
    ],
    ids=str,
)
def test_unlike_trials_are_not_pooled(change):
    assert len(gather.cells([MIXED_STATUSES[0], MIXED_STATUSES[0] | change])) == 2


def test_a_cell_has_an_interval_from_three_ok_trials_on():
    records = ran("yao", [1, 10, 100]) + ran("gmw", [5, 6]) + ran("sgx", [7, 8, 9], status="disturbed")
    three, two, disturbed = map(rows.summary, gather.cells(records))
    # Student's t at two degrees of freedom is 4.3027, and the logarithms' standard deviation is one decade.
    reach = 10 ** (4.30265 / math.sqrt(3))
    assert [three["total_ms_low"], three["total_ms_high"]] == pytest.approx([10 / reach, 10 * reach], rel=1e-4)
    assert (three["total_ms_geomean"], three["total_ms_mean"]) == pytest.approx((10, 37))
    assert (three["payload_bytes_low"], three["payload_bytes_high"]) == (500, 500)
    assert all(math.isnan(each[f"total_ms_{end}"]) for each in (two, disturbed) for end in ("low", "high"))


def test_an_outlier_is_counted_and_kept():
    cells = gather.cells(
        ran("yao", [10, 10.1, 9.9, 10, 30]) + ran("gmw", [10, 10, 10, 10.5]) + ran("sgx", [5, 10, 15, 20])
    )
    assert [(each.outliers, each.unstable) for each in cells] == [([30], True), ([], False), ([], True)]
    assert (cells[0].n, cells[0]["total_ms"].mean) == pytest.approx((5, 14))


def test_flags_that_the_total_decides_go_with_no_other_measure():
    (found,) = gather.cells(ran("yao", [10, 20], batch=4) + ran("yao", status="timeout", batch=4))
    of_any = {Flag.FEW_TRIALS: "2 trials", Flag.OTHER_STATUSES: "1 timeout"}
    assert found["payload_bytes"].flags == found["online_ms"].flags == of_any
    assert found["total_ms"].flags == found["total_ms_per_instance"].flags == of_any | {Flag.UNSTABLE: "unstable"}
    assert found["total_ms_per_instance"].trials == [2.5, 5]


def test_a_metric_is_the_roles_largest_and_never_stands_in_for_a_field():
    metrics = {"steady_ms": 1, "status": 2, "total_ms": 99, "words": "many"}
    reports = {"a": {"metrics": {"own_ms": 3, **metrics}}, "b": {"metrics": {"own_ms": 4}}, "c": {"metrics": []}}
    (found,) = gather.cells(ran("yao", [10], reports=reports))
    assert [found[name].trials for name in ("own_ms", "steady_ms", "total_ms", "words")] == [[4], [], [10], []]
    assert found.is_ok
