"""Snakemake calls this for the rule `report`."""

from benchtrail.steps import entry, report

entry.main("report", report.run)
