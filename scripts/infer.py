"""Snakemake calls this for the rule `infer`."""

from benchtrail.steps import entry, infer

entry.main("infer", infer.run)
