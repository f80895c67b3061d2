"""What the rules ask of `flow`: each job's inputs, what it waits for, and its resources.

Snakemake skips a job whose receipt still matches, because its inputs are marked `ancient`. A stale
job also gets this run's copy of the config, which is newer than any output.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from snakemake.io import ancient

from benchtrail.core.errors import BenchtrailError, explained
from benchtrail.core.text import printable
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.steps import asking, send
from benchtrail.workflow import plan, resources
from benchtrail.workflow.snakemake_internals import Snakemake

Files = Callable[[Any], list[str]]  # from a job's wildcards


class Rules:
    def __init__(self, snakemake: Snakemake, project: Project) -> None:
        self._snakemake, self.project, self._run = snakemake, project, project.run
        self.jobs, self._stale = Jobs(project), list[AnyJob]()
        self.keys_checked = self.in_run_folder("keys-checked")
        snakemake.limit_resources(resources.limits(project))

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

        def marks(cell: Any) -> list[str]:
            job = self._job(step, cell)
            shares = send.shares_for([job]) if job in self._due else []
            return [pattern.format(endpoint=endpoint, shard=shard) for endpoint, shard in shares]

        return marks

    def asked_here(self, step: str, pattern: str) -> Callable[[Any, Any], list[str]]:
        """A file for each cell that the endpoint serves."""

        # Snakemake records no parameter that takes `output`. To record one, it imports pandas.
        def of(wildcards: Any, output: Any) -> list[str]:
            names = send.endpoints(self.project, dag.STEPS[step])[wildcards.endpoint]
            calls = (call for job in self.jobs.of(dag.STEPS[step]) for call in asking.calls_of(job))
            jobs = (call.job for call in calls if call.name in names)
            return [pattern.format(benchmark=job.benchmark, model=job.model) for job in jobs]

        return of

    def if_in_doubt(self, path: str) -> list[str]:
        return (
            [path] if self._snakemake.is_main_process and plan.needs_checking(self.project) else []
        )

    def resources(self, rule: str) -> dict[str, Callable[[Any], Any]]:
        return resources.of_rule(self.project, rule, self._snakemake.default_resource)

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
        with ending_on_error():
            if model and (benchmark, model) not in self.project.cells:
                raise BenchtrailError(f"The config does not run '{model}' on '{benchmark}'.")
            is_known = benchmark in self.project.benchmarks or benchmark in dict(self.project.cells)
            if benchmark and not is_known:
                raise BenchtrailError(f"The config has no benchmark '{benchmark}'.")
        return self.jobs.get(step, benchmark, model)


@contextmanager
def ending_on_error() -> Iterator[None]:
    try:
        yield
    except (BenchtrailError, OSError) as error:
        print(printable(explained(error)), file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would wrap any exception in a traceback
