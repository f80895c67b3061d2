"""What the page loads on demand: a benchmark's samples, and each cell's replies."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from benchtrail.core.records import Record
from benchtrail.data.release import SampleKey
from benchtrail.inference.messages import images_in
from benchtrail.results import suspects
from benchtrail.results.board import Board
from benchtrail.results.cell import Cell, Derived
from benchtrail.results.rows import Row, Texts
from benchtrail.views.page import excerpts, numbers
from benchtrail.views.page.documents import File, Pieces
from benchtrail.views.page.episodes import given
from benchtrail.views.page.gallery import Gallery
from benchtrail.views.page.replies import Replies, of_controls


class Details:
    def __init__(self, board: Board, gallery: Gallery) -> None:
        self._cells, self._name, self._gallery = board.cells, board.benchmark, gallery
        self._places: dict[SampleKey, int] = {}
        self._samples: list[Record] = []  # as a list shows them
        self._whole: list[Record] = []
        self._searched = Pieces(f"{self._name}.searched")

    def files(self) -> Iterator[File]:
        # The cell with the most tasks comes first, so that the samples keep their order.
        for cell in sorted(self._cells, key=lambda cell: -len(cell.trail.tasks)):
            yield from self._of_cell(cell)
            cell.trail.release()
        pieces = Pieces(f"{self._name}.samples")
        for at, whole in enumerate(self._whole):
            self._samples[at]["piece"] = pieces.add(str(at), whole)
        yield from pieces.files()
        yield from self._searched.files()
        for cell in self._cells:
            for key, remarks in cell.remarks().items():
                if key in self._places:
                    self._samples[self._places[key]]["remarks"] = remarks
        doubted = list(map(self._suspect, suspects.among(self._cells)))
        doubted.sort(key=lambda suspect: (-len(suspect["models"]), suspect["at"]))
        index = {"samples": self._samples, "sizes": self._searched.sizes, "suspects": doubted}
        yield f"{self._name}.samples", index

    def _suspect(self, suspect: suspects.Suspect) -> Record:
        at = self._places[suspect.key]
        answer = self._whole[at]["answers"][suspect.models[0]][0].get("answer")
        return {"at": at, "answer": answer, "models": suspect.models, "of": suspect.asked}

    def _of_cell(self, cell: Cell) -> Iterator[File]:
        lines, pieces = [], Pieces(cell.name)
        replies = Replies(cell.trail, partial(self._gallery.add_part, self._name))
        for row, derived in cell.derived().items():
            texts, line = row.texts, _line(cell, row, derived)
            line["at"] = at = self._place(row, texts)
            if texts:
                whole = replies.shown(row, texts, self._whole[at]["prompt"])
                if others := of_controls(derived):
                    whole["controls"] = others
                line["answer"] = excerpts.answer(row.scored, texts, cell.kind.has_authors_rule)
                line["piece"] = pieces.add(f"{at}/{row.scored.repeat}", whole)
            lines.append(line)
            self._whole[at]["answers"][cell.model].append(line)
        index = {"rows": lines, "sizes": pieces.sizes, "shots": replies.shots()}
        yield cell.name, index | {"numbers": numbers.of_entry(cell)}
        yield from pieces.files()

    def _place(self, row: Row, texts: Texts | None) -> int:
        line = row.scored
        if line.key in self._places:
            return self._places[line.key]
        sample = {"task": line.task, "id": line.sample_id, "slices": line.slices}
        whole: Record = {"answers": defaultdict(list)}
        if texts:
            refs = enumerate(images_in(texts.prompt.messages))
            whole["images"] = [self._gallery.add(self._name, ref, n == 0) for n, ref in refs]
            whole["prompt"] = texts.prompt.messages[-1].text
            whole["reference"] = texts.reference
            sample["question"] = excerpts.start(texts.prompt.fields.get("question", ""))
            sample["reference"] = excerpts.start(texts.reference)
            self._searched.add(str(len(self._samples)), [excerpts.question(texts), texts.reference])
            sample["thumbnail"] = whole["images"][0]["small"] if whole["images"] else None
        self._samples.append(sample)
        self._whole.append(whole)
        return self._places.setdefault(line.key, len(self._places))


def _line(cell: Cell, row: Row, derived: list[Derived]) -> Record:
    """A row as a list shows it. It counts in each metric that it has a value of."""
    scored = row.scored
    metrics = scored.metrics | {each.metric: each.observation.value for each in derived}
    line: Record = {
        "repeat": scored.repeat,
        "status": scored.status,
        "score": scored.score,
        "metrics": metrics,
    }
    if scored.vote is not None:
        line["vote"] = scored.vote
    for derivation, metric, observation in derived:
        outcome, words, reference = cell.explain(metric, observation)
        faults = sorted(derivation.faults(observation))
        tries = len({each.scored.repeat for each in observation.rows})
        more = given(words=words, reference=reference, faults=faults, tries=tries > 1 and tries)
        line.setdefault("derived", {})[metric] = outcome._asdict() | more
    return line
