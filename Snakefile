# config -> plan -> circuits and calibrated links -> trials -> tables and figures
#
#     snakemake --cores 2 --configfile configs/quick.yaml

from bench2pc.base.bundled import RULES
from bench2pc.pipeline import cluster, finish, start

PLAN = start.plan_for_snakemake(workflow.configfiles, workflow.config_settings.config)
LOGS = PLAN.paths.work / "logs"
# A timed job takes every core that Snakemake has, so that nothing runs beside it. On a cluster, it takes a node.
TIMED_THREADS = 1 if PLAN.cluster else workflow.cores
STEP = 'exec "$BENCH2PC_NETEM" tether --parent="$BENCH2PC_PID" -- "$BENCH2PC_PYTHON" -P -m bench2pc.pipeline.steps '


include: RULES / "circuits.smk"
include: RULES / "links.smk"
include: RULES / "trials.smk"
include: RULES / "report.smk"


rule all:
    default_target: True
    input:
        PREPARED,
        rules.report.output,


onstart:
    start.check_executor(PLAN, workflow.non_local_exec)
    if not PLAN.cluster:
        # The limiter wakes Snakemake once a second for each job that has ended, which disturbs a long run's trials.
        # No option turns it off.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    if not config.get("called_by_bench2pc"):
        finish.finish(PLAN)
