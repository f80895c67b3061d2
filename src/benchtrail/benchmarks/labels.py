"""People's grades of replies that a judge also graded, and the draw that chooses those replies."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from benchtrail.benchmarks import sheets
from benchtrail.benchmarks.base import Benchmark
from benchtrail.core import records
from benchtrail.core.records import Stored
from benchtrail.core.text import csv_text
from benchtrail.data.release import Sample
from benchtrail.data.rows import Row
from benchtrail.inference.replies import Judged, Response

DRAW = re.compile(r"d(\d{1,9})-([0-9a-f]{10})")


class ReplyId(NamedTuple):
    task: str
    sample_id: str
    repeat: int


class Label(Stored):
    task: str
    sample_id: str
    repeat: int
    right: bool
    number: int | None = None  # its place in its task's draw
    reply: str | None = None  # a digest of what was graded


class LabelRow(NamedTuple):
    place: str
    model: str
    label: Label | None  # none until it is graded


def read(path: Path, shown: str, tasks: Collection[str]) -> list[LabelRow]:
    def parse(row: Row) -> LabelRow:
        model, task = sheets.text(row, "model"), sheets.task(row, tasks)
        repeat = row.count("repeat") or 0
        written = row.text("draw", "").strip().lower()
        if not (draw := DRAW.fullmatch(written)) and written:
            raise row.fault("'draw' was altered. Put back what the sheet had.")
        if (right := sheets.truth(row, "right")) is None:
            return LabelRow(row.place, model, None)
        label = Label(task, sheets.text(row, "sample_id"), repeat, right)
        if draw:
            label.number, label.reply = int(draw[1]), draw[2]
        return LabelRow(row.place, model, label)

    return sheets.read(path, shown, ("model", "sample_id", "right"), parse)


def sheet(by_model: Mapping[str, Iterable[Label]]) -> str:
    """What `read` gives back, without the replies that a person was shown."""
    rows = []
    for model, labels in by_model.items():
        for label in labels:
            drawn = draw(label.number, label.reply) if label.number and label.reply else ""
            which = label.task, label.sample_id, str(label.repeat)
            rows.append([model, *which, str(label.right), drawn])
    return csv_text(("model", "task", "sample_id", "repeat", "right", "draw"), rows)


def doubts(benchmark: str, rows: list[LabelRow], models: Collection[str]) -> Iterator[str]:
    for model in sorted({row.model for row in rows}.difference(models)):
        yield f"the labels of {benchmark} name the model '{model}', which the config lacks."
    if rows and not any(row.label for row in rows):
        yield f"the labels of {benchmark} have nothing under `right`, so they give no number."


def verdict(kind: type[Benchmark], judged: Judged) -> bool | None:
    """None where it is no part of a judged accuracy. Where verdicts make up the whole score, a
    reply that gave the judge nothing to read counts as wrong."""
    return bool(judged.verdict) if kind.headline == "accuracy" else judged.verdict


def digest(sample: Sample, response: Response) -> str:
    graded = [sample.task, sample.sample_id, sample.fields.get("question"), sample.answer]
    return records.digest([*graded, response.reply.response])[:10]


def in_order_of_draw(replies: Iterable[ReplyId]) -> Iterator[tuple[ReplyId, int]]:
    """Each with its number within its task. The seed is fixed, so nobody can draw until the result
    pleases, and a longer sheet begins with a shorter one."""
    drawn = Counter[str]()
    for reply in sorted(replies, key=lambda reply: records.digest(["label", *reply])):
        drawn[reply.task] += 1
        yield reply, drawn[reply.task]


def draw(number: int, reply: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number or a date."""
    return f"d{number}-{reply}"
