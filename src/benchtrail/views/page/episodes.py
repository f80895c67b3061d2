"""The turns that led up to a reply: a model's and its tools', or an agent's calls."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from benchtrail.benchmarks.reading.thinking import after_thinking
from benchtrail.core.records import Record
from benchtrail.data.images.refs import Ref
from benchtrail.inference.messages import Message, images_in
from benchtrail.inference.replies import Completion, ToolResult
from benchtrail.inference.solvers.tool_loop import CALL, CALL_END
from benchtrail.results import transcript
from benchtrail.results.rows import Texts


class Episodes(NamedTuple):
    """Of one cell."""

    image: Callable[[Ref], Record]  # puts it among the page's files
    notice: str  # tells a model that its rounds are used up, unless its prompt has one

    def turns(self, texts: Texts, opening: list[Message]) -> Iterator[Record]:
        line = texts.response
        if line.run:
            for call in transcript.calls(line):
                sent = [self._sent(message, opening) for message in call.messages]
                yield given(kind="request", sent=sent, params=call.params, continues=call.continues)
                yield given(kind="model", **said(call.reply))
            return
        answers = [turn.answer for turn in line.turns or ()]
        for answer, following in zip_longest(answers, answers[1:]):
            if isinstance(answer, ToolResult):
                yield self._result(answer, texts)
            elif isinstance(answer, Completion):
                turn = _before_a_call(answer, isinstance(following, ToolResult))
                yield from [{"kind": "model", **turn}] if turn else ()
        if line.ended == "round limit":
            yield {"kind": "limit", "text": (texts.prompt.tools or {}).get("notice", self.notice)}

    def message(self, message: Message) -> Record:
        images = list(map(self.image, images_in([message])))
        calls = _calls(message.tool_calls)
        return given(role=message.role, text=message.text, images=images, calls=calls)

    def _sent(self, message: Message, opening: list[Message]) -> Record:
        """`isGiven` if the agent only passes on what it was asked."""
        is_given = any(
            each.text == message.text and len(each.parts) == len(message.parts) for each in opening
        )
        return self.message(message) | given(isGiven=is_given)

    def _result(self, result: ToolResult, texts: Texts) -> Record:
        output = result.output
        pages = [
            self.image(texts.sample.pages[str(number)]) | {"caption": f"Page {number}"}
            for number in output.get("pages", ())
        ]
        return given(
            kind="tool",
            tool=result.tool,
            arguments=result.arguments,
            text=output["text"],
            images=pages or list(map(self.image, result.images)),
            faults=[name for name in ("stopped", "raised") if output.get(name)],
        )


def given(**values: object) -> Record:
    return {name: value for name, value in values.items() if value}


def said(reply: Completion, length: int | None = None) -> Record:
    """`spoken` has the ends of what is not its thinking. What follows `length` was never read."""
    text = reply.response[:length]
    ends = after_thinking(text)
    return {
        "response": text,
        "spoken": ends != (0, len(text)) and ends,
        "cut": reply.response[len(text) :].strip(),
        "reasoning": reply.reasoning,
        "calls": _calls(reply.tool_calls),
    }


def _before_a_call(reply: Completion, is_carried_out: bool) -> Record:
    """A call that was carried out is shown with its result, and not here as well."""
    head, end, _ = reply.response.partition(CALL_END)
    found = said(reply, None if reply.tool_calls else len(head + end))
    if not is_carried_out:
        return given(**found, unanswered=True)
    call = CALL.search(found["response"], after_thinking(found["response"])[0])
    if call and not reply.tool_calls:
        found = said(reply, call.start()) | {"cut": found["cut"]}
    return given(**found | {"calls": None})


def _calls(calls: list[Record] | None) -> list[str]:
    functions = (call.get("function") for call in calls or ())
    return [f"{f.get('name')}({f.get('arguments')})" for f in functions if isinstance(f, dict)]
