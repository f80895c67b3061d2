"""One sample's exchange with a model: a single reply, or an episode with tools."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchtrail.config.schema import MOST_REPEATS
from benchtrail.core.records import Record, Stored
from benchtrail.data.images.limits import OverLimit
from benchtrail.data.images.refs import Ref
from benchtrail.inference import requests
from benchtrail.inference.answers import Answers, SampleFailed, Unanswered
from benchtrail.inference.messages import (
    Image,
    Message,
    RenderedPrompt,
    Text,
    images_in,
)
from benchtrail.inference.prompting import OwnPrompts
from benchtrail.inference.replies import Completion, Response, ToolResult, Turn
from benchtrail.inference.requests import ChatRequest, Computation, RequestFactory

# (the prompt's tool context, tool name, arguments, images by name, the name of a new image)
# gives `text`, and may give `image` and facts about the call.
RunTool = Callable[[Record, str, Any, dict[str, Ref], str], Record]

CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
CALL_END = "</tool_call>"
MOST_CALLS_A_TURN = 16
MOST_ARGUMENT_DEPTH = 32


class Tools(Stored):
    rounds: int
    most_characters: int
    notice: str  # says that the rounds are used up
    context: Any
    schemas: list[Record] | None = None  # for the API's own function calling


@dataclass
class Conversations:
    """The conversations of one model on one benchmark."""

    requests: RequestFactory
    answers: Answers
    run_tool: RunTool
    own_prompts: OwnPrompts
    counts_wrong: bool
    ask_again: Sequence[str] = ()  # a sample for each further time that it is to be asked

    def inquiry(self, prompt: RenderedPrompt, repeat: int) -> Callable[[], Response]:
        """It gives the sample's line of responses, or raises Unanswered."""
        if prompt.tools:
            return lambda: Episode(self, prompt, repeat).run()
        return Exchange(self, prompt, repeat).run

    def last_messages(self, prompt: RenderedPrompt, repeat: int) -> list[Message]:
        """The messages of the request that a stored reply answered."""
        exchange = (Episode if prompt.tools else Exchange)(self, prompt, repeat)
        exchange.run()
        return exchange.request.messages if exchange.request else []


class Exchange:
    """One request and its reply. It is run again once answered, so it keeps the request."""

    def __init__(self, cell: Conversations, prompt: RenderedPrompt, repeat: int) -> None:
        self._cell, self._prompt, self._repeat = cell, prompt, repeat
        self._messages = cell.own_prompts.opening(prompt)
        # Asking again moves a sample past the number of every repeat, so it gets a new key.
        self._turn = repeat + MOST_REPEATS * cell.ask_again.count(str(prompt.sample_id))
        self._whole: ChatRequest | None = None  # before a provider's ceiling on images
        self.request: ChatRequest | None = None  # the one that was answered

    def run(self) -> Response:
        return self._ask(self._whole)

    def _ask(self, request: ChatRequest | None = None, params: Record | None = None) -> Response:
        try:
            request = request or self._cell.requests.chat(self._messages, self._turn, params)
        except OverLimit as error:
            if not self._cell.counts_wrong:
                raise SampleFailed(f"not sent: {error}") from None
            return self._line(None, Completion(""), f"not sent: {error}")
        self._whole, answers = request, self._cell.answers
        forms = answers.forms(request)
        for form in forms:
            with suppress(Unanswered):
                reply, self.request = answers.need(form, Completion), form
                return self._line(form, reply)
        for form in forms:
            if (failure := answers.failure(form)) is not None:
                self.request = form
                return self._line(form, Completion(""), failure)
        raise Unanswered(forms[-1])

    def _line(
        self, request: ChatRequest | None, reply: Completion, error: str | None = None
    ) -> Response:
        return Response(
            task=self._prompt.task,
            sample_id=self._prompt.sample_id,
            repeat=self._repeat,
            key=request.key if request else None,
            reply=reply,
            error=error,
            image_rules=(request.image_rules or None) if request else None,
        )


