from benchtrail.workflow.flow import PYTHON, Flow

# Reads the config and the receipts. `flow.inputs` makes a job run if, and only if, it is stale.
flow = Flow(workflow)


envvars:
    "BENCHTRAIL_RUN",


wildcard_constraints:
    benchmark=r"[\w-]+",
    model=r"[\w-]+",
    shard=r"\d+",
