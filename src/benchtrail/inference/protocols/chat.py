"""OpenAI's chat completions API, as its many imitators speak it too."""

from collections.abc import Callable
from typing import Any

from benchtrail.images.refs import Ref
from benchtrail.inference.failures import Failure, Kind
from benchtrail.inference.messages import as_json
from benchtrail.inference.protocols.base import Api, checked, text_of, with_origin
from benchtrail.inference.replies import Completion, Served
from benchtrail.inference.requests import ChatRequest
from benchtrail.records import Record

READ_FROM_MESSAGE = {"role", "content", "reasoning", "tool_calls", "refusal", "annotations"}
JOINED_IN_STREAMS = {"content", "reasoning", "reasoning_content", "refusal", "arguments"}
STREAMED = {"stream": True, "stream_options": {"include_usage": True}}


class ChatCompletions(Api):
    path = "/chat/completions"

    def __init__(self, request: ChatRequest, stream: bool) -> None:
        self._request, self._streams = request, stream

    def body(self, url_of: Callable[[Ref], str]) -> Record:
        messages = as_json(
            self._request.messages,
            lambda image: {"type": "image_url", "image_url": {"url": url_of(image)}},
        )
        body = {**self._request.params, "model": self._request.model, "messages": messages}
        return STREAMED | body if self._streams else body

    def stream(self) -> "ChatStream | None":
        return ChatStream() if self._streams else None

    def read(self, body: Any) -> Served:
        choices = checked(body).get("choices")
        if not isinstance(choices, list) or not choices or not isinstance(choices[0], dict):
            raise Failure(Kind.TRANSIENT, "the reply has no choices")
        message = checked(choices[0]).get("message")
        finish = text_of(choices[0].get("finish_reason")).lower()
        if message is None and (finish in ("length", "max_tokens") or "content_filter" in finish):
            message = {}  # all of the budget went to thinking, or the text was withheld
        if not isinstance(message, dict) or finish in ("error", "abort"):
            raise Failure(Kind.TRANSIENT, "the reply has no finished message")
        reply = Completion(
            text_of(message.get("content")) or text_of(message.get("refusal")),
            text_of(message.get("reasoning")) or text_of(message.get("reasoning_content")),
            "length" if finish == "max_tokens" else finish,
        )
        if (calls := message.get("tool_calls")) and isinstance(calls, list):
            reply.tool_calls = [call for call in calls if isinstance(call, dict)]
            # Providers sign their tool turns with fields of their own, and want them back.
            reply.echo = {k: v for k, v in message.items() if v and k not in READ_FROM_MESSAGE}
        return with_origin(reply, body)


class ChatStream:
    def __init__(self) -> None:
        self._top: Record = {}
        self._message: Record = {}
        self._calls: dict[Any, Record] = {}
        self._finish: str | None = None

    @property
    def finished(self) -> bool:
        return bool(self._finish)

    def add(self, chunk: Any) -> bool:
        self._top |= {key: value for key, value in checked(chunk).items() if value}
        choice = checked((chunk.get("choices") or [{}])[0])
        self._finish = choice.get("finish_reason") or self._finish
        delta = dict(choice.get("delta") or {})
        calls = delta.pop("tool_calls", None) or []
        for call in calls:
            at = call.pop("index", call.get("id") or next(reversed(self._calls), 0))
            _merge(self._calls.setdefault(at, {}), call)
        _merge(self._message, delta)
        return bool(calls) or self.finished or any(map(delta.get, JOINED_IN_STREAMS))

    def body(self) -> Record:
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
