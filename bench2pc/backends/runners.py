"""Runners: backends as they are installed on this machine."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench2pc.backends import Backend, built_in, enclaves
from bench2pc.backends.builds import cache, declared, study
from bench2pc.backends.commands import LIST_PLACEHOLDERS, Command, fill, placeholders
from bench2pc.backends.enclaves import Attestation
from bench2pc.base import compilers, programs
from bench2pc.base.digests import file_sha256, fingerprint
from bench2pc.base.errors import UnavailableError, UserError
from bench2pc.records import provenance
from bench2pc.records.cell import backend_label
from bench2pc.workloads import Workload


@dataclass(frozen=True)
class Runner:
    """A backend in one enclave mode."""

    backend: Backend
    enclave_mode: str | None
    # The values of the placeholders that are the same in every trial.
    values: Mapping[str, Any] = field(default_factory=dict)
    # A hash for each word of the commands that names a file and each pattern of `depends_on`, and each MRENCLAVE.
    files: Mapping[str, str] = field(default_factory=dict)
    # Why it cannot run, and how to get it.
    unavailable: str | None = None
    # Where the files that the commands name are.
    paths: Mapping[str, Path] = field(default_factory=dict)
    # What the entry's `version` printed.
    version: str | None = None
    # On a real network, the values that differ on each machine's host.
    on_hosts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Those that built the roles' programs and the enclaves.
    compilers: str | None = None

    @property
    def label(self) -> str:
        return backend_label(self.backend.name, self.enclave_mode, self.backend.variant)

    def for_batch(self, batch: int) -> "Runner":
        """Itself, or an unavailable one if it cannot run a batch of that size."""
        backend = self.backend
        if batch == 1 or self.unavailable:
            return self
        if "batch" not in _used(backend):
            return replace(self, unavailable="It cannot run a batch above 1, as none of its commands uses {batch}.")
        for name, values in backend.scope.no_batches_with.items():
            if (value := backend.options[name]) in values:
                return replace(self, unavailable=f"It cannot run a batch above 1 with {name}={value}.")
        return self

    def for_workload(self, workload: Workload, batch: int) -> "Runner":
        """As `for_batch`, and also unavailable if this form of a function is too large."""
        runner = self.for_batch(batch)
        if not runner.unavailable and (reason := workload.excess(batch)):
            return replace(runner, unavailable=reason)
        return runner

    def prepares_on_hosts(self, command: Command) -> bool:
        """One that needs only bench2pc's own programs runs here, once, as making a pair of keys must."""
        own = {f"program[{name}]" for name in programs.INSTALLED}
        needs = (name for name in placeholders(command) if name.startswith(("program", "installed", "config_dir")))
        return bool(self.on_hosts and set(needs) - own)

    def party_option(self, name: str) -> list[str]:
        """What the enclave's parties are given under that name."""
        words = self.values.get("enclave_party_options", ())
        return [word.partition("=")[2] for word in words if word.startswith(f"--{name}=")]

    def check_unchanged(self) -> None:
        """Raises UserError unless the files are still those that its records name."""
        if self.on_hosts:
            return
        now = {word: path.is_file() and file_sha256(path) for word, path in self.paths.items()}
        for word, digest in (now | ({} if self.unavailable else _dependencies(self.backend, self.values))).items():
            if digest != self.files[word]:
                raise UserError(
                    f"{self.paths.get(word, word)} changed while {self.label} was in use. Run again, to measure it "
                    "afresh. A file that the backend writes itself belongs in {scratch}"
                )

    def identity(self) -> str:
        """Changes with anything that can change a measurement, and not with where things are installed."""
        backend = self.backend
        definition = (backend.name, backend.roles, backend.prepare, backend.format, backend.options)
        more = (
            backend.whole_process,
            backend.planner and repr(backend.planner),
            self.version,
            self.party_option("tolerate"),
            backend.study and provenance.study_code(backend.study),
        )
        return fingerprint(definition, self.enclave_mode, self.files, *filter(None, more))


def names(backend: Backend) -> tuple[str, ...]:
    """What chooses it for a circuit. The last spells out every option, so that it can single out the defaults."""
    options = (f"{name}={value}" for name, value in backend.options.items())
    return backend.name, backend_label(backend.name, backend.variant), backend_label(backend.name, *options)


