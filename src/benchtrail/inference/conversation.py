"""One sample's exchange with a model: a single reply, or an episode with tools."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from benchtrail import templates
from benchtrail.images import refs
from benchtrail.images.limits import OverLimit
from benchtrail.images.refs import Ref
from benchtrail.inference import requests
from benchtrail.inference.requests import Answers, Asker, Computation, Request, SampleFailed
from benchtrail.records import Record

# (the prompt's tool context, tool name, arguments, images by name, the name of a new image)
# gives `text`, and may give `image` and facts about the call.
RunTool = Callable[[Record, str, Any, dict[str, Ref], str], Record]

CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
CALL_END = "</tool_call>"
MOST_CALLS_A_TURN = 16
MOST_ARGUMENT_DEPTH = 32


def opening(prompt: Record, settings: Record) -> list[Record]:
    """A rendered prompt's messages, with the model's own system prompt and template."""
    *before, user = prompt["messages"]
    if "prompt" in settings:
        text = templates.fill(settings["prompt"], prompt["fields"], "`prompt` under `overrides`")
        content = [p | {"text": text} if p["type"] == "text" else p for p in user["content"]]
        user = user | {"content": content}
    if "system" in settings:
        system = "\n\n".join([settings["system"], *(message["content"] for message in before)])
        before = [{"role": "system", "content": system}]
    return [*before, user]


class Conversation:
    """`run` gives the sample's line of responses, or raises Unanswered. Without tools it can be
    called again, and spares making the request anew."""

    def __init__(
        self,
        prompt: Record,
        repeat: int,
        settings: Record,
        asker: Asker,
        answers: Answers,
        run_tool: RunTool,
    ) -> None:
        self._prompt, self._repeat, self._settings = prompt, repeat, settings
        self._asker, self._answers, self._run_tool = asker, answers, run_tool
        self._tools: Record = prompt.get("tools", {})
        self._messages = opening(prompt, settings)
        self._request: Request | None = None
        self._turns: list[Record] = []
        self._rules: set[str] = set()
        self.sent: list[Record] = []  # the messages of the last request

    def run(self) -> Record:
        last = self._episode() if self._tools else self._ask()
        names = {"task": self._prompt["task"], "sample_id": self._prompt["sample_id"]}
        line = {**names, "repeat": self._repeat, **last}
        if self._tools:
            line |= {"calls": sum("tool" in turn for turn in self._turns), "turns": self._turns}
        if self._rules:
            line["image_rules"] = sorted(self._rules)
        return line

    def _ask(self) -> Record:
        native = {"tools": self._tools["schemas"]} if "schemas" in self._tools else None
        try:
            if self._tools or not self._request:
                self._request = self._asker.chat(self._messages, self._repeat, native)
        except OverLimit as error:
            if self._settings.get("on_failure") != "count_wrong":
                raise SampleFailed(f"not sent: {error}") from None
            return {"response": "", "error": f"not sent: {error}"}
        request = self._request
        self._rules |= request.image_rules
        self.sent = request.body["messages"]
        return {"key": request.key, "response": "", **self._answers.need(request)}

    def _episode(self) -> Record:
        """A limit of N rounds allows N-1 rounds of tools, and one more reply after a notice."""
        self._images = {"original_image": refs.in_messages(self._messages)[0]}
        take_turn = self._native_turn if "schemas" in self._tools else self._text_turn
        for rounds_left in reversed(range(self._tools["rounds"])):
            reply = self._ask()
            if "error" in reply:
                return reply
            if ending := take_turn(reply, rounds_left > 0):
                return reply | ending
        return self._ask() | {"ended": "round limit"}

    def _text_turn(self, reply: Record, may_call: bool) -> Record | None:
        head, end, _ = reply["response"].partition(CALL_END)
        text = head + end
        found = CALL.search(text)
        call = _parsed(found[1]) if found else None
        if not isinstance(call, dict) or not call.keys() >= {"name", "arguments"}:
            if end or "<tool_call>" in text:
                return {"ended": "malformed call", "scored_length": len(text)}
            return {"ended": "answer"}
        self._turns.append(reply)
        self._messages.append({"role": "assistant", "content": text})
        if not may_call:
            self._messages.append({"role": "user", "content": self._tools["notice"]})
            return None
        result = self._call(reply["key"], 0, call["name"], call["arguments"])
        content: Any = f"<tool_response>\n{self._shortened(result['text'])}\n</tool_response>"
        if "image" in result:
            content = [refs.part(result["image"]), {"type": "text", "text": content}]
        self._messages.append({"role": "user", "content": content})
        return None

    def _native_turn(self, reply: Record, may_call: bool) -> Record | None:
        if not (calls := reply.get("tool_calls")):
            return {"ended": "answer"}
        self._turns.append(reply)
        said = {"role": "assistant", "content": reply["response"] or None, "tool_calls": calls}
        self._messages.append(reply["echo"] | said)
        images = []
        for number, call in enumerate(calls):
            function = call.get("function") if isinstance(call.get("function"), dict) else {}
            if may_call and number < MOST_CALLS_A_TURN:
                result = self._call(
                    reply["key"], number, function.get("name"), function.get("arguments")
                )
            else:
                result = {"text": "Error: too many calls." if may_call else self._tools["notice"]}
            text = self._shortened(result["text"])
            self._messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": text})
            if "image" in result:
                images += [{"type": "text", "text": result["name"]}, refs.part(result["image"])]
        if images:  # strict APIs take images in user turns only
            self._messages.append({"role": "user", "content": images})
        return None

    def _call(self, asked_by: str, number: int, name: Any, arguments: Any) -> Record:
        if isinstance(arguments, str):
            arguments = _parsed(arguments)
        context, images = self._tools["context"], dict(self._images)
        new_name = f"observation_{len(images)}"
        key = requests.key([self._asker.who, "tools"], [asked_by, number, name, arguments, context])
        work = partial(self._run_tool, context, str(name), arguments, images, new_name)
        about = {"tool": str(name), "arguments": arguments}
        result = self._answers.need(Computation(key, lambda: about | work()))
        self._turns.append({"key": key, **result})
        if "image" in result:
            self._images[new_name] = result["image"]
        return result | {"name": new_name}

    def _shortened(self, text: str) -> str:
        text, most = text.replace("<image>", ""), self._tools["most_characters"]
        if len(text) <= most:
            return text
        return f"{text[: most // 2]}...(truncated)...{text[len(text) - most // 2 :]}"


def _parsed(text: str) -> Any:
    """Strict JSON of modest depth, or None."""
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return value if _depth_within(value, MOST_ARGUMENT_DEPTH) else None


def _depth_within(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_depth_within(item, levels - 1) for item in inner)
