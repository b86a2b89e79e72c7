"""How `make benchmarks` puts its table together. Nothing here is timed."""

import contextlib
import sys

import pytest

from bench2pc import studies
from bench2pc.base import locks
from bench2pc.targets.bench import Bench, BenchmarkError
from benchmarks.targets import __main__ as targets
from benchmarks.targets import words


def run(monkeypatch, capsys, *only):
    monkeypatch.setattr(locks, "machine_to_ourselves", contextlib.nullcontext)
    monkeypatch.setattr(targets, "LocalTestbed", contextlib.nullcontext)
    monkeypatch.setattr(sys, "argv", ["targets", "--kernels=unused", "--only", *only])
    return targets.main(), capsys.readouterr().out


def test_a_study_without_targets_adds_no_row(monkeypatch, capsys):
    monkeypatch.setattr(studies, "installed", lambda: {"plain": studies.Study("Plain", ())})
    status, text = run(monkeypatch, capsys, "plain")
    assert status == 0 and "Times are medians of 7" in text and "plain" not in text


def test_a_row_that_needs_emp_says_how_to_get_it(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("EMP1_PREFIX", str(tmp_path))
    monkeypatch.setattr(targets, "_runners", lambda _: {})
    status, text = run(monkeypatch, capsys, "garbling")
    assert status == 2 and all(words in text for words in ("Garbling AES", "Install emp-tool", "not measured"))


def test_an_evaluator_on_words_with_a_wrong_output_gets_no_row(tmp_path):
    (kernels := tmp_path / "kernels").write_text("""#!/bin/sh\necho '{"ms": 0.001, "output": "00"}'""")
    kernels.chmod(0o755)
    with pytest.raises(BenchmarkError, match="different outputs"):
        list(words.evaluation()(Bench(kernels, 1, tmp_path, None)))
