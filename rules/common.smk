from benchtrail.workflow.flow import PYTHON, Flow

# Reads the config and the receipts. `flow.files` marks a rule's inputs so that its job runs if, and
# only if, its receipt no longer matches. Time stamps play no part.
flow = Flow(workflow)


envvars:
    "BENCHTRAIL_RUN",


wildcard_constraints:
    benchmark=r"[\w-]+",
    model=r"[\w-]+",
    endpoint=r"[\w-]+",
    shard=r"\d+",
