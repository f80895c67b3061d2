"""OpenAI's chat completions API, as its many imitators speak it too."""

from typing import Any

from benchtrail.core.records import Record
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.messages import as_json
from benchtrail.inference.protocols import base
from benchtrail.inference.protocols.base import ChatApi, Encode, checked, objects, text_of
from benchtrail.inference.replies import Completion, Served

READ_FROM_MESSAGE = {"role", "content", "tool_calls", "refusal", "annotations"}
JOINED_IN_STREAMS = {"reasoning", "reasoning_content", "refusal", "arguments"}
THINKING = ("thinking", "reasoning")  # types of parts, as Mistral sends them
STREAMED = {"stream": True, "stream_options": {"include_usage": True}}


class ChatCompletions(ChatApi):
    path = "/chat/completions"

    def body(self, encode: Encode) -> Record:
        messages = as_json(
            self.request.messages,
            lambda part: {
                "type": "image_url",
                "image_url": {"url": encode(part.image).url, **part.options},
            },
        )
        body = {**self.request.params, "model": self.request.model, "messages": messages}
        return STREAMED | body if self.streams else body

    def stream(self) -> "ChatStream":
        return ChatStream()

    def read(self, body: Any) -> Served:
        choices = checked(body).get("choices")
        if not isinstance(choices, list) or not choices or not isinstance(choices[0], dict):
            raise Failure(Category.TRANSIENT, "the reply has no choices")
        message = checked(choices[0]).get("message")
        finish = base.finish_reason(choices[0].get("finish_reason"))
        if message is None and finish in ("length", "content_filter"):
            message = {}  # all of the budget went to thinking, or the text was withheld
        if not isinstance(message, dict):
            raise Failure(Category.TRANSIENT, "the reply has no finished message")
        parts = base.parts_of(message.get("content"))
        thoughts = "".join(text_of(part.get("thinking")) for part in objects(parts))
        said = [part for part in objects(parts) if part.get("type") not in THINKING]
        thoughts += text_of([part for part in objects(parts) if part.get("type") in THINKING])
        refusal = text_of(message.get("refusal")) or "".join(
            text_of(p.get("refusal")) for p in said
        )
        reasoning = text_of(message.get("reasoning")) or text_of(message.get("reasoning_content"))
        reply = Completion(text_of(said) or refusal, reasoning or thoughts, finish)
        if (calls := message.get("tool_calls")) and isinstance(calls, list):
            reply.tool_calls = [call for call in calls if isinstance(call, dict)]
            # Providers want a tool turn's thinking back, and the fields that they sign it with.
            reply.echo = {k: v for k, v in message.items() if v and k not in READ_FROM_MESSAGE}
        sound = [{"type": "audio"}] if message.get("audio") else []
        base.check_shapes(reply, parts + sound, ("text", "refusal", *THINKING))
        if not (finish or reply.response or reply.reasoning or reply.tool_calls):
            raise Failure(Category.TRANSIENT, "the reply has no finished message")
        return base.with_origin(reply, body, self.usage(body))


class ChatStream:
    def __init__(self) -> None:
        self._top: Record = {}
        self._usage: Record = {}
        self._message: Record = {}
        self._content: list[Any] = []
        self._calls: list[Record] = []
        self._by_index: dict[Any, Record] = {}  # the latest call at each
        self._finish: str | None = None
        self._ends_on_usage = False  # which is all the ending that some servers give
        self._counts_as_it_goes = False  # and then usage is no sign of the end

    @property
    def finished(self) -> bool:
        return bool(self._finish)

    def add(self, chunk: Any) -> bool:
        top = {key: value for key, value in checked(chunk).items() if value}
        self._usage |= base.mapping(chunk.get("usage"))
        choice = checked((chunk.get("choices") or [{}])[0])
        delta = dict(choice.get("delta") or {})
        calls = delta.pop("tool_calls", None) or []
        for call in calls:
            _merge(self._call_for(call.pop("index", None), call.get("id")), call)
        content = base.parts_of(delta.pop("content", None))
        self._content += content
        _merge(self._message, delta)
        has_output = bool(calls or content) or any(map(delta.get, JOINED_IN_STREAMS))
        reason = choice.get("finish_reason")
        finish = None if reason in base.NO_REASON else reason
        is_counted = bool(base.mapping(chunk.get("usage")).get("completion_tokens"))
        self._counts_as_it_goes |= is_counted and has_output
        self._ends_on_usage = not has_output and (is_counted or self._ends_on_usage)
        # Keep-alives and closing words may name a model and an ending of their own.
        if has_output or (finish and not self.finished):
            self._top |= top
            self._finish = finish or self._finish
            return True
        self._top = top | self._top
        return False

    def _call_for(self, index: Any, call_id: Any) -> Record:
        """A new id starts a new call, since Gemini gives all of them the index 0."""
        same = next((call for call in self._calls if call_id and call.get("id") == call_id), None)
        latest = self._by_index.get(index)
        if same is None and (latest is None or (call_id and latest.get("id"))):
            same = {}
            self._calls.append(same)
        self._by_index[index] = found = same if same is not None else latest or self._calls[-1]
        return found

    def body(self) -> Record:
        if not self._finish and (self._counts_as_it_goes or not self._ends_on_usage):
            raise Failure(Category.TRANSIENT, "the stream ended early")
        message = self._message | {"content": self._content, "tool_calls": self._calls}
        choice = {"message": message, "finish_reason": self._finish}
        return self._top | {"choices": [choice], "usage": self._usage}


def _merge(whole: Record, delta: Record) -> None:
    for key, value in delta.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif key in whole and value and (key in JOINED_IN_STREAMS or isinstance(value, list)):
            whole[key] += value
        elif value:
            whole[key] = value
