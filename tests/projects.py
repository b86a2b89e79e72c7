"""A folder with a config, for the tests of whole runs."""

import json
import time

import pandas as pd
from conftest import command

from bench2pc import config
from bench2pc.base import disk
from bench2pc.pipeline import start, steps
from bench2pc.pipeline.plan import Plan
from bench2pc.records import journal
from bench2pc.records.calibration import Calibration

NAME = "my 'run' $(x) e\N{COMBINING ACUTE ACCENT}"
AND = "S 0\nC 1\nA 0 1 2\nO 2\n"


class Project:
    def __init__(self, folder):
        self.folder = folder / "a project é"
        self.folder.mkdir()
        (self.folder / "and.aby").write_text(AND)
        self.results = self.folder / "results" / NAME
        self.config = {"name": NAME, "backends": ["sgx", "yao"], "networks": ["unshaped"], "repetitions": 2}
        # Other tests run beside these.
        self.config["tolerance"] = "off"
        self.config["circuits"] = [{"file": "and.aby", "name": "../$(x) {y}"}]

    def write(self, **changes):
        self.config |= changes
        (self.folder / "c.yaml").write_text(json.dumps(self.config))
        return self.folder / "c.yaml"

    def run(self, *options, status=0, **changes):
        done = command("bench2pc", "run", self.write(**changes), "--directory", self.folder, *options)
        assert done.returncode == status, done.stderr + (self.results / "work/snakemake.log").read_text()
        return done

    def measure(self, monkeypatch, **changes):
        """The trials of a run alone, in this process, which takes a fraction of the time. Returns the plan."""
        monkeypatch.chdir(self.folder)
        plan = self.plan(**changes)
        with start.running(plan):
            for stem in plan.circuits:
                plan.paths.circuit_file(stem).parent.mkdir(exist_ok=True)
                steps.make_circuit(plan, stem)
            for stem, network in plan.links.items():
                plan.paths.link_file(stem).parent.mkdir(exist_ok=True)
                disk.write(plan.paths.link_file(stem), json.dumps(Calibration(network, "unshaped", 0.0, 0.0).to_json()))
            for stem in plan.jobs:
                steps.run_trials(plan, stem)
        return plan

    def trials(self):
        return pd.read_csv(self.results / "trials.csv")

    def records(self):
        found = (record for path in self.results.glob("records/*") for record in journal.read(path))
        return sorted(found, key=lambda record: record["started_at"])

    def plan(self, **changes):
        return Plan.of(config.load(self.write(**changes)))

    def cells(self, **changes):
        return {cell.stem for cell in self.plan(**changes).cells}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
