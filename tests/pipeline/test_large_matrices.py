"""What makes a large matrix affordable: stopping, skipping, filters and the dry run."""

import json
import math
import statistics
from collections import Counter
from dataclasses import replace

import pytest
from conftest import command, needs_namespaces
from made_up import RECORD
from projects import Project

from bench2pc import config
from bench2pc.base.errors import UserError
from bench2pc.base.networks import PROFILES
from bench2pc.cells import gather
from bench2pc.pipeline import finish, links, measure, policy, selection, set_aside, stopping
from bench2pc.records import journal, stored
from bench2pc.testbed.local.client import LocalTestbed
from bench2pc.trial import calibration
from bench2pc.workloads.circuits import Stats
from bench2pc.workloads.sources import Generated
from benchmarks import coverage


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project(tmp_path)
    monkeypatch.chdir(made.folder)
    return made


def attempt(repetition, total_ms=100.0, status="ok", wall_ms=1000.0, timeout_s=600):
    fields = {"repetition": repetition, "status": status, "total_ms": total_ms, "wall_ms": wall_ms}
    return RECORD | fields | {"timeout_s": timeout_s, "started_at": "2020-01-01T00:00:00+00:00"}


def to_do(project, records, **changes):
    plan = project.plan(**{"repetitions": 5} | changes)
    return policy.to_do(plan, plan.cells[0], records)


def test_the_half_width_is_that_of_students_interval():
    # The logarithms are -0.01, 0 and 0.01, and Student's t for two degrees of freedom is 4.303.
    times = [100 * math.exp(step) for step in (-0.01, 0, 0.01)]
    assert stopping.half_width(times) == pytest.approx(math.expm1(4.303 * 0.01 / math.sqrt(3)), rel=1e-3)


@pytest.mark.parametrize(
    ("records", "settings", "left"),
    [
        ([attempt(0), attempt(1), attempt(2)], {}, [3, 4]),
        ([attempt(0), attempt(1)], {"precision": "5%"}, [2, 3, 4]),
        ([attempt(0), attempt(1, 101), attempt(2)], {"precision": "5%"}, [3, 4]),
        ([attempt(n, 100 + n % 2) for n in range(6)], {"precision": "5%", "repetitions": 8}, []),
        ([attempt(n, 100 + n % 2) for n in range(6)], {"precision": "1%", "repetitions": 8}, [6, 7]),
        ([attempt(0), attempt(1), attempt(2, status="disturbed")], {"precision": "5%"}, [2, 3, 4]),
        ([], {"budget": "1 ms"}, [0, 1, 2, 3, 4]),
        ([attempt(0, status="disturbed")], {"budget": "1 s"}, [0, 1, 2, 3, 4]),
        ([attempt(0, status="disturbed")] * 2, {"budget": "1 s"}, []),
        ([attempt(0)], {"budget": "2 s"}, [1, 2, 3, 4]),
        ([attempt(0), attempt(1, status="disturbed")], {"budget": "2 s"}, []),
        ([attempt(0, None, "timeout", None)], {"budget": "2 s"}, []),
        ([attempt(0, None, "timeout", 6e5)], {"budget": "2 s", "timeout": "700 s"}, [0, 1, 2, 3, 4]),
        ([attempt(0, None, "failed"), attempt(1)], {"budget": "2 s", "retry_failed": True}, [0]),
    ],
)
def test_a_cell_stops_once_its_interval_is_tight_or_its_budget_spent(project, records, settings, left):
    assert to_do(project, records, **settings) == left


def test_cells_that_stop_early_keep_their_coverage():
    cells = list(coverage.cells(0.05, 10_000))
    early = [each for each in cells if each.trials < coverage.REPETITIONS]
    assert len(early) > 1500 and 0.935 < statistics.mean(each.covers for each in early) < 0.965
    assert statistics.mean(each.covers for each in cells) > 0.945


