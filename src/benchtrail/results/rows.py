"""A row is one reply to one sample. This is the only place where a cell's files are joined."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from benchtrail.benchmarks import controls, extraction
from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.controls import Control
from benchtrail.benchmarks.metrics import TOLERANT
from benchtrail.benchmarks.reading import visible
from benchtrail.core import records
from benchtrail.core.records import Record, SampleId, Stored
from benchtrail.data.release import Sample, SampleKey, key_of
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.replies import Completion, Judged, Response
from benchtrail.provenance import dag
from benchtrail.provenance.receipts import Receipt
from benchtrail.provenance.snapshot import Snapshot

Status = Literal["ok", "unparsed", "truncated", "failed"]
LONGEST_QUOTE = 120
BRACED = re.compile(r"\A\{((?:[^{}]|\{[^{}]*\})+)\}\Z")


class Scored(Stored):
    """A line of results/scores/. The fields from `verdict` on are derivations' own."""

    task: str
    sample_id: SampleId
    repeat: int
    status: Status
    extracted: Any
    score: float
    metrics: dict[str, float]
    parts: Record = {}
    slices: Record = {}
    cluster: SampleId = None
    rule: str | None = None
    span: tuple[int, int] | None = None
    chosen: str | None = None  # the option, by the label that it has in the release
    verdict: bool | None = None  # the judge's, where the model has labels
    label: bool | None = None  # a person's
    vote: int | None = None  # the first repeat that gave the same answer

    @property
    def key(self) -> SampleKey:
        return key_of(self)

    @property
    def unit(self) -> str:
        """What counts as independent: its cluster, or else its sample."""
        return self.cluster or self.sample_id

    def withhold(self) -> None:
        """What a right reply answered is the reference."""
        self.extracted, self.parts, self.span = None, {}, None


class Effort(NamedTuple):
    """What a reply took, over all its turns. Each is none unless every turn tells it."""

    prompt_tokens: int | None
    completion_tokens: int | None
    seconds: float | None


class Texts(NamedTuple):
    """All about a row that could give an answer away."""

    sample: Sample  # as released
    reference: str
    prompt: RenderedPrompt  # ours, which an imported reply never saw
    response: Response
    judged: Judged | None

    @property
    def question(self) -> str:
        """Where the data has no question of its own, the prompt is the question."""
        return self.sample.fields.get("question") or self.prompt.messages[-1].text

    @property
    def effort(self) -> Effort:
        answers = [turn.answer for turn in self.response.turns or ()]
        answers += (
            [] if self.response.run else [self.response.reply]
        )  # an agent's own is no request
        replies = [answer for answer in answers if isinstance(answer, Completion)]
        return Effort(
            _total((reply.usage or {}).get("prompt_tokens") for reply in replies),
            _total((reply.usage or {}).get("completion_tokens") for reply in replies),
            _total(None if reply.batch else reply.latency for reply in replies),
        )


