"""Snakemake calls this for the rule `judge`."""

from benchtrail.steps import entry, judge

entry.main("judge", judge.run)
