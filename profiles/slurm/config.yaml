# snakemake --profile profiles/slurm. profiles/default applies too.
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
resources:
  servers: 8 # jobs with a `serve` command at a time
default-resources: # also for a model without `resources` of its own
  mem_mb: 4000
  runtime: 720 # minutes
  # slurm_partition: gpu
  # slurm_account: my-lab
set-resources:
  verify: {mem_mb: 4000, runtime: 60}
  render: {mem_mb: 2000, runtime: 15}
  infer: {mem_mb: 4000, runtime: 30} # it writes from the journal; `send` does the asking
  score: {mem_mb: 2000, runtime: 15}
  report: {mem_mb: 4000, runtime: 15}
  page: {mem_mb: 8000, runtime: 60}
