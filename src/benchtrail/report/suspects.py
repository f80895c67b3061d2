"""Likely label errors: samples on which most models give the same wrong answer."""

from collections import defaultdict
from typing import NamedTuple

from benchtrail.benchmarks.derived import JUDGED, TOLERANT
from benchtrail.benchmarks.reading import normalised
from benchtrail.provenance import dag
from benchtrail.report.cell import Cell
from benchtrail.report.scored import Scored

LENIENT = (JUDGED, TOLERANT)  # right by these is a slip of format
GAVE_UP = "[unk]"  # MMTR-Bench's marker for an answer that the model does not know


class Suspect(NamedTuple):
    task: str
    sample_id: str
    answer: str
    models: list[str]
    asked: int


class Suspects:
    def __init__(self, cells: list[Cell]) -> None:
        self._cells = cells
        self._wrong: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)

    @classmethod
    def among(cls, cells: list[Cell]) -> list[Suspect]:
        suspects = cls(cells)
        for cell in cells:
            for line in cell.lines(dag.SCORE, Scored):
                suspects.add(cell.model, line)
        return suspects.found()

    def add(self, model: str, line: Scored) -> None:
        is_right = max(line.score, *(line.metrics.get(name, 0) for name in LENIENT)) >= 0.5
        if is_right or line.repeat or not line.extracted:
            return
        if (answer := normalised(line.extracted)) != GAVE_UP:
            self._wrong[line.task, line.sample_id, answer][model] = line.extracted

    def found(self) -> list[Suspect]:
        """Those with the most models first."""
        ran, found = [cell.tasks for cell in self._cells], []
        for (task, sample_id, _), answers in self._wrong.items():
            if len(answers) > max(1, (asked := sum(task in tasks for tasks in ran)) / 2):
                answer = next(iter(answers.values()))
                found.append(Suspect(task, sample_id, answer, list(answers), asked))
        return sorted(found, key=lambda suspect: -len(suspect.models))
