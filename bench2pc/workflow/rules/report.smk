from bench2pc.report import stored


rule report:
    input:
        PREPARED,
        expand(rules.measure.output, job=PLAN.jobs),
    output:
        PLAN.results / stored.FILE,
        PLAN.results / "trials.csv",
        PLAN.results / "summary.csv",
        PLAN.results / finish.PAGE,
        [finish.table_file(PLAN, name) for name in finish.TABLES],
        [PLAN.plots / name for name in finish.FIGURES],
        PLAN.report_marker,
    log:
        LOGS / "report.log",
    conda:
        "../environment.yaml"
    resources:
        **cluster.resources(),
    shell:
        'exec "$BENCH2PC_NETEM" tether --parent="$BENCH2PC_PID" -- '
        '"$BENCH2PC_PYTHON" -P -m bench2pc.pipeline.steps render 2> {log:q}'
