"""What can be asked, and the key that makes two askings the same.

Work is written as plain functions that call `Answers.need`, which raises `Unanswered` for
anything not yet known. The same functions therefore buy, replay, plan and audit.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from benchtrail import records
from benchtrail.config.schema import ImageLimits, Model
from benchtrail.images import limits, refs
from benchtrail.inference.journal import failure_key, shard_of
from benchtrail.inference.replies import FIELDS
from benchtrail.records import Record

CHAT, EMBEDDINGS = "/chat/completions", "/embeddings"
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
WHO = ("endpoint", "model", "revision")  # the keys of `identity`


@dataclass
class Request:
    key: str
    path: str
    body: Record  # with images by reference
    image_rules: set[str] = field(default_factory=set)

    def scopes(self, model: Model) -> tuple[str, str]:
        """Names for all requests under this key to this model, and for those with these params."""
        caller = f"{shard_of(self.key)} {model.api_key_env}"
        params = {name: v for name, v in self.body.items() if name not in ("messages", "input")}
        return caller, f"{caller} {records.digest([params, model.stream])}"


@dataclass
class Computation:
    """Local work that is journalled too, so that a replay needs no tool and no embedder."""

    key: str
    run: Callable[[], Record]


class Unanswered(Exception):
    def __init__(self, work: Request | Computation) -> None:
        self.work = work


class SampleFailed(Exception):
    """One sample has no result. The message says why."""


class Store(Protocol):
    def get(self, key: str, /) -> Record | None: ...


@dataclass
class Answers:
    store: Store
    accept_failures: bool = False
    fresh: set[str] = field(default_factory=set)  # bought by this job

    def need(self, work: Request | Computation) -> Record:
        value = self.store.get(work.key)
        if value is None and self.accept_failures:
            value = self.store.get(failure_key(work.key))
        if value is None:
            raise Unanswered(work)
        return value


def identity(model: Model) -> Record:
    """Who answers. An address is kept as a digest, so that no receipt names a host."""
    where = records.digest(model.base_url or model.serve)[:16]
    endpoint = model.deployment or f"{'address' if model.base_url else 'command'} {where}"
    return {"endpoint": endpoint, "model": model.model, "revision": model.revision}


def sampling(model: Model, *layers: Record) -> Record:
    """Parameters as they are sent. Later layers win, and null leaves one out."""
    params: Record = {}
    for layer in layers:
        if layer.keys() & TOKEN_LIMITS:
            params = {key: value for key, value in params.items() if key not in TOKEN_LIMITS}
        params |= layer
    if "max_tokens" in params:
        params.setdefault(model.token_limit_name, params.pop("max_tokens"))
    return {key: _plain(params[key]) for key in sorted(params) if params[key] is not None}


def token_limit(params: Record) -> int | None:
    return next((params[name] for name in TOKEN_LIMITS if isinstance(params.get(name), int)), None)


def _plain(value: Any) -> Any:
    """`0` and `0.0` are one setting."""
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def shard(who: Any) -> str:
    return records.digest(who)[:12]


def key(who: Any, what: Any) -> str:
    return f"{shard(who)}-{records.digest([who, what])}"


class Asker:
    """Makes requests from a job's settings: those of `identity`, `params` and `image_limits`."""

    def __init__(self, settings: Record) -> None:
        self.who = {name: settings[name] for name in WHO}
        self.shard = shard(self.who)
        self.params: Record = settings["params"]
        self._limits = ImageLimits(**settings.get("image_limits", {}))

    def chat(self, messages: list[Record], turn: int, params: Record | None = None) -> Request:
        """`turn` is the repeat, or a judge's attempt: each is a request of its own."""
        given = refs.in_messages(messages)
        images, rules = limits.fit(given, self._limits)
        params = _plain(self.params | params) if params else self.params
        digest = records.digest([self.who, [refs.by_identity(messages, images), params, turn]])
        if images != given:
            messages = refs.replace_in(messages, map(refs.part, images))
        body = {**params, "model": self.who["model"], "messages": list(messages)}
        return Request(f"{self.shard}-{digest}", CHAT, body, rules)

    def similarity(self, texts: list[str]) -> Request:
        body = {**self.params, "model": self.who["model"], "input": texts}
        return Request(key(self.who, body), EMBEDDINGS, body)


def entries(lines: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    """The journal's entries that stand in lines of responses or judgements."""
    for line in lines:
        for turn in line.get("turns", ()):
            yield turn["key"], {name: value for name, value in turn.items() if name != "key"}
        if "key" in line and "error" in line:
            yield failure_key(line["key"]), {"error": line["error"]}
        elif "key" in line:
            yield line["key"], {name: line[name] for name in FIELDS if name in line}
