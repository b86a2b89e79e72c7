"""The gate's rule and its preparations, on made-up measurements. Nothing here is timed."""

import itertools
import os

import pytest
from conftest import ROOT

from bench2pc.base.errors import UserError
from benchmarks.regression import build, measure, plants
from benchmarks.regression.base import Base
from benchmarks.regression.measure import Result
from benchmarks.regression.report import Report
from benchmarks.regression.runner import BASE, WORKING, Probe, WorkingTreeError


def result(instructions, ratios, accepted_by=None, threshold=0.1):
    return Result("yao", threshold, accepted_by, instructions and 1000, instructions, [1] * len(ratios), ratios)


@pytest.mark.parametrize(
    ("instructions", "ratios", "slower_in"),
    [
        (1000, [1.0] * 10, []),
        (1099, [1.09] * 10, []),
        (1101, [1.0] * 10, ["instructions"]),
        (1000, [1.2] * 10, ["time"]),
        (None, [1.2] * 10, ["time"]),
        (1200, [1.2] * 9 + [0.5], ["instructions", "time"]),
        (1000, [1.3] * 7 + [1.05] * 3, []),
        (1000, [1.0] * 9 + [50], []),
        (500, [0.5] * 10, []),
    ],
)
def test_the_rule(instructions, ratios, slower_in):
    found = result(instructions, ratios)
    assert (found.slower_in, found.regression) == (slower_in, bool(slower_in))
    assert not result(instructions, ratios, threshold=0.25).regression


def test_the_report_names_a_regression_and_shows_an_accepted_or_unclear_one():
    def text(each):
        return Report(0.1, Base("0" * 40, "named"), results=[each]).markdown()

    assert "`Accept-Slowdown: yao`" in text(result(1200, [1.2] * 10))
    for each, words in (
        (result(1200, [1.2] * 10, "ACCEPT"), "slower, accepted by ACCEPT"),
        (result(None, [1.0, 1.3] * 5), "time unclear"),
    ):
        assert words in text(each) and "No regression found" in text(each)


def test_sides_alternate_on_one_core_and_only_suspects_get_more_pairs():
    calls, cores = [], os.sched_getaffinity(0)

    def timer(side):
        def time_ms(workload):
            calls.append((workload, side, len(os.sched_getaffinity(0))))
            return 1.2 if (workload, side) == ("slow", "working") else 1

        return time_ms

    same, slow = Result("same", 0.1), Result("slow", 0.1)
    measure.time_pairs([same, slow], timer("base"), timer("working"))
    assert (len(same.base_ms), len(slow.base_ms)) == (measure.PAIRS[0], measure.PAIRS[-1])
    assert (same.regression, slow.regression) == (False, True)
    order = itertools.cycle(["base", "working", "working", "base"])
    assert all((side, count) == (next(order), 1) for workload, side, count in calls if workload == "slow")
    assert os.sched_getaffinity(0) == cores


def test_staging_renews_just_what_changed(tmp_path):
    build.stage({"same": b"1", "changed": b"1", "gone/file": b"1"}, tmp_path)
    for name in ("same", "changed"):
        os.utime(tmp_path / name, (0, 0))
    build.stage({"same": b"1", "changed": b"2", "gone": b"3"}, tmp_path)
    found = {path.name: (path.read_bytes(), path.stat().st_mtime > 0) for path in tmp_path.rglob("*")}
    assert found == {"same": (b"1", False), "changed": (b"2", True), "gone": (b"3", True)}


@pytest.mark.parametrize(("side", "kind"), [(BASE, UserError), (WORKING, WorkingTreeError)])
def test_a_failing_workload_names_its_side_and_cause(tmp_path, side, kind):
    (tmp_path / "failing").write_text("#!/bin/sh\necho the output is wrong >&2; exit 1")
    (tmp_path / "failing").chmod(0o755)
    with pytest.raises(kind, match=f"yao failed for {side}, with status 1: the output is wrong") as raised:
        Probe(side, tmp_path / "failing", tmp_path).time_ms("yao")
    assert raised.type is kind


def test_the_evaluator_still_has_the_place_for_a_plant():
    tree = {str(path.relative_to(ROOT)): path.read_bytes() for path in ROOT.glob("sgx2pc/core/src/**/*.rs")}
    assert sum(plants.MORE_WORK.encode() in text for text in plants.planted(tree, plants.MORE_WORK).values()) == 1
