"""Snakemake calls this for the rules `send` and `send_to_judge`."""

from benchtrail.steps import send

send.main()
