"""The gate's dealings with git, on temporary repositories whose only remotes are folders."""

import json
import os
import shutil

import pytest

from bench2pc.base.errors import UserError
from benchmarks.regression import base, workloads
from benchmarks.regression.__main__ import main
from benchmarks.regression.repository import Repository

WORKLOADS = ["evaluate-parallel", "evaluate-batch", "yao", "gmw"]


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def commit(repository, message="Change"):
    with (repository.root / "file").open("a") as file:
        file.write("line\n")
    repository.git("add", ".")
    repository.git("-c", "user.name=t", "-c", "user.email=t@invalid", "commit", "-m", message)
    return repository.commit("HEAD")


@pytest.fixture
def origin(tmp_path):
    """`topic` has two commits, and left `main` at the second of its three."""
    (tmp_path / "origin").mkdir()
    repository = Repository(tmp_path / "origin")
    repository.git("init", "--initial-branch=main")
    for step in ("", "", "switch -c topic", "", "", "switch main", ""):
        repository.git(*step.split()) if step else commit(
            repository, f"On {repository.git('branch', '--show-current')}"
        )
    return repository


def clone(origin, *options):
    origin.git("clone", *options, origin.root.as_uri(), "../clone")
    return Repository(origin.root.parent / "clone")


def default(repository, **environment):
    notes = []
    return base.default(repository, environment, notes.append).commit, " ".join(notes)


def push(tmp_path, before, ref="main"):
    event = {"before": before, "ref": f"refs/heads/{ref}", "repository": {"default_branch": "main"}}
    (tmp_path / "event.json").write_text(json.dumps(event))
    return {"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}


def test_main_is_compared_with_its_parent_or_if_dirty_with_head(origin):
    (origin.root / "stray.log").touch()
    assert default(origin) == (origin.commit("main^"), "")
    (origin.root / "file").write_text("changed")
    assert default(origin) == (origin.commit("main"), "")


def test_a_branch_is_compared_with_where_it_left_main(origin):
    origin.git("switch", "topic")
    (origin.root / "file").write_text("changed")
    assert default(origin) == (origin.commit("topic~2"), "")


def test_unpushed_commits_on_main_are_one_change(origin):
    local = clone(origin)
    commit(local)
    commit(local)
    assert default(local) == (origin.commit("main"), "")


@pytest.mark.parametrize(("branch", "expected"), [("main", "main^"), ("topic", "topic~2")])
def test_a_shallow_clone_fetches_its_base(origin, branch, expected):
    found, notes = default(clone(origin, "--depth=1", f"--branch={branch}"))
    assert found == origin.commit(expected) and "Fetched the history from origin" in notes


def test_a_shallow_clone_fetches_a_named_base(origin):
    local = clone(origin, "--depth=1", "--branch=topic")
    assert base.named(local, "main~2", [].append).commit == origin.commit("main~2")
    with pytest.raises(UserError, match="'mian' is not a commit"):
        base.named(local, "mian", [].append)


def test_a_pull_requests_shallow_merge_is_compared_with_its_target(origin):
    identity = ("-c", "user.name=t", "-c", "user.email=t@invalid")
    merge = origin.git(*identity, "commit-tree", "-p", "main", "-p", "topic", "-m", "Merge", "topic^{tree}")
    origin.git("update-ref", "refs/pull/1/merge", merge)
    origin.git("branch", "--move", "main", "release")
    local = clone(origin, "--depth=1", "--branch=topic")
    local.git("fetch", "--depth=1", "origin", "refs/pull/1/merge")
    local.git("switch", "--detach", merge)
    assert base.default(local, {"GITHUB_BASE_REF": "release"}, [].append) == base.Base(
        origin.commit("release"), "the last commit shared with the pull request's target, release"
    )


def test_a_push_to_main_is_compared_with_what_came_before(origin, tmp_path):
    first = origin.commit("main~2")
    assert default(origin, **push(tmp_path, first)) == (first, "")
    assert default(origin, **push(tmp_path, "0" * 40)) == (origin.commit("main^"), "")
    found, notes = default(origin, **push(tmp_path, "1" * 40))
    assert found == origin.commit("main^") and "not in HEAD's history" in notes
    origin.git("switch", "topic")
    assert default(origin, **push(tmp_path, origin.commit("topic^"), "topic")) == (origin.commit("topic~2"), "")


def test_a_shallow_clone_that_cannot_fetch_says_that_it_skipped(origin, tmp_path, capsys, monkeypatch):
    local = clone(origin, "--depth=1")
    shutil.rmtree(origin.root)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    assert main([f"--checkout={local.root}"]) == 0
    out, err = capsys.readouterr()
    assert "could not be fetched" in out and "SKIPPED" in out and "::warning::" in err
    assert (tmp_path / "summary").read_text() == out
    assert main([f"--checkout={local.root}", "--base=HEAD^"]) == 2
    assert "could not be fetched" in capsys.readouterr().err


def test_a_checkout_with_no_base_says_that_it_skipped(origin, capsys):
    origin.git("switch", "--detach", "main~2")
    (origin.root / "unpacked").mkdir()
    for folder, cause in ((origin.root, "HEAD is the first commit"), (origin.root / "unpacked", "not a git checkout")):
        assert main([f"--checkout={folder}", "--json"]) == 0
        assert cause in json.loads(capsys.readouterr().out)["skipped"]


def test_a_trailer_accepts_a_slowdown_until_it_is_in_the_base(origin):
    before, notes = origin.commit("HEAD"), []
    slow = commit(origin, "Wipe twice\n\nAccept-Slowdown: evaluate-*, yoa")
    commit(origin)
    found = workloads.accepted(origin, before, "gmw", WORKLOADS, notes.append)
    assert found == dict.fromkeys(WORKLOADS[:2], f"commit {slow[:7]}") | {"gmw": "ACCEPT"}
    assert len(notes) == 1 and "'yoa'" in notes[0]
    assert workloads.accepted(origin, slow, "", WORKLOADS, notes.append) == {}
    with pytest.raises(UserError, match="ACCEPT names 'yoa'"):
        workloads.accepted(origin, slow, "yoa", WORKLOADS, notes.append)


def test_the_working_tree_is_what_is_on_disk(origin):
    for name, text in {".gitignore": "target", "target": "", "new": "new"}.items():
        (origin.root / name).write_text(text)
    (origin.root / "file").unlink()
    assert origin.working_files() == {".gitignore": b"target", "new": b"new"}
    assert origin.committed_files("main^") == {"file": b"line\nline\n"}
