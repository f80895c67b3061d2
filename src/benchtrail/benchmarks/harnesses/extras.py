"""What a file may tell beside a reply: its counts of tokens, and the turns that led to it."""

import json
from collections.abc import Iterator
from typing import Any

from benchtrail.benchmarks.harnesses import base
from benchtrail.core.records import Record
from benchtrail.data.rows import Numeral, structured
from benchtrail.inference.replies import Completion, ToolResult, Turn, Usage

# Our name for each count, by the names that the APIs and the harnesses have for it.
COUNTS = {
    **dict.fromkeys(("prompt_tokens", "input_tokens"), "prompt_tokens"),
    **dict.fromkeys(("completion_tokens", "output_tokens"), "completion_tokens"),
    "reasoning_tokens": "reasoning_tokens",
    "cached_tokens": "cached_tokens",
}
NO_KEY = ""  # a turn that was made elsewhere must never answer a request of ours


def usage(cell: Any) -> Usage | None:
    given = structured(cell)
    if not isinstance(given, dict):
        return None
    for details in [value for value in given.values() if isinstance(value, dict)]:
        given = details | given
    counts = {
        ours: base.whole_number(given[name]) for name, ours in COUNTS.items() if name in given
    }
    found: Usage = {name: count for name, count in counts.items() if count is not None}
    if (cost := base.number(given.get("cost"))) is not None and cost >= 0:
        found["cost"] = cost
    return found or None


def turns(cell: Any, response: str) -> list[Turn] | None:
    """From texts, chat messages, or turns as results/responses/ has them. Otherwise None."""
    given = structured(cell)
    if not isinstance(given, list):
        return None
    try:
        found = list(_answers(given))
    except (LookupError, TypeError, AttributeError):
        return None
    if found and isinstance(found[-1], Completion) and found[-1].response == response:
        found.pop()  # the reply itself
    return [Turn(NO_KEY, answer) for answer in found]


def _answers(given: list[Any]) -> Iterator[Completion | ToolResult]:
    calls: dict[str, Record] = {}
    for turn in given:
        if isinstance(turn, str):
            yield Completion(str(turn))
        elif "tool" in turn:
            output = turn.get("output", turn)
            text = output["text"] if isinstance(output, dict) else output
            yield _result(turn["tool"], turn.get("arguments"), text)
        elif "response" in turn:
            yield Completion(str(turn["response"] or ""), str(turn.get("reasoning") or "") or None)
        elif turn["role"] == "assistant":
            calls |= {call["id"]: call["function"] for call in turn.get("tool_calls") or ()}
            yield Completion(str(base.said(turn.get("content"))))
        elif turn["role"] == "tool":
            call = calls.get(turn.get("tool_call_id"), turn)
            yield _result(
                call.get("name", "tool"), call.get("arguments"), base.said(turn["content"])
            )


def _result(tool: Any, arguments: Any, text: Any) -> ToolResult:
    return ToolResult(str(tool), _plain(structured(arguments)), {"text": str(text)})


def _plain(value: Any) -> Any:
    """With numbers as numbers, where a table's reader keeps them as they were typed."""
    if isinstance(value, dict):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return json.loads(value) if isinstance(value, Numeral) else value
