"""Adds what the controls found to a cell's scores, as further metrics of the same replies."""

from collections import defaultdict
from collections.abc import Iterable

from benchtrail.benchmarks.derived import CIRCULAR, CONSISTENCY, IMAGE_GAIN, JUDGED, NO_IMAGE
from benchtrail.report.scored import Scored
from benchtrail.validity import controls


def add_no_image(lines: list[Scored], blind: Iterable[Scored], headline: str) -> None:
    for line, other in zip(lines, blind, strict=True):
        line.metrics |= {NO_IMAGE + headline: other.score, IMAGE_GAIN: line.score - other.score}
        if JUDGED in other.metrics:
            line.metrics[NO_IMAGE + JUDGED] = other.metrics[JUDGED]
        line.statuses = line.statuses | {NO_IMAGE: [other.status]}


def add_rotations(lines: list[Scored], rotated: Iterable[Scored], headline: str) -> None:
    """A sample that was left alone has one pass, and tells nothing about consistency."""
    passes = defaultdict(list)
    for line in rotated:
        passes[line.task, controls.unrotated(line.sample_id)[0], line.repeat].append(line)
    for line in lines if passes else ():
        every = [line, *passes[line.task, str(line.sample_id), line.repeat]]
        line.metrics[CIRCULAR + headline] = min(one.score for one in every)
        line.statuses = line.statuses | {CIRCULAR: [one.status for one in every]}
        if len(every) > 1:
            chosen = {one.chosen for one in every}
            line.metrics[CONSISTENCY] = float(len(chosen) == 1 and None not in chosen)
