"""Prints the sharing that a backend's planner gives each operation of a NumPy function, without running it."""

import argparse
import json
import tempfile
from pathlib import Path

from tabulate import tabulate

from bench2pc.base.errors import UserError
from bench2pc.commands import trial
from bench2pc.workloads.numpy_source import NumpyFile
from bench2pc.workloads.plans.costs import Wire
from bench2pc.workloads.study_source import WORDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("workload", help="a NumPy file such as nearest.py:n=1024, or an application such as gcd")
    trial.add_cell(parser)
    parser.set_defaults(programming=None)


def execute(options: argparse.Namespace) -> int:
    _, workload, backend, network = trial.cell(options)
    if not backend.planner:
        raise UserError(f"--backend {backend.name} has no planner, so it makes no plan")
    if refusal := backend.refusal(workload.source):
        raise UserError(f"{backend.name} has no plan for {workload.name}. {refusal}")
    if network.hosts:
        raise UserError(f"the plan for {network.name} follows from its measured link: see `plan` in a trial's record")
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        function = workload.in_form(WORDS).make(Path(scratch, "program.json"))
    assert isinstance(function, NumpyFile)
    plan = function.plan(backend.planner, backend.sharing, Wire.of(network.shape), options.batch)
    found = plan.to_json()
    if options.json:
        print(json.dumps({"sharings": plan.sharings, **found}))
        return 0
    print(f"{workload.name} on {backend.name}, over {network}: {plan.sharings}, in {found['rounds']:,} rounds\n")
    print(tabulate(found["operations"], headers="keys", intfmt=","), end="\n\n")
    print(tabulate(found["units"].items(), headers=("work in one instance", "count"), intfmt=","))
    return 0
