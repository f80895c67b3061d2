"""Anthropic's Messages API."""

import json
from contextlib import suppress
from typing import Any

from benchtrail.core.records import Record
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.messages import Message, Text
from benchtrail.inference.protocols import base
from benchtrail.inference.protocols.base import ChatApi, Encode, checked, objects, text_of
from benchtrail.inference.replies import Completion, Served, Usage

VERSION = "2026-10-21"
BLOCKS = {"text", "thinking", "redacted_thinking", "tool_use"}


class Messages(ChatApi):
    path = "/messages"

    def body(self, encode: Encode) -> Record:
        params = self.params("max_tokens")
        said = self.request.messages
        if effort := params.pop("reasoning_effort", None):
            params["output_config"] = base.with_effort(params.get("output_config", {}), effort)
        if stop := params.pop("stop", None):
            params["stop_sequences"] = [stop] if isinstance(stop, str) else stop
        if tools := params.get("tools"):
            params["tools"] = list(map(_tool, tools))
        if system := [message.text for message in said if message.role == "system"]:
            params["system"] = "\n\n".join(system)
        turns: list[Record] = []
        for message in (message for message in said if message.role != "system"):
            role = "assistant" if message.role == "assistant" else "user"
            if not turns or turns[-1]["role"] != role:  # tools' results make one turn together
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += _blocks(message, encode)
        body = {**params, "model": self.request.model, "messages": turns}
        return body | {"stream": True} if self.streams else body

    def stream(self) -> "MessageStream":
        return MessageStream()

    def read(self, body: Any) -> Served:
        if not isinstance(checked(body).get("content"), list) or not body.get("stop_reason"):
            raise Failure(Category.TRANSIENT, "the reply has no finished message")
        if body["stop_reason"] == "schema_enforcement_failed":  # Anthropic says to discard it
            raise Failure(
                Category.TRANSIENT, "the reply does not fit the schema that was asked for"
            )
        blocks = objects(body["content"])
        of_type = {
            name: [block for block in blocks if block.get("type") == name] for name in BLOCKS
        }
        thoughts = (text_of(block.get("thinking")) for block in of_type["thinking"])
        finish = base.finish_reason(body["stop_reason"])
        reply = Completion(text_of(of_type["text"]), "\n\n".join(filter(None, thoughts)), finish)
        if uses := of_type["tool_use"]:
            calls = ((use.get("id"), use.get("name"), json.dumps(use.get("input"))) for use in uses)
            reply.tool_calls = [base.tool_call(*call) for call in calls]
            reply.echo = {"content": blocks}
        base.check_shapes(reply, body["content"], BLOCKS)
        return base.with_origin(reply, body, self.usage(body))

    def usage(self, body: Any) -> Usage:
        """`input_tokens` leaves out what the cache gave or took."""
        given = base.mapping(base.mapping(body).get("usage"))
        if not isinstance(given.get("input_tokens"), int):
            return {}
        cached = (given.get(f"cache_{use}_input_tokens") for use in ("read", "creation"))
        read, written = (count if isinstance(count, int) else 0 for count in cached)
        counts = {
            "prompt_tokens": given["input_tokens"] + read + written,
            "completion_tokens": given.get("output_tokens"),
            "reasoning_tokens": base.mapping(given.get("output_tokens_details")).get(
                "thinking_tokens"
            ),
            "cached_tokens": read or None,
            "cache_write_tokens": written or None,
        }
        return super().usage({"usage": counts})


class MessageStream:
    def __init__(self) -> None:
        self._message: Record = {}
        self._blocks: dict[int, Record] = {}

    @property
    def finished(self) -> bool:
        return bool(self._message.get("stop_reason"))

    def add(self, chunk: Any) -> bool:
        match checked(chunk).get("type"):
            case "message_start" if not self.finished:
                self._message = chunk["message"]
            case "content_block_start":
                self._blocks[chunk["index"]] = chunk["content_block"]
            case "content_block_delta":
                block = self._blocks[chunk["index"]]
                for name, piece in chunk["delta"].items():
                    if name != "type" and isinstance(piece, str):
                        block[name] = (block.get(name) or "") + piece
                return True
            case "message_delta":
                return self._end(chunk)
        return False

    def _end(self, chunk: Record) -> bool:
        """A further one may still bring counts of tokens."""
        given = base.mapping(chunk.get("usage")).items()
        counts = {name: count for name, count in given if count is not None}
        self._message["usage"] = base.mapping(self._message.get("usage")) | counts
        if self.finished:
            return False
        self._message["stop_reason"] = chunk["delta"].get("stop_reason")
        return self.finished

    def body(self) -> Record:
        if not self.finished:
            raise Failure(Category.TRANSIENT, "the stream ended early")
        for block in self._blocks.values():
            with suppress(ValueError):  # it has none, or was cut off
                block["input"] = json.loads(block.pop("partial_json", ""))
        return self._message | {"content": list(self._blocks.values())}


def _blocks(message: Message, encode: Encode) -> list[Record]:
    if message.role == "tool":
        return [
            {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.text}
        ]
    if message.echo:  # thinking goes back with its signature, untouched
        return message.echo["content"]
    blocks: list[Record] = []
    for part in message.parts:
        if not isinstance(part, Text):
            image = encode(part.image)
            source = {"type": "base64", "media_type": image.media_type, "data": image.data}
            blocks.append({"type": "image", "source": source})
        elif part.text.strip():  # an empty block is refused
            blocks.append({"type": "text", "text": part.text})
    return blocks


def _tool(tool: Record) -> Record:
    if (function := tool.get("function")) is None:
        return tool
    described = {name: function[name] for name in ("name", "description") if name in function}
    return described | {"input_schema": function.get("parameters", {"type": "object"})}
