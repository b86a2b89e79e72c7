"""The steps that Snakemake's rules run: `python -m bench2pc.pipeline.steps STEP [STEM]`."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr
from dataclasses import asdict

from bench2pc.base import disk, temporary
from bench2pc.base.errors import UserError
from bench2pc.pipeline import cluster, collect, links, measure, start
from bench2pc.pipeline.plan import Plan
from bench2pc.records import stored, superseded
from bench2pc.records.packed import Packed
from bench2pc.workloads.circuits import programming_file


def make_circuit(plan: Plan, stem: str) -> None:
    # A step's standard error goes to its log, where nobody would see the progress.
    with redirect_stderr(sys.stdout):
        circuit = plan.circuits[stem].make(plan.paths.circuit_file(stem))
    plan.check_conditions()
    # The statistics come last, and vouch for the rest.
    disk.sync(circuit.path)
    if circuit.is_universal:
        disk.sync(programming_file(circuit.path))
    disk.write(plan.paths.stats_file(stem), json.dumps(asdict(circuit.stats)))


def run_trials(plan: Plan, stem: str) -> None:
    with links.surviving_hosts(plan, plan.jobs[stem][0].job.link):
        measure.run_job(plan, stem)


def render(plan: Plan) -> None:
    # pandas and matplotlib take a second to import, which no other step needs to pay.
    from bench2pc.report.render import render as render_records

    shutil.rmtree(plan.paths.report_marker.parent, ignore_errors=True)
    links.measure_after(plan)
    records = Packed(collect.each_record(plan))
    # A step's standard error goes to its log.
    with redirect_stderr(sys.stdout):
        superseded.make_way(plan.paths.results, records)
    stored.save(plan.paths.results, records)
    del records
    render_records(stored.load(plan.paths.results), plan.paths.results, plan.paths.plots, plan.config.name)
    plan.paths.report_marker.parent.mkdir()
    plan.paths.report_marker.touch()


def main(step: str, *stem: str) -> None:
    steps: dict[str, Callable[..., None]]
    steps = {"circuit": make_circuit, "calibrate": links.measure, "measure": run_trials, "render": render}
    complaints = sys.stdout
    try:
        plan = start.current_plan()
        with ExitStack() as surroundings:
            if plan.cluster:
                # Nobody watches a job's standard output. Its standard error is the log that Snakemake shows.
                complaints = sys.stderr
                surroundings.enter_context(cluster.job(plan, "-".join([step, *stem]), step in ("calibrate", "measure")))
            surroundings.enter_context(temporary.gathered())
            steps[step](plan, *stem)
    except (UserError, OSError) as error:
        print(f"bench2pc: {disk.explain(error)}", file=complaints, flush=True)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
