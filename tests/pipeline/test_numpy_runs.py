"""NumPy functions in configs, runs and the trial command."""

import json
import runpy
import shutil

import pytest
from conftest import ROOT, needs_namespaces
from projects import Project

from bench2pc import config
from bench2pc.base.errors import UserError
from bench2pc.cells import gather
from bench2pc.pipeline import collect, dry_run
from bench2pc.records import stored
from bench2pc.workloads.applications import FILES

NEAREST = {"file": "nearest.py", "parameters": {"n": 2}}
# It has 300 million gates.
TOO_LARGE = {"application": "neural-network", "parameters": {"n": 28}}


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project(tmp_path)
    monkeypatch.chdir(made.folder)
    shutil.copy(ROOT / "examples/nearest/nearest.py", made.folder)
    made.config |= {"circuits": [NEAREST], "backends": ["sgx-words", "yao"], "repetitions": 1, "views": "first"}
    return made


def planned(plan):
    return [(each.job.workload.name, each.job.workload.form, each.runner.backend.name) for each in plan.cells]


def test_each_backend_gets_the_forms_that_it_accepts(project):
    plan = project.plan(circuits=[NEAREST, {"application": "gcd", "optimise": "depth"}, {"file": "and.aby"}])
    assert planned(plan) == [
        ("nearest:n=2", "words", "sgx-words"),
        ("nearest:n=2", "size", "yao"),
        ("nearest:n=2", "depth", "yao"),
        ("gcd:optimise=depth", "words", "sgx-words"),
        ("gcd:optimise=depth", "depth", "yao"),
        ("and", None, "sgx-words"),
        ("and", None, "yao"),
    ]
    reasons = [each.runner.unavailable for each in plan.cells]
    assert reasons == [*[None] * 5, "It runs NumPy functions, and not circuits.", None]


def test_lists_give_every_combination(project):
    entries = [
        NEAREST | {"parameters": {"n": [1, "1e1"]}},
        {"application": ["gcd", "histogram"], "parameters": {"n": 2}},
    ]
    entries.append({"application": "gcd", "universal": "liu"})
    names = [each.name for each in config.load(project.write(circuits=entries)).workloads]
    assert names == ["nearest:n=1", "nearest:n=10", "gcd:n=2", "histogram:n=2", "gcd, hidden (liu)"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"application": "kmeans"}, "did you mean k-means"),
        ({"aplication": "gcd"}, "did you mean application"),
        ({"application": "gcd", "n": 3}, "unknown key 'n'"),
        ({"application": "k-means", "parameters": {"n": 2}}, "n must be at least 5"),
        ({"application": "gcd", "universal": "liu", "optimise": "best"}, "hides one form"),
        (TOO_LARGE | {"universal": "liu"}, "too many gates to be hidden"),
        (NEAREST | {"owners": {"database": 0, "samples": 1}}, "each of the inputs database, sample"),
        (NEAREST | {"top": "main"}, "takes no `top`"),
        (NEAREST | {"batch": 100_000}, "input bits in all"),
        ({"file": ["nearest.py", "other.py"]}, "is one file"),
        ({"file": "missing.py"}, "cannot read .*missing.py"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_line(project, entry, said):
    with pytest.raises(UserError, match=f"(?s)c.yaml: line 1: .*{said}"):
        config.load(project.write(circuits=[entry]))


def test_the_dry_run_has_each_form_and_knows_which_is_too_large(project):
    expected = dry_run.forecast(project.plan(circuits=[NEAREST, TOO_LARGE]))
    assert [each["state"] for each in expected["cells"]] == [*["to run"] * 4, *["unavailable"] * 2]
    assert "nearest:n=2, words form" in dry_run.describe(expected)


def test_a_batch_with_too_many_ands_costs_only_its_own_cells(project):
    plan = project.plan(circuits=[{"application": "k-means", "optimise": "size", "batch": [1, 8000]}])
    assert [each["state"] for each in dry_run.forecast(plan)["cells"]] == [*["to run"] * 3, "unavailable"]
    assert "AND gates in all" in plan.cells[-1].runner.unavailable


@needs_namespaces
def test_gates_past_the_limit_leave_the_rest_of_the_run(project, monkeypatch):
    stored.save(project.results, collect.each_record(project.measure(monkeypatch, circuits=[TOO_LARGE])))
    words, *gates = stored.load(project.results)
    assert (words["status"], [each["status"] for each in gates]) == ("ok", ["unavailable"] * 2)
    assert all("gates, and the limit is" in each["detail"] and each["gates"] is None for each in gates)


@needs_namespaces
def test_the_forms_are_one_job_with_the_same_inputs_and_a_run_resumes(project, monkeypatch):
    entry = NEAREST | {"owners": {"sample": 0, "database": 1}, "receivers": [1], "batch": 2}
    project.measure(monkeypatch, circuits=[entry], evaluations=2, views=["further", "online"])
    (file := project.folder / "nearest.py").write_text(f"# A comment changes nothing.\n{file.read_text()}")
    plan = project.measure(monkeypatch, repetitions=2)
    assert len(project.records()) == 6
    stored.save(project.results, collect.each_record(plan))
    opened = stored.load(project.results)
    assert not opened.notices and len({each.job for each in gather.cells(opened)}) == 1
    assert len({each["program_hash"] for each in opened}) == 1 and len({each["circuit_hash"] for each in opened}) == 3
    outputs = [each["output"] for each in opened]
    assert outputs == outputs[:2] * 3 and outputs[0] != outputs[1] and len(outputs[0]) == 64
    for each in opened:
        assert (each["status"], each["owners"], each["receivers"]) == ("ok", [1, 0], [1]) and each["steady_ms"]
    file.write_text(file.read_text().replace(".min()", ".max()"))
    assert not project.cells() & {each.stem for each in plan.cells}


@needs_namespaces
def test_the_trial_command_takes_parameters_inputs_by_name_and_options(trial_command, project):
    inputs = ("--input=database=9,9,9,9,1,2,3,7", "--input=sample=1,2,3,4", "--view=first", "--network=unshaped")
    done = trial_command("nearest.py:n=2", "--backend=yao-three-halves", "--option=schedule=stream", *inputs, "--json")
    record = json.loads(done.stdout)
    assert (record["status"], int(record["output"][::-1], 2), record["variant"]) == ("ok", 9, "schedule=stream")
    done = trial_command("neural-network:n=28", "--backend=yao")
    assert done.returncode == 2 and "yao is unavailable. It runs gates" in done.stderr


def test_the_shipped_config_has_each_application_in_both_sizes():
    found = {
        (each.source.application, each.source.values["n"])
        for each in config.load(config.locate("applications")).workloads
    }
    assert found == {(name, runpy.run_path(file)[size]) for name, file in FILES.items() for size in ("SMALL", "LARGE")}
