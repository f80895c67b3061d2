"""The Snakefile's one helper. It begins and ends a run; `Rules` has what the rules ask of it."""

import gc
import os
import shlex
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchtrail.benchmarks import changed_defaults
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, counted, some, warn
from benchtrail.core.progress import clock
from benchtrail.core.run import VARIABLE
from benchtrail.project import Project
from benchtrail.provenance import dag, programs, receipts, staleness
from benchtrail.provenance.history import conflicts
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.provenance.weights import weights_of
from benchtrail.steps import asking
from benchtrail.workflow import account, guard, lifetime, outputs, recording, warm
from benchtrail.workflow.console import RunConsole
from benchtrail.workflow.outlook import Outlook, money
from benchtrail.workflow.rules import Rules, ending_on_error
from benchtrail.workflow.snakemake_internals import Snakemake

PYTHON = shlex.quote(sys.executable)  # copied rules import this before they can be refused


class Flow(Rules):
    scripts = shlex.quote(str(layout.scripts()))

    def __init__(self, workflow: Any) -> None:
        gc.freeze()  # spares the collector all of Snakemake's modules
        self._planned: list[AnyJob] = []
        self._runs_other_rules = False
        snakemake = Snakemake(workflow)
        with ending_on_error():
            _refuse_copied_rules(snakemake.folder_being_read)
            if snakemake.is_main_process:
                super().__init__(snakemake, Project.load(snakemake.configfiles, snakemake.config))
                self._begin_run()
                snakemake.add_hooks(self._restore, self._start, self._finish, self._fail)
            else:
                super().__init__(snakemake, Project.of_this_run())

    @property
    def python(self) -> str:
        """A cluster's node reads the rules again, and so starts each job by itself."""
        return warm.python(self._run) if self._snakemake.is_main_process else PYTHON

    def _restore(self) -> None:
        with ending_on_error():
            if self._lock and recording.restore(self.jobs, self._stale):
                restored = Project.load(self._snakemake.configfiles, self._snakemake.config)
                changed_defaults.refuse(restored.old_defaults)  # some show only in the data
                self._stale = staleness.stale_jobs(self.jobs, self._swapped)
                self._prepare_results()

    def _start(self) -> None:
        """Runs before any job, and so before Snakemake deletes any output."""
        with ending_on_error():
            if self._lock is None:
                raise BenchtrailError(
                    "Another run is at work in this workspace. Wait for it, or stop it; nothing "
                    "was changed."
                )
            planned = self._snakemake.planned_outputs()
            self._planned = [job for job in self.jobs.all if job.outputs[0] in planned]
            self._runs_other_rules = self._snakemake.plans_rules_outside(layout.starter() / "rules")
            self._run.plan(job.name for job in self._planned)
            guard.secure_replies(self.jobs, self._planned)
            if self._planned and self._snakemake.runs_jobs_here:
                self._snakemake.spare_local_jobs()
                warm.start(self.project)
            outputs.set_aside(self._planned)
            self._withdraw_page()
            self._snakemake.keep_order()
            self._console.open()
            lifetime.tie(self._run, self._launchers, lambda: outputs.put_back(self._planned))

    def _finish(self) -> None:
        self._console.close()
        if self._runs_other_rules:
            with ending_on_error():
                self._refuse_changed_inputs()
        outlook = Outlook.of(self.project)
        spent = "" if outlook.cost is None else f", at a cost of {money(outlook.cost)}"
        got = counted(
            sum(activity.replies for activity in outlook.asking), "new reply", "new replies"
        )
        self._console.say(f"Done in {clock(self._console.seconds)}. It got {got}{spent}.")
        self._record()
        self._show_scores(self._run.done())

    def _refuse_changed_inputs(self) -> None:
        """What is stale was decided before any rule ran."""
        project = Project.load(self._snakemake.configfiles, self._snakemake.config)
        left = {job.name for job in self._stale} - self._run.done()
        if changed := [j.name for j in staleness.edited(Jobs(project)) if j.name not in left]:
            raise BenchtrailError(
                f"A rule of yours changed what {some(sorted(changed), 3)} read, so the results "
                "are out of date. Run again."
            )

    def _fail(self) -> None:
        self._console.close()
        outputs.put_back(self._planned)
        self._show_scores(self._run.done())
        words = account.of_failed_run(self.project, self._planned)
        self._console.say(words)
        with suppress(OSError):
            self._run.note("run", "account", words.strip())

    def _rest(self) -> None:
        self._console.say("Nothing to be done: every receipt still matches.")
        if self._lock:
            self._record()
        self._show_scores(set())

    def _record(self) -> None:
        not_run = [job for job in self._stale if job not in self._planned]
        recording.record(self.project.workspace, not_run)

    def _show_scores(self, done: set[str]) -> None:
        from benchtrail.views import console  # late, since a cluster's jobs do not need it

        due = (*self._stale, *self._planned)
        console.show(self.project, {job.name for job in due} - done)

    def _pass_on(self, message: str) -> None:
        """One of Snakemake's, unless the account of a failed run will put it better."""
        logs = (f"logs/{name}.log" for name in self._run.failures())
        if message and not any(words in message for words in (*logs, *account.SAID_BETTER)):
            self._console.say(message)

    def _begin_run(self) -> None:
        self._launchers, self._console = lifetime.launchers(), RunConsole(self.project)
        self._snakemake.divert_messages(self._pass_on, self._rest)
        recording.check(self.project)
        conflicts.check(self.project.workspace)
        changed_defaults.refuse(self.project.old_defaults)
        for doubt in self.project.doubts():
            warn(doubt)
        self._swapped = asking.swapped(self.jobs.all)
        self._stale = staleness.stale_jobs(self.jobs, self._swapped)
        os.environ[VARIABLE] = self._run.name
        self._lock = self._run.lock_workspace()  # without it, only a dry run may go on
        if self._lock:
            self._run.begin()
            self._prepare_results()
        self.project.share_with_jobs()
        weights_of(self.project).share_with_jobs()
        programs.share_with_jobs(self.project)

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


def _refuse_copied_rules(folder: Path) -> None:
    """They are another release's, and would run without the guard against paying twice."""
    if folder.resolve() != (layout.starter() / "rules").resolve() and not layout.is_clone(Path()):
        raise BenchtrailError(
            "This workspace has its own copy of benchtrail's rules, as 0.1.0 and 0.2.0 made them. "
            "Run `benchtrail upgrade`, which keeps your edits. Nothing was sent or changed."
        )
