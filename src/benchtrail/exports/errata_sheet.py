"""Likely label errors, as a sheet that becomes an errata file once a person has gone over it."""

from collections.abc import Iterator

from benchtrail.report.cell import Cell
from benchtrail.report.suspects import Suspects
from benchtrail.validity import errata

HEADER = [*errata.COLUMNS, "question", "options", "reference", "agreeing", "images"]


def rows(cells: list[Cell], only_task: str | None) -> Iterator[list[object]]:
    """Of one benchmark's cells. Each reason is left empty, so that no row counts unseen."""
    listed, released = cells[0].errata(), cells[0].samples()
    for task, sample_id, answer, models, asked in Suspects.among(cells):
        if (task, sample_id) not in listed and only_task in (None, task):
            sample = released[task, sample_id]
            shown = (sample.fields.get(name, "") for name in ("question", "options"))
            agreeing, images = f"{len(models)} of {asked} models", cells[0].image_paths(sample)
            yield [
                task,
                sample_id,
                answer,
                "",
                "",
                *shown,
                sample.answer,
                agreeing,
                "\n".join(images),
            ]
