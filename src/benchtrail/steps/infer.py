"""Gets a reply to every prompt: from the journal if it is there, from the endpoint if not."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from benchtrail import records
from benchtrail import run as this_run
from benchtrail.benchmarks import wording
from benchtrail.errors import counted, warn
from benchtrail.inference import replies
from benchtrail.inference.conversation import Conversation
from benchtrail.inference.journal import Journal, failure_key
from benchtrail.inference.requests import (
    TOKEN_LIMITS,
    Answers,
    Asker,
    entries,
    sampling,
    token_limit,
)
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps import buying, predictions
from benchtrail.steps.entry import Done

Tasks = dict[str, Callable[[], Record]]
FEW = 8  # a job of so few may fail on all of them, each for a reason of its own
REMEDY = "Run again to retry them, or set `on_failure: count_wrong` to score them as wrong."
OUTAGE_REMEDY = "The endpoint itself seems at fault. Check it, and run again."


def run(project: Project, job: Job) -> Done:
    if "predictions" in job.settings:
        return predictions.run(project, job)
    journal, tolerant = Journal(), "on_failure" in job.settings
    work = tasks(project, job, answers := Answers(journal, accepts_failures(job)))
    if project.config.models[job.model].shards == 1:
        _complete(project, job, journal, answers, work)
    answers.accept_failures = tolerant  # those that were retried in vain too
    buying.store(job.outputs[0], (task() for task in work.values()), journal)
    found = facts(project, job, lambda: records.read(job.outputs[0]))
    for departure in sorted({note for notes in found["departures"].values() for note in notes}):
        if departure.startswith(("mixed", "token limit")):
            warn(f"{job.benchmark}/{job.model}: {departure}.")
    if found["failed"]:
        warn(
            f"{job.benchmark}/{job.model}: {counted(found['failed'], 'failed request')} scored as "
            "wrong. BENCHTRAIL_RETRY_FAILED=1 sends them again."
        )
    return Done(found)


def buy(project: Project, job: Job, journal: Journal, shard: int = 0) -> None:
    """Fill the journal with one shard's replies. Shards write no results, so any number of them
    gives the same files."""
    shards = project.config.models[job.model].shards
    answers = Answers(journal, accepts_failures(job))
    mine = dict(list(tasks(project, job, answers).items())[shard::shards])
    _complete(
        project, job, journal, answers, mine, f".{shard + 1}-of-{shards}" if shards > 1 else ""
    )


def accepts_failures(job: Job) -> bool:
    """Whether a stored failure stands, or its request is sent again."""
    return "on_failure" in job.settings and not this_run.retrying_failed()


def _complete(
    project: Project, job: Job, journal: Journal, answers: Answers, mine: Tasks, part: str = ""
) -> None:
    model, tolerant = project.config.models[job.model], "on_failure" in job.settings
    buyer = buying.buyer(project, job, job.model, model, journal, answers, part)
    outcome = buyer.complete(mine, f"infer {job.benchmark}/{job.model}{part}")
    all_failed = len(outcome.failed_keys) >= len(mine) and (outcome.doubtful or len(mine) > FEW)
    if outcome.outage or all_failed:  # the endpoint's fault, which no score may hide
        buying.insist(outcome, len(mine), "reply", OUTAGE_REMEDY)
    if outcome.stopped or not tolerant:
        buying.insist(outcome, len(mine), "reply", REMEDY)
    for key, why in outcome.failed_keys.items():
        journal.add(failure_key(key), {"error": why})


def tasks(project: Project, job: Job, answers: Answers) -> Tasks:
    asker, run_tool = Asker(job.settings), project.benchmarks[job.benchmark].run_tool
    repeats = job.settings["repeats"]

    def task(prompt: Record, repeat: int) -> Callable[[], Record]:
        begin = partial(Conversation, prompt, repeat, job.settings, asker, answers, run_tool)
        return (lambda: begin().run()) if prompt.get("tools") else begin().run

    return {
        buying.task_name(prompt, repeat, repeats): task(prompt, repeat)
        for prompt in records.read(job.inputs[0])
        for repeat in range(repeats)
    }


def facts(project: Project, job: Job, lines: Callable[[], Iterable[Record]]) -> Record:
    """`lines` is gone through more than once, since long replies need not fit in memory."""
    about = buying.about_replies(entries(lines()))
    common = [*_changed_settings(project, job), *buying.mixed(about)]
    limit = token_limit(job.settings["params"])
    noticed: dict[str, set[str]] = defaultdict(set)
    failed: Counter[str] = Counter()

    def essence(line: Record) -> list[object]:
        noticed[line["task"]].update(_departures(line, limit))
        failed[line["task"]] += "error" in line
        return replies.essence(line)

    content = records.by_task(lines(), essence)
    departures = {task: [*common, *sorted(found)] for task, found in noticed.items()}
    for task in +failed:
        departures[task].append("failures counted wrong")
    return about | {"failed": failed.total(), "content": content, "departures": departures}


def _departures(line: Record, limit: int | None) -> Iterator[str]:
    yield from line.get("image_rules", ())
    usage = line.get("usage", {})
    if limit and usage.get("completion_tokens", 0) - usage.get("reasoning_tokens", 0) > limit + 1:
        yield "token limit ignored by the endpoint (see `token_limit_name`)"
    if line.get("finish_reason") == "content_filter":
        yield "replies cut by a content filter"
    if any(turn.get("splitter") == "fallback" for turn in line.get("turns", ())):
        yield "sentences split without Punkt"


def _changed_settings(project: Project, job: Job) -> Iterator[str]:
    benchmark, model = project.benchmarks[job.benchmark], project.config.models[job.model]
    for key, words in (("system", "system prompt"), ("prompt", "own prompt")):
        if key in job.settings:
            yield f"{words} {wording.mark(job.settings[key])}"
    usual, sent = (
        {"max_tokens" if name in TOKEN_LIMITS else name: value for name, value in params.items()}
        for params in (sampling(model, benchmark.authors_params()), job.settings["params"])
    )
    for name in sorted(usual.keys() | sent):
        if name not in sent:
            yield f"{name} unset"
        elif sent[name] != usual.get(name):
            yield f"{name}={sent[name] if isinstance(sent[name], str) else json.dumps(sent[name])}"
