# Trials wait for all circuits and links, which the estimate of the time left needs.
# A job may calibrate its link again, which leaves the other jobs' trials as good as they were.
LINKS = [ancient(path) for path in expand(rules.calibrate.output, link=PLAN.links)]
PREPARED = expand(rules.circuit.output, circuit=PLAN.circuits) + LINKS


# The journals are not among the outputs, because Snakemake deletes those when a job fails.
rule measure:
    input:
        PREPARED,
    output:
        touch(PLAN.paths.job_marker("{job}")),
    log:
        LOGS / "measure-{job}.log",
    conda:
        "../environment.yaml"
    threads: TIMED_THREADS
    resources:
        **cluster.resources(timed=True, minutes=lambda wildcards: cluster.runtime_minutes(PLAN, wildcards.job)),
    shell:
        STEP + "measure {wildcards.job} 2> {log:q}"
