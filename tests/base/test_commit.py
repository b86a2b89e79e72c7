"""Which commit bench2pc takes for its own."""

import subprocess

import pytest

from bench2pc.base import commit


def git(folder, *words):
    options = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *options, *words], cwd=folder, text=True).strip()


def repository(folder, file="sgx2pc/Cargo.toml"):
    (folder / file).parent.mkdir(parents=True)
    (folder / file).touch()
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", str(folder)]):
        git(folder, *words)
    return git(folder, "rev-parse", "HEAD")


def test_a_changed_file_marks_the_commit_and_a_users_own_does_not(tmp_path):
    head = repository(tmp_path)
    (tmp_path / "mine.yaml").touch()
    assert commit.of_checkout(tmp_path) == head
    (tmp_path / "sgx2pc/Cargo.toml").write_text("changed")
    assert commit.of_checkout(tmp_path) == f"{head}-dirty"


def test_a_repository_that_only_contains_bench2pc_gives_no_commit(tmp_path):
    repository(tmp_path, "vendor/sgx2pc/Cargo.toml")
    (tmp_path / "vendor/.git").mkdir()
    assert (commit.of_checkout(tmp_path / "vendor"), commit.of_checkout(tmp_path)) == (None, None)


def test_a_hooks_variables_name_no_other_repository(tmp_path, monkeypatch):
    head, _ = repository(tmp_path / "ours"), repository(tmp_path / "theirs", "other/file")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "theirs/.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "theirs/.git/index"))
    assert commit.of_checkout(tmp_path / "ours") == head


def test_without_git_or_a_first_commit_there_is_none(tmp_path, monkeypatch):
    (tmp_path / "new/sgx2pc").mkdir(parents=True)
    git(tmp_path / "new", "init", "-q")
    assert commit.of_checkout(tmp_path / "new") is None
    repository(tmp_path / "old")
    monkeypatch.setenv("PATH", "")
    assert commit.of_checkout(tmp_path / "old") is None


@pytest.mark.parametrize("stamp", ["1" * 40, ""])
def test_a_wheel_goes_by_its_stamp_wherever_it_lies(tmp_path, monkeypatch, stamp):
    repository(tmp_path)
    (tmp_path / "bench2pc").mkdir()
    (tmp_path / "bench2pc" / commit.STAMP).write_text(stamp)
    monkeypatch.setattr(commit, "_PACKAGE", tmp_path / "bench2pc")
    assert commit.current.__wrapped__() == (stamp or None)
