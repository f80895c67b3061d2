"""Snakemake calls this for the rule `render`."""

from benchtrail.steps import entry, render

entry.main("render", render.run)
