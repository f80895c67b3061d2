"""OpenAI's Responses API."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from benchtrail.core.records import Record
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.messages import Message, Text
from benchtrail.inference.protocols import base
from benchtrail.inference.protocols.base import ChatApi, Encode, checked, objects, text_of
from benchtrail.inference.replies import Completion, Served, Usage
from benchtrail.inference.requests import token_limit

LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
UNFINISHED = ("failed", "cancelled", "queued", "in_progress")
UNEXPLAINED = ("stop", "incomplete", "")  # endings that may hide a token limit


class Responses(ChatApi):
    path = "/responses"

    def body(self, encode: Encode) -> Record:
        params = self.params("max_output_tokens")
        if effort := params.pop("reasoning_effort", None):
            params["reasoning"] = base.with_effort(params.get("reasoning", {}), effort)
        if tools := params.get("tools"):
            params["tools"] = list(map(_flat, tools))
            params.setdefault("include", ["reasoning.encrypted_content"])  # as nothing is stored
        items = [item for message in self.request.messages for item in _items(message, encode)]
        body = {**params, "model": self.request.model, "input": items, "store": False}
        return body | {"stream": True} if self.streams else body

    def stream(self) -> "ResponseStream":
        return ResponseStream()

    def read(self, body: Any) -> Served:
        status = checked(body).get("status")
        if not isinstance(body.get("output"), list) or status in UNFINISHED:
            raise Failure(Category.TRANSIENT, f"the response is not finished ({status})")
        output = objects(body["output"])
        messages = list(_of_type(output, "message"))
        parts = [part for message in messages for part in _parts(message)]
        answers = (_said(message) for message in messages if not _is_commentary(message))
        text = "\n\n".join(filter(None, answers))
        refusal = "".join(text_of(part.get("refusal")) for part in _of_type(parts, "refusal"))
        thoughts = (thought for item in output for thought in _thoughts(item))
        calls = [
            base.tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
            for item in _of_type(output, "function_call")
        ]
        reason = base.mapping(body.get("incomplete_details")).get("reason") or status
        finish = "tool_calls" if calls and reason == "completed" else base.finish_reason(reason)
        limit = token_limit(self.request.params)
        used = self.usage(body).get("completion_tokens")
        if (
            finish in UNEXPLAINED and limit and used == limit
        ):  # `transformers serve` does not say so
            finish = "length"
        if finish == "stop" and all(map(_is_commentary, messages)):  # it is all that was said
            text = "\n\n".join(filter(None, map(_said, messages)))
        reply = Completion(text or refusal, "\n\n".join(filter(None, thoughts)), finish)
        if calls:
            reply.tool_calls = calls
            reply.echo = {"output": output}
        base.check_shapes(reply, body["output"], {"message", "reasoning", "function_call"})
        base.check_shapes(reply, parts, {"output_text", "refusal"})
        return base.with_origin(reply, body, self.usage(body))

    def usage(self, body: Any) -> Usage:
        given = base.mapping(base.mapping(body).get("usage"))
        renamed = {
            name.replace("input", "prompt").replace("output", "completion"): count
            for name, count in given.items()
        }
        return super().usage({"usage": renamed})


class ResponseStream:
    """Its last event holds the whole response, though some servers leave the output out."""

    def __init__(self) -> None:
        self._response: Record | None = None
        self._items: list[Any] = []
        self._texts: dict[Any, str] = defaultdict(str)  # by their place in the output
        self._phases: dict[Any, Any] = {}

    @property
    def finished(self) -> bool:
        return self._response is not None

    def add(self, chunk: Any) -> bool:
        if self.finished:
            return False
        event, place = text_of(checked(chunk).get("type")), chunk.get("output_index")
        if event in LAST_EVENTS:
            response, status = chunk["response"], event.removeprefix("response.")
            if status == "completed":
                status = response.get("status") or status
            self._response = response | {"status": status}
        elif event == "response.output_item.added":
            self._phases[place] = chunk["item"].get("phase")
        elif event == "response.output_item.done":
            self._items.append(chunk["item"])
        elif event == "response.output_text.delta":
            self._texts[place] += chunk["delta"]
        return self.finished or event.endswith(".delta")

    def body(self) -> Record:
        if self._response is None:
            raise Failure(Category.TRANSIENT, "the stream ended early")
        output = max(self._response.get("output") or [], self._items, key=len)
        is_answered = any(map(_said, _of_type(output, "message")))
        if self._texts and not is_answered and not any(_of_type(output, "function_call")):
            others = [item for item in objects(output) if item.get("type") != "message"]
            output = [*others, *map(self._message_at, self._texts)]
        return self._response | {"output": output}

    def _message_at(self, place: Any) -> Record:
        message = {"type": "message", "role": "assistant", "content": self._texts[place]}
        return message | {"phase": phase} if (phase := self._phases.get(place)) else message


def _parts(message: Record) -> list[Any]:
    return base.parts_of(message.get("content"), "output_text")


def _said(message: Record) -> str:
    return text_of([*_of_type(_parts(message), "output_text")])


def _is_commentary(item: Record) -> bool:
    """What a model says on its way to the final answer."""
    return item.get("type") == "message" and item.get("phase") == "commentary"


def _thoughts(item: Record) -> list[str]:
    if item.get("type") == "reasoning":
        parts = objects(item.get("content") or item.get("summary"))
        return [text_of(part.get("text")) for part in parts]
    return [_said(item)] if _is_commentary(item) else []


def _items(message: Message, encode: Encode) -> list[Record]:
    if message.role == "tool":
        return [
            {
                "type": "function_call_output",
                "call_id": message.tool_call_id,
                "output": message.text,
            }
        ]
    if message.echo:  # reasoning items go back with their calls, untouched
        return message.echo["output"]
    if message.role != "user":
        return [{"role": message.role, "content": message.text}]
    content = [
        {"type": "input_text", "text": part.text}
        if isinstance(part, Text)
        else {
            "type": "input_image",
            "image_url": encode(part.image).url,
            "detail": part.detail or "auto",
        }
        for part in message.parts
    ]
    return [{"role": "user", "content": content}]


def _flat(tool: Record) -> Record:
    """Unlike chat, this API holds a tool to its schema unless it is told not to."""
    return {"type": "function", "strict": False, **tool["function"]} if "function" in tool else tool


def _of_type(items: list[Any], wanted: str) -> Iterator[Record]:
    return (item for item in objects(items) if item.get("type") == wanted)
