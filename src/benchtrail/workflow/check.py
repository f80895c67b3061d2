"""Tries each model and judge with one request that the run would send anyway."""

import asyncio
import io
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from typing import Literal

from benchtrail.config.schema import Role
from benchtrail.core import interrupts
from benchtrail.core.errors import BenchtrailError, warn
from benchtrail.core.records import Record
from benchtrail.inference import served_names
from benchtrail.inference.answers import Answers, Inquiry, SampleFailed, next_need
from benchtrail.inference.journal import Journal
from benchtrail.inference.messages import images_in
from benchtrail.inference.replies import Completion, Judged, Response
from benchtrail.inference.requests import ChatRequest, Request, partition
from benchtrail.inference.sending import grouping
from benchtrail.inference.sending.batches.tickets import Tickets
from benchtrail.inference.sending.pool import Pool
from benchtrail.inference.sending.roots import Roots
from benchtrail.inference.sending.workload import Workload
from benchtrail.inference.work import Work
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.steps import asking, infer, judge, predictions, replay
from benchtrail.steps.asking import Call
from benchtrail.workflow import plan

MOST_FOR_JUDGES = 5  # replies that are bought in search of one that needs a judge

Outcome = Literal["ok", "warning", "failed", "skipped"]


@dataclass
class Trial:
    name: str  # the id of the model or judge
    role: str
    outcome: Outcome = "skipped"
    detail: str = ""
    benchmark: str | None = None
    sample: str | None = None
    images: int = 0
    seconds: float | None = None
    reply: str | None = None


@dataclass
class _Attempt:
    call: Call
    sample: str
    inquiry: Inquiry
    request: Work
    answers: Answers
    trial: Trial = field(init=False)

    def __post_init__(self) -> None:
        messages = self.request.messages if isinstance(self.request, ChatRequest) else []
        job, role, name, _ = self.call
        self.trial = Trial(name, role, benchmark=job.benchmark, sample=self.sample)
        self.trial.images = len(images_in(messages))

    @property
    def is_run(self) -> bool:
        """A user's Python must run first, so the whole sample is tried."""
        return not isinstance(self.request, Request)


