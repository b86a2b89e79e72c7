"""A backend is data: a user's entry can say all that a built-in one does, and no code of the harness names one."""

import ast
import json
import re

import pytest
from conftest import ROOT, needs_namespaces, toy_backend
from projects import Project

from bench2pc import api, backends, config
from bench2pc.advisor.demand import Demand
from bench2pc.backends import runners
from bench2pc.backends.costs import Stated
from bench2pc.base.errors import UserError
from bench2pc.base.tcp import Link
from bench2pc.cells import gather
from bench2pc.pipeline import collect
from bench2pc.records import stored, traits
from bench2pc.records.traffic import play
from bench2pc.report.figures import style
from bench2pc.trial.builder import about

# The comparison with the thesis, and the sentences that say what the product is.
MAY_NAME_ONE = re.compile(r"report/published/|cli\.py")


def test_no_code_of_the_harness_names_a_backend():
    naming = re.compile(r"(?i)(?<![a-z])(aby|yao|gmw)(?![a-z]|-runners/)|^sgx$")
    found = []
    for path in (ROOT / "bench2pc").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = (value for node in nodes if id(node) not in docstrings for _, value in ast.iter_fields(node))
        # In a plan, `yao` is a sharing and not the backend.
        sharing = "yao" if path.parent.name == "plans" else ""
        own = (text.replace(sharing, "") for text in texts if isinstance(text, str))
        found += [(str(path), text) for text in own if naming.search(text)]
    assert found and [each for each in found if not MAY_NAME_ONE.search(each[0])] == []


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Project(tmp_path)


def defined(project, *entries):
    return config.load(project.write(backends=list(entries))).backends


@pytest.mark.parametrize("name", backends.built_in())
def test_a_built_in_entry_is_a_users_under_another_name(project, name):
    (copy,) = defined(project, {**traits.built_in_entries()[name], "name": "mine"})
    assert vars(copy) == vars(backends.built_in()[name]) | {"name": "mine", "config_dir": project.folder}


def test_a_config_may_define_a_name_that_became_built_in_after_the_first_release(project):
    (own,) = defined(project, toy_backend(name="emp-sh2pc"))
    assert own.roles[0].name == "server" and traits.reserved("emp-sh2pc") == {}
    with pytest.raises(UserError, match="yao"):
        defined(project, toy_backend(name="yao"))


def test_an_option_can_bring_its_own_caveat_and_layout():
    stored_tables = backends.built_in()["yao"]
    streamed = stored_tables.with_options({"schedule": "stream"})
    assert "no separate setup" in streamed.caveat and streamed.traits["layout"] != stored_tables.traits["layout"]
    assert streamed.with_options({}) == stored_tables and stored_tables.caveat is None


@pytest.mark.parametrize("name", traits.reserved_entries())
def test_the_advisor_says_the_same_of_a_copy_from_its_records_alone(project, name):
    (copy,) = defined(project, {**traits.built_in_entries()[name], "name": "mine"})
    records = [each for each in stored.load(stored.REFERENCE / "held-out") if each["backend"] == name]
    changes = about(copy) | {"backend": "mine"}
    renamed = [json.loads(json.dumps(each | changes)) for each in records]
    ours, theirs = (api.Results(each).predict("adder", "1 Gbit/s", "5 ms").costs() for each in (records, renamed))
    assert ours.drop(columns=["label", "backend"]).equals(theirs.drop(columns=["label", "backend"]))


def test_each_option_has_its_own_costs(project):
    entry = toy_backend() | {"option_choices": {"bits": [128, 80], "way": ["a", "b"]}, "options": {"bits": 80}}
    entry |= {"cost": {"bytes_per_and": 32, "round_trips": 3}, "tags": ["insecure"]}
    entry["when"] = [
        {"options": {"bits": 80}, "cost": {"bytes_per_and": 20}, "lower_bound": {"bytes_per_and": 19}},
        {"options": {"bits": 128, "way": "b"}, "cost": {"round_trips": 1}},
    ]
    found = defined(project, entry, "toy", {"name": "toy", "options": {"way": "b"}})
    assert [(each.variant, each.costs.stated, each.costs.lower_bound) for each in found] == [
        ("insecure, bits=80", Stated(3, 0, 20), Stated(0, 0, 19)),
        ("insecure", Stated(3, 0, 32), None),
        ("insecure, way=b", Stated(1, 0, 32), None),
    ]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"tags": ["SGX-hw"]}, "would pass for an enclave mode"),
        ({"tags": ["a), b"]}, "without commas or brackets"),
        ({"colour": None}, "in quotes"),
        ({"when": [{"options": {"bits": 80}}]}, "toy has no option bits"),
        ({"option_choices": {"bits": [1]}, "no_batches_with": {"bits": [2]}}, "bits is 2, but must be one of 1"),
        ({"build": {"commands": [["cc"]]}}, "needs all three"),
        ({"build": {"sources": ["a"], "commands": [["{circuit}"]], "programs": ["a"]}}, "{circuit} is not a placeh"),
        ({"depends_on": ["{installed[NOWHERE]}"]}, "is not a placeholder"),
        ({"layout": {"steps": {"end0": "1"}}}, "needs the steps end0 and end1"),
        ({"layout": {"steps": {"end0": "end1", "end1": 1}}}, "step end0 uses end1"),
        ({"layout": {"steps": {"end0": "1 +"}}}, "step end0 is not arithmetic"),
        ({"layout": {"steps": {"end0": [[1]], "end1": 1}}}, "cannot be a table"),
        ({"layout": {"steps": {"a": [1], "end0": 1, "end1": 1}}}, "a row of whole numbers"),
    ],
)
def test_a_bad_entry_names_its_cause(project, more, cause):
    with pytest.raises(UserError, match=f"line 1: backends.*{re.escape(cause)}"):
        defined(project, toy_backend() | more)


