"""Runs `snakemake --lint`, and fails on any lint but the two that are explained here."""

import re
import subprocess
import sys

EXPLAINED = (
    # Every job runs in the environment that Snakemake and benchtrail are installed in.
    "Specify a conda environment or container for each rule.",
    # It is that environment's interpreter, and no setting that a result could depend on.
    "Shell command directly uses variable PYTHON from outside of the rule",
)

linted = subprocess.run(["snakemake", "--lint"], capture_output=True, text=True)
lints = re.findall(r"^ +\* (.*):$", linted.stderr, re.MULTILINE)
if set(lints) - set(EXPLAINED) or (linted.returncode and not lints):
    sys.exit(linted.stderr)
