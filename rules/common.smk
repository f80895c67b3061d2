from benchtrail.workflow.flow import Flow

# Reads the config and the receipts. `flow.files` marks a rule's inputs so that its job runs if, and
# only if, its receipt no longer matches. Time stamps play no part.
# It also begins and ends the run, in hooks that a workspace's own `onstart` does not replace.
flow = Flow(workflow)

# A workspace's own rules share these names. This Python hands its script to the run's fork server.
BENCHTRAIL_PYTHON = flow.python
BENCHTRAIL_SCRIPTS = flow.scripts


envvars:
    "BENCHTRAIL_RUN",


wildcard_constraints:
    benchmark=r"[\w-]+",
    model=r"[\w-]+",
    endpoint=r"[\w-]+",
    shard=r"\d+",
