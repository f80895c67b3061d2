# Snakemake reads this on every run in the workspace.
rerun-triggers: [mtime] # receipts decide what is stale; see rules/common.smk
rerun-incomplete: true
keep-going: true # one model's failure does not stop the others
nolock: true # benchtrail has a lock of its own, which `kill -9` cannot leave behind
scheduler: greedy
quiet: [rules, host, reason]