@dataclass(slots=True, eq=False)
class Row:
    scored: Scored
    files: "Files | None" = None  # none for scores that are not stored yet
    at: int = 0

    @property
    def control(self) -> Control:
        return self.files.control if self.files else controls.NONE

    @property
    def texts(self) -> Texts | None:
        """None where they are withheld. Raises Unavailable where DVC's files are absent."""
        return self.files.texts(self) if self.files and not self.files.withholds else None

    @property
    def answer(self) -> str | None:
        """As the scorer read it or, where it read none, as it was written."""
        if not (texts := self.texts):
            return None
        return str(self.scored.extracted or visible(texts.response.reply.response))

    @property
    def verdict(self) -> str:
        """Its answer and its score, for the middle of a sentence."""
        graded = in_words(self.scored.score)
        if self.files and self.files.withholds:
            return graded
        return f"{_in_short(self.scored.extracted)} ({graded})"

    def readings(self) -> Iterator[str]:
        """A sentence for each reader: what it took for the answer, and its verdict."""
        scored, texts = self.scored, self.texts
        if not texts or not self.files:
            return
        if scored.status == "failed":
            yield "The request failed, which counts as wrong."
            return
        judged, is_extracted = texts.judged, scored.rule == extraction.RULE
        if judged and judged.extraction:
            yield f"The extractor reads {quoted(judged.extraction.answer or None)}."
        if self.files.kind.has_authors_rule:
            yield _reads("The benchmark's own rule", scored.extracted, scored.score)
        elif not judged or judged.verdict is None:
            reader = "The scorer" + ", by the extractor," * is_extracted
            yield _reads(reader, scored.extracted, scored.score)
        if TOLERANT in scored.metrics:
            said = scored.span and texts.response.reply.response[slice(*scored.span)]
            said = said and BRACED.sub(r"\1", said)  # a box's place includes its braces
            if is_extracted and judged and judged.extraction:
                said = judged.extraction.answer or None
            yield _reads("The tolerant reader", said, scored.metrics[TOLERANT])
        if judged and judged.verdict is not None:
            yield f"The judge finds the reply {in_words(judged.verdict)}."
        if judged and judged.similarity is not None:
            yield f"The embedder gives it a similarity of {judged.similarity:.2f}."


class Files:
    """A cell's lines, each file read when it is first needed."""

    def __init__(
        self,
        snapshot: Snapshot,
        receipts: dict[dag.AnyStep, Receipt],
        kind: type[Benchmark],
        control: Control,
        withholds: bool,
    ) -> None:
        self._snapshot = snapshot
        self._outputs = {step: receipt.output for step, receipt in receipts.items()}
        self._form = receipts[dag.INFER].settings.get("form")
        self.kind, self.control, self.withholds = kind, control, withholds

    def rows(self) -> list[Row]:
        lines = self._snapshot.lines(*self._outputs[dag.SCORE], Scored)
        for line in lines if self.withholds else ():
            line.withhold()
        return [Row(line, self, at) for at, line in enumerate(lines)]

    def texts(self, row: Row) -> Texts:
        task, sample_id = row.scored.key
        sample = self.samples[task, self.control.released_id(sample_id)]
        prompt = self._prompts[task, sample_id].in_form(self._form)
        judged = self._judgements[row.at] if dag.JUDGE in self._outputs else None
        response = self._responses[row.at]
        return Texts(sample, self.control.reference(sample), prompt, response, judged)

    def release(self) -> None:
        for name in ("_responses", "_judgements"):
            vars(self).pop(name, None)

    @cached_property
    def samples(self) -> dict[SampleKey, Sample]:
        return _by_sample(self._snapshot, *self._outputs[dag.VERIFY], Sample)

    @cached_property
    def _prompts(self) -> dict[SampleKey, RenderedPrompt]:
        return _by_sample(self._snapshot, *self._outputs[dag.RENDER], RenderedPrompt)

    @cached_property
    def _responses(self) -> list[Response]:
        return self._snapshot.lines(*self._outputs[dag.INFER], Response)

    @cached_property
    def _judgements(self) -> list[Judged]:
        return self._snapshot.lines(*self._outputs[dag.JUDGE], Judged)


@lru_cache(maxsize=8)
def _by_sample(snapshot: Snapshot, path: str, sha: str, line_type: Any) -> dict[SampleKey, Any]:
    """One copy serves all the models of a benchmark."""
    return {key_of(line): line for line in snapshot.lines(path, sha, line_type)}


def _total(parts: Iterable[Any]) -> Any:
    known = list(parts)
    return None if not known or None in known else sum(known)


def in_words(score: float) -> str:
    return "right" if score >= 1 else "wrong" if score <= 0 else f"worth {score:.2f}"


def quoted(answer: object) -> str:
    return _in_short(None) if answer is None else f"“{_in_short(answer)}”"


def _in_short(answer: object) -> str:
    text = "no answer" if answer is None else " ".join(records.encodable(str(answer)).split())
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…"


def _reads(reader: str, answer: object, score: float) -> str:
    return f"{reader} reads {quoted(answer)}, which is {in_words(score)}."
