"""Chooses the revision that the working tree is compared with."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench2pc.base.errors import UserError
from benchmarks.regression.repository import Repository

_MAIN_BRANCHES = ("main", "master")

Note = Callable[[str], None]


class NoBaseError(UserError):
    """The checkout has nothing earlier to compare with. The message says why."""


@dataclass(frozen=True)
class Base:
    commit: str
    reason: str


def named(repository: Repository, revision: str, note: Note) -> Base:
    def find() -> str | None:
        remote = repository.remote
        return repository.commit(revision) or (remote and repository.commit(f"{remote}/{revision}"))

    _need_history(repository)
    if not find() and repository.shallow:
        _fetch(repository, f"{revision} is not in this shallow clone", note)
    if not (commit := find()):
        raise UserError(f"the base {revision!r} is not a commit of this repository")
    return Base(commit, f"named as {revision}")


def default(repository: Repository, environment: Mapping[str, str], note: Note) -> Base:
    """The newest commit that is not part of the change at hand."""
    _need_history(repository)
    if repository.shallow:
        _fetch(repository, "this clone is shallow", note)
    if found := _from_github(repository, environment, note):
        return found
    head = repository.git("rev-parse", "HEAD")
    mains = _main_branches(repository)
    fork = repository.ask("merge-base", "HEAD", *mains) if mains else None
    if fork and fork != head:
        return Base(fork, "the last commit shared with the main branch")
    # Untracked files do not count: a stray log must not turn a commit into its own base.
    if repository.git("status", "--porcelain", "--untracked-files=no"):
        return Base(head, "HEAD, as there are uncommitted changes")
    if parent := repository.commit("HEAD^"):
        return Base(parent, "the parent of HEAD")
    why = "this shallow clone lacks the parent of HEAD" if repository.shallow else "HEAD is the first commit"
    raise NoBaseError(why)


def _need_history(repository: Repository) -> None:
    # An unpacked archive may lie inside some other repository.
    if not (repository.root / ".git").exists():
        raise NoBaseError(f"{repository.root} is not a git checkout")
    # A checkout that git refuses to read is an error, not a reason to skip.
    repository.git("rev-parse", "--git-dir")
    if not repository.commit("HEAD"):
        raise NoBaseError("the repository has no commit")


def _fetch(repository: Repository, why: str, note: Note) -> None:
    """Every branch and tag of the clone's own remote, to the first commit."""
    try:
        if not (remote := repository.remote):
            raise UserError("the clone has no remote")
        depth = ["--unshallow"] if repository.shallow else []
        repository.git("fetch", "--quiet", "--tags", *depth, remote, f"+refs/heads/*:refs/remotes/{remote}/*")
        note(f"Fetched the history from {remote}, because {why}.")
    except UserError as error:
        note(f"Warning: {why}, and its history could not be fetched: {error}")


def _main_branches(repository: Repository) -> list[str]:
    """Without the branch that is checked out, so that on `main` the change is what has not been pushed."""
    refs = [f"refs/heads/{name}" for name in _MAIN_BRANCHES]
    if remote := repository.remote:
        refs += [f"refs/remotes/{remote}/{name}" for name in _MAIN_BRANCHES]
    current = repository.ask("symbolic-ref", "--quiet", "HEAD")
    return [ref for ref in refs if ref != current and repository.commit(ref)]


def _from_github(repository: Repository, environment: Mapping[str, str], note: Note) -> Base | None:
    if target := environment.get("GITHUB_BASE_REF"):
        ref = f"refs/remotes/{repository.remote}/{target}"
        if not repository.commit(ref):
            _fetch(repository, f"the clone lacks the pull request's target {target}", note)
        if fork := repository.ask("merge-base", "HEAD", ref):
            return Base(fork, f"the last commit shared with the pull request's target, {target}")
        note(f"Warning: found no commit shared with {target}, so the base may not cover the whole pull request.")
    elif before := _before_push(environment):
        if repository.ask("merge-base", "--is-ancestor", before, "HEAD") is not None:
            return Base(before, "the main branch before this push")
        note(f"Warning: the push began at {before[:12]}, which is not in HEAD's history, so the base may not cover it.")
    return None


def _before_push(environment: Mapping[str, str]) -> str | None:
    """Only for the default branch. Another is judged as a whole, or a second push would hide a slow first one."""
    if environment.get("GITHUB_EVENT_NAME") != "push" or not (path := environment.get("GITHUB_EVENT_PATH")):
        return None
    try:
        event = json.loads(Path(path).read_text(encoding="utf-8"))
        on_main = event["ref"] == f"refs/heads/{event['repository']['default_branch']}"
        before: str = event["before"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path}, named by GITHUB_EVENT_PATH, is not a push event: {error!r}") from None
    # A push that creates the branch begins at all zeros.
    return before if on_main and before.strip("0") else None
