"""What the page loads on demand: each benchmark's samples, and each cell's replies."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from benchtrail.benchmarks.reading import visible
from benchtrail.data.release import Sample
from benchtrail.explain import trace
from benchtrail.history import tries
from benchtrail.inference.messages import RenderedPrompt, images_in
from benchtrail.inference.replies import Judged, Response
from benchtrail.page import figures, replies
from benchtrail.page.gallery import Gallery
from benchtrail.page.pieces import File, Pieces
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report.cell import Cell
from benchtrail.report.ranking import Ranking
from benchtrail.report.scored import Scored
from benchtrail.report.suspects import Suspects
from benchtrail.validity.controls import NO_IMAGE

IN_A_LINE = 120  # the characters of a text that a list shows
PARTS_OF_A_SCORE = ("repeat", "status", "score", "metrics", "label")


class Details:
    """With `publish`, no question, reference, reply or image is so much as read."""

    def __init__(
        self, ranking: Ranking, gallery: Gallery, publish: bool, tried: dict[str, int]
    ) -> None:
        self._first, self._ranking = ranking.cells[0], ranking
        self._name, self._gallery, self._publish = self._first.benchmark, gallery, publish
        self._tried, self._suspects = tried, Suspects(ranking.cells)
        self._places: dict[tuple[str, str], int] = {}
        self._samples: list[Record] = []
        self._sources: list[Sample] = []
        self._prompts: list[RenderedPrompt] = []
        self._answers: dict[int, dict[str, list[Record]]] = defaultdict(dict)  # by sample and model

    def files(self) -> Iterator[File]:
        if not self._publish:
            self._sources = self._first.lines(dag.VERIFY, Sample)
            self._prompts = self._first.lines(dag.RENDER, RenderedPrompt)
        for source in self._sources:
            self._place(source)
        for cell in self._ranking.cells:
            yield from self._of_cell(cell)
        pieces = Pieces(f"{self._name}.samples")
        for at, sample in enumerate(self._samples):
            whole = {"answers": self._answers.pop(at, {})} | self._content(at)
            sample |= {"piece": pieces.add(str(at), whole)} | _in_a_line(whole)
        yield from pieces.files()
        for which, erratum in () if self._publish else self._first.errata().items():
            self._samples[self._places[which]]["erratum"] = erratum.words
        index = {"samples": self._samples, "sizes": pieces.sizes, "suspects": self._suspected()}
        yield f"{self._name}.samples", index

    def _place(self, line: Sample | Scored) -> int:
        key = line.task, line.sample_id
        if key not in self._places:
            self._places[key] = len(self._samples)
            self._samples.append({"task": line.task, "id": line.sample_id, "slices": line.slices})
        return self._places[key]

    def _content(self, at: int) -> Record:
        if self._publish:
            return {}
        prompt = self._prompts[at]
        return {
            "question": prompt.fields.get("question", ""),
            "prompt": prompt.messages[-1].text,
            "reference": self._sources[at].answer,
            "images": [
                self._gallery.add(self._name, ref, thumbnail=number == 0)
                for number, ref in enumerate(images_in(prompt.messages))
            ],
        }

    def _of_cell(self, cell: Cell) -> Iterator[File]:
        name, rows, own = f"{self._name}/{cell.model}", [], cell.settings(dag.INFER).own_prompts
        responses, pieces = [] if self._publish else cell.lines(dag.INFER, Response), Pieces(name)
        judgements = cell.lines(dag.JUDGE, Judged) if responses and dag.JUDGE in cell.steps else []
        controlled = {} if self._publish else replies.of_controls(cell)
        for scored, response, judged in itertools.zip_longest(cell.scored(), responses, judgements):
            at, record = self._place(scored), scored.record()
            row = {part: record[part] for part in PARTS_OF_A_SCORE if part in record}
            if not self._publish:
                row["answer"] = _start(scored.extracted or visible(response.reply.response))
                page_of = partial(self._page, at)
                whole = replies.shown(scored, response, judged, self._prompts[at], own, page_of)
                if others := controlled.get((scored.task, str(scored.sample_id), scored.repeat)):
                    whole["controls"] = others
                    for blind in (each for each in others if each["control"] == NO_IMAGE):
                        row["blind"] = _start(blind["extracted"])
                row["piece"] = pieces.add(f"{at}/{scored.repeat}", whole)
                self._suspects.add(cell.model, scored)
            rows.append({"at": at} | row)
            self._answers[at].setdefault(cell.model, []).append(row)
        yield name, {"rows": rows, "sizes": pieces.sizes, "figures": figures.of_cell(cell)}
        yield from () if self._publish else pieces.files()
        chain = [link._asdict() for link in trace.chain(cell, self._publish)]
        tried = tries.in_words(self._tried.get(name, 1))
        yield f"{name}.trace", {"chain": chain, "receipt": cell.digest, "tries": tried}

    def _page(self, at: int, number: int) -> Record:
        return self._gallery.add(self._name, self._sources[at].pages[str(number)])

    def _suspected(self) -> list[Record]:
        found = [
            {
                "at": self._places[s[:2]],
                "answer": _start(s.answer),
                "models": s.models,
                "of": s.asked,
            }
            for s in self._suspects.found()
        ]
        return sorted(found, key=lambda suspect: (-len(suspect["models"]), suspect["at"]))


def _start(value: object) -> str:
    return text if len(text := str(value)) <= IN_A_LINE else f"{text[:IN_A_LINE]}…"


def _in_a_line(whole: Record) -> Record:
    if "prompt" not in whole:
        return {}
    texts = {name: _start(whole[name]) for name in ("question", "reference")}
    return texts | {"thumbnail": whole["images"][0]["small"] if whole["images"] else None}
