"""Snakemake calls this for the rule `infer_shard`."""

from benchtrail.inference.journal import Journal
from benchtrail.project import Project
from benchtrail.provenance.jobs import Jobs
from benchtrail.steps import entry, infer

parser = entry.parser("infer_shard")
parser.add_argument("--shard", type=int, required=True)
given = parser.parse_args()
with entry.reported(f"infer/{given.benchmark}/{given.model}.{given.shard}", given.log):
    project = Project.of_this_run()
    job = Jobs(project).get("infer", given.benchmark, given.model)
    infer.buy(project, job, Journal(), given.shard)
