"""What a trial's record says of the code that it ran."""

import subprocess

import pytest
from conftest import BIN, needs_aby, needs_namespaces, needs_sdk
from projects import Project

from bench2pc import backends
from bench2pc.backends import enclaves, runners
from bench2pc.base import commit, compilers

AND = "sequential:kind=and,gates=1"


def test_a_record_has_the_commit_and_the_compiler_of_its_runner(trial, monkeypatch):
    monkeypatch.setattr(commit, "current", lambda: "1" * 40)
    record = trial(AND, "yao")
    assert record["commit"] == "1" * 40 and "rustc version" in record["compilers"]


def test_the_compilers_are_those_that_signed_the_file(tmp_path):
    (tmp_path / "a.c").write_text('__asm__(".ident \\"mine 1.0\\""); int main(void) { return 0; }')
    subprocess.run(["cc", "-o", tmp_path / "a", tmp_path / "a.c"], check=True)
    assert "mine 1.0" in compilers.of([tmp_path / "a"]).split("; ")
    assert "Linker" not in compilers.of([BIN / "sgx2pc"])


@pytest.mark.parametrize("size", [0, 3, 30, 5000])
def test_a_script_or_a_damaged_program_names_no_compiler(tmp_path, size):
    (tmp_path / "cut").write_bytes((BIN / "sgx2pc").read_bytes()[:size])
    assert compilers.of([tmp_path / "cut", BIN / "bench2pc", tmp_path / "missing"]) is None


@needs_sdk
def test_a_signed_enclave_names_its_compilers():
    assert "rustc version" in compilers.of(enclaves.prepare("sgx-sim", None).libraries)


def test_every_framework_has_a_command_for_its_version():
    every = [each.software for each in backends.built_in().values()]
    frameworks = [each for each in every if each.build.installed or each.build.commands]
    assert frameworks and all(each.version for each in frameworks)


@needs_aby
def test_aby_has_a_version_and_a_compiler():
    runner = runners.resolve(backends.built_in()["aby-gmw"], "native")
    assert runner.version.startswith("ABY ") and runner.compilers and "rustc" not in runner.compilers


@needs_namespaces
def test_another_commit_measures_nothing_again(tmp_path, monkeypatch):
    project = Project(tmp_path)
    for name, repetitions in (("first", 1), ("second", 2)):
        monkeypatch.setattr(commit, "current", lambda name=name: name)
        project.measure(monkeypatch, backends=["yao"], repetitions=repetitions)
    assert [(each["repetition"], each["commit"]) for each in project.records()] == [(0, "first"), (1, "second")]
