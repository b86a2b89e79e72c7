"""Grouping that keeps the order in which things first came."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_T = TypeVar("_T")
_Key = TypeVar("_Key", bound=Hashable)


def grouped(items: Iterable[_T], key: Callable[[_T], _Key]) -> dict[_Key, list[_T]]:
    groups: dict[_Key, list[_T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def firsts(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[_T]:
    """The first of each group."""
    return [group[0] for group in grouped(items, key).values()]


def distinct(items: Iterable[_Key | None]) -> list[_Key]:
    """Without None."""
    return [item for item in dict.fromkeys(items) if item is not None]
