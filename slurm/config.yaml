# snakemake --profile slurm. Each rule asks for its own memory and time, from the size of its input.
executor: slurm
jobs: 100
# The most threads that one job may have: set it to the cores of a compute node. Without it, or with a smaller
# --cores, threads shrink to the cores of the node that submits. A job's log starts with the threads it got.
cores: 64
local-cores: 2  # downloads and trivial rules run where Snakemake does
retries: 2  # each asks for twice the memory and time
latency-wait: 60  # for shared file systems
slurm-status-command: squeue  # works with and without accounting
slurm-init-seconds-before-status-checks: 5

# What your site requires:
# default-resources:
#   slurm_account: my-project
#   slurm_partition: short
