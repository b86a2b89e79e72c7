"""Which workloads may be slower on purpose, or be changed or removed."""

import fnmatch
import re
from collections.abc import Sequence

from bench2pc.base.errors import UserError
from benchmarks.regression.base import Note
from benchmarks.regression.repository import Repository

TRAILER = "Accept-Slowdown"
# Anywhere in a message, because squashing moves a trailer away from the end.
_LINE = re.compile(rf"^[ \t]*{TRAILER}:(.*)$", re.IGNORECASE | re.MULTILINE)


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
