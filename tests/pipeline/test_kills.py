"""Whatever ends a run, nothing of it stays behind. `make test-kills` is the long version."""

import os
import secrets
import signal
import subprocess
import sys

import pytest
from conftest import BIN, ROOT, needs_namespaces, processes_with
from projects import wait_for

from bench2pc.base import disk, programs, temporary


@needs_namespaces
@pytest.mark.slow
def test_a_few_kills_at_random_moments():
    done = subprocess.run([sys.executable, ROOT / "tests/kills.py", "--kills=3"], capture_output=True, text=True)
    assert done.returncode == 0 and "After 3 kills" in done.stdout, done.stdout + done.stderr


def family(mark):
    """A command with a grandchild that is in another session and ignores SIGTERM."""
    return ["sh", "-c", f"trap '' TERM; setsid sh -c 'sleep 100; :' $0-child & sleep 100; : {mark}", mark]


@pytest.mark.parametrize("group", [False, True])
def test_a_command_and_all_that_it_started_end_with_their_caller(group):
    mark = secrets.token_hex(8)
    script = "import sys; from bench2pc.base import programs; programs.run_command(sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", script, *family(mark)], process_group=0) as caller:
        wait_for(lambda: processes_with(f"{mark}-child"))
        os.kill(-caller.pid if group else caller.pid, signal.SIGKILL)
    wait_for(lambda: not processes_with(mark))


def test_a_command_that_times_out_leaves_nothing():
    mark = secrets.token_hex(8)
    with pytest.raises(subprocess.TimeoutExpired):
        programs.run_command(family(mark), timeout_s=0.1)
    assert processes_with(mark) == []


@pytest.mark.parametrize(("script", "status"), [("exit 3", 3), ("kill -TERM $$; sleep 5", 128 + signal.SIGTERM)])
def test_a_commands_status_and_signals_pass_through(script, status):
    assert programs.run_command(["sh", "-c", script]).returncode == status


@needs_namespaces
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_polite_signal_removes_the_temporary_files(tmp_path, number):
    arguments = [BIN / "bench2pc", "link", "--network=wan"]
    options = {"env": os.environ | {"TMPDIR": str(tmp_path)}, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), **options) as link:
        wait_for(lambda: list(tmp_path.glob("*/*")))
        link.send_signal(number)
        assert link.communicate()[1].endswith("interrupted\n")
    assert (link.returncode, list(tmp_path.iterdir())) == (128 + number, [])


def test_only_abandoned_temporary_folders_are_removed(tmp_path):
    (tmp_path / f"{temporary.PREFIX}abandoned/inside").mkdir(parents=True)
    (other := tmp_path / "bench2pc-results").mkdir()
    (link := tmp_path / f"{temporary.PREFIX}link").symlink_to(other)
    with temporary.folder(tmp_path) as first, temporary.folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second, other, link}
    assert set(tmp_path.iterdir()) == {other, link}


def test_a_file_that_is_not_finished_replaces_nothing(tmp_path):
    disk.write(path := tmp_path / "table", "old")
    with pytest.raises(KeyboardInterrupt), disk.replacing(path) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
