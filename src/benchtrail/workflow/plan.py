"""What a run would send, found by replaying it against the journal."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from benchtrail import records, run
from benchtrail.config.schema import Model
from benchtrail.errors import BenchtrailError, listing
from benchtrail.images import refs
from benchtrail.inference import keys
from benchtrail.inference.budget import cost
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Answers, Request, SampleFailed, Unanswered, token_limit
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job, Jobs, job_name
from benchtrail.provenance.staleness import predictions_files
from benchtrail.records import Record
from benchtrail.steps import infer, judge, predictions, score

# For an estimate before any reply is known.
CHARACTERS_A_TOKEN, PIXELS_A_TOKEN, MOST_TOKENS_AN_IMAGE = 4, 750, 2500
USUAL_REPLY_TOKENS, USUAL_JUDGE_PROMPT_TOKENS = 500, 700


class _Watched:
    """The journal, noting what was found in it."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.usage: dict[str, Record] = {}

    def get(self, key: str) -> Record | None:
        value = self._journal.get(key)
        if value and "latency" in value:
            self.usage[key] = value.get("usage", {})
        return value


@dataclass
class Need:
    """What one cell needs from one endpoint."""

    job: Job
    role: str
    name: str
    model: Model
    found: _Watched
    pending: list[Request] = field(default_factory=list)
    waiting: int = 0  # requests that can be written only once earlier ones are answered
    more: bool = False  # episodes may take further turns

    def attempt(self, task: Callable[[], Record], seen: set[str]) -> Record | None:
        try:
            return task()
        except SampleFailed:
            if self.role == "judge" and run.retrying_failed():
                self.waiting += 1
        except Unanswered as unanswered:
            work = unanswered.work
            if isinstance(work, Request) and work.key not in seen:
                self.pending.append(work)
            if self.role == "model" and not isinstance(work, Request):  # a tool must run first
                self.waiting += 1
            seen.add(work.key)
        return None

    @property
    def count(self) -> int:
        return len(self.pending) + self.waiting

    def row(self) -> Record:
        count = self.count
        usage = self._likely_usage(count)
        return {
            "benchmark": self.job.benchmark,
            "model": self.job.model,
            "role": self.role,
            "endpoint": self.name,
            "answered": len(self.found.usage),
            "to_send": count,
            "exact": not count or not (self.more or self.waiting),
            "tokens": {name: round(tokens) for name, tokens in usage.items()},
            "cost": round(cost(usage, self.model.prices), 6) if self.model.prices else None,
        }

    def _likely_usage(self, count: int) -> dict[str, float]:
        if known := [usage for usage in self.found.usage.values() if usage]:
            total = sum(map(Counter, known), Counter[str]())
            return {name: tokens * count / len(known) for name, tokens in total.items()}
        asking = self.job.settings if self.role == "model" else self.job.settings[self.role]
        limit = token_limit(asking["params"]) or USUAL_REPLY_TOKENS
        reply = 0 if self.role == "embedder" else min(limit, USUAL_REPLY_TOKENS)
        prompts = sum(map(_prompt_tokens, self.pending)) + self.waiting * USUAL_JUDGE_PROMPT_TOKENS
        return {"prompt_tokens": prompts, "completion_tokens": reply * count}


def needs(jobs: Jobs, cells: Iterable[tuple[str, str]]) -> list[Need]:
    project, journal, seen, found = jobs.project, Journal(), set[str](), []
    for cell in cells:
        job, model = jobs.get("infer", *cell), project.config.models[cell[1]]
        if model.predictions is not None:
            present = {t: p for t, p in predictions_files(project, job).items() if p.exists()}
            lines: list[Record | None] = [*predictions.compute(project, job, present)[0]]
        else:
            need = Need(job, "model", job.model, model, _Watched(journal))
            tasks = infer.tasks(project, job, Answers(need.found, infer.accepts_failures(job)))
            lines = [need.attempt(task, seen) for task in tasks.values()]
            need.more = bool(getattr(project.benchmarks[job.benchmark].settings, "tools", False))
            found.append(need)
        for earlier in jobs.get("score", *cell).needs:
            if earlier.step == "judge":
                found += _judging(project, earlier, lines, journal, seen)
    return found


def _judging(
    project: Project, job: Job, lines: list[Record | None], journal: Journal, seen: set[str]
) -> Iterable[Need]:
    samples = score.samples_by_id(job.inputs[0])
    for role in ("judge", "embedder"):
        if "endpoint" in job.settings.get(role, ()):
            need = Need(job, role, *judge.payee(project, job, role), _Watched(journal))
            part = judge.parts(project, job, Answers(need.found))[role]
            need.waiting = lines.count(None)
            for line in filter(None, lines):
                sample = samples[line["task"], line["sample_id"]]
                need.attempt(partial(part, sample, score.reply_of(line)), seen)
            yield need


def lacking_keys(project: Project) -> bool:
    endpoints = (*project.config.models.values(), *project.config.judges.values())
    return any(map(keys.key_problem, endpoints))


def check_keys(project: Project) -> None:
    """Raise if an endpoint that this run has work for has no key."""
    planned = set((run.noted("run", "jobs") or "").split("\n"))
    cells = [c for c in project.cells if {job_name("infer", *c), job_name("judge", *c)} & planned]
    due = [need for need in needs(Jobs(project), cells) if need.job.name in planned]
    if problems := key_problems(due):
        raise BenchtrailError(listing("Nothing was sent, because a key is missing:", problems))


def key_problems(found: Iterable[Need]) -> list[str]:
    problems = {(need.name, keys.key_problem(need.model)) for need in found if need.count}
    return sorted(f"{name}: {problem}" for name, problem in problems if problem)


def _prompt_tokens(request: Request) -> float:
    messages = request.body.get("messages", [])
    images = refs.in_messages(messages)
    text = records.encode(refs.replace_in(messages, [{}] * len(images)) or request.body)
    pictures = (
        min(i["width"] * i["height"] / PIXELS_A_TOKEN, MOST_TOKENS_AN_IMAGE) for i in images
    )
    return len(text) / CHARACTERS_A_TOKEN + sum(pictures)
