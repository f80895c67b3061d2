"""Sheets for a person to fill in: a draft of errata, and replies to label."""

from collections.abc import Iterator

from benchtrail.benchmarks import errata, labels
from benchtrail.benchmarks.labels import ReplyId
from benchtrail.benchmarks.reading import visible
from benchtrail.core.errors import BenchtrailError
from benchtrail.provenance import dag
from benchtrail.results import suspects
from benchtrail.results.cell import Cell
from benchtrail.results.leaderboard import check_name

DRAFT = [*errata.COLUMNS, "question", "options", "reference", "agreeing", "images"]
TO_LABEL = [
    "model",
    *ReplyId._fields,
    "question",
    "reference",
    "response",
    "right",
    "images",
    "draw",
]


def draft(cells: list[Cell], only_task: str | None) -> Iterator[list[object]]:
    """Likely label errors. Each reason is left empty, so that no row counts unseen."""
    trail, listed = cells[0].trail, cells[0].remarks()
    for key, answer, models, asked in suspects.among(cells):
        if key not in listed and only_task in (None, key[0]):
            sample = trail.files.samples[key]
            shown = (sample.fields.get(name, "") for name in ("question", "options"))
            agreeing = f"{len(models)} of {asked} models"
            images = "\n".join(trail.image_paths(sample))
            yield [*key, answer, "", "", *shown, sample.answer, agreeing, images]


def to_label(cell: Cell, only_task: str | None) -> Iterator[list[object]]:
    """The judged replies that have no label yet, in the order of the draw."""
    trail = cell.trail
    if trail.control:
        raise BenchtrailError(f"A control takes no labels. Draw from {trail.base}.")
    if dag.JUDGE not in trail.steps or not trail.settings(dag.JUDGE).judge:
        raise BenchtrailError(f"Labels test a judge, and {cell.benchmark} has none. Set `judge`.")
    judged = {
        ReplyId(*row.scored.key, row.scored.repeat): (row.scored.label, texts)
        for row in trail.rows
        if (texts := row.texts) and texts.judged
        if labels.verdict(cell.kind, texts.judged) is not None
    }
    if only_task:
        check_name("task", only_task, {reply.task for reply in judged})
    for reply, place in labels.in_order_of_draw(r for r in judged if only_task in (None, r.task)):
        label, (sample, reference, _, response, _) = judged[reply]
        if label is None:
            shown = sample.fields.get("question", ""), reference, visible(response.reply.response)
            draw = labels.draw(place, labels.digest(sample, response))
            yield [cell.model, *reply, *shown, "", "\n".join(trail.image_paths(sample)), draw]
