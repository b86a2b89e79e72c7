"""Starts a run, for `bench2pc run` and for a plain `snakemake` alike, and hands its plan on to the steps."""

import os
import pickle
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn

from bench2pc import config
from bench2pc.base import disk, locks, programs, temporary
from bench2pc.base.errors import UserError
from bench2pc.base.groups import distinct, grouped
from bench2pc.pipeline import cluster, policy, selection, set_aside
from bench2pc.pipeline.plan import Plan
from bench2pc.records import spreadsheet, stored, superseded
from bench2pc.testbed.local import preflight

# The steps read the plan from the file that this names, so that editing the config cannot change a running job.
PLAN_VARIABLE = "BENCH2PC_PLAN"
# A plain `snakemake` holds its locks until it ends.
_UNTIL_EXIT = ExitStack()


@contextmanager
def running(plan: Plan, fresh: bool = False) -> Iterator[tuple[int, ...]]:
    """Call it in the run's directory. Yields the descriptors that hold the results folder and the machine.

    The machine is held throughout: making circuits, rendering, and even starting a step would disturb another's trial.
    On a cluster, each job holds its node instead.
    """
    if not plan.cluster and not all(each.hosts for each in plan.links.values()) and (problem := preflight.problem()):
        raise UserError(problem)
    plan.paths.work.mkdir(parents=True, exist_ok=True)
    folder = locks.claim_folder(plan.paths.results)
    try:
        with cluster.submitting(plan) if plan.cluster else locks.machine_to_ourselves() as machine:
            _remove_leftovers(plan)
            disk.require_room(plan.paths.results, temporary.root())
            if fresh:
                superseded.start_afresh(plan.paths.results, {cell.stem for cell in plan.cells if cell.is_wanted})
            _begin(plan)
            yield (folder,) if machine is None else (folder, machine)
    finally:
        os.close(folder)
        os.environ.pop(PLAN_VARIABLE, None)


def _remove_leftovers(plan: Plan) -> None:
    """What a killed run was writing. `.tmp*` are circuitgen's."""
    for path in [
        *plan.paths.results.rglob(f"*{disk.PARTIAL}"),
        *plan.paths.work.glob("circuits/.tmp*"),
        plan.paths.reserve_file,
        plan.paths.waited_file,
        plan.paths.lost_file,
    ]:
        path.unlink(missing_ok=True)
    for folder in (plan.paths.results, plan.paths.plots, temporary.root()):
        temporary.sweep(folder)
    # A circuit can be a private function, and an earlier run may have left one for all to read.
    (circuits := plan.paths.work / "circuits").mkdir(exist_ok=True)
    circuits.chmod(0o700)


def _begin(plan: Plan) -> None:
    # The journals say what is done. A marker only tells Snakemake.
    notes: list[str] = []
    for cell in plan.cells:
        if policy.to_do(plan, cell, plan.records(cell, notes)):
            plan.paths.job_marker(cell.job.stem).unlink(missing_ok=True)
            # Another config's marker too, because its tables may lack the records to come.
            shutil.rmtree(plan.paths.report_marker.parent, ignore_errors=True)
    # Snakemake does not know of these two.
    if not all((plan.paths.results / name).exists() for name in (stored.FILE, spreadsheet.FILE)):
        plan.paths.report_marker.unlink(missing_ok=True)
    for stem in (stem for stem, network in plan.links.items() if network.hosts and stem not in plan.hosts):
        reasons = (cell.runner.unavailable for cell in plan.cells if cell.job.link == stem)
        plan.paths.lost_file.write_text(f"On {plan.links[stem].name}, {next(reasons)}\n")
    disk.write(plan.paths.file, pickle.dumps(plan))
    os.environ[PLAN_VARIABLE] = str(plan.paths.file.absolute())
    for note in (*notes, *set_aside.notes(plan)):
        print(note, file=sys.stderr)
    missing = (cell.runner for cell in plan.cells if cell.runner.unavailable)
    for reason, runners in grouped(missing, lambda runner: runner.unavailable).items():
        print(f"Unavailable: {', '.join(distinct(runner.label for runner in runners))}. {reason}", file=sys.stderr)


def current_plan() -> Plan:
    """The plan that `running` has just written, in a process that descends from its caller."""
    if not (path := Path(os.environ[PLAN_VARIABLE])).exists():
        raise UserError(f"{path} is missing: the run has ended, or this machine does not share its folder")
    plan: Plan = pickle.loads(path.read_bytes())
    return plan


def plan_for_snakemake(configfiles: Sequence[str | Path], overrides: Mapping[str, Any]) -> Plan:
    """Snakemake's own reading of the config is not used: it knows no line numbers, and reads `1e6` as text."""
    # Not a rule's parameter: Snakemake would run every job again when the same Python goes by another path.
    os.environ["BENCH2PC_PYTHON"] = sys.executable
    try:
        # Each step is tethered to this process.
        os.environ.update(BENCH2PC_NETEM=str(programs.installed("bench2pc-netem")), BENCH2PC_PID=str(os.getpid()))
        if PLAN_VARIABLE in os.environ:
            return current_plan()
        if len(configfiles) > 1:
            raise UserError("give one --configfile")
        path = Path(configfiles[0]) if configfiles else config.locate("quick")
        settings = {name: value for name, value in overrides.items() if name != "cluster"}
        on_cluster = str(overrides.get("cluster")).lower() == "true"
        plan = selection.narrowed(Plan.of(config.load(path, settings), on_cluster))
        _UNTIL_EXIT.enter_context(running(plan))
    except (UserError, OSError) as error:
        _end_snakemake(error)
    return plan


def check_executor(plan: Plan, submits_jobs: bool) -> None:
    """Snakemake knows its executor only after the Snakefile has been read, and the plan made."""
    if submits_jobs and not plan.cluster:
        _end_snakemake(UserError("to submit jobs, use the profile slurm, and add cluster=true to any --config"))
    if plan.cluster and not submits_jobs:
        _end_snakemake(UserError("the run is for a cluster, but no profile names an executor that submits jobs"))


def _end_snakemake(error: Exception) -> NoReturn:
    print(f"bench2pc: {disk.explain(error)}", file=sys.stderr, flush=True)
    # Snakemake would turn SystemExit into its own status 1.
    os._exit(2)
