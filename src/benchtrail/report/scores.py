"""One cell's scores, and the figures that follow from them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from benchtrail import records, stats
from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import AVERAGE, Benchmark, has_average, metric_of, tasks_behind
from benchtrail.data.release import slice_names
from benchtrail.report import calibration
from benchtrail.report.figure import ALL, FAULTS, Figure, FigureId
from benchtrail.report.paired import Paired
from benchtrail.report.scored import Scored, Status
from benchtrail.report.units import unit_means

CONTROLS = derived.NO_IMAGE, derived.CIRCULAR
CONTROLLED = {derived.IMAGE_GAIN: derived.NO_IMAGE, derived.CONSISTENCY: derived.CIRCULAR}


@dataclass(slots=True)
class SampleMeans:
    """A sample, with each metric's mean over its repeats."""

    sample_id: str
    unit: str
    values: dict[str, float]
    tries: list[Scored]

    def faults(self, metric: str) -> list[Status]:
        """Of the replies behind that metric."""
        if not self.tries[0].statuses:
            return [line.status for line in self.tries if line.status != "ok"]
        control = CONTROLLED.get(metric) or next(filter(metric.startswith, CONTROLS), "")
        said = (s for line in self.tries for s in line.statuses.get(control, [line.status]))
        return [status for status in said if status != "ok"]


