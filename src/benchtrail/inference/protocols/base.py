"""What the client needs of an API, and what the APIs have in common."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol

from benchtrail.core.records import Record
from benchtrail.data.images.refs import Ref
from benchtrail.inference.failures import Category, Failure, from_response
from benchtrail.inference.replies import FINISH_REASONS, Completion, Served, Usage
from benchtrail.inference.requests import TOKEN_LIMITS, ChatRequest

COUNTS = ("prompt", "completion", "reasoning", "cached", "cache_write")
# Only for replies as they arrive. One that is stored with such a word keeps its score and its mark.
ENDINGS = FINISH_REASONS | {"reasoning_deadline_exceeded": "length"}
# The server's doing, and never the model's.
BROKEN_OFF = re.compile(r"(?<![a-z])(error|abort|fail|cancel|time[d_]*out|insufficient|overload)")
NO_REASON = (None, "", "null")  # some servers write the word until the last chunk


class Encoded(NamedTuple):
    """Stands in a body for an image, which the client splices in."""

    url: str
    media_type: str
    data: str  # in base64


Encode = Callable[[Ref], Encoded]


class Stream(Protocol):
    """Joins chunks into the body of the reply that they stand for."""

    @property
    def finished(self) -> bool: ...

    def add(self, chunk: Any) -> bool:
        """Whether the chunk took the reply further. One of an unknown kind is passed over."""

    def body(self) -> Record: ...


class Api(Protocol):
    """One request in one API's terms."""

    path: str
    streams: bool = False  # whether the request asks for that

    def body(self, encode: Encode) -> Record: ...

    def stream(self) -> Stream | None:
        """None if this API has no streams."""
        return None

    def read(self, body: Any) -> Served: ...

    def usage(self, body: Any) -> Usage:
        """The reply's counts of tokens, under the names of OpenAI's chat API."""
        given = mapping(mapping(body).get("usage"))
        for side in ("completion", "prompt"):
            given = mapping(given.get(f"{side}_tokens_details")) | given
        names = (f"{count}_tokens" for count in COUNTS)
        found: Usage = {
            name: int(given[name]) for name in names if isinstance(given.get(name), int)
        }
        # Some providers count thinking in the total alone, and bill it as output.
        total = given.get("total_tokens") if "prompt_tokens" in found else None
        counted = found.get("prompt_tokens", 0) + found.get("completion_tokens", 0)
        if isinstance(total, int) and total > counted:
            found["completion_tokens"] = total - found["prompt_tokens"]
            found["reasoning_tokens"] = total - counted
        if isinstance(given.get("cost"), int | float) and 0 <= given["cost"] < 1e9:
            found["cost"] = given["cost"]  # what OpenRouter billed
        return found


class ChatApi(Api):
    def __init__(self, request: ChatRequest, streams: bool) -> None:
        self.request, self.streams = request, streams

    def params(self, token_limit: str) -> Record:
        """The request's parameters, with the token limit under this API's name for it."""
        given = self.request.params.items()
        return {token_limit if name in TOKEN_LIMITS else name: value for name, value in given}


def with_effort(settings: Any, effort: Any) -> Any:
    """Settings of a wrong shape go as they are, for the provider to refuse by name."""
    return {"effort": effort} | settings if isinstance(settings, dict) else settings


def checked(body: Any) -> Record:
    """Some providers report an error with status 200."""
    if (
        not isinstance(body, dict)
        or body.get("error")
        or "error" in (body.get("object"), body.get("type"))
    ):
        raise from_response(200, body, {})
    return body


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(text_of(part.get("text")) for part in objects(content))
    return "" if content is None else str(content)


def finish_reason(given: Any) -> str:
    """The reason in chat's words. An unknown one is kept as it is, and `protocol` flags it."""
    reason = "" if given in NO_REASON else text_of(given)
    word = reason.partition(":")[0]
    if BROKEN_OFF.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", word).lower()):
        raise Failure(Category.TRANSIENT, f"the reply has no finished message ({word.lower()})")
    return ENDINGS.get(word.lower(), reason.lower())


def tool_call(call_id: Any, name: Any, arguments: Any) -> Record:
    """A call in chat's form, which is how every API's calls are stored."""
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def check_shapes(reply: Completion, parts: list[Any], known: Collection[str]) -> None:
    """Content that we cannot read must not pass for an empty reply."""
    unknown = [shape for shape in map(_shape, parts) if shape not in known]
    if unknown and not (reply.response or reply.tool_calls):
        problem = f"the reply's content has a shape that benchtrail cannot read ({unknown[0][:40]})"
        raise Failure(Category.REFUSED, problem)


def _shape(part: Any) -> str:
    name = str(part.get("type")) if isinstance(part, dict) else type(part).__name__
    return f"{name} without its text" if name.endswith("text") and "text" not in part else name


def parts_of(content: Any, part_type: str = "text") -> list[Any]:
    """Content is a text or a list of parts, and in a stream may be each in turn."""
    if isinstance(content, list | dict):
        return content if isinstance(content, list) else [content]
    return [] if content in (None, "") else [{"type": part_type, "text": content}]


def with_origin(reply: Served, body: Record, usage: Usage) -> Served:
    reply.served_model = text_of(body.get("model")) or None
    reply.fingerprint = text_of(body.get("system_fingerprint")) or None
    reply.provider = text_of(body.get("provider")) or None
    reply.usage = usage or None
    return reply


def mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