def in_modes(backends: Iterable[Backend], enclave_modes: Sequence[str]) -> Iterator[tuple[Backend, str]]:
    """A backend with an enclave once for each mode, and any other once."""
    return ((each, mode) for each in backends for mode in enclave_modes[: None if each.enclave else 1])


def _used(backend: Backend) -> set[str]:
    return {name for command in backend.commands for name in placeholders(command)}


def _programs(backend: Backend) -> dict[str, Backend | None]:
    """Those that its commands name, each with the backend whose build makes it, if any does."""
    makers = {name: each for each in (*built_in().values(), backend) for name in each.software.build.program_names}
    named = (match[1] for name in _used(backend) if (match := re.fullmatch(r"program\[(.*)\]", name)))
    return {name: makers.get(name) for name in named}


def survey(backends: Iterable[Backend], enclave_modes: Sequence[str]) -> list[Runner]:
    return [resolve(*pair, builds=False) for pair in in_modes(backends, enclave_modes)]


def resolve_all(backends: Iterable[Backend], enclave_modes: Sequence[str]) -> list[Runner]:
    return [resolve(*pair) for pair in in_modes(backends, enclave_modes)]


def resolve(backend: Backend, enclave_mode: str, attestation: Attestation | None = None, builds: bool = True) -> Runner:
    """Finds the backend's programs, and builds those that need it. The mode counts only if it has an enclave.

    Without `builds` the runner only says whether it is unavailable, and cannot be run.
    """
    runner = Runner(backend, enclave_mode if backend.enclave else None)
    try:
        runner = replace(runner, version=_probe(backend, enclave_mode))
        return _built(runner, enclave_mode, attestation) if builds else runner
    except UnavailableError as error:
        return replace(runner, unavailable=str(error))


def _probe(backend: Backend, enclave_mode: str) -> str | None:
    """Raises UnavailableError unless the machine has what the backend needs, and returns the backend's version."""
    software = backend.software
    values = {"config_dir": backend.config_dir.absolute(), "installed": software.build.installations()}
    for maker in filter(None, _programs(backend).values()):
        maker.software.build.installations()
    if software.packages:
        cache.require_tools("cargo")
    if software.images and enclave_mode == "sgx-hw":
        raise UnavailableError("A study's enclaves run in native and sgx-sim only.")
    if _used(backend) & set(LIST_PLACEHOLDERS):
        enclaves.check(enclave_mode)
        enclaves.store_bypass_options(enclave_mode, backend.options)
    return cache.run(*fill(software.version, values), cwd=backend.config_dir).strip() if software.version else None


def _built(runner: Runner, enclave_mode: str, attestation: Attestation | None) -> Runner:
    backend = runner.backend
    values: dict[str, Any] = {
        "program": {name: _program(backend, name, maker) for name, maker in _programs(backend).items()},
        "installed": backend.software.build.installations(),
        "option": backend.options,
        "config_dir": backend.config_dir,
        "enclave_mode": runner.enclave_mode,
    }
    paths = dict(_named_files(backend, values))
    files = {word: file_sha256(path) for word, path in paths.items()} | _dependencies(backend, values)
    built = [paths[word] for role in backend.roles for word in role.command if word in paths]
    if _used(backend) & set(LIST_PLACEHOLDERS):
        enclave = enclaves.prepare(enclave_mode, attestation, backend.study, backend.software.images)
        host = enclave.host_options + enclaves.store_bypass_options(enclave_mode, backend.options)
        values |= {"enclave_host_options": host, "enclave_party_options": enclave.party_options}
        files |= enclave.files
        built += enclave.libraries
    return replace(runner, values=values, files=files, paths=paths, compilers=compilers.of(built))


def _program(backend: Backend, name: str, maker: Backend | None) -> Path:
    if backend.study and name in backend.software.packages:
        return study.program(backend.study, name)
    return maker.software.build.program(name, maker.config_dir) if maker else programs.installed(name)


def _dependencies(backend: Backend, values: Mapping[str, Any]) -> dict[str, str]:
    patterns = backend.software.depends_on
    return {each: declared.digest(each, backend.config_dir, values["installed"]) for each in patterns}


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
