"""What the page loads on demand: samples, replies, episodes and paired tests."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from benchtrail.benchmarks.reading import normalised
from benchtrail.explain import compare, trace
from benchtrail.images import refs
from benchtrail.inference.conversation import opening
from benchtrail.page.gallery import Gallery
from benchtrail.records import Record
from benchtrail.report.cells import Cell
from benchtrail.report.ranking import Ranking

CHUNK = 100  # reasoning and episodes are long, so they load a few samples at a time
PARTS_OF_A_SCORE = ("repeat", "status", "score", "metrics", "parts")
LENIENT = ("judge_accuracy", "tolerant_accuracy")  # right by these is a slip of format


class Details:
    """With `publish`, no question, reference, reply or image is so much as read."""

    def __init__(self, name: str, ranking: Ranking, gallery: Gallery, publish: bool) -> None:
        self._name, self._ranking, self._gallery, self._publish = name, ranking, gallery, publish
        self._places: dict[tuple[str, str], int] = {}
        self._samples: list[Record] = []
        self._sources: list[Record] = []
        self._prompts: list[Record] = []
        self._wrong: dict[tuple[int, str], dict[str, str]] = defaultdict(dict)

    def files(self) -> Iterator[tuple[str, Record]]:
        if not self._publish:
            self._sources, self._prompts = map(self._ranking.cells[0].lines, ("verify", "render"))
            for source, prompt in zip(self._sources, self._prompts, strict=True):
                self._samples[self._place(source)] |= self._content(source, prompt)
        for cell in self._ranking.cells:
            yield from self._of_cell(cell)
        found = {"samples": self._samples, "chunk": CHUNK, "suspects": self._suspects()}
        yield f"{self._name}.samples", found | {"pairs": self._pairs()}

    def _place(self, line: Record) -> int:
        key = line["task"], line["sample_id"]
        if key not in self._places:
            self._places[key] = len(self._samples)
            self._samples.append({"task": key[0], "id": key[1], "slices": line.get("slices", {})})
        return self._places[key]

    def _content(self, source: Record, prompt: Record) -> Record:
        images = refs.in_messages(prompt["messages"])
        return {
            "question": prompt["fields"].get("question", ""),
            "prompt": _text(prompt["messages"][-1]),
            "reference": source["answer"],
            "images": [self._gallery.add(self._name, image) for image in images],
        }

    def _of_cell(self, cell: Cell) -> Iterator[tuple[str, Record]]:
        name, rows = f"{self._name}/{cell.model}", []
        chunks: dict[int, Record] = defaultdict(dict)
        nothing: Iterator[Record] = itertools.repeat({})
        responses = nothing if self._publish else cell.lines("infer")
        judged = cell.lines("judge") if "judge" in cell.steps and not self._publish else nothing
        settings = cell.receipt("infer")["settings"]
        for score, response, judgement in zip(cell.lines("score"), responses, judged, strict=False):
            at = self._place(score)
            rows.append({"at": at} | {key: score[key] for key in PARTS_OF_A_SCORE if key in score})
            if self._publish:
                continue
            rows[-1] |= {"extracted": score["extracted"], "response": response["response"]}
            chunks[at // CHUNK][f"{at}/{score['repeat']}"] = self._more(
                at, response, judgement, settings
            )
            right = max(score["score"], *(score["metrics"].get(m, 0) for m in LENIENT)) >= 0.5
            if score["extracted"] and not right and not score["repeat"]:
                answer = normalised(score["extracted"])
                if answer != "[unk]":
                    self._wrong[at, answer][cell.model] = score["extracted"]
        yield name, {"rows": rows}
        chain = [link._asdict() for link in trace.chain(cell)]
        yield f"{name}.trace", {"chain": chain, "receipt": cell.digest}
        yield from ((f"{name}.{number}", chunk) for number, chunk in chunks.items())

    def _more(self, at: int, response: Record, judgement: Record, settings: Record) -> Record:
        kept = ("reasoning", "error", "ended", "served_model", "usage", "latency", "image_rules")
        more = {key: response[key] for key in kept if response.get(key)}
        *system, user = opening(self._prompts[at], settings)
        if system:
            more["system"] = system[0]["content"]
        if "prompt" in settings:
            more["prompt"] = _text(user)
        if response.get("turns"):
            more["turns"] = list(self._episode(at, response["turns"]))
        more |= {key: judgement[key] for key in ("verdict", "similarity") if key in judgement}
        if (said := trace.judges_reply(judgement)) is not None:
            more["judge"] = said
        return more

    def _episode(self, at: int, turns: list[Record]) -> Iterator[Record]:
        """A crop is given as a box on the original image, so it needs no file of its own."""
        boxes = {"original_image": [0.0, 0.0, 1.0, 1.0]}
        for turn in turns:
            shown: Record = {
                k: turn[k]
                for k in ("response", "reasoning", "tool", "arguments", "text")
                if k in turn
            }
            if zoomed := turn.get("zoomed"):
                outer = boxes[zoomed["image"]]
                shown["box"] = boxes[f"observation_{len(boxes)}"] = [
                    outer[side % 2] + share * (outer[side % 2 + 2] - outer[side % 2])
                    for side, share in enumerate(zoomed["box"])
                ]
            if "pages" in turn:
                pages = self._sources[at]["pages"]
                shown["pages"] = [
                    {"page": n, **self._gallery.add(self._name, pages[str(n)])}
                    for n in turn["pages"]
                ]
            yield shown

    def _suspects(self) -> list[Record]:
        """Samples on which most models give the same wrong answer."""
        found = []
        for (at, _), answers in self._wrong.items():
            asked = sum(
                self._samples[at]["task"] in cell.sheet.tasks for cell in self._ranking.cells
            )
            if len(answers) > max(1, asked / 2):
                answer = next(iter(answers.values()))
                found.append({"at": at, "answer": answer, "models": list(answers), "of": asked})
        return sorted(found, key=lambda suspect: (-len(suspect["models"]), suspect["at"]))

    def _pairs(self) -> Record:
        found = {}
        for task, which in self._ranking.primary.items():
            for one, other in itertools.combinations(self._ranking.having(which), 2):
                found[f"{task}/{one.model}/{other.model}"] = compare.row(one, other, which)
        return found


def _text(message: Record) -> str:
    return "\n".join(part["text"] for part in message["content"] if part["type"] == "text")
