"""One shape for what endpoints answer, streamed or not."""

import math
from typing import Any

from benchtrail.inference.failures import Failure, Kind, from_response
from benchtrail.records import Record

FIELDS = (
    "response",
    "reasoning",
    "finish_reason",
    "tool_calls",
    "echo",
    "served_model",
    "fingerprint",
    "provider",
    "usage",
    "latency",
)
READ_FROM_MESSAGE = {"role", "content", "reasoning", "tool_calls", "refusal", "annotations"}
JOINED_IN_STREAMS = {"content", "reasoning", "reasoning_content", "refusal", "arguments"}


def from_completion(body: Any) -> Record:
    choices = _checked(body).get("choices")
    if not isinstance(choices, list) or not choices or not isinstance(choices[0], dict):
        raise Failure(Kind.TRANSIENT, "the reply has no choices")
    message = _checked(choices[0]).get("message")
    finish = _text(choices[0].get("finish_reason")).lower()
    if message is None and (finish in ("length", "max_tokens") or "content_filter" in finish):
        message = {}  # all of the budget went to thinking, or the text was withheld
    if not isinstance(message, dict) or finish in ("error", "abort"):
        raise Failure(Kind.TRANSIENT, "the reply has no finished message")
    reply: Record = {
        "response": _text(message.get("content")) or _text(message.get("refusal")),
        "reasoning": _text(message.get("reasoning")) or _text(message.get("reasoning_content")),
        "finish_reason": "length" if finish == "max_tokens" else finish,
    }
    calls = message.get("tool_calls")
    if calls and isinstance(calls, list):
        reply["tool_calls"] = [call for call in calls if isinstance(call, dict)]
        # Providers sign their tool turns with fields of their own, and want them back.
        reply["echo"] = {k: v for k, v in message.items() if v and k not in READ_FROM_MESSAGE}
    return reply | _about(body)


def from_embeddings(body: Any) -> Record:
    try:
        first, second = (item["embedding"] for item in _checked(body)["data"])
        return {"similarity": cosine(first, second), **_about(body)}
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        raise Failure(Kind.TRANSIENT, "the reply does not hold two embeddings") from None


def essence(line: Record) -> list[Any]:
    """What a line of responses holds that a score can depend on."""
    return [line.get(key) for key in ("repeat", "response", "reasoning", "finish_reason", "calls")]


def cosine(first: list[float], second: list[float]) -> float:
    product = math.fsum(a * b for a, b in zip(first, second, strict=True))
    value = product / (math.hypot(*first) * math.hypot(*second))
    if not math.isfinite(value):
        raise ValueError("the embeddings are not finite")
    return round(value, 6)


class Stream:
    """Joins chunks into the completion that they stand for."""

    def __init__(self) -> None:
        self._top: Record = {}
        self._message: Record = {}
        self._calls: dict[Any, Record] = {}
        self._finish: str | None = None

    def add(self, chunk: Any) -> None:
        self._top |= {key: value for key, value in _checked(chunk).items() if value}
        for choice in (chunk.get("choices") or [])[:1]:
            self._finish = _checked(choice).get("finish_reason") or self._finish
            delta = dict(choice.get("delta") or {})
            for call in delta.pop("tool_calls", None) or []:
                at = call.pop("index", call.get("id") or next(reversed(self._calls), 0))
                _merge(self._calls.setdefault(at, {}), call)
            _merge(self._message, delta)

    @property
    def finished(self) -> bool:
        return bool(self._finish)

    def completion(self) -> Record:
        if not self._finish:
            raise Failure(Kind.TRANSIENT, "the stream ended early")
        message = self._message | {"tool_calls": list(self._calls.values())}
        return self._top | {"choices": [{"message": message, "finish_reason": self._finish}]}


def _merge(whole: Record, delta: Record) -> None:
    for key, value in delta.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif key in whole and value and (key in JOINED_IN_STREAMS or isinstance(value, list)):
            whole[key] += value
        elif value:
            whole[key] = value


def _checked(body: Any) -> Record:
    """Some providers report an error with status 200."""
    if not isinstance(body, dict) or body.get("error") or body.get("object") == "error":
        raise from_response(200, body, {})
    return body


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if isinstance(part, dict))
    return "" if content is None else str(content)


def usage(body: Any) -> dict[str, int]:
    given = _mapping(_mapping(body).get("usage"))
    for side in ("completion", "prompt"):
        given = _mapping(given.get(f"{side}_tokens_details")) | given
    names = ("prompt_tokens", "completion_tokens", "reasoning_tokens", "cached_tokens")
    found = {name: given[name] for name in names if isinstance(given.get(name), int)}
    # Some providers count thinking in the total alone, and bill it as output.
    total = given.get("total_tokens") if "prompt_tokens" in found else None
    counted = found.get("prompt_tokens", 0) + found.get("completion_tokens", 0)
    if isinstance(total, int) and total > counted:
        found["completion_tokens"] = total - found["prompt_tokens"]
        found["reasoning_tokens"] = total - counted
    return found


def _about(body: Record) -> Record:
    about = {
        "served_model": _text(body.get("model")),
        "fingerprint": _text(body.get("system_fingerprint")),
        "provider": _text(body.get("provider")),
        "usage": usage(body),
    }
    return {name: value for name, value in about.items() if value}


def _mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}
