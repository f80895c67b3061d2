"""Tells Snakemake which jobs are stale. It is the Snakefile's one helper.

A job whose receipt holds gets only ancient inputs, so no time stamp can rerun it. A stale job
also gets this run's copy of the config, which is newer than any output.
"""

import gc
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from snakemake.io import ancient

from benchtrail import files, layout, records, run
from benchtrail.errors import BenchtrailError, file_problem, warn
from benchtrail.project import Project
from benchtrail.provenance import dvclock, receipts, staleness
from benchtrail.provenance.jobs import Job, Jobs
from benchtrail.text import printable
from benchtrail.workflow import account, guard, plan, resources

PYTHON = shlex.quote(sys.executable)


class Flow:
    def __init__(self, workflow: Any) -> None:
        gc.freeze()  # spares the collector all of Snakemake's modules
        self._workflow = workflow
        self._stale: set[str] = set()
        self._planned: list[Job] = []
        self._lock: BinaryIO | None = None
        with _ending_on_error():
            if workflow.is_main_process:
                self._begin_run()
            else:  # a cluster's job reads the Snakefile again, but decides nothing
                self.jobs = Jobs(Project.of_this_run())
        self.project = self.jobs.project
        self.keys_checked = str(run.folder() / "keys-checked")
        self.shard_done = str(run.folder() / "shards/{benchmark}/{model}/{shard}")
        self._gated = workflow.is_main_process and plan.lacking_keys(self.project)
        for name, limit in resources.limits(self.project).items():
            if name not in workflow.global_resources:
                workflow.register_resource(name, limit)

    def inputs(self, step: str, sharded: bool = True) -> Callable[[Any], list[Any]]:
        def of(wildcards: Any) -> list[Any]:
            job = self._job(step, wildcards)
            if job.name not in self._due:
                return [ancient(path) for path in job.inputs]
            paths = [*job.inputs, str(run.config_path())]
            if self._gated and step in ("infer", "judge"):
                paths.append(self.keys_checked)
            if step == "infer" and sharded and "predictions" not in job.settings:
                count = self.project.config.models[job.model].shards
                names = {"benchmark": job.benchmark, "model": job.model}
                paths += [
                    self.shard_done.format(**names, shard=n) for n in range(count) if count > 1
                ]
            return paths

        return of

    def all_prompts(self) -> list[str]:
        return sorted({layout.prompts(benchmark) for benchmark, _ in self.project.cells})

    def resources(self, rule: str) -> dict[str, Callable[[Any], Any]]:
        defaults = self._workflow.resource_settings.default_resources
        return resources.of_rule(self.project, rule, defaults)

    def start(self) -> None:
        """Runs before any job, and so before Snakemake deletes any output."""
        with _ending_on_error():
            if self._lock is None:
                raise BenchtrailError(
                    "Another run is at work in this workspace. Wait for it, or stop it; nothing "
                    "was changed."
                )
            planned = {
                str(path) for job in self._workflow.dag.needrun_jobs() for path in job.output
            }
            self._planned = [job for job in self.jobs.all if job.outputs[0] in planned]
            run.note("run", "jobs", "\n".join(job.name for job in self._planned))
            guard.secure_replies(self.jobs, self._planned)
            guard.set_aside(self._planned)
            self._withdraw_page()

    def finish(self) -> None:
        if "DVC_ROOT" not in os.environ and dvclock.is_behind():
            warn(dvclock.BEHIND)

    def fail(self) -> None:
        guard.put_back(self._planned)
        print(printable(account.of_failed_run(self.jobs, self._planned)), file=sys.stderr)

    @cached_property
    def _due(self) -> set[str]:
        """The stale jobs, and those after a forced one. Snakemake names these late."""
        forced = set(map(str, getattr(self._workflow.dag_settings, "forcerun", ())))
        due = set(self._stale)
        for job in self.jobs.all if forced and self._workflow.is_main_process else ():
            if forced & {job.step, *job.outputs} or any(need.name in due for need in job.needs):
                due.add(job.name)
        return due

    def _withdraw_page(self) -> None:
        """A page that shows the answers must not outlive the wish to withhold them."""
        built = receipts.read("page")
        if self.project.config.report.publish and not (built and built["settings"]["publish"]):
            shutil.rmtree(Path(layout.PAGE).parent, ignore_errors=True)

    def _job(self, step: str, wildcards: Any) -> Job:
        benchmark, model = wildcards.get("benchmark", ""), wildcards.get("model", "")
        with _ending_on_error():
            if model and (benchmark, model) not in self.project.cells:
                raise BenchtrailError(f"The config does not run '{model}' on '{benchmark}'.")
            if benchmark and benchmark not in self.project.benchmarks:
                raise BenchtrailError(f"The config has no benchmark '{benchmark}'.")
        return self.jobs.get(step, benchmark, model)

    def _begin_run(self) -> None:
        given = self._workflow.config_settings
        self.jobs = Jobs(Project.load(given.configfiles, dict(given.config or {})))
        for doubt in self.jobs.project.doubts():
            warn(doubt)
        self._stale = staleness.stale_jobs(self.jobs)
        os.environ[run.VARIABLE] = os.urandom(8).hex()
        try:
            # Unlike Snakemake's own lock, this one ends with the process, even under `kill -9`.
            self._lock = files.lock(run.LOCK, wait=False)
        except BlockingIOError:
            pass  # a dry run may go on; `start` stops any other
        else:
            shutil.rmtree(run.RUNS, ignore_errors=True)
            self._prepare_results()
        files.write(run.config_path(), records.encode(self.jobs.project.values))

    def _prepare_results(self) -> None:
        for folder in layout.DVC_FOLDERS:  # DVC wants every output to exist
            Path(folder).mkdir(parents=True, exist_ok=True)
        past = time.time() - 3
        for job in self.jobs.all:
            for path in filter(os.path.exists, job.outputs):
                # Snakemake reruns only for a newer input, and distrusts files from the future.
                if os.path.getmtime(path) > (past if job.name in self._stale else time.time()):
                    os.utime(path, (past, past))


@contextmanager
def _ending_on_error() -> Iterator[None]:
    try:
        yield
    except (BenchtrailError, OSError) as error:
        message = file_problem(error) if isinstance(error, OSError) else str(error)
        print(printable(message), file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would wrap any exception in a traceback
