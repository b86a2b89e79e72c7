"""Trials from different code, modes or machines never end up in one cell."""

import json
import platform
import shutil
from dataclasses import replace

import pytest
from conftest import ROOT, needs_namespaces, toy_backend
from projects import Project

from bench2pc.base.errors import UserError
from bench2pc.cells import gather
from bench2pc.pipeline import collect, set_aside
from bench2pc.records import provenance


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (provenance, "_huge_pages"),
        (provenance, "_machine_id"),
        (provenance, "_python_code"),
        (provenance, "file_sha256"),
        (platform, "node"),
        (platform, "python_version"),
    ],
)
def test_other_conditions_make_other_cells_and_stop_a_run_that_is_under_way(project, monkeypatch, module, name):
    plan, cells = project.plan(), project.cells()
    plan.check_conditions()
    monkeypatch.setattr(module, name, lambda *_: "another")
    assert not cells & project.cells()
    with pytest.raises(UserError, match="changed during the run"):
        plan.check_conditions()


def test_another_enclave_mode_is_another_cell(project):
    runner = project.plan().cells[0].runner
    assert runner.identity() != replace(runner, enclave_mode="sgx-sim").identity()


@pytest.mark.parametrize(
    ("name", "old", "new", "counts"),
    [
        ("report/tables.py", "import Counter", "import Counter, deque", False),
        ("records/intervals.py", "0.95", "0.9", False),
        ("pipeline/progress.py", "15", "16", False),
        ("testbed/conductor.py", "# `go` names", "# Another comment.\n# `go` names", False),
        ("trial/measures.py", "The fields of the record", "Another docstring:\n\n    the fields", False),
        ("testbed/conductor.py", "5_000_000", "6_000_000", True),
        ("base/tuning.py", "cubic", "reno", True),
        ("trial/disturbance.py", "0.15", "0.5", True),
    ],
)
def test_only_code_that_can_change_a_measurement_counts(tmp_path, monkeypatch, name, old, new, counts):
    before = provenance._python_code()
    monkeypatch.setattr(provenance, "_PACKAGE", shutil.copytree(ROOT / "bench2pc", tmp_path / "copy"))
    path = tmp_path / "copy" / name
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    assert (provenance._python_code.__wrapped__() != before) == counts


@needs_namespaces
def test_a_program_that_is_rebuilt_during_a_trial_stops_the_run(project, monkeypatch):
    shutil.copy(ROOT / "tests/toy_runner.py", project.folder / "toy.py")
    toy = json.loads(json.dumps(toy_backend()).replace(str(ROOT / "tests/toy_runner.py"), "toy.py"))
    toy["prepare"] = [["sh", "-c", "if [ -e again ]; then echo >> toy.py; fi; touch ./again"]]
    with pytest.raises(UserError, match=r"toy\.py changed while toy was in use"):
        project.measure(monkeypatch, backends=[toy])
    assert len(project.records()) == 1
    assert list(set_aside.notes(project.plan())) == [
        f"Set aside: 1 of the records in {project.plan().paths.results}/records, as they differ in runner_files."
    ]


@needs_namespaces
def test_a_folder_from_another_machine_is_set_aside_aloud(project, monkeypatch, capsys):
    project.measure(monkeypatch, backends=["yao"], repetitions=1)
    assert "Set aside" not in capsys.readouterr().err
    (note,) = set_aside.notes(project.plan(backends=["gmw"]))
    assert "no longer asks" in note

    with monkeypatch.context() as patch:
        patch.setattr(platform, "node", lambda: "another")
        plan = project.measure(monkeypatch, backends=["yao"])
    assert "Set aside: 1 of the records" in (said := capsys.readouterr().err) and "differ in node." in said
    assert len(project.records()) == 2 and [record["node"] for record in collect.each_record(plan)] == ["another"]


@needs_namespaces
def test_records_from_before_the_newer_fields_still_open(project, monkeypatch):
    plan = project.measure(monkeypatch, backends=["yao"], repetitions=1)
    old = {name: value for name, value in project.records()[0].items() if name not in ("harness_hash", "machine_id")}
    (project.results / "records/old.jsonl").write_text(f'{json.dumps(old)}\n{{"schema_version": 0}}\n{{"torn')
    (note,) = set_aside.notes(plan)
    assert "2 of the records" in note and "harness_hash" in note
    assert [cell.n for cell in gather.cells([old])] == [1]


def cpuinfo(*cores):
    blocks = ({"processor": number, **core} for number, core in enumerate(cores))
    return "".join("".join(f"{name}\t: {value}\n" for name, value in block.items()) + "\n" for block in blocks)


ZEN_3 = {"vendor_id": "AuthenticAMD", "cpu family": 25, "model": 1, "model name": "AMD EPYC", "stepping": 1}
NEOVERSE = {"CPU implementer": "0x41", "CPU architecture": 8, "CPU variant": "0x3", "CPU part": "0xd0c"}


def test_processors_of_one_name_are_told_apart_by_their_design():
    zen_3 = provenance.processor(cpuinfo(ZEN_3 | {"cpu MHz": 2445.4}, ZEN_3 | {"cpu MHz": 3100.0}))
    assert zen_3 == "AMD EPYC (vendor AuthenticAMD, family 25, model 1, stepping 1)"
    others = [
        ZEN_3 | {"cpu family": 26, "model": 2},
        ZEN_3 | {"stepping": 2},
        NEOVERSE,
        NEOVERSE | {"CPU part": "0xd40"},
    ]
    assert len({zen_3, *(provenance.processor(cpuinfo(each)) for each in others)}) == 5


def test_cores_of_two_designs_are_both_named_in_any_order():
    little = NEOVERSE | {"CPU part": "0xd05"}
    both = provenance.processor(cpuinfo(NEOVERSE, little, little))
    assert both == provenance.processor(cpuinfo(little, NEOVERSE)) and "part 0xd0c" in both and "part 0xd05" in both
