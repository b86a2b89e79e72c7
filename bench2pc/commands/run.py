"""Runs a config through Snakemake, and prints the comparison. Only what is missing is measured."""

import argparse
import contextlib
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench2pc import bundled, config, disk, programs, temporary
from bench2pc.commands.options import explained
from bench2pc.enclaves import MODES
from bench2pc.errors import UserError
from bench2pc.pipeline import collect, dry_run, finish, selection, start
from bench2pc.pipeline.plan import Plan
from bench2pc.units import parse_count

_AXES = ("circuit", "network", "backend")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a YAML file, or the name of a shipped config such as quick")
    parser.add_argument("--directory", metavar="DIR", type=Path, default=Path(), help="where results/ and plots/ go")
    parser.add_argument("--retry-failed", action="store_true", help="repeat the trials that did not end as ok")
    parser.add_argument("--dry-run", "-n", action="store_true", help="list the cells and what they will take")
    parser.add_argument("--enclave", choices=MODES, action="append", help="replaces the config's modes; once for each")
    parser.add_argument("--repetitions", metavar="N", type=explained(parse_count), help="replaces the config's")
    for axis in _AXES:
        words = f"measure only this {axis}: a name, or a pattern with * and ?; may be given several times"
        parser.add_argument(f"--{axis}", metavar="PATTERN", action="append", help=words)


def _overrides(options: argparse.Namespace) -> dict[str, Any]:
    given = vars(options)
    only = {f"{axis}s": given[axis] for axis in _AXES if given.get(axis)}
    overrides = {name: given.get(name) for name in ("enclave", "repetitions")}
    overrides |= {"retry_failed": options.retry_failed or None, "only": only or None}
    return {name: value for name, value in overrides.items() if value is not None}


def execute(options: argparse.Namespace) -> int:
    plan = Plan.of(config.load(config.locate(options.config), _overrides(options)))
    if getattr(options, "dry_run", False):
        return _dry_run(plan, options)
    options.directory.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(options.directory), start.running(plan := selection.narrowed(plan)) as locks:
        _snakemake(plan, locks)
        if options.json:
            statuses = Counter(record["status"] for record in collect.records(plan))
            folders = {"results": str(plan.results.absolute()), "plots": str(plan.plots.absolute())}
            print(json.dumps({"name": plan.config.name, **folders, "statuses": statuses}))
        else:
            finish.print_tables(plan)
        return finish.exit_status(plan)


def _dry_run(plan: Plan, options: argparse.Namespace) -> int:
    with (
        tempfile.TemporaryDirectory() as empty,
        contextlib.chdir(options.directory if options.directory.exists() else empty),
    ):
        expected = dry_run.forecast(selection.narrowed(plan))
    print(json.dumps(expected) if options.json else dry_run.describe(expected))
    return 0


def _snakemake(plan: Plan, locks: Sequence[int]) -> None:
    """Snakemake inherits our locks. Its own would outlive a `kill -9`, and need clearing by hand."""
    log = plan.work / "snakemake.log"
    cores = len(os.sched_getaffinity(0))
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        f"--snakefile={bundled.path('Snakefile')}",
        f"--cores={cores}",
        "--nolock",
        "--workflow-profile=none",
        # Elsewhere, each Snakemake that is killed would leave one.
        f"--runtime-source-cache-path={temporary.root() / 'snakemake-sources'}",
    ]
    command += ["--rerun-incomplete", "--rerun-triggers=mtime", "--config", "called_by_bench2pc=1"]
    # The steps print their progress on standard output, and Snakemake its own account on standard error.
    with log.open("w") as account:
        status = programs.run_command(command, stdout=sys.stderr, stderr=account, pass_fds=locks).returncode
    if status != 0:
        disk.require_room(plan.results, plan.plots, Path(), temporary.root())
        raise UserError(f"the run stopped early. Finished trials are kept, and {log.absolute()} has the details")
