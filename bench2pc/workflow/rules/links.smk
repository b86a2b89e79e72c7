rule calibrate:
    output:
        PLAN.paths.link_file("{link}"),
    log:
        LOGS / "calibrate-{link}.log",
    conda:
        "../environment.yaml"
    threads: TIMED_THREADS
    resources:
        **cluster.resources(timed=True),
    shell:
        STEP + "calibrate {wildcards.link} 2> {log:q}"
