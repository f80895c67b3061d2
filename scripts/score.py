"""Snakemake calls this for the rule `score`."""

from benchtrail.steps import entry, score

entry.main("score", score.run)
