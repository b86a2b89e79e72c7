"""Runs a config through Snakemake, and prints the comparison. Only what is missing is measured."""

import argparse
import contextlib
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench2pc import bundled, config, disk, programs, temporary
from bench2pc.errors import UserError
from bench2pc.pipeline import collect, finish, start
from bench2pc.pipeline.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a YAML file, or the name of a shipped config such as quick")
    parser.add_argument("--directory", metavar="DIR", type=Path, default=Path(), help="where results/ and plots/ go")
    parser.add_argument("--retry-failed", action="store_true", help="repeat the trials that did not end as ok")


def execute(options: argparse.Namespace) -> int:
    plan = Plan.of(config.load(config.locate(options.config), {"retry_failed": True} if options.retry_failed else {}))
    options.directory.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(options.directory), start.running(plan) as locks:
        _snakemake(plan, locks)
        if options.json:
            statuses = Counter(record["status"] for record in collect.records(plan))
            folders = {"results": str(plan.results.absolute()), "plots": str(plan.plots.absolute())}
            print(json.dumps({"name": plan.config.name, **folders, "statuses": statuses}))
        else:
            finish.print_tables(plan)
        return finish.exit_status(plan)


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
