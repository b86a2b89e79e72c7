"""Choosing circuits, networks and backends by name or by pattern."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from bench2pc.base.errors import UserError

_NAMES_SHOWN = 12


def matching(what: str, known: Iterable[str], patterns: Sequence[str]) -> set[str]:
    """A name stands for itself alone, whatever characters it has. Anything else is a pattern as in a shell."""
    names, chosen = list(dict.fromkeys(known)), set()
    for pattern in patterns:
        if not (found := [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]):
            shown = "; ".join(names[:_NAMES_SHOWN]) + ("; ..." if len(names) > _NAMES_SHOWN else "")
            raise UserError(f"{pattern!r} matches none of {what}: {shown}")
        chosen.update(found)
    return chosen
