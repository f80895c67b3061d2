"""Each unit's score, packed small enough for a receipt, so that Git alone can run a paired test."""

from collections import defaultdict

from benchtrail.benchmarks.base import ranking_metrics
from benchtrail.core import records
from benchtrail.provenance.facts import Outcomes
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.scores import Scores

STEPS = 4095  # of a score between 0 and 1, which then takes three hexadecimal digits


def of(scores: Scores) -> dict[str, dict[str, list[Outcomes]]]:
    """By task, for the headline and the metrics that rank."""
    kind, found = scores.kind, defaultdict[str, dict[str, list[Outcomes]]](dict)
    for task in scores.tasks:
        for metric in dict.fromkeys([kind.headline, *ranking_metrics(kind, task)]):
            groups = zip(
                scores.groups(task, ALL), scores.strata(NumberId(task, ALL, metric)), strict=True
            )
            strata = [scores.units(values) for _, values in sorted(groups, key=lambda g: g[0])]
            if all(
                units and 0 <= min(units.values()) <= max(units.values()) <= 1 for units in strata
            ):
                found[task][metric] = list(map(pack, strata))
    return dict(found)


def pack(units: dict[str, float]) -> Outcomes:
    """In the order of their ids."""
    units = {str(unit): value for unit, value in units.items()}
    ids = sorted(units)
    values = [units[name] for name in ids]
    if is_binary := {*values} <= {0, 1}:
        text = f"{int('1' + ''.join(str(int(value)) for value in values), 2):x}"
    else:
        steps = (round(value * STEPS) for value in values)
        text = "".join(f"{step:03x}" for step in steps)
    return Outcomes(records.digest(ids)[:8], text, is_binary)


def unpack(outcomes: Outcomes) -> list[float]:
    if outcomes.is_binary:
        return [float(bit) for bit in f"{int(outcomes.values, 16):b}"[1:]]
    text = outcomes.values
    return [int(text[at : at + 3], 16) / STEPS for at in range(0, len(text), 3)]
