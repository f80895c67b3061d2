"""How a cell's settings and replies depart from the authors' protocol."""

import json
from collections.abc import Iterator
from pathlib import PurePath

from benchtrail.benchmarks import wording
from benchtrail.core import records
from benchtrail.core.errors import counted
from benchtrail.inference import messages
from benchtrail.inference.replies import Completion, Response, ToolResult
from benchtrail.inference.requests import BY_ITSELF, TOKEN_LIMITS, Target, sampling, token_limit
from benchtrail.provenance.facts import Departure, Origin
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import InferSettings
from benchtrail.results import transcript


def of_settings(job: Job[InferSettings], target: Target) -> Iterator[Departure]:
    settings = job.settings
    texts = {
        "system prompt": settings.system,
        "own prompt": settings.prompt,
        "suffix": settings.suffix,
    }
    for title, text in texts.items():
        if text is not None:
            yield Departure(f"{title} {wording.mark(text)}", Origin.SETTING)
    if settings.shots:
        mark = records.digest([messages.identity(shot.messages()) for shot in settings.shots])[:8]
        yield Departure(f"{counted(len(settings.shots), 'shot')} {mark}", Origin.SETTING)
    if settings.tools:
        yield Departure(settings.tools.words, Origin.SETTING)
        for text in filter(None, (settings.tools.system, settings.tools.notice)):
            yield from map(Departure, wording.edits(text, "tools prompt"))
    if program := settings.program:
        yield Departure(f"{program.kind} {PurePath(program.entry).name}")
    if target.sees_images is not None:
        words = "images not checked" if target.sees_images else "images not seen"
        yield Departure(f"{words} (`sees_images`)", Origin.SETTING)
    if again := len({*job.settings.ask_again}):
        yield Departure(f"{counted(again, 'sample')} asked again")
    if target.endpoint != BY_ITSELF:
        yield from (Departure(words, Origin.SETTING) for words in _changed_params(job, target))


def _changed_params(job: Job[InferSettings], target: Target) -> Iterator[str]:
    model = job.project.config.models[job.model]
    authors = sampling(model, job.kind.authors_params())
    usual, sent = (
        {"max_tokens" if name in TOKEN_LIMITS else name: value for name, value in params.items()}
        for params in (authors, target.params)
    )
    for name in sorted(usual.keys() | sent):
        if name not in sent:
            yield f"{name} unset"
        elif name in model.ignored_params:
            yield f"{name} is ignored by the provider"
        elif sent[name] != usual.get(name):
            yield f"{name}={sent[name] if isinstance(sent[name], str) else json.dumps(sent[name])}"


def of_line(line: Response, limit: int | None) -> Iterator[Departure]:
    yield from (Departure(rule, Origin.SETTING) for rule in line.image_rules or ())
    if not line.run:
        yield from _oddities(line.reply, limit)
    for call in transcript.calls(line):
        yield from _oddities(call.reply, token_limit(call.params) or limit)
        if call.reply.truncated:
            yield Departure("calls cut off by the token limit")
    if any(getattr(turn.answer, "crowded", False) for turn in line.answers()):
        yield Departure("prompts may exceed the server's context", Origin.ENDPOINT)
    for result in (turn.answer for turn in line.turns or () if isinstance(turn.answer, ToolResult)):
        if result.output.get("splitter") == "fallback":
            yield Departure("sentences split without Punkt")
        if result.output.get("raised"):
            yield Departure(f"the tool {result.tool} raised errors", Origin.ENDPOINT)
        if module := result.output.get("lacks"):
            yield Departure(f"the sandbox lacks the module {module}", Origin.ENDPOINT)


def _oddities(reply: Completion, limit: int | None) -> Iterator[Departure]:
    usage = reply.usage or {}
    if limit and usage.get("completion_tokens", 0) - usage.get("reasoning_tokens", 0) > limit + 1:
        words = "token limit ignored by the endpoint (see `token_limit_name`)"
        yield Departure(words, Origin.ENDPOINT)
    if reply.ending == "content_filter":
        yield Departure("replies cut by a content filter")
    if reply.ending is None:
        yield Departure(f"unknown finish reason {str(reply.finish_reason)[:40]!r}", Origin.ENDPOINT)
