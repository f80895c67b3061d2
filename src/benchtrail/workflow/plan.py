"""What a run would send, found by replaying it against the journal."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import NamedTuple, TypeVar

from benchtrail.benchmarks import changed_defaults
from benchtrail.config.advice import about_model
from benchtrail.config.schema import Role
from benchtrail.core import layout, run
from benchtrail.core.errors import BenchtrailError, listing, missing_extra, warn
from benchtrail.core.records import Record
from benchtrail.inference import keys, tokens
from benchtrail.inference.answers import SampleFailed, Unanswered
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Response, Usage
from benchtrail.inference.requests import Request
from benchtrail.project import Project
from benchtrail.provenance import dag, staleness
from benchtrail.provenance.history import conflicts
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.results.derivations import DERIVATIONS
from benchtrail.steps import infer, judge, predictions
from benchtrail.steps.asking import Call, Caution, calls_of
from benchtrail.workflow import in_process
from benchtrail.workflow.guard import Guard

T = TypeVar("T")
# For an estimate before any reply is known.
USUAL_REPLY_TOKENS, USUAL_JUDGE_PROMPT_TOKENS = 500, 700


class Forecast(NamedTuple):
    benchmark: str
    model: str
    role: str
    endpoint: str
    answered: int
    to_send: int
    exact: bool
    tokens: Usage
    cost: float | None
    counts_samples: bool  # and not requests


class Need:
    """What one cell needs from one endpoint. It stands in for the journal, to see what is there."""

    def __init__(self, call: Call, journal: Journal, seen: set[str]) -> None:
        self.call, self._journal, self._seen = call, journal, seen
        self._answered: dict[str, Usage] = {}
        self._pending: list[Request] = []
        self.waiting = 0  # requests that can be written only once earlier ones are answered

    def get(self, key: str) -> Record | None:
        value = self._journal.get(key)
        if value and "latency" in value:
            self._answered[key] = value.get("usage", {})
        return value

    def attempt(self, inquiry: Callable[[], T]) -> T | None:
        try:
            return inquiry()
        except SampleFailed:
            self.waiting += self.call.role is not Role.MODEL and run.retrying_failed()
        except Unanswered as unanswered:
            work = unanswered.work
            if not isinstance(work, Request):  # a tool or an agent must run first
                self.waiting += 1
            elif work.key not in self._seen:
                self._pending.append(work)
            self._seen.add(work.key)
        return None

    @property
    def count(self) -> int:
        return len(self._pending) + self.waiting

    def forecast(self) -> Forecast:
        (job, role, name, model), usage = self.call, self._likely_usage()
        has_own_tools = role is Role.MODEL and getattr(job.kind.settings, "tools", False)
        has_turns = has_own_tools or self.call.needs_machine
        is_open = bool(model.program and self.count)  # what an agent will ask cannot be known
        return Forecast(
            *(job.benchmark, job.model, role, name),
            answered=len(self._answered),
            to_send=self.count,
            exact=not self.count or not (has_turns or self.waiting),
            tokens={}
            if is_open
            else {k: round(count) for k, count in usage.items() if k != "cost"},
            cost=round(model.prices.cost(usage, model.batch), 6)
            if model.prices and not is_open
            else None,
            counts_samples=is_open,
        )

    def _likely_usage(self) -> dict[str, float]:
        if known := [usage for usage in self._answered.values() if usage]:
            total = sum(map(Counter, known), Counter[str]())
            return {name: count * self.count / len(known) for name, count in total.items()}
        limit = self.call.job.settings.targets[self.call.role].token_limit or USUAL_REPLY_TOKENS
        reply = 0 if self.call.role is Role.EMBEDDER else min(limit, USUAL_REPLY_TOKENS)
        prompts = (
            sum(map(tokens.in_prompt, self._pending)) + self.waiting * USUAL_JUDGE_PROMPT_TOKENS
        )
        return {"prompt_tokens": prompts, "completion_tokens": reply * self.count}


@contextmanager
def prepared(jobs: Jobs) -> Iterator[list[tuple[Call, Caution]]]:
    """Holds the workspace, with a draft of its new prompts and every stored reply in the journal.
    Gives what each call must know before it sends."""
    project = jobs.project
    conflicts.check(project.workspace)
    changed_defaults.refuse(project.old_defaults)
    for doubt in project.doubts():
        warn(doubt)
    with project.run.hold_workspace(), ExitStack() as stack:
        stale = staleness.stale_jobs(jobs)
        cautions = list(Guard(jobs, stale).look_back())
        up_to_prompts = [job for job in stale if job.benchmark and not job.model]
        if up_to_prompts:
            stack.enter_context(project.workspace.drafting(_only_read(jobs, up_to_prompts)))
            in_process.execute(jobs, up_to_prompts)
        for job in {job.benchmark: job for job in jobs.of(dag.SCORE) if not job.control}.values():
            for derivation in DERIVATIONS:
                derivation.check(job)
        yield cautions


def _only_read(jobs: Jobs, due: list[AnyJob]) -> list[str]:
    """The large folders that none of those jobs writes to."""
    data = (layout.data(job.benchmark) for job in jobs.of(dag.DOWNLOAD) if job not in due)
    has_verify = any(job.step is dag.VERIFY for job in due)
    return [*data, os.path.dirname(layout.PAGE), *([] if has_verify else [layout.IMAGES])]


def needs(jobs: Jobs, cells: Iterable[tuple[str, str]]) -> Iterator[Need]:
    journal, seen = Journal(jobs.project.workspace), set[str]()
    for cell in cells:
        job, lines = jobs.get(dag.INFER, *cell), list[Response | None]()
        if not job.settings.target:
            lines += predictions.compute(job, predictions.present(job)).lines
        for call in calls_of(job):
            need = Need(call, journal, seen)
            lines += map(
                need.attempt, infer.inquiries(job, call.role, call.answers(need, journal)).values()
            )
            yield need
        is_judged = dag.JUDGE.applies(jobs.project, job.benchmark)
        for call in calls_of(jobs.get(dag.JUDGE, *cell)) if is_judged else ():
            if call.role in call.job.settings.targets:
                need = Need(call, journal, seen)
                need.waiting = sum(line is None for line in lines)
                inquiries = judge.inquiries(
                    call.job, call.role, call.answers(need, journal), filter(None, lines)
                )
                for inquiry in inquiries.values():
                    need.attempt(inquiry)
                yield need


def needs_checking(project: Project) -> bool:
    """Whether `check_keys` could find anything."""
    entries = (*project.config.models.values(), *project.config.judges.values())
    asked = [project.config.models[model].on(base) for base, model in project.cells]
    has_more = any(own.shots or isinstance(own.tools, list) for own in asked)
    return (
        has_more or any(entry.program for entry in entries) or any(map(keys.key_problem, entries))
    )


def check_keys(project: Project) -> None:
    """Raise if an endpoint that this run has work for has no key, or if a model's entry does not go
    with its samples."""
    jobs, planned = Jobs(project), project.run.planned()
    cells = [
        cell
        for cell in project.cells
        if {dag.INFER.job_name(*cell), dag.JUDGE.job_name(*cell)} & planned
        and jobs.get(dag.INFER, *cell).is_ready(planned)
    ]
    due = [need for need in needs(jobs, cells) if need.call.job.name in planned]
    if problems := key_problems(due):
        raise BenchtrailError(listing("Nothing was sent, because a key is missing:", problems))
    if problems := machine_problems(due):
        raise BenchtrailError(listing("Nothing was sent, because some code cannot run:", problems))


def machine_problems(found: Iterable[Need]) -> list[str]:
    calls = (need.call for need in found if need.count and need.call.needs_machine)
    distinct = {(call.name, str(call.job.settings.tools)): call for call in calls}
    problems = {(call.name, call.problem_here()) for call in distinct.values()}
    return sorted(f"{name}: {problem}" for name, problem in problems if problem)


def key_problems(found: Iterable[Need]) -> list[str]:
    problems = {(need.call.name, keys.key_problem(need.call.model)) for need in found if need.count}
    return sorted(f"{name}: {problem}" for name, problem in problems if problem)


def missing_extras(project: Project, found: Iterable[Need]) -> list[str]:
    """Those that a run would find missing only after it has bought the replies."""
    said = list[tuple[str, BenchtrailError]]()
    for name, kind in sorted(project.benchmarks.items()):
        is_local = kind.embedder and kind.embedder not in project.config.judges
        if is_local and not find_spec("sentence_transformers"):
            said.append((name, missing_extra("embeddings", f"{name}: its embedder")))
        if kind.tool_embedder and not find_spec("chromadb"):
            said.append((name, missing_extra("retrieval", f"{name}: a search of pages")))
    # `found` may replay every request, so it is read only if something is missing.
    asking = {need.call.job.base for need in found if need.count} if said else set()
    return [str(error) for name, error in said if name in asking]


def advice(found: Iterable[Need]) -> list[str]:
    said = {
        f"{need.call.name}: {words}"
        for need in found
        if need.count and (target := need.call.target) and not need.call.model.serve
        for words in about_model(target.model, target.params)
    }
    return sorted(said)
