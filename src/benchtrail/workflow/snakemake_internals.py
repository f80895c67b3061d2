"""All that relies on how Snakemake works inside. pyproject.toml bounds it to the tested version."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger

from benchtrail.core.records import Record

Hook = Callable[[], None]


class Snakemake:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        # A cluster's job reads the Snakefile again, but decides nothing.
        self.is_main_process: bool = workflow.is_main_process
        self.configfiles: Sequence[Path] = workflow.config_settings.configfiles
        self.config: Record = dict(workflow.config_settings.config or {})
        self.folder_being_read = Path(str(workflow.current_basedir))

    def add_hooks(self, before_dag: Hook, onstart: Hook, onsuccess: Hook, onerror: Hook) -> None:
        """Snakemake keeps only the last hook of each kind. These run before it, wherever the
        Snakefile has it, and even under `--no-hooks`. A dry run calls none of them."""
        workflow, execute = self._workflow, self._workflow.execute

        def execute_with_hooks(**arguments: Any) -> Any:
            if not arguments["executor_plugin"].common_settings.dryrun_exec:
                before_dag()
            skips_theirs = workflow.execution_settings.no_hooks
            workflow.execution_settings.no_hooks = False

            def both(ours: Hook, theirs: Callable[[Any], None], log: Any) -> None:
                ours()
                if not skips_theirs:
                    theirs(log)

            workflow._onstart = partial(both, onstart, workflow._onstart)
            workflow._onsuccess = partial(both, onsuccess, workflow._onsuccess)
            workflow._onerror = partial(both, onerror, workflow._onerror)
            return execute(**arguments)

        workflow.execute = execute_with_hooks

    @property
    def runs_jobs_here(self) -> bool:
        return self._workflow.local_exec and not self._workflow.touch

    def is_forced(self, rule: str, outputs: Sequence[str]) -> bool:
        """Known only once the DAG is being built."""
        settings = self._workflow.dag_settings
        forced = set(map(str, getattr(settings, "forcerun", ())))
        return getattr(settings, "forceall", False) or bool(forced & {rule, *outputs})

    def planned_outputs(self) -> set[str]:
        return set(_outputs(self._workflow.dag.needrun_jobs()))

    def plans_rules_outside(self, folder: Path) -> bool:
        """Whether a job with outputs is due whose rule is not in that folder."""
        rules = {job.rule for job in self._workflow.dag.needrun_jobs() if job.output}
        return any(Path(str(rule.basedir)).resolve() != folder.resolve() for rule in rules)

    def limit_resources(self, limits: Mapping[str, int]) -> None:
        for name, limit in limits.items():
            if name not in self._workflow.global_resources:
                self._workflow.register_resource(name, limit)

    def default_resource(self, name: str) -> int | str | None:
        defaults = self._workflow.resource_settings.default_resources
        default = defaults.get(name) if defaults else None
        return None if default is None or default.is_evaluable() else default.value

    def divert_messages(self, say: Callable[[str], None], when_idle: Callable[[], None]) -> None:
        """While jobs are run, Snakemake's chatter goes to its own log alone, unless --verbose or
        -p asks for it. Its warnings and errors go to `say`."""
        workflow, settings = self._workflow, self._workflow.output_settings

        def divert(record: logging.LogRecord) -> bool:
            if workflow._executor_plugin is None or workflow.dryrun or workflow.touch:
                return True
            if record.msg == NOTHING_TO_BE_DONE_MSG:
                when_idle()
            elif record.levelno > logging.INFO or settings.verbose or settings.printshellcmds:
                say(handler.format(record))
            return False

        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                return handler.addFilter(divert)

    def spare_local_jobs(self) -> None:
        """From a limit on submissions that is meant for clusters. It starts a timer for every job,
        and the run cannot end before the last of them has."""
        self._workflow.scheduler.job_rate_limiter = None

    def keep_order(self) -> None:
        """Hold a job back while a file in its `params.after` may yet be made in this run.

        An input would also have that file made where no target asks for it, and one file that
        failed would cancel the job.
        """
        scheduler, dag = self._workflow.scheduler, self._workflow.dag
        select = scheduler._job_selector

        def select_in_order(jobs: Any, *rest: Any) -> Any:
            after = {job: job.params.get("after") for job in jobs if not job.is_group()}
            if any(after.values()):
                cancelled = set(dag.bfs(dag.depending, *scheduler.failed))
                coming = set(_outputs(set(dag.needrun_jobs()) - cancelled))
                jobs = [job for job in jobs if coming.isdisjoint(after.get(job) or ())]
            return select(jobs, *rest) if jobs else []

        scheduler._job_selector = select_in_order


def _outputs(jobs: Any) -> Iterator[str]:
    return (str(path) for job in jobs for path in job.output)
