"""What the page loads on demand: samples, replies, episodes and paired tests."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from benchtrail.data.release import Sample
from benchtrail.explain import compare, trace
from benchtrail.inference.conversation import OwnPrompts
from benchtrail.inference.messages import RenderedPrompt, images_in
from benchtrail.inference.replies import Judged, Response, ToolResult, Turn
from benchtrail.page.gallery import Gallery
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report.cells import Cell
from benchtrail.report.ranking import Ranking
from benchtrail.report.scores import Scored
from benchtrail.report.suspects import Suspects

CHUNK = 100  # reasoning and episodes are long, so they load a few samples at a time
PARTS_OF_A_SCORE = ("repeat", "status", "score", "metrics", "parts")


class Details:
    """With `publish`, no question, reference, reply or image is so much as read."""

    def __init__(self, name: str, ranking: Ranking, gallery: Gallery, publish: bool) -> None:
        self._name, self._ranking, self._gallery, self._publish = name, ranking, gallery, publish
        self._places: dict[tuple[str, str], int] = {}
        self._samples: list[Record] = []
        self._sources: list[Sample] = []
        self._prompts: list[RenderedPrompt] = []
        self._suspects = Suspects(ranking.cells)

    def files(self) -> Iterator[tuple[str, Record]]:
        if not self._publish:
            self._sources = self._ranking.cells[0].lines(dag.VERIFY, Sample)
            self._prompts = self._ranking.cells[0].lines(dag.RENDER, RenderedPrompt)
            for source, prompt in zip(self._sources, self._prompts, strict=True):
                self._samples[self._place(source)] |= self._content(source, prompt)
        for cell in self._ranking.cells:
            yield from self._of_cell(cell)
        applied = {} if self._publish else self._ranking.cells[0].facts(dag.SCORE).errata
        for erratum in itertools.chain(*applied.values()):
            self._samples[self._places[erratum.task, erratum.sample_id]]["erratum"] = erratum.words
        found = {"samples": self._samples, "chunk": CHUNK, "suspects": self._suspected()}
        yield f"{self._name}.samples", found | {"pairs": self._pairs()}

    def _place(self, line: Sample | Scored) -> int:
        key = line.task, line.sample_id
        if key not in self._places:
            self._places[key] = len(self._samples)
            self._samples.append({"task": line.task, "id": line.sample_id, "slices": line.slices})
        return self._places[key]

    def _content(self, source: Sample, prompt: RenderedPrompt) -> Record:
        return {
            "question": prompt.fields.get("question", ""),
            "prompt": prompt.messages[-1].text,
            "reference": source.answer,
            "images": [self._gallery.add(self._name, ref) for ref in images_in(prompt.messages)],
        }

    def _of_cell(self, cell: Cell) -> Iterator[tuple[str, Record]]:
        name, rows, own = f"{self._name}/{cell.model}", [], cell.settings(dag.INFER).own_prompts
        chunks: dict[int, Record] = defaultdict(dict)
        responses = [] if self._publish else cell.lines(dag.INFER, Response)
        judgements = cell.lines(dag.JUDGE, Judged) if responses and dag.JUDGE in cell.steps else []
        lines = itertools.zip_longest(cell.scored(), responses, judgements)
        for scored, response, judged in lines:
            at = self._place(scored)
            row = scored.record()
            rows.append({"at": at} | {name: row[name] for name in PARTS_OF_A_SCORE if name in row})
            if self._publish:
                continue
            rows[-1] |= {"extracted": scored.extracted, "response": response.reply.response}
            rows[-1] |= _given(rule=scored.rule)
            rows[-1] |= {} if scored.label is None else {"label": scored.label}
            chunks[at // CHUNK][f"{at}/{scored.repeat}"] = self._more(at, response, judged, own)
            self._suspects.add(cell.model, scored)
        yield name, {"rows": rows}
        chain = [link._asdict() for link in trace.chain(cell, self._publish)]
        yield f"{name}.trace", {"chain": chain, "receipt": cell.digest}
        yield from ((f"{name}.{number}", chunk) for number, chunk in chunks.items())

    def _more(self, at: int, line: Response, judged: Judged | None, own: OwnPrompts) -> Record:
        reply, (*system, user) = line.reply, own.opening(self._prompts[at])
        more = _given(
            reasoning=reply.reasoning,
            served_model=reply.served_model,
            usage=reply.usage,
            latency=reply.latency,
            error=line.error,
            ended=line.ended,
            image_rules=line.image_rules,
            system=system and system[0].text,
            prompt=own.template and user.text,
            turns=list(self._episode(at, line.turns or [])),
        )
        if judged:
            said: Record = {"verdict": judged.verdict, "similarity": judged.similarity}
            said["judge"] = judged.judges_reply
            said["extractor"] = judged.extraction and judged.extraction.reply
            more |= {name: value for name, value in said.items() if value is not None}
        return more

    def _episode(self, at: int, turns: list[Turn]) -> Iterator[Record]:
        """A crop is given as a box on the original image, so it needs no file of its own."""
        boxes = {"original_image": [0.0, 0.0, 1.0, 1.0]}
        for turn in turns:
            whole, kept = turn.record(), ("response", "reasoning", "tool", "arguments", "text")
            shown = {name: whole[name] for name in kept if name in whole}
            output = turn.answer.output if isinstance(turn.answer, ToolResult) else {}
            if zoomed := output.get("zoomed"):
                outer = boxes[zoomed["image"]]
                shown["box"] = boxes[f"observation_{len(boxes)}"] = [
                    outer[side % 2] + share * (outer[side % 2 + 2] - outer[side % 2])
                    for side, share in enumerate(zoomed["box"])
                ]
            if "pages" in output:
                pages = self._sources[at].pages
                shown["pages"] = [
                    {"page": n, **self._gallery.add(self._name, pages[str(n)])}
                    for n in output["pages"]
                ]
            yield shown

    def _suspected(self) -> list[Record]:
        found = [
            {"at": self._places[s[:2]], "answer": s.answer, "models": s.models, "of": s.asked}
            for s in self._suspects.found()
        ]
        return sorted(found, key=lambda suspect: (-len(suspect["models"]), suspect["at"]))

    def _pairs(self) -> Record:
        found = {}
        for task, figure_id in self._ranking.primary.items():
            for one, other in itertools.combinations(self._ranking.having(figure_id), 2):
                found[f"{task}/{one.model}/{other.model}"] = compare.row(
                    one, other, figure_id, self._ranking
                )
        return found


def _given(**values: object) -> Record:
    return {name: value for name, value in values.items() if value}
