"""Starts Snakemake in a workspace, for a command or a notebook."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, TextIO

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.run import Run
from benchtrail.core.workspace import Workspace
from benchtrail.workflow.lifetime import LAUNCHER

COMMAND = (sys.executable, "-m", "snakemake", "--cores", "8")


class RunFailed(BenchtrailError):
    """The run has printed why already."""


def snakemake(workspace: Workspace) -> None:
    before = Run.latest(workspace)
    # A notebook shows only what goes through sys.stdout and sys.stderr.
    out, errors = (None if s.isatty() else subprocess.PIPE for s in (sys.stdout, sys.stderr))
    environment = os.environ | {LAUNCHER: str(os.getpid())}
    with subprocess.Popen(
        COMMAND, cwd=workspace.root, env=environment, stdout=out, stderr=errors, errors="replace"
    ) as process:
        pipes = (process.stdout, sys.stdout), (process.stderr, sys.stderr)
        copiers = [threading.Thread(target=_copy, args=pair) for pair in pipes if pair[0]]
        for copier in copiers:
            copier.start()
        try:
            process.wait()
        finally:
            process.terminate()  # after an interrupt, it lets the replies in flight land
            process.wait()
            for copier in copiers:
                copier.join()
    if process.returncode:
        run = Run.latest(workspace)
        is_new = run and (not before or before.name != run.name)
        account = run.noted("run", "account") if run and is_new else None
        raise RunFailed(account or "The run did not finish. Its messages above say why.")


def _copy(pipe: IO[str], stream: TextIO) -> None:
    for line in pipe:
        with suppress(OSError):  # as in `benchtrail run ... | head`
            print(line, end="", file=stream, flush=True)
