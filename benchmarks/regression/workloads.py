"""Which workloads are compared, and which may be slower on purpose, or be changed or removed."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bench2pc.base.errors import UserError
from benchmarks.regression.base import Note
from benchmarks.regression.repository import Files, Repository
from benchmarks.regression.runner import Probe

PROBE = "benchmarks/regression/probe"
TRAILER = "Accept-Slowdown"
# Anywhere in a message, because squashing moves a trailer away from the end.
_LINE = re.compile(rf"^[ \t]*{TRAILER}:(.*)$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Unmatched:
    """A workload of the base that the working tree does not repeat. It fails the gate unless it is accepted."""

    workload: str
    reason: str
    accepted_by: str | None = None


def differences(base: Probe, working: Probe, note: Note) -> dict[str, str | None]:
    """Each workload of the base, with the reason why it cannot be compared if there is one.

    A ratio between unlike work could hide a slowdown.
    """
    before, after = base.workloads(), working.workloads()
    if added := [name for name in after if name not in before]:
        note(f"New, and compared from the next change on: {', '.join(added)}.")

    def difference(name: str) -> str | None:
        if name not in after:
            return "the working tree's probe does not have it"
        # A probe may say more about its work than the base's does, but nothing less or else.
        changed = [key for key, value in before[name].items() if after[name].get(key) != value]
        return f"it reports other work than in the base, in {', '.join(changed)}" if changed else None

    return {name: difference(name) for name in before}


def note_edits(base: Files, working: Files, note: Note) -> None:
    """No output shows that work has moved out of a measured span, so a reader must look."""
    names = sorted(name for name in base | working if name.startswith(f"{PROBE}/"))
    if edited := [name.removeprefix(f"{PROBE}/") for name in names if base.get(name) != working.get(name)]:
        note(f"Warning: {PROBE} has changed in {', '.join(edited)}. Check that its spans still cover the same work.")


def accepted(repository: Repository, base: str, option: str, workloads: Sequence[str], note: Note) -> dict[str, str]:
    """Each such workload, with what accepts it. A trailer stops counting once the base contains its commit."""
    found: dict[str, str] = {}
    known = ", ".join(workloads)
    for entry in filter(None, repository.git("log", "-z", "--format=%h %n%B", f"{base}..HEAD", "--").split("\0")):
        commit = entry.split()[0]
        for pattern in _patterns(" ".join(_LINE.findall(entry))):
            if not (names := fnmatch.filter(workloads, pattern)):
                note(f"Warning: commit {commit} accepts a slowdown of {pattern!r}, which is none of {known}.")
            found |= dict.fromkeys(names, f"commit {commit}")
    for pattern in _patterns(option):
        if not (names := fnmatch.filter(workloads, pattern)):
            raise UserError(f"ACCEPT names {pattern!r}, which is none of {known}")
        found |= dict.fromkeys(names, "ACCEPT")
    return found


def _patterns(text: str) -> list[str]:
    return text.replace(",", " ").split()
