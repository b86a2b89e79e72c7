"""Finds the studies: further systems, each a folder of `studies/`. Nothing else knows them by name."""

import functools
import importlib
import importlib.util
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType

from bench2pc import backends, bundled
from bench2pc.backends import Backend
from bench2pc.tasks import Task

# Makes each folder a module below this one, so that a pickled plan finds their classes again.
__path__ = [str(bundled.path("studies"))]


@dataclass(frozen=True)
class Study:
    """A folder's `__init__.py` has one as `STUDY`. Most commands load them all, so it imports nothing slow."""

    title: str
    # One that has a built-in backend's name stands in for it on the workloads that it accepts.
    backends: Sequence[Backend]
    tasks: Sequence[type[Task]] = ()


@functools.cache
def installed() -> Mapping[str, Study]:
    names = sorted(each.name for each in pkgutil.iter_modules(__path__) if each.ispkg)
    return {name: importlib.import_module(f"{__name__}.{name}").STUDY for name in names}


def part(study: str, name: str) -> ModuleType | None:
    """A study's `report` or `targets`, unless this installation has none."""
    module = f"{__name__}.{study}.{name}"
    return importlib.import_module(module) if study in installed() and importlib.util.find_spec(module) else None


def tasks() -> dict[str, type[Task]]:
    return {task.family: task for study in installed().values() for task in study.tasks}


def _definitions() -> list[Backend]:
    return [backend for study in installed().values() for backend in study.backends]


def known_backends() -> dict[str, Backend]:
    """The built-in ones, and then the studies'."""
    return {**backends.built_in(), **{each.name: each for each in _definitions()}, **backends.built_in()}


def definition_for(backend: Backend, source: object) -> Backend:
    """The backend itself, or a study's definition of it for this workload."""
    if backend.refusal(source) and backend.name in backends.built_in():
        for each in _definitions():
            if each.name == backend.name and not each.refusal(source):
                return each.with_options(backend.chosen_options)
    return backend
