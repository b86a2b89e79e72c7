"""Starts a run, for `bench2pc run` and for a plain `snakemake` alike, and hands its plan on to the steps."""

import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench2pc import config, locks, preflight
from bench2pc.errors import UserError
from bench2pc.pipeline.plan import Plan

# The steps read the plan from the file that this names, so that editing the config cannot change a running job.
PLAN_VARIABLE = "BENCH2PC_PLAN"


def begin(plan: Plan) -> int:
    """Call it in the run's directory. Returns the descriptor that holds the lock on the results folder."""
    if problem := preflight.problem():
        raise UserError(problem)
    plan.work.mkdir(parents=True, exist_ok=True)
    lock = locks.claim_folder(plan.results)
    # The journals say what is done. A marker only tells Snakemake.
    for stem, job in plan.jobs.items():
        if any(plan.to_do(cell, plan.records(cell)) for cell in job.cells):
            plan.job_marker(stem).unlink(missing_ok=True)
            plan.report_marker.unlink(missing_ok=True)
    (plan.work / "plan.pickle").write_bytes(pickle.dumps(plan))
    os.environ[PLAN_VARIABLE] = str((plan.work / "plan.pickle").absolute())
    missing = [cell.runner for job in plan.jobs.values() for cell in job.cells if cell.runner.unavailable]
    for reason in dict.fromkeys(runner.unavailable for runner in missing):
        names = ", ".join(dict.fromkeys(runner.label for runner in missing if runner.unavailable == reason))
        print(f"Unavailable: {names}. {reason}", file=sys.stderr)
    return lock


def current_plan() -> Plan:
    """The plan that `begin` has just written, in a process that descends from its caller."""
    plan: Plan = pickle.loads(Path(os.environ[PLAN_VARIABLE]).read_bytes())
    return plan


def plan_for_snakemake(configfiles: Sequence[str | Path], overrides: Mapping[str, Any]) -> Plan:
    """Snakemake's own reading of the config is not used: it knows no line numbers, and reads `1e6` as text."""
    # Not a rule's parameter: Snakemake would run every job again when the same Python goes by another path.
    os.environ["BENCH2PC_PYTHON"] = sys.executable
    if PLAN_VARIABLE in os.environ:
        return current_plan()
    try:
        if len(configfiles) > 1:
            raise UserError("give one --configfile")
        plan = Plan.of(config.load(Path(configfiles[0]) if configfiles else config.locate("quick"), overrides))
        begin(plan)
    except (UserError, OSError) as error:
        print(f"bench2pc: {error}", file=sys.stderr, flush=True)
        # Snakemake would turn SystemExit into its own status 1.
        os._exit(2)
    return plan
