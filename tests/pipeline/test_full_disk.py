"""A full disk stops a run, and costs no trial. The disks are small file systems in a mount namespace."""

import errno
import os
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, needs_namespaces, toy_backend
from made_up import RECORD
from projects import NAME, Project

from bench2pc.backends.builds import cache
from bench2pc.base.errors import UnavailableError, UserError
from bench2pc.records import journal

FULL = os.strerror(errno.ENOSPC)
# The trial that finds a file `fill` fills the disk that it names.
FILL = 'if [ -e fill ]; then cat /dev/zero > "$(cat fill)/filler"; rm fill; fi'


@pytest.fixture
def small_disks(tmp_path):
    """A project whose `out` and `tmp` are small, and the id of a process that sees them so."""
    project = Project(tmp_path)
    script = "for each in out tmp; do mkdir $each && mount -t tmpfs -o size=4m none $each || exit; done; echo; read _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-Urm", "sh", "-c", script], cwd=project.folder, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"no tmpfs can be mounted here: {holder.stderr.read()}")
        yield project, holder.pid


@needs_namespaces
@pytest.mark.slow
def test_a_run_stops_on_a_full_disk_and_resumes_with_room(small_disks):
    project, holder = small_disks
    inside = Path(f"/proc/{holder}/root{project.folder}")
    project.results = inside / "out/results" / NAME
    path = project.write(backends=["sgx", toy_backend() | {"prepare": [["sh", "-c", FILL]]}], captures="all")

    def run(full=None):
        enter = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials"]
        arguments = [BIN / "bench2pc", "run", path, "--directory", project.folder / "out"]
        variables = os.environ | {"TMPDIR": str(project.folder / "tmp")}
        done = subprocess.run([*enter, *arguments], env=variables, capture_output=True, text=True, timeout=300)
        assert done.returncode == (2 if full else 0) and "Traceback" not in done.stderr, done.stderr
        assert not full or ("A disk is full" in done.stderr and str(project.folder / full) in done.stderr), done.stderr
        assert {record["status"] for record in project.records()} == {"ok"}
        return [record["backend"] for record in project.records()]

    (project.folder / "fill").write_text("tmp")
    assert run(full="tmp") == ["sgx"]
    assert run(full="tmp") == ["sgx"]
    (inside / "tmp/filler").unlink()

    # This trial ends on a full disk, and is kept without its capture.
    (project.folder / "fill").write_text("out")
    assert run(full="out") == ["sgx", "toy"]
    assert run(full="out") == ["sgx", "toy"]
    (inside / "out/filler").unlink()

    assert run() == ["sgx", "toy", "toy", "sgx"]
    assert list(project.trials().capture.notna()) == [True, True, False, True]
    assert list((inside / "tmp").iterdir()) == []


@pytest.mark.parametrize("where", ["prepare", "role"])
def test_a_backend_that_finds_no_room_has_not_failed(trial, where):
    backend, writing = toy_backend(), ["env", "LC_ALL=C", "dd", "if=/dev/zero", "of=/dev/full", "count=1"]
    if where == "prepare":
        backend["prepare"] = [writing]
    else:
        backend["roles"][0]["command"] = writing
    with pytest.raises(UserError, match=FULL):
        trial("sequential:kind=and,gates=1", backend)


def test_a_build_that_finds_no_room_makes_no_backend_unavailable(tmp_path):
    with pytest.raises(UserError, match=FULL) as raised:
        cache.run("dd", "if=/dev/zero", "of=/dev/full", "count=1", cwd=tmp_path, environment={"LC_ALL": "C"})
    assert not isinstance(raised.value, UnavailableError)


def test_a_record_that_could_not_be_synced_is_not_there_twice_after_another_try(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, FULL)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=str(tmp_path)):
        patch.setattr(os, "fsync", refuse)
        journal.append(tmp_path / "j", RECORD)
    journal.append(tmp_path / "j", RECORD)
    assert journal.read(tmp_path / "j") == [RECORD]
