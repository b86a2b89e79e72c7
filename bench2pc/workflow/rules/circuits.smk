rule circuit:
    output:
        PLAN.paths.circuit_file("{circuit}"),
        PLAN.paths.stats_file("{circuit}"),
    log:
        LOGS / "circuit-{circuit}.log",
    conda:
        "../environment.yaml"
    resources:
        **cluster.resources(),
    shell:
        STEP + "circuit {wildcards.circuit} 2> {log:q}"
