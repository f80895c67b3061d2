"""An episode in which a model calls tools, by its API's function calling or in its text."""

import json
import re
from collections.abc import Callable
from typing import Any

from benchtrail.inference.messages import Image, Message, RenderedPrompt, Text
from benchtrail.inference.replies import Response, ToolResult, Turn
from benchtrail.inference.solvers.base import Asker, Solver
from benchtrail.inference.tools.kit import Kit, Shown

CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
CALL_END = "</tool_call>"
MOST_CALLS_A_TURN = 16
MOST_ARGUMENT_DEPTH = 32
MALFORMED = "Error: a call must be one JSON object, with `name` and `arguments`."


class ToolLoop(Solver):
    """After its rounds, the model is told that they are used up, and replies once more."""

    def __init__(
        self, asker: Asker, prompt: RenderedPrompt, repeat: int, kit: Callable[[list[Message]], Kit]
    ) -> None:
        super().__init__(asker, prompt, repeat)
        self._new_kit = kit
        self._messages, self._turns = list[Message](), list[Turn]()

    def run(self) -> Response:
        kit = self._kit = self._new_kit(self.opening)
        self._messages, self._turns = list(kit.opening), []
        native = None if kit.schemas is None else {"tools": kit.schemas}
        take_turn = self._native_turn if native else self._text_turn
        rules = set[str]()
        for rounds_left in reversed(range(kit.rounds + 1)):
            line = self.ask(self.request(self._messages, native))
            rules.update(line.image_rules or ())
            if not rounds_left:
                line.ended = "round limit"
            elif line.error is None:
                line.ended = take_turn(line, rounds_left > 1 or kit.is_lenient)
            if line.ended or line.error is not None:
                break
            if rounds_left == 1 and kit.is_lenient:
                self._add_notice()
        kit.end()
        line.calls = sum(isinstance(turn.answer, ToolResult) for turn in self._turns)
        line.turns, line.code = self._turns, kit.code or None
        line.image_rules = sorted(rules) or None
        return line

    def _text_turn(self, line: Response, may_call: bool) -> str | None:
        """Gives why the episode ends, if it does."""
        head, end, _ = line.reply.response.partition(CALL_END)
        text = head + end
        # A server may have taken the closing tag for a stop word.
        is_unclosed = self._kit.is_lenient and not end and not line.reply.truncated
        found = CALL.search(text + CALL_END if is_unclosed else text)
        call: Any = self._parsed(found[1]) if found else None
        is_call = isinstance(call, dict) and call.keys() >= {"name", "arguments"}
        if not is_call and not (found and self._kit.is_lenient):
            if not end and "<tool_call>" not in text:
                return "answer"
            line.scored_length = len(text)
            return "malformed call"
        self._turns += line.answers()
        self._messages.append(Message("assistant", text))
        if not may_call:
            self._messages.append(Message("user", self._kit.notice))
            return None
        shown = (
            self._call(line, 0, call["name"], call["arguments"]) if is_call else Shown(MALFORMED)
        )
        said = f"<tool_response>\n{shown.text}\n</tool_response>"
        images = [Image(image) for _, image in shown.images]
        self._messages.append(Message("user", [*images, Text(said)] if images else said))
        return None

    def _native_turn(self, line: Response, may_call: bool) -> str | None:
        if not (calls := line.reply.tool_calls):
            # A server without a parser for the model's calls leaves them in its text.
            return self._text_turn(line, may_call) if self._kit.is_lenient else "answer"
        self._turns += line.answers()
        self._messages.append(
            Message("assistant", line.reply.response or None, calls, echo=line.reply.echo)
        )
        images: list[Text | Image] = []
        for at, call in enumerate(calls):
            function = call["function"] if isinstance(call.get("function"), dict) else {}
            if may_call and at < MOST_CALLS_A_TURN:
                shown = self._call(line, at, function.get("name"), function.get("arguments"))
            else:
                refusal = "Error: too many calls." if may_call else self._kit.notice
                shown = Shown(self._kit.shortened(refusal))
            for title, image in shown.images:
                images += [Text(title), Image(image)]
            self._messages.append(Message("tool", shown.text, tool_call_id=call.get("id")))
        if images:  # strict APIs take images in user turns only
            self._messages.append(Message("user", images))
        return None

    def _call(self, by: Response, at: int, name: Any, arguments: Any) -> Shown:
        if isinstance(arguments, str):  # which servers leave empty where a tool takes none
            arguments = {} if self._kit.is_lenient and not arguments else self._parsed(arguments)
        turn, shown = self._kit.call([by.key, at, name, arguments], str(name), arguments, self.sent)
        self._turns.append(turn)
        return shown

    def _add_notice(self) -> None:
        """Many chat templates refuse two user turns in a row, and some one after a tool's."""
        last, notice = self._messages[-1], self._kit.notice
        is_text = isinstance(last.content, str)
        content = f"{last.content}\n\n{notice}" if is_text else [*last.parts, Text(notice)]
        self._messages[-1] = Message(last.role, content, tool_call_id=last.tool_call_id)

    def _parsed(self, text: str) -> Any:
        """JSON of modest depth, or None. Models put line breaks into code as they are."""
        try:
            value = json.loads(text, strict=not self._kit.is_lenient)
            json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError):
            return None
        return value if _depth_within(value, MOST_ARGUMENT_DEPTH) else None


def _depth_within(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_depth_within(item, levels - 1) for item in inner)
