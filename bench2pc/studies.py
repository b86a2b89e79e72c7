"""The registry of studies: further systems, each a folder of `studies/`. Nothing else knows them by name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML

from bench2pc import backends
from bench2pc.backends import Backend
from bench2pc.backends.enclaves import Attestation
from bench2pc.backends.runners import Runner, in_modes, resolve
from bench2pc.base import bundled, plugins
from bench2pc.workloads.study_source import StudySource

# Makes each folder a module below this one, so that a pickled plan finds their classes again.
__path__ = [str(bundled.path("studies"))]


@dataclass(frozen=True)
class Study:
    """A folder's `__init__.py` has one as `STUDY`. Most commands load them all, so it imports nothing slow."""

    title: str
    # One that has a built-in backend's name stands in for it on the workloads that it accepts.
    backends: Sequence[Backend]
    tasks: Sequence[type[StudySource]] = ()
    # The report opens with these.
    paper: str = ""
    question: str = ""


def entries(study: str) -> dict[str, dict[str, Any]]:
    """Those in the study's `backends.yaml`, by their names."""
    return {entry["name"]: entry for entry in YAML(typ="safe").load(bundled.path("studies") / study / "backends.yaml")}


def installed() -> Mapping[str, Study]:
    return {name: plugins.package(name).STUDY for name in plugins.names()}


def tasks() -> dict[str, type[StudySource]]:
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
            has_options = backend.choices.chosen_options.keys() <= each.options.keys()
            if each.name == backend.name and has_options and not each.refusal(source):
                return each.with_options(backend.choices.chosen_options)
    return backend


def resolve_for(backend: Backend, source: object, enclave_mode: str, attestation: Attestation | None = None) -> Runner:
    """The runner for the workload that comes from `source`. Nothing is built for one that refuses it."""
    return resolve_each([backend], [source], [enclave_mode], attestation)[0][0]


def resolve_each(
    backends: Iterable[Backend],
    sources: Iterable[object],
    enclave_modes: Sequence[str],
    attestation: Attestation | None = None,
    resolve: Callable[[Backend, str, Attestation | None], Runner] = resolve,
) -> list[tuple[Runner, ...]]:
    """For each workload's source, a runner of each backend in each mode."""
    resolved: dict[tuple[int, str | None, str], Runner] = {}

    def runner(place: int, backend: Backend, mode: str, source: object) -> Runner:
        backend = definition_for(backend, source)
        if reason := backend.refusal(source):
            return Runner(backend, mode if backend.enclave else None, unavailable=reason)
        if (key := (place, backend.study, mode)) not in resolved:
            resolved[key] = resolve(backend, mode, attestation)
        return resolved[key]

    pairs = list(in_modes(backends, enclave_modes))
    return [tuple(runner(place, *pair, source) for place, pair in enumerate(pairs)) for source in sources]