@pytest.mark.parametrize(
    "size", ["gates.__class__", "1 / and_depth", "'x'", "0 - 1", "9 ** 9 ** 9", "max", "table", "table[0][1]"]
)
def test_a_layout_can_do_nothing_but_arithmetic(size):
    layout = {"steps": {"table": [[1]], "end0": {"sender": "a", "bytes": size}, "end1": 0}}
    with pytest.raises(UserError, match="mine's layout fails at end0"):
        play("mine", layout, Demand(1, 0, 0, (1, 1), 1), Link(1, 1), 10)


def built_toy(project):
    """Its program is a script that the build copies, noting each time that it does."""
    entry = toy_backend()
    for role in entry["roles"]:
        role["command"] = ["{program[start]}", *role["command"]]
    (project.folder / "start.sh").write_text('#!/bin/sh\nexec "$@"\n')
    script = 'echo >> "$0/builds" && install "$0/start.sh" start'
    build = {"sources": ["*.sh"], "commands": [["sh", "-c", script, "{config_dir}"]], "programs": ["start"]}
    return entry | {"build": build}


def test_a_build_is_repeated_only_when_a_source_changes(project):
    cells = project.cells(backends=[built_toy(project)])
    assert project.cells() == cells and (project.folder / "builds").read_text() == "\n"
    (project.folder / "start.sh").write_text("#!/bin/sh\n")
    assert not project.cells() & cells and (project.folder / "builds").read_text() == "\n\n"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"installed": {"NO_SUCH_PREFIX": "x.h"}}, "Set NO_SUCH_PREFIX to the folder that has x.h."),
        ({"installed": {"HOME": "no such.h"}, "remedy": "Get it."}, "which has no no such.h. Get it."),
        ({"tools": ["no-such-tool"]}, "needs no-such-tool on PATH"),
        ({"sources": ["*.c"]}, "No file matches *.c"),
        ({"commands": [["sh", "-c", "echo broken; false"]]}, "broken"),
        ({"commands": [["true"]]}, "did not make start"),
    ],
)
def test_what_cannot_be_built_is_unavailable_with_the_cause(project, more, cause):
    entry = built_toy(project)
    (backend,) = defined(project, entry | {"build": entry["build"] | more})
    assert cause in runners.resolve(backend, "native").unavailable


def test_a_file_that_it_depends_on_has_its_cells_measured_afresh(project):
    (library := project.folder / "lib/__pycache__").mkdir(parents=True)
    (module := library.with_name("a.py")).write_text("1")
    cells = project.cells(backends=[toy_backend() | {"depends_on": ["lib"]}])
    (runner,) = (cell.runner for cell in project.plan().cells)
    (library / "a.pyc").touch()
    assert project.cells() == cells
    module.write_text("22")
    assert not project.cells() & cells
    with pytest.raises(UserError, match="lib changed while toy was in use"):
        runner.check_unchanged()


@needs_namespaces
def test_its_words_and_looks_reach_the_report_and_change_without_measuring(project, monkeypatch):
    entry = built_toy(project) | {"caveat": "it is a toy.", "credit": "my code.", "colour": "#123456"}
    first = project.measure(monkeypatch, backends=[entry], repetitions=1)
    second = project.measure(monkeypatch, backends=[entry | {"colour": "#654321", "marker": "star"}])
    assert len(project.records()) == 1 and first.paths.report_marker != second.paths.report_marker
    results = api.Results(list(collect.each_record(second)))
    assert results.caveats()[2:4] == ["toy: my code.", "toy: it is a toy."]
    assert style.looks(gather.cells(results.records)) == {"toy": style.Look("#654321", "*")}
