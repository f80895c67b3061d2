"""What surrounds every step: its arguments, its log, its errors and its receipt."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from functools import cache
from pathlib import Path

from benchtrail import __version__, steps
from benchtrail.core import interrupts
from benchtrail.core.errors import BenchtrailError, explained
from benchtrail.core.hashing import hash_file
from benchtrail.core.progress import Progress
from benchtrail.core.run import VARIABLE, Run
from benchtrail.core.text import printable
from benchtrail.core.workspace import Workspace
from benchtrail.inference.answers import Unanswered
from benchtrail.project import Project
from benchtrail.provenance import code, dag, receipts, staleness
from benchtrail.provenance.jobs import AnyJob, Job, Jobs
from benchtrail.provenance.receipts import Code, Receipt
from benchtrail.steps.output import Done

Perform = Callable[[AnyJob], Done]


def main(step: str, perform: Perform) -> None:
    given = parser(step).parse_args()
    with reported(dag.STEPS[step].job_name(given.benchmark, given.model), given.log) as log:
        job = Jobs(project_of_this_run()).get(step, given.benchmark, given.model)
        execute(job, perform)
        log.quietly(f"{job.name}: wrote {', '.join(job.outputs)}\n")


@cache
def project_of_this_run() -> Project:
    """A fork server reads it once for all its jobs, since a sweep's config is long."""
    return Project.of_this_run()


def parser(step: str, *names: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=f"The workflow's {step} step. Snakemake calls it.")
    for name in names or ("benchmark", "model"):
        made.add_argument(name, nargs="?", default="")
    made.add_argument("--log", type=Path, default=Path(os.devnull))
    return made


def execute(job: AnyJob, perform: Perform | None = None) -> None:
    workspace, run = job.workspace, job.project.run
    scorer = job.kind.scorer_version if job.step is dag.SCORE else None
    made_by = Code(__version__, code.digest(job), scorer)
    read = {path: hash_file(workspace / path) for path in job.reads}
    interrupts.check(run)
    try:
        done = (perform or steps.module_of(job.step).run)(job)
    except Unanswered:
        raise BenchtrailError(
            "the journal lacks a reply, and no `send` job asked for it. Run the whole workflow."
        ) from None
    receipt = Receipt(
        job=job.name,
        settings=job.settings.record(),
        code=made_by,
        read=read,
        basis=staleness.basis(job, Job.receipt),
        wrote={path: str(hash_file(workspace / path)) for path in (*job.outputs, *done.side_files)},
        facts=done.facts.record(),
    )
    interrupts.check(run)
    receipts.write(workspace, receipt)
    run.note("done", job.name, job.name)


@contextmanager
def reported(name: str, log: Path) -> Iterator["_Log"]:
    """Copy messages to the log, and end with a message in place of a traceback."""
    gc.freeze()  # spares the collector every imported module, now and at exit
    gc.set_threshold(20_000)  # a step makes many records, and little garbage in cycles
    run = Run(Workspace(), os.environ.get(VARIABLE))
    Progress.watcher = run if run.has_console() else None
    with log.open("wb", buffering=0) as file, redirect_stderr(tee := _Log(name, run, file)):
        try:
            interrupts.watch(run)
            interrupts.check(run)
            yield tee
            return
        except KeyboardInterrupt:
            message = "stopped, because its run has ended." if run.is_over() else "interrupted."
        except Exception as error:
            message = printable(explained(error))
        finally:
            interrupts.ignore()
        try:
            run.note_failure(name, message)
        except OSError:
            tee.write(f"{name}: {message}\n")
        else:
            tee.quietly(f"{name}: {message}\n")  # the run's last words give it
        sys.exit(1)


class _Log(io.TextIOBase):
    """Messages go to the job's log, and to the run's console or else to the terminal."""

    def __init__(self, job: str, run: Run, file: io.RawIOBase) -> None:
        self._job, self._run, self._file, self._terminal = job, run, file, sys.stderr

    @property
    def _is_relayed(self) -> bool:
        """The signal that stops a job may have ended its run's console too."""
        return self._run.has_console() and not interrupts.requested.is_set()

    def write(self, text: str) -> int:
        self.quietly(text)
        if self._is_relayed:
            try:
                self._run.tell(self._job, text)
            except OSError:
                self._show(text)
        return len(text)

    def quietly(self, text: str) -> None:
        """For what a console need not show."""
        with suppress(OSError, ValueError):  # a full disk must not hide the message that says so
            self._file.write(text.encode(errors="backslashreplace"))
        if not self._is_relayed:
            self._show(text)

    def isatty(self) -> bool:
        return self._terminal.isatty() and not self._is_relayed

    def _show(self, text: str) -> None:
        with suppress(OSError):
            self._terminal.write(text)
            self._terminal.flush()