@needs_namespaces
def test_a_cell_that_stops_early_has_its_pilot_left_out_of_its_interval(project, monkeypatch):
    monkeypatch.setattr(stopping, "half_width", lambda times: 0)
    project.measure(monkeypatch, backends=["yao"], precision="5%", repetitions=9)
    records = project.records()
    assert [each.get("pilot") for each in records] == [None] * 5 + [3]
    times = [each | {"total_ms": math.exp(step)} for each, step in zip(records, (0, 0, 0, 1, -1, 0), strict=True)]
    # The last three have 3 degrees of freedom, for which Student's t is 3.182.
    high = gather.cells(times)[0]["total_ms"].interval.high
    assert math.log(high) == pytest.approx(3.182 * math.sqrt(2 / 3 / 6), rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"precision": 0.05}, "a percentage"),
        ({"precision": "0%"}, "above 0%"),
        ({"budget": "0 s"}, "above 0"),
        ({"budget": 20}, "unit"),
        ({"only": {"circuit": "x"}}, "did you mean circuits"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(project, settings, cause):
    with pytest.raises(UserError, match=cause):
        project.plan(**settings)


def test_each_backend_goes_first_equally_often(project):
    circuits = [{"structure": "sequential", "kind": "and", "gates": [1, 2, 3]}]
    plan = project.plan(backends=["sgx", "yao", "gmw"], circuits=circuits)
    jobs = list(plan.jobs)
    for turns in ([(job, 0) for job in jobs], [(jobs[0], repetition) for repetition in range(3)]):
        assert sorted(measure.turns(plan, *turn)[0].runner.backend.name for turn in turns) == ["gmw", "sgx", "yao"]


@needs_namespaces
def test_a_run_skips_stops_and_keeps_what_its_parts_measured(project):
    circuits = [{"structure": "sequential", "kind": "and", "gates": 100_000}]
    networks = {"near": {"bandwidth": "1 Gbit/s", "rtt": "2 ms"}}
    settings = {"circuits": circuits, "networks": networks, "repetitions": 5, "timeout": "60 s", "budget": "1 ms"}
    project.run("--backend", "?ao", "--backend", "gmw", backends=["sgx", "yao", "gmw"], **settings)
    # A disturbed attempt may come first.
    *_, yao, gmw = stored.load(project.results)
    assert (yao["backend"], yao["stopped_by"]) == ("yao", "budget")
    assert {(each["backend"], each["repetition"]) for each in project.records()} == {("yao", 0)}
    assert (gmw["status"], gmw["total_ms"], gmw["lower_bound_ms"]) == (
        "skipped",
        None,
        pytest.approx(100_013, rel=1e-3),
    )

    assert "skipped" in project.run("--backend", "sgx (native)").stdout
    assert list(project.trials().backend.unique()) == ["sgx", "yao", "gmw"]
    states = json.loads(project.run("--dry-run", "--json").stdout)["states"]
    assert states == {"done": 2, "skipped": 1}
    assert json.loads(project.run("--dry-run", "--json", timeout="101 s").stdout)["states"] == {"done": 2, "to run": 1}


def test_a_filter_takes_names_and_patterns_and_refuses_one_that_matches_nothing(project):
    project.config["circuits"] = [{"file": "and.aby", "name": name} for name in ("a[1]", "a1", "a*", "b")]

    def chosen(*patterns):
        plan = selection.narrowed(project.plan(only={"circuits": patterns, "backends": "sgx"}))
        assert {cell.runner.label for cell in plan.cells} == {"sgx (native)"}
        return [workload.name for workload in plan.circuits.values()]

    assert (chosen("a[1]"), chosen("a*"), chosen("a?", "b")) == (["a[1]"], ["a*"], ["a1", "a*", "b"])
    with pytest.raises(UserError, match=r"'c' matches none of the config's circuits: a\[1\]; a1"):
        chosen("b", "c")


def test_a_circuit_named_like_a_pattern_does_not_narrow_an_axis_without_a_filter(project):
    circuits = [{"file": "and.aby", "name": name} for name in ("*", "b")]
    plan = selection.narrowed(project.plan(circuits=circuits, only={"backends": "yao"}))
    assert [workload.name for workload in plan.circuits.values()] == ["*", "b"]


def test_real_hosts_that_a_filter_leaves_out_are_not_measured_after_the_trials(project):
    plan = project.plan(networks=["lan", "wan"], only={"networks": "lan"})
    plan = selection.narrowed(replace(plan, hosts={list(plan.links)[1]: {"hosts": {}}}))
    links.measure_after(plan)
    assert not plan.hosts and not list(set_aside.notes(plan))


def test_an_option_leaves_the_configs_filters_on_other_axes(project):
    path = project.write(networks=["lan", "wan"], only={"backends": "yao", "networks": "wan"})
    cells = json.loads(command("bench2pc", "run", path, "--dry-run", "--json", "--network=lan").stdout)["cells"]
    assert [(cell["backend"], cell["network"]) for cell in cells] == [("yao", "lan")]


def test_a_failure_outside_the_filter_does_not_fail_the_part(project):
    plan = project.plan()
    journal.append(plan.paths.journal_file(plan.cells[0].stem), attempt(0, None, "failed"))
    assert len(finish.failures(plan)) == 1
    assert (
        finish.failures(selection.narrowed(replace(plan, config=replace(plan.config, only={"backends": ["yao"]}))))
        == []
    )


@pytest.mark.parametrize("structure", ["sequential", "parallel"])
@pytest.mark.parametrize("kind", ["and", "xor", "mixed"])
def test_a_regular_circuits_statistics_are_known_without_making_it(tmp_path, structure, kind):
    for gates in (1, 4, 9, 100, 121):
        (source := Generated(structure, kind, gates)).write(tmp_path / "c")
        assert source.regular_stats() == replace(Stats.of(tmp_path / "c"), hash="")


def test_the_dry_run_of_the_thesis_lists_its_matrix_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("ABY_PREFIX", raising=False)
    expected = json.loads(
        command("bench2pc", "run", "thesis", "--dry-run", "--json", "--directory", tmp_path / "x").stdout
    )
    assert expected["states"] == {"to run": 181, "skipped": 5, "unavailable": 124} and not any(tmp_path.iterdir())
    skipped = [cell for cell in expected["cells"] if cell["state"] == "skipped"]
    assert {(cell["backend"], cell["network"]) for cell in skipped} == {("gmw", "wan")}
    assert min(cell["lower_bound_ms"] for cell in skipped) > 600_000
    assert Counter(cell["trials"] for cell in expected["cells"] if cell["expected_s"] > 100).keys() == {1}
    assert config.load(config.locate("thesis")).repetitions == 10

    text = command("bench2pc", "run", "thesis", "--dry-run", "--network=wan", "--circuit=seq*and,gates=1000000").stdout
    assert "skipped: at least 50,00" in text and "5 cells" in text and "of memory" in text and "of disk" in text


@needs_namespaces
def test_calibration_takes_no_room_on_the_disk():
    class Watched(LocalTestbed):
        def observe(self, launch):
            seen = super().observe(launch)
            sizes.append(sum(path.stat().st_size for path in launch.scratch.iterdir()))
            return seen

    sizes = []
    with Watched() as testbed:
        assert calibration.calibrate(testbed, PROFILES["unshaped"]).goodput_mbit_s > 0
    assert sizes == [0, 0]
