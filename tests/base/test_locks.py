"""Nothing that bench2pc does on a machine overlaps another bench2pc's trial."""

import itertools
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from datetime import datetime

import pytest
from conftest import BIN, ROOT, needs_namespaces
from projects import Project

from bench2pc.base import locks
from bench2pc.base.errors import UserError

WAITING = "Waiting for another bench2pc"
BUILD = "from bench2pc.backends.builds import cache; cache.cached('nothing', [], print)"


def waiting(stack, *arguments, **options):
    """Starts a command, and returns when it waits for the machine."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = stack.enter_context(subprocess.Popen(arguments, cwd=ROOT, **pipes, **options))
    stack.callback(process.terminate)
    said = list(itertools.takewhile(lambda line: WAITING not in line, process.stderr))
    assert process.poll() is None and "Building" not in "".join(said), said
    return process


def span(record):
    start = datetime.fromisoformat(record["started_at"]).timestamp()
    return start, start + record["wall_ms"] / 1e3


@needs_namespaces
@pytest.mark.slow
def test_two_runs_and_a_trial_take_turns(tmp_path):
    project = Project(tmp_path)
    path, folders = project.write(backends=["yao"]), [tmp_path / "first", tmp_path / "second"]
    with ExitStack() as stack:
        with locks.machine_to_ourselves():
            processes = [
                waiting(stack, BIN / "bench2pc", "run", path, "--directory", folders[0]),
                waiting(stack, BIN / "snakemake", "--cores=2", "--configfile", path, "--directory", folders[1]),
                waiting(stack, BIN / "bench2pc", "trial", "adder", "--backend=yao", "--network=unshaped", "--json"),
            ]
        printed = [process.communicate(timeout=300) for process in processes]
        assert [process.returncode for process in processes] == [0, 0, 0], printed
    spans = [span(json.loads(printed[2][0]))]
    for folder in folders:
        # A run's span reaches from its circuit, over its trials, to its figures.
        (project.results,) = folder.glob("results/*")
        files = [*project.results.glob("work/circuits/*"), *project.results.glob("links/*"), *folder.glob("plots/*/*")]
        moments = [file.stat().st_mtime for file in files] + [end for each in project.records() for end in span(each)]
        assert len(project.records()) == 2
        spans.append((min(moments), max(moments)))
    assert all(earlier[1] < later[0] for earlier, later in itertools.pairwise(sorted(spans)))


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param([BIN / "bench2pc", "link"], id="link"),
        pytest.param([sys.executable, "-c", BUILD], id="build"),
        pytest.param(
            [sys.executable, "-m", "benchmarks.regression", "--base=HEAD"],
            id="gate",
            marks=pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout"),
        ),
    ],
)
def test_other_work_waits_before_it_builds_or_measures(tmp_path, arguments):
    variables = os.environ | dict.fromkeys(("XDG_CACHE_HOME", "CARGO_TARGET_DIR", "TMPDIR"), str(tmp_path))
    with locks.machine_to_ourselves(), ExitStack() as stack:
        waiting(stack, *arguments, env=variables)
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_other_users_can_open_the_lock_whatever_the_umask(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH2PC_LOCK", str(tmp_path / "lock"))
    umask = os.umask(0o077)
    try:
        with locks.machine_to_ourselves():
            assert (tmp_path / "lock").stat().st_mode & 0o777 == 0o644
    finally:
        os.umask(umask)


def test_a_results_folder_takes_one_run_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_DYING_S", 0.05)
    first = locks.claim_folder(tmp_path)
    with pytest.raises(UserError, match="another run is writing"):
        locks.claim_folder(tmp_path)
    os.close(first)
    os.close(locks.claim_folder(tmp_path))
