"""A run's fork server: what it loads, and how the run starts and ends it."""

import atexit
import gc
import shlex
import socket
import subprocess
import sys
from contextlib import suppress

from benchtrail import steps
from benchtrail.core import layout, run
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.run import Run
from benchtrail.project import Project
from benchtrail.provenance import code, dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.steps import entry
from benchtrail.workflow import fork_server

SWITCH = "BENCHTRAIL_NO_FORK_SERVER"
WITH_PROJECT = "--with-project"
# The page comes once, and may load Polars, which would not survive a fork.
LOADED = [step for step in dag.STEPS.values() if step is not dag.PAGE]


def python(of: Run) -> str:
    """The shell's words for a Python whose script goes to the server, if one is there."""
    return shlex.join([sys.executable, "-I", "-S", fork_server.__file__, _address(of)])


def start(project: Project) -> None:
    """Jobs can connect at once, and wait while it loads."""
    if run.switched_on(SWITCH):
        return
    # A plug-in may start threads as it loads, which no fork survives. So each job loads it itself.
    has_plug_in = any(map(code.is_plug_in, project.benchmarks.values()))
    # Not every disk can hold a socket.
    with suppress(OSError), fork_server.listen(_address(project.run)) as listener:
        command = [sys.executable, str(layout.scripts() / "fork_server.py"), str(listener.fileno())]
        command += [] if has_plug_in else [WITH_PROJECT]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
        atexit.register(server.communicate)  # closes its input, and waits


def main() -> None:
    gc.disable()  # all that is loaded here stays
    for step in LOADED:
        steps.module_of(step)
    code.of_package()
    if WITH_PROJECT in sys.argv:
        with suppress(BenchtrailError, OSError):  # each job will say so itself
            _load_project()
    gc.enable()
    fork_server.serve(socket.socket(fileno=int(sys.argv[1])))


def _load_project() -> None:
    entry.project_of_this_run()
    # Pydantic builds its validators at their first use. A project remembers the files that its
    # jobs read, so this is done with one that is then dropped.
    spare = Project.of_this_run()
    jobs = Jobs(spare)
    for cell in spare.cells[:1]:
        jobs.get(dag.SCORE, *cell)


def _address(of: Run) -> str:
    return str(of.folder / "private" / "jobs")
