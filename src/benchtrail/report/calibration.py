"""A judge's verdicts against people's labels: its agreement, and the accuracy that follows."""

from collections import Counter
from collections.abc import Iterable, Iterator

from benchtrail import stats
from benchtrail.benchmarks.base import Benchmark, metric_of
from benchtrail.benchmarks.derived import AGREEMENT, CALIBRATED, KAPPA
from benchtrail.report.figure import FAULTS, Figure
from benchtrail.report.scored import Scored
from benchtrail.report.units import unit_means


def figures(kind: type[Benchmark], lines: Iterable[Scored]) -> Iterator[tuple[str, Figure]]:
    """Of one task, by metric. A unit counts as labelled if any of its replies is."""
    judged = [line for line in lines if line.verdict is not None]
    if not (labelled := [line for line in judged if line.label is not None]):
        return
    known = {line.unit for line in labelled}
    people = [(line.unit, float(bool(line.label))) for line in labelled]
    judge = [(line.unit, float(bool(line.verdict))) for line in labelled]
    rest = [(line.unit, float(bool(line.verdict))) for line in judged if line.unit not in known]
    agreed = [(line.unit, float(line.label == line.verdict)) for line in labelled]

    calibrated = stats.prediction_powered(unit_means(people), unit_means(judge), unit_means(rest))
    kappa = stats.kappa([value for _, value in people], [value for _, value in judge])
    for name, estimate, behind, count in (
        (CALIBRATED, calibrated, judged, len({line.sample_id for line in judged})),
        (AGREEMENT, stats.share(unit_means(agreed)), labelled, len(labelled)),
        (KAPPA, kappa, labelled, len(labelled)),
    ):
        if estimate:
            value, low, high = (metric_of(kind, name).scale * number for number in estimate)
            faults = Counter[str](line.status for line in behind)
            yield name, Figure(value, low, high, count, *(faults[fault] for fault in FAULTS))
