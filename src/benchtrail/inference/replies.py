"""What comes back, whichever API carried it, and the lines of results that hold it."""

import math
from collections.abc import Iterator
from typing import Any, Self

from benchtrail.core import records
from benchtrail.core.records import Record, SampleId, Stored
from benchtrail.data.images.refs import Ref
from benchtrail.inference.agents.stored import AgentRun
from benchtrail.inference.journal import failure_key

Usage = dict[str, int | float]  # counts of tokens, and the `cost` where the provider tells it
# What providers call the end of a reply, in the words of OpenAI's chat API.
FINISH_REASONS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "completed", "eos", "eos_token"), "stop"),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), "tool_calls"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "length"),
    "model_context_window_exceeded": "length",
    **dict.fromkeys(("content_filter", "refusal", "safety"), "content_filter"),
    "": "",
}
ABSENT = "the file has no reply for this sample"  # the error where another harness dropped one
Entry = tuple[str, Record]  # of the journal


class Served(Stored, kw_only=True):
    """Who answered, and what it took. Only an endpoint's reply has a latency."""

    served_model: str | None = None
    fingerprint: str | None = None
    provider: str | None = None
    usage: Usage | None = None
    latency: float | None = None
    batch: bool = False  # it was bought at the batch price, and its latency is 0
    crowded: bool = False  # its prompt may not have fitted the server's context


class Completion(Served):
    response: str
    reasoning: str | None = None
    finish_reason: str | None = None
    tool_calls: list[Record] | None = None
    echo: Record | None = None

    @property
    def digest(self) -> str:
        return records.digest(self.record())[:16]

    @property
    def truncated(self) -> bool:
        return self.ending == "length"

    @property
    def ending(self) -> str | None:
        """How the reply ended, in chat's words, or None if that is not known. 0.1.0 stored each
        provider's own word."""
        return FINISH_REASONS.get((self.finish_reason or "").partition(":")[0])


class Solved(Completion, kw_only=True):
    """An agent's answer, as the journal has it."""

    run: AgentRun

    @property
    def reply(self) -> Completion:
        return Completion.of(self.record())


class Similarity(Served):
    similarity: float
    revision: str | None = None  # of a local embedder


class ToolResult(Stored):
    inline = "output"

    tool: str
    arguments: Any
    output: Record  # `text`, perhaps images, and whatever else the tool notes

    @property
    def images(self) -> list[Ref]:
        """A benchmark's own tool gives at most one."""
        return [image] if (image := self.output.get("image")) else self.output.get("images", [])


class Turn:
    """An answer with its key."""

    def __init__(self, key: str, answer: Completion | Similarity | ToolResult) -> None:
        self.key, self.answer = key, answer

    @classmethod
    def of(cls, record: Record) -> Self:
        """The format has no field for an answer's type, so its other fields tell it."""
        answer = {name: value for name, value in record.items() if name != "key"}
        if "tool" in answer:
            return cls(record["key"], ToolResult.of(answer))
        return cls(record["key"], (Similarity if "similarity" in answer else Completion).of(answer))

    def record(self) -> Record:
        return {"key": self.key, **self.answer.record()}


class Response(Stored, kw_only=True):
    """A line of results/responses/."""

    inline = "reply"

    task: str
    sample_id: SampleId
    repeat: int
    key: str | None = None  # none where the reply was imported, or the request could not be sent
    reply: Completion
    error: str | None = None  # a failure that is scored as wrong
    ended: str | None = None
    scored_length: int | None = None
    calls: int | None = None
    turns: list[Turn] | None = None  # what led up to the reply, in an episode with tools
    image_rules: list[str] | None = None
    imported_verdict: float | None = None  # another harness's
    run: AgentRun | None = None  # an agent's calls, whose replies are the turns
    # By key, the versions of a user's code that it came from. A file has each in one line only.
    code: dict[str, Record] | None = None

    def answers(self) -> list[Turn]:
        last = [Turn(self.key, self.reply)] if self.key and self.error is None else []
        return [*(self.turns or ()), *last]

    def entries(self) -> Iterator[Entry]:
        yield from (self.code or {}).items()
        if self.run and self.key:
            yield from ((turn.key, turn.answer.record()) for turn in self.turns or ())
            yield self.key, self.reply.record() | {"run": self.run.record()}
            if self.run.failed:
                yield failure_key(self.run.failed), {"error": self.error}
            return
        yield from ((turn.key, turn.answer.record()) for turn in self.answers())
        if self.key and self.error is not None:
            yield failure_key(self.key), {"error": self.error}

    def content(self) -> list[Any]:
        """All that a score can depend on."""
        reply = self.reply
        said = [self.repeat, reply.response, reply.reasoning, reply.finish_reason, self.calls]
        return said if self.imported_verdict is None else [*said, self.imported_verdict]


class Extraction(Stored):
    answer: str  # empty where the extractor says that the reply gives none
    turns: list[Turn]

    @property
    def reply(self) -> str:
        return str(self.turns[-1].answer.record()["response"])


class Judged(Stored, kw_only=True):
    """A line of results/judgements/."""

    task: str
    sample_id: SampleId
    repeat: int
    verdict: bool | None = None
    similarity: float | None = None
    turns: list[Turn]
    extraction: Extraction | None = None
    corrected: "Judged | None" = None  # against an erratum's answer

    @property
    def judges_reply(self) -> str | None:
        """The judge's reply that the verdict was read from."""
        said = [turn.answer.response for turn in self.turns if isinstance(turn.answer, Completion)]
        return said[-1] if said else None

    def entries(self) -> Iterator[Entry]:
        more = (turn for part in (self.extraction, self.corrected) if part for turn in part.turns)
        return ((turn.key, turn.answer.record()) for turn in (*self.turns, *more))


def cosine(first: list[float], second: list[float]) -> float:
    product = math.fsum(a * b for a, b in zip(first, second, strict=True))
    value = product / (math.hypot(*first) * math.hypot(*second))
    if not math.isfinite(value):
        raise ValueError("the embeddings are not finite")
    return round(value, 6)
