"""Runners: backends as they are installed on this machine."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench2pc import enclaves, programs, provenance, studies
from bench2pc.backends import LIST_PLACEHOLDERS, Backend, placeholders
from bench2pc.builds import aby, cache, study
from bench2pc.digests import file_sha256, fingerprint
from bench2pc.enclaves import Attestation
from bench2pc.errors import UnavailableError, UserError


@dataclass(frozen=True)
class Runner:
    """A backend in one enclave mode."""

    backend: Backend
    enclave_mode: str | None
    # The values of the placeholders that are the same in every trial.
    values: Mapping[str, Any] = field(default_factory=dict)
    # The SHA-256 of each file that the commands name, by the word that names it, and each enclave's MRENCLAVE.
    files: Mapping[str, str] = field(default_factory=dict)
    # Why it cannot run, and how to get it.
    unavailable: str | None = None
    # Where the files that the commands name are.
    paths: Mapping[str, Path] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return label(self.backend.name, self.enclave_mode, self.backend.variant)

    def for_batch(self, batch: int) -> "Runner":
        """Itself, or an unavailable one if it cannot run a batch of that size."""
        backend = self.backend
        if batch == 1 or self.unavailable:
            return self
        if "batch" not in _used(backend):
            return replace(self, unavailable="It cannot run a batch above 1, as none of its commands uses {batch}.")
        for name, values in backend.no_batches_with.items():
            if (value := backend.options[name]) in values:
                return replace(self, unavailable=f"It cannot run a batch above 1 with {name}={value}.")
        return self

    def check_unchanged(self) -> None:
        """Raises UserError unless the files are still those that its records name."""
        for word, path in self.paths.items():
            if not path.is_file() or file_sha256(path) != self.files[word]:
                raise UserError(
                    f"{path} changed while {self.label} was in use. Run again, to measure it afresh. "
                    "A file that the backend writes itself belongs in {scratch}"
                )

    def identity(self) -> str:
        """Changes with anything that can change a measurement, and not with where things are installed."""
        backend = self.backend
        definition = (backend.name, backend.roles, backend.prepare, backend.format, backend.options)
        more = (backend.whole_process, backend.study and provenance.study_code(backend.study))
        return fingerprint(definition, self.enclave_mode, self.files, *filter(None, more))


def names(backend: Backend) -> tuple[str, ...]:
    """What chooses it for a circuit. The last spells out every option, so that it can single out the defaults."""
    options = (f"{name}={value}" for name, value in backend.options.items())
    return backend.name, label(backend.name, backend.variant), label(backend.name, *options)


def label(backend: str, *qualifiers: str | None) -> str:
    """The mode goes wherever the name does, so that no run without SGX hardware can pass for one with it."""
    return f"{backend} ({', '.join(filter(None, qualifiers))})" if any(qualifiers) else backend


def _in_modes(backends: Iterable[Backend], enclave_modes: Sequence[str]) -> Iterator[tuple[Backend, str]]:
    """A backend with an enclave once for each mode, and any other once."""
    return ((each, mode) for each in backends for mode in enclave_modes[: None if each.enclave else 1])


def _used(backend: Backend) -> set[str]:
    return {name for command in backend.commands for name in placeholders(command)}


def _probe(backend: Backend, enclave_mode: str) -> Runner:
    """Looks for what the backend needs, and builds nothing."""
    runner, used = Runner(backend, enclave_mode if backend.enclave else None), _used(backend)
    try:
        if f"program[{aby.PROGRAM}]" in used:
            aby.prefix()
        if backend.packages:
            cache.require_tools("cargo")
        if backend.images and enclave_mode == "sgx-hw":
            raise UnavailableError("A study's enclaves run in native and sgx-sim only.")
        if used & set(LIST_PLACEHOLDERS):
            enclaves.check(enclave_mode)
    except UnavailableError as error:
        return replace(runner, unavailable=str(error))
    return runner


def survey(backends: Iterable[Backend], enclave_modes: Sequence[str]) -> list[Runner]:
    """Says which are unavailable. It builds nothing, so the runners cannot be run."""
    return [_probe(*pair) for pair in _in_modes(backends, enclave_modes)]


def resolve(backend: Backend, enclave_mode: str, attestation: Attestation | None = None) -> Runner:
    """Finds the backend's programs, and builds those that need it. The mode counts only if it has an enclave."""
    runner, used = _probe(backend, enclave_mode), _used(backend)
    if runner.unavailable:
        return runner
    try:
        wanted = [match[1] for name in used if (match := re.fullmatch(r"program\[(.*)\]", name))]
        values: dict[str, Any] = {
            "program": {name: _program(backend, name) for name in wanted},
            "option": backend.options,
            "config_dir": backend.config_dir,
            "enclave_mode": runner.enclave_mode,
        }
        paths = dict(_named_files(backend, values))
        files = {word: file_sha256(path) for word, path in paths.items()}
        if used & set(LIST_PLACEHOLDERS):
            enclave = enclaves.prepare(enclave_mode, attestation, backend.study, backend.images)
            values |= {"enclave_host_options": enclave.host_options, "enclave_party_options": enclave.party_options}
            files |= enclave.files
    except UnavailableError as error:
        return replace(runner, unavailable=str(error))
    return replace(runner, values=values, files=files, paths=paths)


def _program(backend: Backend, name: str) -> Path:
    if backend.study and name in backend.packages:
        return study.program(backend.study, name)
    return aby.runner() if name == aby.PROGRAM else programs.installed(name)


def resolve_for(backend: Backend, source: object, enclave_mode: str, attestation: Attestation | None = None) -> Runner:
    """The runner for the workload that comes from `source`. Nothing is built for one that refuses it."""
    return resolve_each([backend], [source], [enclave_mode], attestation)[0][0]


def resolve_each(
    backends: Iterable[Backend],
    sources: Iterable[object],
    enclave_modes: Sequence[str],
    attestation: Attestation | None = None,
) -> list[tuple[Runner, ...]]:
    """For each workload's source, a runner of each backend in each mode."""
    resolved: dict[tuple[int, str | None, str], Runner] = {}

    def runner(place: int, backend: Backend, mode: str, source: object) -> Runner:
        backend = studies.definition_for(backend, source)
        if reason := backend.refusal(source):
            return Runner(backend, mode if backend.enclave else None, unavailable=reason)
        if (key := (place, backend.study, mode)) not in resolved:
            resolved[key] = resolve(backend, mode, attestation)
        return resolved[key]

    pairs = list(_in_modes(backends, enclave_modes))
    return [tuple(runner(place, *pair, source) for place, pair in enumerate(pairs)) for source in sources]


def resolve_all(
    backends: Iterable[Backend], enclave_modes: Sequence[str], attestation: Attestation | None = None
) -> tuple[Runner, ...]:
    return tuple(resolve(*pair, attestation) for pair in _in_modes(backends, enclave_modes))


def _named_files(backend: Backend, values: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    """Commands run in the config's folder, so a relative path starts there."""
    for command in backend.commands:
        for position, word in enumerate(command):
            if any(name.partition("[")[0] not in values for name in placeholders([word])):
                continue
            text = word.format_map(values)
            if position == 0:
                found = shutil.which(backend.config_dir / text if "/" in text else text)
                if not found:
                    raise UnavailableError(f"{text} is not an executable program: install it, or correct the command")
                text = str(found)
            try:
                path = backend.config_dir / Path(re.sub("^--[^=]+=", "", text))
                if path.is_file() and os.access(path, os.R_OK):
                    yield word, path.absolute()
            except OSError:  # Most words are not paths, and some are too long to be one.
                continue
