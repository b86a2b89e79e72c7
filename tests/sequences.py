"""Gives one results folder random commands, and checks after each that every trial ever stored can still be opened.

python tests/sequences.py --seeds 200           # with made-up trials, and kills between any two changes to a file
python tests/sequences.py --seeds 3 --real      # with Snakemake and real trials, and kills at random times
"""

import argparse
import contextlib
import csv
import gzip
import io
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import made_up
from conftest import BIN, ROOT
from projects import AND

from bench2pc import api, cli
from bench2pc.base import disk
from bench2pc.commands import run
from bench2pc.pipeline import links, patience, steps
from bench2pc.records import provenance
from bench2pc.records.calibration import Calibration
from bench2pc.report import render
from bench2pc.testbed.local import preflight
from bench2pc.trial import Trial, builder

KILLED = -signal.SIGKILL
CONFIG = {"name": "one", "backends": ["yao", "gmw"], "networks": ["unshaped"], "repetitions": 2, "captures": "all"}
CONFIG |= {"circuits": [{"file": "a.aby"}], "tolerance": "off", "quiet_wait": "0 s"}
# Other configs of the same name.
CHANGES = [
    {},
    {"repetitions": 1},
    {"repetitions": 3},
    {"backends": ["yao"]},
    {"seed": 1},
    {"circuits": [{"file": "x.aby", "name": "a"}]},
    {"circuits": [{"file": "a.aby"}, {"file": "x.aby"}]},
]
# What a user may keep of a run.
KEPT = [{"trials.jsonl.gz"}, {"trials.csv"}, {"records"}, {"records", "trials.csv"}]


def made_up_attempts(trial, testbed, capture):
    time.sleep(0.001)
    outcome = provenance.now() | {"status": "ok", "total_ms": 1 + time.monotonic() % 1, "payload_bytes": 100}
    outcome |= {"seed": trial.seed, "repetition": trial.repetition, "attempt": 0, "timeout_s": trial.timeout_s}
    capture.write_text(outcome["started_at"])
    outcome |= {"tolerance": None, "cluster": False}
    yield builder.built(trial.circuit, trial.labels, trial.runner, trial.link, 1, outcome)


def _link(plan, stem, testbed=None):
    return Calibration(plan.links[stem], "unshaped", 0.0, 0.0)


def _in_place_of_snakemake(plan, *_):
    for stem in plan.circuits:
        if not plan.paths.stats_file(stem).exists():
            plan.paths.circuit_file(stem).parent.mkdir(exist_ok=True)
            steps.make_circuit(plan, stem)
    for stem in plan.links:
        plan.paths.link_file(stem).parent.mkdir(exist_ok=True)
        disk.write(plan.paths.link_file(stem), json.dumps(_link(plan, stem).to_json()))
    for stem in plan.jobs:
        steps.run_trials(plan, stem)
    if not plan.paths.report_marker.exists():
        steps.render(plan)


def _render_trials_alone(records, results, plots, name, notices=(), trials_csv=True):
    results.mkdir(exist_ok=True)
    if trials_csv:
        disk.write(results / "trials.csv", made_up.trials_csv(records))
    disk.write(results / "rendered.json", "{}")


def _die_at(change, folder):
    """Kills this process just before it changes a file in the folder for that many times."""
    changes = itertools.count(1)

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.remove", "os.link", "os.mkdir"):
            path = Path(str(arguments[0])).absolute()
            if path.is_relative_to(folder) and "work" not in path.relative_to(folder).parts and next(changes) == change:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


