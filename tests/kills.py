"""Kills a run again and again at seeded random moments, and checks after each that nothing is lost or left behind.

`make test-kills` runs it. It adopts the orphans of what it starts, so all that stays behind is among its descendants.
"""

import argparse
import csv
import ctypes
import functools
import itertools
import json
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from conftest import BIN, ROOT, toy_backend

from bench2pc.base import programs
from bench2pc.records import journal
from bench2pc.records.calibration import Calibration
from bench2pc.workloads.circuits import Stats

PR_SET_CHILD_SUBREAPER = 36
PATIENCE_S = 240
# The words of the process that shows a phase to have begun, and about how long the phase then lasts.
PHASES = {
    "measure": ("steps measure", 0.4),
    "circuit": ("steps circuit", 0.4),
    "render": ("steps render", 2.0),
    "calibrate": ("steps calibrate", 1.2),
    "start": ("", 1.0),
}
# The command, who gets the signal, and which.
BLOWS = [
    ("bench2pc", "command", signal.SIGKILL),
    ("snakemake", "command", signal.SIGKILL),
    ("bench2pc", "group", signal.SIGKILL),
    ("bench2pc", "step", signal.SIGKILL),
    ("bench2pc", "group", signal.SIGINT),
    ("bench2pc", "snakemake", signal.SIGKILL),
    ("bench2pc", "worker", signal.SIGKILL),
    ("bench2pc", "command", signal.SIGTERM),
    ("bench2pc", "group", signal.SIGHUP),
    ("snakemake", "group", signal.SIGKILL),
    ("snakemake", "group", signal.SIGINT),
    ("snakemake", "step", signal.SIGKILL),
    ("bench2pc", "group", signal.SIGTERM),
]
VICTIMS = {"snakemake": "-m snakemake", "step": "pipeline.steps", "worker": "testbed.local.worker"}
ENDINGS = {
    ".png": b"IEND\xaeB`\x82",
    ".svg": b"</svg>\n",
    ".pdf": b"%%EOF\n",
    ".md": b"\n",
    ".csv": b"\n",
    ".html": b"</html>\n",
}


