"""Runs `snakemake --lint`, and fails on any lint but those that are explained here."""

import re
import subprocess
import sys

EXPLAINED = (
    # Every job runs in the environment that Snakemake and benchtrail are installed in.
    "Specify a conda environment or container for each rule.",
    # They are that environment's interpreter and scripts, and no settings of a result.
    "Shell command directly uses variable BENCHTRAIL_PYTHON from outside of the rule",
    "Shell command directly uses variable BENCHTRAIL_SCRIPTS from outside of the rule",
)

linted = subprocess.run(["snakemake", "--lint"], capture_output=True, text=True)
lints = re.findall(r"^ +\* (.*):$", linted.stderr, re.MULTILINE)
if set(lints) - set(EXPLAINED) or (linted.returncode and not lints):
    sys.exit(linted.stderr)
