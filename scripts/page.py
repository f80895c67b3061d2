"""Snakemake calls this for the rule `page`."""

from benchtrail.steps import entry, page

entry.main("page", page.run)
