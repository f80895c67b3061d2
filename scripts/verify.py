"""Snakemake calls this for the rule `verify`."""

from benchtrail.steps import entry, verify

entry.main("verify", verify.run)
