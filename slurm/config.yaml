# snakemake --profile slurm. Each rule asks for its own memory and time, from the size of its input.
executor: slurm
jobs: 100
# Give no --cores with this profile: it bounds every job's threads on the cluster too, and `all` means the cores of
# the node that submits. Threads and time are capped at what the partition allows. A job's log starts with its threads.
local-cores: 2  # downloads and trivial rules run where Snakemake does
retries: 2  # each asks for twice the memory and time
latency-wait: 60  # for shared file systems
slurm-status-command: squeue  # works with and without accounting
slurm-init-seconds-before-status-checks: 5

# What your site requires:
# default-resources:
#   slurm_account: my-project
#   slurm_partition: short