class Episode(Exchange):
    """A limit of N rounds allows N-1 rounds of tools, and one more reply after a notice."""

    def __init__(self, cell: Conversations, prompt: RenderedPrompt, repeat: int) -> None:
        super().__init__(cell, prompt, repeat)
        self._tools = Tools.of(prompt.tools or {})
        self._images = {"original_image": images_in(self._messages[-1:])[0]}
        self._turns: list[Turn] = []

    def run(self) -> Response:
        native = None if self._tools.schemas is None else {"tools": self._tools.schemas}
        take_turn = self._native_turn if native else self._text_turn
        rules = set[str]()
        for rounds_left in reversed(range(self._tools.rounds + 1)):
            line = self._ask(params=native)
            rules.update(line.image_rules or ())
            if not rounds_left:
                line.ended = "round limit"
            elif line.error is None:
                line.ended = take_turn(line, rounds_left > 1)
            if line.ended or line.error is not None:
                break
        line.calls = sum(isinstance(turn.answer, ToolResult) for turn in self._turns)
        line.turns = self._turns
        line.image_rules = sorted(rules) or None
        return line

    def _text_turn(self, line: Response, may_call: bool) -> str | None:
        """Gives why the episode ends, if it does."""
        head, end, _ = line.reply.response.partition(CALL_END)
        text = head + end
        found = CALL.search(text)
        call = _parsed(found[1]) if found else None
        if not isinstance(call, dict) or not call.keys() >= {"name", "arguments"}:
            if not end and "<tool_call>" not in text:
                return "answer"
            line.scored_length = len(text)
            return "malformed call"
        self._turns += line.answers()
        self._messages.append(Message("assistant", text))
        if not may_call:
            self._messages.append(Message("user", self._tools.notice))
            return None
        result, image = self._call(line, 0, call["name"], call["arguments"])
        said = f"<tool_response>\n{result}\n</tool_response>"
        self._messages.append(Message("user", [image, Text(said)] if image else said))
        return None

    def _native_turn(self, line: Response, may_call: bool) -> str | None:
        if not (calls := line.reply.tool_calls):
            return "answer"
        self._turns += line.answers()
        self._messages.append(
            Message("assistant", line.reply.response or None, calls, echo=line.reply.echo)
        )
        images: list[Text | Image] = []
        for at, call in enumerate(calls):
            function = call["function"] if isinstance(call.get("function"), dict) else {}
            if may_call and at < MOST_CALLS_A_TURN:
                text, image = self._call(line, at, function.get("name"), function.get("arguments"))
                images += [Text(list(self._images)[-1]), image] if image else []
            else:
                text = self._shortened("Error: too many calls." if may_call else self._tools.notice)
            self._messages.append(Message("tool", text, tool_call_id=call.get("id")))
        if images:  # strict APIs take images in user turns only
            self._messages.append(Message("user", images))
        return None

    def _call(self, by: Response, at: int, name: Any, arguments: Any) -> tuple[str, Image | None]:
        arguments = _parsed(arguments) if isinstance(arguments, str) else arguments
        context = self._tools.context
        images = dict(self._images)
        new_name = f"observation_{len(images)}"

        def run() -> ToolResult:
            output = self._cell.run_tool(context, str(name), arguments, images, new_name)
            return ToolResult(str(name), arguments, output)

        who = [self._cell.requests.target.identity, "tools"]
        work = Computation(requests.key(who, [by.key, at, name, arguments, context]), run)
        result = self._cell.answers.need(work, ToolResult)
        self._turns.append(Turn(work.key, result))
        if image := result.output.get("image"):
            self._images[new_name] = image
        return self._shortened(result.output["text"]), Image(image) if image else None

    def _shortened(self, text: str) -> str:
        text = text.replace("<image>", "")
        most = self._tools.most_characters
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