class Folder:
    """Its commands run in a copy of this process, with made-up trials and without Snakemake or figures."""

    # A command is killed at one of these.
    moments = range(1, 40)

    def __init__(self, directory):
        self.directory, self.results = directory, directory / "results/one"
        (directory / "a.aby").write_text(AND)
        (directory / "x.aby").write_text(AND.replace("A", "X"))
        # The start of each trial that was ever stored, and the content of its capture.
        self.stored, self.captures, self.history = set(), {}, []
        provenance.conditions()

    def execute(self, words, moment):
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        status = 1
        try:
            os.chdir(self.directory)
            sys.stdout = sys.stderr = (self.directory / "log").open("w", buffering=1)
            os.environ["TMPDIR"] = str(self.directory)
            os.environ["BENCH2PC_LOCK"] = str(self.directory / "lock")
            run._snakemake, render.render, Trial.attempts = (
                _in_place_of_snakemake,
                _render_trials_alone,
                made_up_attempts,
            )
            links.opened, links.of_this_machine = lambda *_: contextlib.nullcontext(), _link
            patience.wait_for_quiet = preflight.problem = lambda *_: None
            _die_at(moment, self.results)
            status = cli.main([*words, "--json"])
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)

    def run(self, *options, moment=None, **changes):
        (self.directory / "c.yaml").write_text(json.dumps(CONFIG | changes))
        self.history.append(changes)
        return self.command("run", "c.yaml", *options, moment=moment)

    def command(self, *words, moment=None):
        self.history.append((*words, moment))
        status, log = self.execute(words, moment), (self.directory / "log").read_text()
        has_nothing = words[0] == "report" and status == 2 and not self.opened(Path(self.directory, words[1]))
        assert status in (0, KILLED) or has_nothing, f"{self.history}\n{log}"
        self.check()
        return status

    def keep_only(self, names):
        """What the user deletes is no longer owed."""
        self.history.append(names)
        for path in self.results.glob("*"):
            if path.name not in (*names, "captures", "superseded"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.stored &= self.on_disk().keys()

    def superseded(self):
        return sorted(self.results.glob("superseded/*"))

    def on_disk(self):
        """Each trial's capture by its start, read without any code of bench2pc."""
        found = {}
        for folder in (self.results, *self.superseded()):
            texts = [path.read_text() for path in folder.glob("records/*.jsonl")]
            texts += [gzip.decompress(path.read_bytes()).decode() for path in folder.glob("trials.jsonl.gz")]
            rows = [json.loads(line) for text in texts for line in text.splitlines(keepends=True) if line[-2:] == "}\n"]
            rows += [row for path in folder.glob("trials.csv") for row in csv.DictReader(path.read_text().splitlines())]
            found |= {row["started_at"]: row["capture"] and folder / row["capture"] for row in rows}
        return found

    def opened(self, folder):
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                return api.load(folder).records
        except api.UserError:
            return []

    def check(self):
        for start, capture in self.on_disk().items():
            self.stored.add(start)
            if capture and capture.exists():
                self.captures.setdefault(start, capture.read_bytes())
        shown, with_capture = set(), set()
        for folder in (self.results, *sorted(self.results.glob("**/superseded/*"))):
            records = self.opened(folder)
            assert records or folder == self.results, f"{folder} does not open after {self.history}"
            for record in (*records, *self.opened(folder / "records")):
                shown.add(start := record["started_at"])
                if record.get("capture") and (path := folder / record["capture"]).exists():
                    assert path.read_bytes() == self.captures[start], f"{path} was replaced by {self.history}"
                    with_capture.add(start)
        assert self.stored <= shown, f"{len(self.stored - shown)} trials cannot be opened after {self.history}"
        assert self.stored & self.captures.keys() <= with_capture, f"a capture was lost by {self.history}"


class RealFolder(Folder):
    """Its commands are the installed ones. A plain `snakemake` makes every second run that has no options."""

    # In tenths of a second.
    moments = range(5, 60)

    def execute(self, words, moment):
        command = [BIN / "bench2pc", *words]
        if words == ("run", "c.yaml") and sum(isinstance(each, dict) for each in self.history) % 2:
            command = [BIN / "snakemake", "--cores=2", f"--snakefile={ROOT / 'Snakefile'}", "--configfile=c.yaml"]
            # Snakemake's own lock outlives a kill.
            command += ["--nolock", "--rerun-incomplete"]
        variables = os.environ | {"TMPDIR": str(self.directory)}
        with (
            (self.directory / "log").open("w") as log,
            subprocess.Popen(
                command, cwd=self.directory, env=variables, stdout=log, stderr=log, process_group=0
            ) as own,
        ):
            try:
                return own.wait(moment and moment / 10)
            except subprocess.TimeoutExpired:
                os.killpg(own.pid, signal.SIGKILL)
                return own.wait()


def play(folder, seed, commands):
    """Returns how many commands ended with each status."""
    draw, statuses = random.Random(seed), Counter([folder.run()])
    for _ in range(commands):
        if draw.random() < 0.2:
            folder.keep_only(draw.choice(KEPT))
        moment = draw.choice(folder.moments) if draw.random() < 0.4 else None
        if draw.random() < 0.25:
            place = draw.choice([folder.results, folder.results, *folder.superseded()[-1:]])
            output = draw.choice([[], [], ["--output=elsewhere"]])
            statuses[folder.command("report", str(place), *output, moment=moment)] += 1
        else:
            options = [each for each in ("--fresh", "--backend=yao") if draw.random() < 0.3]
            statuses[folder.run(*options, moment=moment, **draw.choice(CHANGES))] += 1
    return statuses


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--commands", type=int, default=12)
    parser.add_argument("--real", action="store_true")
    options = parser.parse_args()
    for seed in range(options.first, options.first + options.seeds):
        with tempfile.TemporaryDirectory() as directory:
            folder = (RealFolder if options.real else Folder)(Path(directory))
            kills = play(folder, seed, options.commands)[KILLED]
            print(f"Seed {seed}: after {kills} kills, all {len(folder.stored)} trials open", flush=True)


if __name__ == "__main__":
    main()