class Check:
    def __init__(self, project: Project, timeout: float) -> None:
        self._project, self._jobs, self._timeout = project, Jobs(project), timeout
        self._journal = Journal(project.workspace)
        self._roots = Roots(self._journal)
        self._trials: dict[tuple[Role, str], Trial] = {}  # by role and name

    def run(self) -> list[Trial]:
        with plan.prepared(self._jobs) as cautions:
            for call, caution in cautions:
                caution.leave_for(call)
            needs = plan.needs(self._jobs, self._project.cells)
            for words in plan.missing_extras(self._project, needs):
                warn(words)
            self._send(self._of_models())
            for _ in range(MOST_FOR_JUDGES):
                if not (attempts := list(self._replies_for_judges())):
                    break
                self._send(attempts)
            self._send(self._of_judges())
        return list(self._trials.values())

    def _of_models(self) -> Iterator[_Attempt]:
        served: dict[str, str] = {}  # by sweep, the point that stands for it
        for name, calls in self._calls(dag.INFER).items():
            trial = self._trials[name] = self._skipped(calls, "it has nothing left to ask")
            model = calls[0].model
            sweep = model.matrix.sweep if model.matrix and model.is_local else None
            if sweep in served:
                trial.detail = f"it is served as {served[str(sweep)]} is"
            elif attempt := self._first(calls):
                served |= {sweep: trial.name} if sweep else {}
                yield attempt

    def _replies_for_judges(self) -> Iterator[_Attempt]:
        """A judge that has nothing to read yet gets a reply of a model that works."""
        models = self._calls(dag.INFER)
        working = [calls for name, calls in models.items() if self._trials[name].reply is not None]
        for calls in self._calls(dag.JUDGE).values():
            cells = {(call.job.benchmark, call.job.model) for call in calls}
            sources = [c for own in working for c in own if (c.job.benchmark, c.job.model) in cells]
            if not self._first(calls) and (attempt := self._first(sources)):
                yield attempt

    def _of_judges(self) -> Iterator[_Attempt]:
        for name, calls in self._calls(dag.JUDGE).items():
            trial = self._trials[name] = self._skipped(calls, "it has nothing left to read")
            if attempt := self._first(calls):
                yield attempt
            elif any(self._first(self._asking_for(call)) for call in calls):
                trial.outcome, trial.detail = "warning", "it was not tried: no reply needs it yet"

    def _asking_for(self, judge: Call) -> list[Call]:
        return asking.calls_of(self._jobs.get(dag.INFER, judge.job.benchmark, judge.job.model))

    def _calls(self, step: dag.AnyStep) -> dict[tuple[Role, str], list[Call]]:
        """By role and name. Judged benchmarks come first, so that one reply serves twice."""
        found, project = defaultdict(list), self._project
        jobs = self._jobs.of(step)
        jobs.sort(key=lambda job: (bool(job.control), not dag.JUDGE.applies(project, job.base)))
        for job in jobs:
            for call in asking.calls_of(job):
                if call.target:
                    found[call.role, call.name].append(call)
        return found

    def _skipped(self, calls: list[Call], why: str) -> Trial:
        detail = "a batch is on its way" if self._has_batch(calls) else why
        return Trial(calls[0].name, calls[0].role, detail=detail)

    def _has_batch(self, calls: list[Call]) -> bool:
        asked = {partition(call.target.identity) for call in calls if call.target}
        return any(Tickets(self._journal, name).exist() for name in asked)

    def _first(self, calls: list[Call]) -> _Attempt | None:
        """An unanswered request, with an image if a model has any to be shown."""
        if self._has_batch(calls):
            return None
        first = None
        for attempt in (attempt for call in calls for attempt in self._unanswered(call)):
            if attempt.trial.images or attempt.call.role is not Role.MODEL or attempt.is_run:
                return attempt
            first = first or attempt
        return first

    def _unanswered(self, call: Call) -> Iterator[_Attempt]:
        job, answers = call.job, call.answers(self._journal, self._journal)
        inquiries: Mapping[str, Inquiry]
        if job.step is dag.JUDGE:
            inquiries = judge.inquiries(
                job, call.role, answers, self._responses(job.benchmark, job.model)
            )
        else:
            inquiries = infer.inquiries(job, call.role, answers)
        for sample, inquiry in inquiries.items():
            try:
                work = next_need(inquiry)
                if isinstance(work, Request) or (work and call.needs_machine):
                    yield _Attempt(call, sample, inquiry, work, answers)
            except SampleFailed:
                continue

    def _responses(self, *cell: str) -> Iterable[Response]:
        job = self._jobs.get(dag.INFER, *cell)
        if job.settings.target:
            return replay.responses(self._jobs, (job.benchmark, job.model), self._journal)
        return predictions.compute(job, predictions.present(job)).lines

    def _send(self, attempts: Iterable[_Attempt]) -> None:
        workloads = {self._workload(attempt): attempt for attempt in attempts}
        pools, project = defaultdict(list), self._project
        for workload in (workload for workload in workloads if not workload.stopped):
            pools[grouping.address(workload.model)].append(workload)

        async def in_turn(endpoints: list[list[Workload]]) -> None:
            for own in endpoints:
                name, root = f"check/{own[0].name}", project.workspace.root
                await Pool(name, project.config, project.run, self._journal, root).sending(own)

        async def all_at_once() -> None:
            """But for servers that are started here, which may each need the whole machine."""
            served = [own for own in pools.values() if own[0].model.is_local]
            others = (in_turn([own]) for own in pools.values() if own not in served)
            await asyncio.gather(in_turn(served), *others)

        # The trials say what the senders would warn of. A server's start is worth hearing of.
        is_served = any(workload.model.serve for workload in workloads)
        with interrupts.deferred(), redirect_stderr(sys.stderr if is_served else io.StringIO()):
            asyncio.run(all_at_once())
        for workload, attempt in workloads.items():
            self._conclude(attempt, workload)
            name = attempt.call.role, attempt.call.name
            if self._trials[name].outcome == "skipped" or attempt.trial.outcome == "failed":
                self._trials[name] = attempt.trial

    def _workload(self, attempt: _Attempt) -> Workload:
        call, request = attempt.call, attempt.request
        hasty = {"retries": 0, "outage_timeout": 0, "batch": False}
        model = call.model.model_copy(
            update=hasty | {"timeout": min(call.model.timeout, self._timeout)}
        )

        def first_step() -> object:
            """A tool's further turns, and a judge's further attempts, are left to the run."""
            return request.key in self._journal or attempt.inquiry()

        inquiries: dict[str, Inquiry] = {attempt.sample: first_step}
        workload = Workload(
            call.name, model, inquiries, attempt.answers, call.images, call.check_weights
        )
        workload.is_trial = True
        try:
            asking.check_may_send(call, workload, self._journal, self._roots)
        except BenchtrailError as error:
            workload.stop(error)
        return workload

    def _conclude(self, attempt: _Attempt, workload: Workload) -> None:
        trial, stored = attempt.trial, self._journal.get(attempt.request.key)
        if attempt.is_run and not (workload.stopped or workload.failed):
            line = attempt.inquiry()
            assert isinstance(line, Response)
            stored = line.reply.record()
        if stored is None:
            trial.outcome = "failed"
            trial.detail = workload.stopped or workload.failed[attempt.sample]
            return
        if not served_names.is_wanted(attempt.call.model, stored):
            trial.outcome = "failed"
            trial.detail = f"{stored['served_model']!r} answered, which is not its `served_as`."
            return
        trial.seconds, trial.reply = stored.get("latency"), stored.get("response", "")
        trial.outcome, trial.detail = self._reading(attempt, stored)

    def _reading(self, attempt: _Attempt, stored: Record) -> tuple[Outcome, str]:
        is_cut = "response" in stored and Completion.of(stored).truncated
        remedy = "It was cut off, so raise `max_tokens`." if is_cut else "See its prompt."
        try:
            if next_need(attempt.inquiry) is None:
                line = attempt.inquiry()
            elif attempt.call.role is Role.MODEL:
                return "ok", "it called a tool"
            else:
                return "warning", f"its reply holds no verdict that can be read. {remedy}"
        except SampleFailed as failure:
            return "warning", str(failure)
        if isinstance(line, Judged):
            said = line.extraction.answer if line.extraction else line.similarity
            return "ok", f"read as {line.verdict if said is None else said!r}"
        assert isinstance(line, Response)
        job = attempt.call.job
        (scored,) = replay.scored(self._jobs, (job.benchmark, job.model), [line], self._journal)
        if is_cut:
            return "warning", "its reply was cut off. Raise `max_tokens`."
        if not scored:
            return "ok", "a judge reads its replies"
        if scored.extracted is None:
            return "warning", f"no answer can be read from its reply. {remedy}"
        return "ok", f"read as {scored.extracted!r}"
