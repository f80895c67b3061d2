"""What can be asked, and the key that makes two requests the same."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Self

import msgspec

from benchtrail.config.meaning import BOOKKEEPING, Meaning, as_changed, by_digest, by_key
from benchtrail.config.providers import CEILINGS, Ceiling
from benchtrail.config.schema import MODEL, ImageLimits, Model
from benchtrail.core import records
from benchtrail.core.records import Record, Stored
from benchtrail.core.text import without_folders
from benchtrail.data.images import limits
from benchtrail.inference import messages as messaging
from benchtrail.inference.messages import Message

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
BY_ITSELF = "python"  # the endpoint of a program that asks no model of the config
MESSAGES_LIMIT = {"max_tokens": 16384}  # that API requires one


@dataclass(slots=True)
class ChatRequest:
    key: str
    model: str
    params: Record
    messages: list[Message]
    image_rules: list[str]  # those that changed an image
    # The same under other limits, where it has a converted image.
    under: Callable[[ImageLimits], "ChatRequest"] | None = None
    # By provider, the same within its ceiling, where an image may exceed that.
    shrunk: dict[str, "ChatRequest"] = field(default_factory=dict)


@dataclass(slots=True)
class EmbeddingRequest:
    key: str
    model: str
    params: Record
    texts: list[str]


Request = ChatRequest | EmbeddingRequest


class Target(Stored):
    """Who is asked, and with which parameters. No receipt names a host, so `endpoint` is a digest
    unless the config gives a `deployment`."""

    endpoint: str
    model: str
    revision: str | None
    params: Annotated[Record, Meaning(MODEL, words=by_key)]
    api: str | None = None  # unless it is chat
    weights: Annotated[str | None, Meaning(MODEL, words=by_digest)] = None  # of their content
    weights_at: Annotated[str | None, BOOKKEEPING] = None  # a digest of the config's `weights`
    inherits: Annotated[bool, BOOKKEEPING] = False  # replies stored without weights are theirs
    tensors: Annotated[bool, BOOKKEEPING] = False  # some of their files are known to hold weights
    # A digest of `serve`, where `endpoint` is a deployment, which other commands may have too.
    command: Annotated[str | None, Meaning(MODEL, words=as_changed)] = None
    # The SHA-256 of each file that `serve` reads, by its name.
    scripts: Annotated[dict[str, str], Meaning(MODEL, words=as_changed)] = msgspec.field(default={})
    # A digest of those that lie beside weights which hold none.
    tensors_beside: Annotated[str | None, Meaning(MODEL, "tensors", as_changed)] = None
    # These two decide which replies count, and are no part of a key.
    served_as: Annotated[str | None, Meaning(MODEL, is_try=False)] = None
    sees_images: Annotated[bool | None, Meaning(MODEL, is_try=False)] = None

    @classmethod
    def from_config(cls, model: Model, *params: Record) -> Self:
        if model.program and not model.model:  # nothing is sent, and `Program` says the rest
            return cls(BY_ITSELF, without_folders(model.program), model.revision, {})
        where = records.digest(model.base_url or model.serve)[:16]
        endpoint = model.deployment or f"{'address' if model.base_url else 'command'} {where}"
        required = [MESSAGES_LIMIT] * (model.api == "messages")
        api = model.api
        sent = sampling(model, *required, *params)
        return cls(
            endpoint,
            str(model.model),
            model.revision,
            sent,
            api=None if api == "chat" else api,
            served_as=model.served_as and without_folders(model.served_as),
            sees_images=model.sees_images,
        )

    @property
    def name(self) -> Record:
        name = {"endpoint": self.endpoint, "model": self.model, "revision": self.revision}
        return name | ({"api": self.api} if self.api else {})

    @property
    def identity(self) -> Record:
        """What a request's key holds of the target."""
        local = {
            "weights": None if self.inherits else self.weights,
            "command": self.command,
            "scripts": list(self.scripts.values()),
            "tensors_beside": self.tensors_beside,
        }
        return self.name | {part: value for part, value in local.items() if value}

    @property
    def token_limit(self) -> int | None:
        return token_limit(self.params)


def token_limit(params: Record) -> int | None:
    limits = map(params.get, TOKEN_LIMITS)
    return next((limit for limit in limits if isinstance(limit, int)), None)


class RequestFactory:
    def __init__(self, target: Target, image_limits: Record | None = None) -> None:
        self.target = target
        self._identity = target.identity
        self._partition = partition(self._identity)
        self.image_limits = image_limits
        self._limits = ImageLimits(**image_limits or {})

    def chat(self, messages: list[Message], turn: int, params: Record | None = None) -> ChatRequest:
        """`turn` is the repeat, or a judge's attempt: each is a request of its own."""
        ask = partial(self._chat, list(messages), turn, params, self._limits)
        request = ask(limits.NO_CEILING)
        images = messaging.images_in(request.messages)
        for provider, ceiling in CEILINGS.items():
            if any(limits.may_exceed(image, ceiling) for image in images):
                with suppress(limits.OverLimit):  # it may not be shrunk, so the provider decides
                    request.shrunk[provider] = ask(ceiling)
        return request

    def _chat(
        self,
        messages: list[Message],
        turn: int,
        own: Record | None,
        bounds: ImageLimits,
        ceiling: Ceiling,
    ) -> ChatRequest:
        given = messaging.images_in(messages)
        images, rules = limits.fit(given, bounds, ceiling)
        fitted = messages if images == given else messaging.with_images(messages, images)
        params = _plain(self.target.params | own) if own else self.target.params
        key = self._key([messaging.identity(fitted), params, turn])
        is_converted = any("recipe" in image for image in images)
        under = partial(self._chat, messages, turn, own, ceiling=ceiling) if is_converted else None
        return ChatRequest(key, self.target.model, params, fitted, sorted(rules), under)

    def similarity(self, texts: list[str]) -> EmbeddingRequest:
        model, params = self.target.model, self.target.params
        key = self._key({**params, "model": model, "input": texts})
        return EmbeddingRequest(key, model, params, texts)

    def _key(self, what: Any) -> str:
        return f"{self._partition}-{records.digest([self._identity, what])}"


def partition(who: Any) -> str:
    """The journal's folder for all that `who` answers."""
    return records.digest(who)[:12]


def key(who: Any, what: Any) -> str:
    return f"{partition(who)}-{records.digest([who, what])}"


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


def _plain(value: Any) -> Any:
    """`0` and `0.0` are one setting."""
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
