"""Snakemake calls this for the rule `download`."""

from benchtrail.steps import download, entry

entry.main("download", download.run)
