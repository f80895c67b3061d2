"""Snakemake calls this for the rule `check_keys`."""

from benchtrail.steps import entry
from benchtrail.workflow import plan

with entry.reported("check_keys", entry.parser("check_keys").parse_args().log):
    plan.check_keys(entry.project_of_this_run())