def descendants():
    """The command line of each that is alive."""
    children, found = {}, {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (path / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            children.setdefault(int(parent), []).append((int(path.name), state))
    waiting = list(children.get(os.getpid(), []))
    for pid, state in waiting:
        waiting += children.get(pid, [])
        if state != b"Z":
            with suppress(OSError):
                found[pid] = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ")
    return found


def python_with(words):
    return next((pid for pid, line in descendants().items() if words in line and " tether " not in line), None)


def namespaces_of(pids):
    found = set()
    for pid in pids:
        with suppress(OSError):
            found.add(str(Path(f"/proc/{pid}/ns/net").readlink()))
    return found - {str(Path("/proc/self/ns/net").readlink())}


def wait_for(condition, complaint, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline, complaint()
        time.sleep(0.01)


def heed_signals():
    """A background job ignores SIGINT, and one under `nohup` SIGHUP."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Victim:
    """A project whose run is killed."""

    def __init__(self, folder):
        self.folder, self.results, self.temporary = folder, folder / "results/kills", folder / "tmp"
        self.temporary.mkdir()
        self.repetitions, self.kept, self.unrecorded = 1, set(), 0

    def start(self, program):
        # The toy counts the trials that begin, and leaves a process in a session of its own each time.
        toy = toy_backend() | {"prepare": [["sh", "-c", "echo >> begun; setsid sleep 1000 &"]]}
        config = {"name": "kills", "backends": ["sgx", toy], "networks": ["unshaped"], "captures": "all"}
        config["tolerance"] = "off"
        config |= {"circuits": [{"structure": "sequential", "kind": "and", "gates": 1}]}
        (path := self.folder / "c.yaml").write_text(json.dumps(config | {"repetitions": self.repetitions}))
        arguments = ["run", path] if program == "bench2pc" else ["--cores=2", "--configfile", path]
        with (self.folder / "log").open("w") as log:
            return subprocess.Popen(
                [BIN / program, *arguments, "--directory", self.folder],
                cwd=ROOT,
                env=os.environ | {"TMPDIR": str(self.temporary), "XDG_CACHE_HOME": str(self.folder / "cache")},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
                preexec_fn=heed_signals,
            )

    def log(self):
        return (self.folder / "log").read_text()

    def records(self):
        return [record for path in self.results.glob("records/*") for record in journal.read(path)]

    def give_work(self, phase):
        """Where an earlier kill has left the phase unfinished, this leaves its remains in place."""
        if phase == "measure":
            self.repetitions += 3
        elif phase == "render":
            shutil.rmtree(self.results / "work/rendered", ignore_errors=True)
        elif phase != "start":
            for path in self.results.glob("links/*.json" if phase == "calibrate" else "work/circuits/*.json"):
                path.unlink()

    def kill(self, phase, delay_s, program, whom, number):
        """Returns whether the signal found its process."""
        self.give_work(phase)
        earlier, run = len(self.records()), self.start(program)

        def await_process(words):
            wait_for(lambda: run.poll() is not None or python_with(words), self.log)

        if phase == "measure":
            wait_for(lambda: run.poll() is not None or len(self.records()) > earlier, self.log)
        await_process(PHASES[phase][0])
        assert phase == "start" or run.poll() in (None, 0), f"it did not resume:\n{self.log()}"
        time.sleep(delay_s)
        if whom in VICTIMS:
            await_process(VICTIMS[whom])
        pid = python_with(VICTIMS[whom]) if whom in VICTIMS else run.pid
        self.kept |= {record["started_at"] for record in self.records()}
        namespaces, hit = namespaces_of(descendants()), False
        if pid and run.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(-pid if whom == "group" else pid, number)
                hit = True
        status = run.wait(PATIENCE_S)
        assert hit or status == 0, self.log()
        assert program == "snakemake" or status != 1 or phase == "start", f"a trial failed:\n{self.log()}"
        wait_for(lambda: not descendants(), lambda: f"processes stayed behind: {descendants()}", 30)
        mounts = Path("/proc/self/mountinfo").read_text()
        assert not [name for name in namespaces if name in mounts], "a namespace stayed behind"
        self.check_records()
        self.check_files()
        # One of the command's and one of each step's that ran at the time, until the next run removes them.
        assert len(self.leftovers()) <= 2, self.leftovers()
        return hit

    def leftovers(self):
        """A plain `snakemake` makes an empty folder of its own before it reads the Snakefile."""
        ours = [path for path in self.temporary.iterdir() if path.name.startswith("bench2pc")]
        return ours + [path for path in self.temporary.rglob("*") if path.is_file() and not set(path.parents) & {*ours}]

    def check_records(self):
        records = self.records()
        assert self.kept <= {record["started_at"] for record in records}, "a record was lost"
        assert {record["status"] for record in records} <= {"ok", "disturbed"}, [each["detail"] for each in records]
        counts = Counter((record["backend"], record["repetition"]) for record in records if record["status"] == "ok")
        assert set(counts.values()) <= {1}, "a trial was counted twice"
        begun = len(path.read_text()) if (path := self.folder / "begun").exists() else 0
        unrecorded = begun - sum(record["backend"] == "toy" for record in records)
        assert unrecorded - self.unrecorded in (0, 1), "more than the trial under way was lost"
        self.unrecorded = unrecorded
        for record in (each for each in records if each["status"] == "ok"):
            options = (f"--one-time-frames={record['one_time_frames']}", self.results / record["capture"])
            flows = json.loads(programs.run("bench2pc-netem", "count", *options))["flows"]
            assert sum(flow["wire_bytes"] for flow in flows) == record["wire_bytes"], "a capture is not whole"

    def check_files(self):
        """Whatever has its final name is whole."""
        for path in self.results.glob("work/circuits/*.json"):
            assert Stats.from_json(path.read_text()) == Stats.of(path.with_suffix(".txt")), path
        for path in self.results.glob("links/*.json"):
            assert Calibration.read(path).goodput_mbit_s, path
        for path in self.results.glob("work/plan.pickle"):
            assert pickle.loads(path.read_bytes()).jobs, path
        for path in [*self.results.glob("*"), *self.results.glob("tables/*"), *self.folder.glob("plots/kills/*")]:
            assert path.suffix not in ENDINGS or path.read_bytes().endswith(ENDINGS[path.suffix]), path

    def finish(self):
        assert self.start("bench2pc").wait(PATIENCE_S) == 0, self.log()
        assert not descendants() and not self.leftovers()
        self.check_records()
        self.check_files()
        assert not [path for name in ("*.partial", "*.tmp*") for path in self.folder.rglob(name)]
        with (self.results / "summary.csv").open() as file:
            cells = [(row["backend"], row["status"], int(row["n"])) for row in csv.DictReader(file)]
        assert cells == [(backend, "ok", self.repetitions) for backend in ("sgx", "toy")], cells
        drawn = json.loads((self.results / "rendered.json").read_text())["figures"]
        assert sorted(path.name for path in self.folder.glob("plots/kills/*")) == drawn and "time.png" in drawn
        return 2 * self.repetitions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    draw = random.Random(options.seed)
    phases, blows = (list(itertools.islice(itertools.cycle(each), options.kills)) for each in (PHASES, BLOWS))
    draw.shuffle(phases)
    draw.shuffle(blows)
    with tempfile.TemporaryDirectory() as folder:
        victim = Victim(Path(folder))
        try:
            for count, (phase, (program, whom, number)) in enumerate(zip(phases, blows, strict=True), 1):
                if whom == "worker" and phase not in ("calibrate", "measure"):
                    phase = "measure"
                kill = functools.partial(victim.kill, phase, program=program, whom=whom, number=number)
                delay_s = draw.uniform(0, PHASES[phase][1])
                # A signal that came too late does not count.
                for _ in range(20):
                    if kill(delay_s):
                        break
                    delay_s /= 2
                    victim.give_work("measure")
                else:
                    sys.exit(f"No signal ever found the {whom} of {program}.")
                what = f"{number.name} to the {whom} of {program}, {delay_s:.2f} s into {phase}"
                print(f"{count:2}. {what}: {len(victim.records())} records", flush=True)
            print(f"After {options.kills} kills, all {victim.finish()} trials are there, once each.")
        finally:
            for pid in descendants():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
