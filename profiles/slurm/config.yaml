# Runs every job through SLURM. docs/clusters.md says how to add a partition, an account or a constraint.
executor: slurm
jobs: 50
config:
  cluster: true

# The rules ask for memory, for a run time that fits the job, and for all cores of an exclusive node.
set-resources:
  calibrate: {slurm_extra: "'--exclusive'"}
  measure: {slurm_extra: "'--exclusive'"}

keep-going: true
show-failed-logs: true
# A shared file system may take a while to show a job's files to the submitter.
latency-wait: 60
# `sbatch --wrap` would expand a $ in a path.
slurm-pass-command-as-script: true

# As in profiles/default.
nolock: true
rerun-incomplete: true
rerun-triggers: mtime
