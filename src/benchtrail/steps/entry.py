"""What surrounds every step: its arguments, its log, its errors and its receipt."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from benchtrail import __version__, run
from benchtrail.errors import BenchtrailError, file_problem
from benchtrail.hashing import hash_file
from benchtrail.project import Project
from benchtrail.provenance import receipts, staleness
from benchtrail.provenance.jobs import Job, Jobs, job_name
from benchtrail.records import Record
from benchtrail.text import printable


@dataclass
class Done:
    facts: Record = field(default_factory=dict)
    also_wrote: list[str] = field(default_factory=list)


Step = Callable[[Project, Job], Done]


def main(step: str, perform: Step) -> None:
    arguments = parser(step).parse_args()
    with reported(job_name(step, arguments.benchmark, arguments.model), arguments.log):
        project = Project.of_this_run()
        execute(project, Jobs(project).get(step, arguments.benchmark, arguments.model), perform)


def parser(step: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=f"The workflow's {step} step. Snakemake calls it.")
    made.add_argument("benchmark", nargs="?", default="")
    made.add_argument("model", nargs="?", default="")
    made.add_argument("--log", type=Path, default=Path(os.devnull))
    return made


def execute(project: Project, job: Job, perform: Step) -> None:
    code: Record = {"benchtrail": __version__, "digest": staleness.code_digest(project, job)}
    if job.step == "score":
        code["scorer"] = project.benchmarks[job.benchmark].scorer_version
    read = {path: hash_file(path) for path in (*job.inputs, *job.also_reads)}
    done = perform(project, job)
    wrote = {path: hash_file(path) for path in (*job.outputs, *done.also_wrote)}
    receipt: Record = {"job": job.name, "settings": job.settings, "code": code, "read": read}
    if job.cites:
        receipt["basis"] = staleness.basis(job, {c.name: receipts.read(c.name) for c in job.cites})
    receipts.write(receipt | {"wrote": wrote, "facts": done.facts})
    print(f"{job.name}: wrote {', '.join(job.outputs)}", file=sys.stderr)


@contextmanager
def reported(name: str, log: Path) -> Iterator[None]:
    """Copy messages to the log, and end with a message in place of a traceback."""
    gc.freeze()  # spares the collector every imported module, now and at exit
    gc.set_threshold(20_000)  # a step makes many records, and little garbage in cycles
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a cluster cancels a job
    with log.open("wb", buffering=0) as file, redirect_stderr(_Tee(sys.stderr, file)):
        try:
            yield
            return
        except BenchtrailError as error:
            message = printable(str(error))
        except OSError as error:
            message = f"{file_problem(error)} Mend that, and run again."
        except KeyboardInterrupt:
            message = "interrupted."
        except Exception:
            import traceback

            message = traceback.format_exc()
        print(f"{name}: {message}", file=sys.stderr)
        with suppress(OSError):
            run.note("failures", name, message)
        sys.exit(1)


class _Tee(io.TextIOBase):
    def __init__(self, terminal: TextIO, log: io.RawIOBase) -> None:
        self._terminal, self._log = terminal, log

    def write(self, text: str) -> int:
        with suppress(OSError, ValueError):  # a full disk must not hide the message that says so
            self._log.write(text.encode(errors="backslashreplace"))
        with suppress(OSError):
            self._terminal.write(text)
            self._terminal.flush()
        return len(text)

    def isatty(self) -> bool:
        return self._terminal.isatty()