class CellScores:
    def __init__(self, kind: type[Benchmark], lines: Iterable[Scored]) -> None:
        self.kind = kind
        repeats = defaultdict(list)
        for line in lines:
            repeats[line.task, line.sample_id].append(line)
        self._groups: dict[tuple[str, str], list[SampleMeans]] = defaultdict(list)
        for (task, sample_id), tries in repeats.items():
            sample = SampleMeans(sample_id, tries[0].unit, self._means(tries), tries)
            self._groups[task, ALL].append(sample)
            for label in slice_names(tries[0].slices):
                self._groups[task, records.encodable(label)].append(sample)
        self.tasks = [task for task in kind.tasks if (task, ALL) in self._groups]
        self.averaged = has_average(kind, self.tasks)

    def figures(self) -> dict[FigureId, Figure]:
        groups = [*self._groups, (AVERAGE, ALL)] if self.averaged else list(self._groups)
        found = {}
        for task, part in groups:
            strata = self._strata(task, part)
            held = [(_metrics(samples), samples) for samples in strata.values()]
            for metric in set().union(*(metrics for metrics, _ in held)):
                having = [samples for metrics, samples in held if metric in metrics]
                if len(having) == len(held) or self._is_derived(metric):
                    found[FigureId(task, part, metric)] = self._figure(having, metric)
        for task in self.tasks:
            lines = (line for sample in self._groups[task, ALL] for line in sample.tries)
            for metric, figure in calibration.figures(self.kind, lines):
                found[FigureId(task, ALL, metric)] = figure
        return dict(sorted(found.items()))

    def figure(self, figure_id: FigureId) -> Figure:
        return self._figure(self._strata(*figure_id[:2]).values(), figure_id.metric)

    def units(self, figure_id: FigureId) -> dict[str, float]:
        """What each independent unit adds to the figure."""
        strata, found = self.strata(figure_id), dict[str, float]()
        for key, means in strata.items():
            found |= {
                f"{key}{unit}": mean / len(means) / len(strata) for unit, mean in means.items()
            }
        return found

    def strata(self, figure_id: FigureId) -> dict[tuple[str, str], dict[str, float]]:
        """Each unit's value, in the groups whose means weigh the same in the figure."""
        name, found = figure_id.metric, {}
        for key, samples in sorted(self._strata(*figure_id[:2]).items()):
            values = [(str(s.unit), s.values[name]) for s in samples if name in s.values]
            found[key] = dict(zip(dict(values), unit_means(values), strict=True))
        return found

    def against(self, other: "CellScores", figure: FigureId) -> Paired | None:
        """None where some task has no sample in common."""
        name, metric = figure.metric, metric_of(self.kind, figure.metric)
        mine, theirs = (side._strata(figure.task, figure.slice) for side in (self, other))
        firsts, seconds, count, sign = [], [], 0, metric.sign
        gained, lost = list[str](), list[str]()
        for key, samples in mine.items():
            known = {s.sample_id: s.values[name] for s in theirs.get(key, ()) if name in s.values}
            shared = [s for s in samples if name in s.values and s.sample_id in known]
            if not shared and self._is_derived(name):
                continue
            if not shared:
                return None
            firsts.append(unit_means((s.unit, s.values[name]) for s in shared))
            seconds.append(unit_means((s.unit, known[s.sample_id]) for s in shared))
            count += len(shared)
            prefix = f"{key[0]}/" if figure.task == AVERAGE else ""
            for sample in shared:
                if abs(gap := sign * (sample.values[name] - known[sample.sample_id])) > 1e-12:
                    (gained if gap > 0 else lost).append(f"{prefix}{sample.sample_id}")
        if not count:
            return None
        pairs = zip(firsts, seconds, strict=True)
        size = count / len(firsts)
        gaps = [(a - b) * size / len(xs) for xs, ys in pairs for a, b in zip(xs, ys, strict=True)]
        first, second = (metric.scale * fmean([*map(fmean, side)]) for side in (firsts, seconds))
        difference = metric.difference(firsts, seconds)
        return Paired(first, second, difference, gaps, count, gained, lost)

    def _is_derived(self, metric: str) -> bool:
        """Such a metric leaves out a group in which nothing was rotated, or all was excluded."""
        return derived.source_of(metric, self.kind.headline) is not None

    def _strata(self, task: str, part: str) -> dict[tuple[str, str], list[SampleMeans]]:
        """The groups, by task and slice, whose means weigh the same in a figure."""
        tasks = tasks_behind(self.kind, task)
        if part == ALL and (name := self.kind.mean_over):
            keys = [
                key for key in self._groups if key[0] in tasks and key[1].startswith(f"{name}=")
            ]
        else:
            keys = [(name, part) for name in tasks]
        return {key: self._groups.get(key, []) for key in keys}

    def _figure(self, strata: Collection[list[SampleMeans]], name: str) -> Figure:
        units, count, faults = [], 0, Counter[str]()
        for samples in strata:
            values = [(s.unit, s.values[name]) for s in samples if name in s.values]
            units.append(unit_means(values))
            count += len(values)
            behind = [s for s in samples if name in s.values] if self._is_derived(name) else samples
            faults.update(fault for sample in behind for fault in sample.faults(name))
        estimate = (metric := metric_of(self.kind, name)).estimate(units)
        if name == derived.IMAGE_GAIN:
            sides = self.kind.headline, derived.NO_IMAGE + self.kind.headline
            seeing, blind = (
                [unit_means((s.unit, s.values[side]) for s in samples) for samples in strata]
                for side in sides
            )
            estimate = metric.difference(seeing, blind)
        return Figure(*estimate, count, *(faults[fault] for fault in FAULTS))

    def _means(self, tries: list[Scored]) -> dict[str, float]:
        if len(tries) == 1:
            return {**tries[0].metrics, self.kind.headline: tries[0].score}
        found = defaultdict(list)
        for line in tries:
            for metric, value in (line.metrics | {self.kind.headline: line.score}).items():
                found[metric].append(value)
        means = {metric: fmean(values) for metric, values in found.items()}
        if self.kind.passes:
            means |= _passes(found[self.kind.headline].count(1), len(tries))
        return means


def _passes(right: int, tries: int) -> Iterator[tuple[str, float]]:
    yield "pass@1", stats.pass_at(1, right, tries)
    yield f"pass@{tries}", stats.pass_at(tries, right, tries)
    yield f"pass^{tries}", stats.pass_all(tries, right, tries)


def _metrics(samples: list[SampleMeans]) -> set[str]:
    return set().union(*(sample.values for sample in samples))
