# What a plain `snakemake` in the checkout needs to resume after `kill -9`. `bench2pc run` passes the same options.
# The Snakefile takes locks that the kernel releases. Snakemake's own would need clearing by hand.
nolock: true
rerun-incomplete: true
rerun-triggers: mtime
