"""The Snakefile's one helper: it tells Snakemake which jobs are stale, and what they wait for.

Snakemake skips a job whose receipt still matches, because its inputs are marked `ancient`. A stale
job also gets this run's copy of the config, which is newer than any output.
"""

import gc
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from snakemake.io import ancient

from benchtrail import dvc_internals, files, layout, records
from benchtrail.errors import BenchtrailError, explained, warn
from benchtrail.project import Project
from benchtrail.provenance import dag, receipts, staleness
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.run import VARIABLE
from benchtrail.sending import grouping
from benchtrail.steps import asking, send
from benchtrail.text import printable
from benchtrail.workflow import account, guard, lifetime, plan, resources
from benchtrail.workflow.legacy import OldRules
from benchtrail.workflow.snakemake_internals import Snakemake

PYTHON = shlex.quote(sys.executable)
Files = Callable[[Any], list[str]]  # from a job's wildcards


class Flow(OldRules):
    def __init__(self, workflow: Any) -> None:
        gc.freeze()  # spares the collector all of Snakemake's modules
        self._snakemake = Snakemake(workflow)
        self._stale: list[AnyJob] = []
        self._planned: list[AnyJob] = []
        with _ending_on_error():
            if self._snakemake.is_main_process:
                self.project = Project.load(self._snakemake.configfiles, self._snakemake.config)
            else:
                self.project = Project.of_this_run()
            self.jobs, self._run = Jobs(self.project), self.project.run
            if self._snakemake.is_main_process:
                self._begin_run()
        self.keys_checked = self.in_run_folder("keys-checked")
        self._snakemake.limit_resources(resources.limits(self.project))

    def files(self, step: str, **patterns: str | list[str]) -> dict[str, Files]:
        """A rule's inputs by name, for each of the earlier jobs that its job needs."""

        def paths(name: str, wildcards: Any) -> list[str]:
            job, given = self._job(step, wildcards), patterns[name]
            found = [
                pattern.format(benchmark=need.benchmark, model=need.model)
                for need in job.needs
                if need.step is job.step.inputs[name]
                for pattern in ([given] if isinstance(given, str) else given)
            ]
            return found if job in self._due else list(map(ancient, found))

        def config(wildcards: Any) -> list[str]:
            return [str(self._run.config_path)] if self._job(step, wildcards) in self._due else []

        return {name: partial(paths, name) for name in patterns} | {"config": config}

    def in_run_folder(self, name: str) -> str:
        return str(self._run.folder / name)

    def every_cell(self, pattern: str) -> list[str]:
        paths = (pattern.format(benchmark=b, model=m) for b, m in self.project.cells)
        return list(dict.fromkeys(paths))

    def sent(self, step: str, pattern: str) -> Files:
        """The marks of the `send` jobs that a stale job gets its answers from."""
        groups = send.endpoints(self.project, dag.STEPS[step]).items()
        endpoint_of = {name: endpoint for endpoint, names in groups for name in names}
        return lambda cell: [
            pattern.format(endpoint=endpoint_of[call.name], shard=shard)
            for call in asking.calls_of(self._job(step, cell))
            if call.job in self._due and call.name in endpoint_of
            for shard in range(grouping.shards(call.model))
        ]

    def asked_here(self, step: str, pattern: str) -> Files:
        """A file for each cell that the endpoint serves."""

        def of(wildcards: Any) -> list[str]:
            names = send.endpoints(self.project, dag.STEPS[step])[wildcards.endpoint]
            calls = (call for job in self.jobs.of(dag.STEPS[step]) for call in asking.calls_of(job))
            jobs = (call.job for call in calls if call.name in names)
            return [pattern.format(benchmark=job.benchmark, model=job.model) for job in jobs]

        return of

    def if_a_key_is_missing(self, path: str) -> list[str]:
        return [path] if self._snakemake.is_main_process and plan.lacks_keys(self.project) else []

    def resources(self, rule: str) -> dict[str, Callable[[Any], Any]]:
        return resources.of_rule(self.project, rule, self._snakemake.default_resource)

    def start(self) -> None:
        """Runs before any job, and so before Snakemake deletes any output."""
        with _ending_on_error():
            if self._lock is None:
                raise BenchtrailError(
                    "Another run is at work in this workspace. Wait for it, or stop it; nothing "
                    "was changed."
                )
            outputs = self._snakemake.planned_outputs()
            self._planned = [job for job in self.jobs.all if job.outputs[0] in outputs]
            self._run.plan(job.name for job in self._planned)
            guard.secure_replies(self.jobs, self._planned)
            guard.set_aside(self._planned)
            self._withdraw_page()
            self._snakemake.keep_order()
            lifetime.tie(self._run, self._launchers, lambda: guard.put_back(self._planned))

    def finish(self) -> None:
        behind = dvc_internals.lock_warning(self.project.workspace.root)
        if behind and not dvc_internals.is_stage():
            warn(behind)

    def fail(self) -> None:
        guard.put_back(self._planned)
        print(printable(account.of_failed_run(self.project, self._planned)), file=sys.stderr)

    @cached_property
    def _due(self) -> set[AnyJob]:
        """The stale jobs, the forced ones, and those that follow them."""
        due = set(self._stale)
        for job in self.jobs.all if self._snakemake.is_main_process else ():
            if self._snakemake.is_forced(job.step.name, job.outputs) or due.intersection(job.needs):
                due.add(job)
        return due

    def _job(self, step: str, wildcards: Any) -> AnyJob:
        benchmark, model = wildcards.get("benchmark", ""), wildcards.get("model", "")
        with _ending_on_error():
            if model and (benchmark, model) not in self.project.cells:
                raise BenchtrailError(f"The config does not run '{model}' on '{benchmark}'.")
            if benchmark and benchmark not in self.project.benchmarks:
                raise BenchtrailError(f"The config has no benchmark '{benchmark}'.")
        return self.jobs.get(step, benchmark, model)

    def _begin_run(self) -> None:
        self._launchers = lifetime.launchers()
        for doubt in self.project.doubts():
            warn(doubt)
        self._stale = staleness.stale_jobs(self.jobs)
        os.environ[VARIABLE] = self._run.name
        self._lock = self._run.lock_workspace()  # without it, only a dry run may go on
        if self._lock:
            self._run.begin()
            self._prepare_results()
        files.write(self._run.config_path, records.encode(self.project.values))

    def _prepare_results(self) -> None:
        workspace, past, stale = self.project.workspace, time.time() - 3, set(self._stale)
        for folder in layout.DVC_FOLDERS:  # DVC wants every output to exist
            (workspace / folder).mkdir(parents=True, exist_ok=True)
        for job in self.jobs.all:
            for path in filter(os.path.exists, (workspace / name for name in job.outputs)):
                # Snakemake reruns only for a newer input, and distrusts files from the future.
                if path.stat().st_mtime > (past if job in stale else time.time()):
                    os.utime(path, (past, past))

    def _withdraw_page(self) -> None:
        """A page that shows the answers must not outlive the wish to withhold them."""
        workspace = self.project.workspace
        built = receipts.read(workspace, dag.PAGE.name)
        withholds = built and dag.PAGE.settings.of(built.settings).publish
        if self.project.config.report.publish and not withholds:
            shutil.rmtree((workspace / layout.PAGE).parent, ignore_errors=True)


@contextmanager
def _ending_on_error() -> Iterator[None]:
    try:
        yield
    except (BenchtrailError, OSError) as error:
        print(printable(explained(error)), file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would wrap any exception in a traceback
