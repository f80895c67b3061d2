"""ARMBench-VL: judging responses as a reward model, with or without tools."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ValidationError, WrapValidator

from benchtrail.benchmarks import wording
from benchtrail.benchmarks.armbench import authors, load, prompt, score, tools
from benchtrail.benchmarks.base import (
    NO_TOOLS,
    Benchmark,
    Choice,
    Column,
    Judgement,
    Prompt,
    Reply,
    Score,
)
from benchtrail.benchmarks.metrics import TOLERANT, TOOL_CALLS
from benchtrail.config.schema import DATA, PROMPT, Count, ExtractedSettings, Text, WordedSettings
from benchtrail.core.records import Record
from benchtrail.data.images.refs import Ref
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Row

AUTHORS_EMBEDDER = "clip-ViT-B-32"
AUTHORS_ROUNDS = 8
SHORT_NAMES = {load.PERCEPTION: "FG", load.INSTRUCTIONS: "IF", load.DOCUMENTS: "Doc"}


def _tool_mode(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("write true, false or native.") from None


def _positions(sample: Sample) -> list[str]:
    return [str(at + 1) for at in range(load.CANDIDATES[sample.slices["rm_tag"]])]


class ARMSettings(ExtractedSettings, WordedSettings):
    tools: Annotated[bool | Literal["native"], WrapValidator(_tool_mode), DATA, PROMPT] = False
    rounds: Annotated[Count, PROMPT] = AUTHORS_ROUNDS
    embedder: Annotated[Text, PROMPT] = AUTHORS_EMBEDDER
    max_pixels: Annotated[Count, PROMPT] = 12_845_056  # the most that the authors' model takes


class ARMBench(Benchmark):
    title = "ARMBench-VL"
    tasks: ClassVar = {load.PERCEPTION: 550, load.INSTRUCTIONS: 489, load.DOCUMENTS: 460}
    Settings = ARMSettings
    settings: ARMSettings
    repo = "ChrisDing1105/ARMBench-VL"
    licence = (
        "CC BY-NC 4.0. Images and documents keep the terms of V* Bench, MMLongBench-Doc and "
        "MM-IFEval."
    )
    citation = (
        "Ding et al., ARM-Thinker: Reinforcing Multimodal Generative Reward Models with Agentic "
        "Tool Use and Visual Reasoning. arXiv:2512.05111."
    )
    authors_repository = authors.REPOSITORY
    names: ClassVar = {
        load.PERCEPTION: "fine-grained perception",
        load.INSTRUCTIONS: "instruction following",
        load.DOCUMENTS: "long documents",
        "rm_tag": "form",
        "single_rm": "one answer",
        "pair_rm": "a pair",
        "2-way-pair_rm": "best of two",
        "4-way-pair_rm": "best of four",
    }
    needed_fields = ("question", "constraint", *(f"response_{at}" for at in range(1, 5)))
    averaged = True
    judged = (TOLERANT,)
    scorer_version = 2
    sample_version = 1

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release, task, self._has_tool_users)

    @property
    def _has_tool_users(self) -> bool:
        return any([self.settings.tools, *(kind.settings.tools for kind in self.forms.values())])

    def options(self, mark: str) -> Record:
        has_pages = mark == DATA and self._has_tool_users
        return ({"tools": True} if has_pages else {}) | super().options(mark)

    def templates(self) -> dict[str, str]:
        return prompt.templates(self.settings.tools, self.workspace, self.authors_texts)

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        settings = self.settings
        made = prompt.plain(sample, settings.max_pixels)
        if settings.tools:
            native = settings.tools == "native"
            prompt.add_tools(made, sample, templates, native, settings.rounds, settings.embedder)
        return made

    def params(self) -> Record:
        return {"temperature": 0, "max_tokens": 8192}

    def departures(self, task: str, templates: dict[str, str]) -> list[str]:
        settings = self.settings
        theirs = [*self.authors_texts.values()]
        if theirs and settings.tools and not wording.edits(templates["tools-spent"], "prompt"):
            theirs.append(templates["tools-spent"])  # the note on tools' results covers it
        found = wording.departures(templates, theirs=theirs)
        if not settings.tools:
            return [*found, NO_TOOLS]
        if self.authors:
            found.append("own wording of tool results")
        found.append(
            "native tool calls" if settings.tools == "native" else "tool results as user turns"
        )
        if settings.rounds != AUTHORS_ROUNDS:
            found.append(f"rounds={settings.rounds}")
        if task == load.DOCUMENTS and settings.embedder != AUTHORS_EMBEDDER:
            found.append(f"page embedder {Path(settings.embedder).name}")
        return found

    @property
    def tool_embedder(self) -> str | None:
        return self.settings.embedder if self._has_tool_users else None

    def run_tool(
        self, context: Record, name: str, arguments: Any, images: dict[str, Ref], new_image: str
    ) -> Record:
        scene = tools.Scene(self.name, context, images, new_image, self.workspace)
        return tools.run(scene, name, arguments)

    def asks(self, sample: Sample) -> tuple[str, str]:
        """A reply is a verdict on candidates, and does not answer the sample's own question."""
        count = load.CANDIDATES[sample.slices["rm_tag"]]
        if count == 1:
            return "Is the answer under review right? Give True or False.", ""
        return f"Which of the answers 1 to {count} is best? Give its number.", ""

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        result = score.score(sample.slices["rm_tag"], sample.answer, reply)
        if self.settings.tools:
            result.metrics[TOOL_CALLS] = reply.tool_calls
        return result

    def choice(self, sample: Sample, reply: Reply, result: Score) -> Choice | None:
        labels = _positions(sample)
        return Choice(labels, result.extracted) if len(labels) > 1 else None

    def rotations(self, sample: Sample) -> list[Sample]:
        labels = _positions(sample)
        found = []
        for shift in range(1, len(labels)):
            moved = dict(zip(labels, [*labels[shift:], *labels[:shift]], strict=True))
            texts = {
                f"response_{new}": sample.fields[f"response_{old}"] for old, new in moved.items()
            }
            answer = moved.get(sample.answer, "")
            found.append(replace(sample, fields=sample.fields | texts, answer=answer))
        return found

    def reference(self, sample: Sample, written: str, place: str) -> str:
        return load.verdict(Row(place, {"answer": written}), "answer", sample.slices["rm_tag"])

    def draw_sample(self, folder: Path) -> None:
        from benchtrail.benchmarks.armbench.sample import draw

        draw(folder)

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        return [Column(SHORT_NAMES.get(task, "Avg"), task, "accuracy", ranks=True)]
