"""Likely label errors: samples on which most models give the same wrong answer."""

from collections import defaultdict
from typing import NamedTuple

from benchtrail.benchmarks.metrics import JUDGED, TOLERANT
from benchtrail.benchmarks.reading import normalised
from benchtrail.data.release import SampleKey
from benchtrail.results.cell import Cell

LENIENT = (JUDGED, TOLERANT)  # right by these is a slip of format
GAVE_UP = "[unk]"  # MMTR-Bench's marker for an answer that the model does not know


class Suspect(NamedTuple):
    key: SampleKey
    answer: str
    models: list[str]
    asked: int


def among(cells: list[Cell]) -> list[Suspect]:
    """Those with the most models first."""
    wrong: dict[tuple[SampleKey, str], dict[str, str]] = defaultdict(dict)
    for cell in cells:
        for line in (row.scored for row in cell.trail.rows):
            is_right = max(line.score, *(line.metrics.get(name, 0) for name in LENIENT)) >= 0.5
            if line.extracted and not is_right and not line.repeat:
                wrong[line.key, normalised(line.extracted)][cell.model] = line.extracted
    ran, found = [cell.trail.tasks for cell in cells], []
    for (key, answer), written in wrong.items():
        if len(written) > 1 and answer != GAVE_UP:
            asked = sum(key[0] in tasks for tasks in ran)
            if len(written) > asked / 2:
                found.append(Suspect(key, next(iter(written.values())), list(written), asked))
    return sorted(found, key=lambda suspect: -len(suspect.models))
