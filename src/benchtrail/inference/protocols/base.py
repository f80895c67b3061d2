"""What the client needs of an API, and what OpenAI's APIs have in common."""

from collections.abc import Callable
from typing import Any, Protocol

from benchtrail.images.refs import Ref
from benchtrail.inference.failures import from_response
from benchtrail.inference.replies import Served, Usage
from benchtrail.records import Record


class Stream(Protocol):
    """Joins chunks into the body of the reply that they stand for."""

    @property
    def finished(self) -> bool: ...

    def add(self, chunk: Any) -> bool:
        """Whether the chunk held any of the model's output."""

    def body(self) -> Record: ...


class Api(Protocol):
    """One request in one API's terms."""

    path: str

    def body(self, url_of: Callable[[Ref], str]) -> Record: ...

    def stream(self) -> Stream | None:
        """None unless the reply is to be streamed."""
        return None

    def read(self, body: Any) -> Served: ...


def checked(body: Any) -> Record:
    """Some providers report an error with status 200."""
    if not isinstance(body, dict) or body.get("error") or body.get("object") == "error":
        raise from_response(200, body, {})
    return body


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(text_of(part.get("text")) for part in content if isinstance(part, dict))
    return "" if content is None else str(content)


def usage_of(body: Any) -> Usage:
    given = _mapping(_mapping(body).get("usage"))
    for side in ("completion", "prompt"):
        given = _mapping(given.get(f"{side}_tokens_details")) | given
    names = ("prompt_tokens", "completion_tokens", "reasoning_tokens", "cached_tokens")
    found = {name: int(given[name]) for name in names if isinstance(given.get(name), int)}
    # Some providers count thinking in the total alone, and bill it as output.
    total = given.get("total_tokens") if "prompt_tokens" in found else None
    counted = found.get("prompt_tokens", 0) + found.get("completion_tokens", 0)
    if isinstance(total, int) and total > counted:
        found["completion_tokens"] = total - found["prompt_tokens"]
        found["reasoning_tokens"] = total - counted
    return found


def with_origin(reply: Served, body: Record) -> Served:
    reply.served_model = text_of(body.get("model")) or None
    reply.fingerprint = text_of(body.get("system_fingerprint")) or None
    reply.provider = text_of(body.get("provider")) or None
    reply.usage = usage_of(body) or None
    return reply


def _mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}
