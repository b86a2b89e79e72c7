# trials.jsonl.gz and trials.csv are not among the outputs, because Snakemake deletes those before a job runs.
rule report:
    input:
        PREPARED,
        expand(rules.measure.output, job=PLAN.jobs),
    output:
        PLAN.paths.results / "summary.csv",
        PLAN.paths.results / finish.PAGE,
        PLAN.paths.results / finish.SCREEN,
        [finish.table_file(PLAN, name) for name in finish.TABLES],
        [PLAN.paths.plots / name for name in finish.FIGURES],
        PLAN.paths.report_marker,
    log:
        LOGS / "report.log",
    conda:
        "../environment.yaml"
    resources:
        **cluster.resources(),
    shell:
        STEP + "render 2> {log:q}"
