"""`report.reported`: a table of scores that others have published."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec.structs import replace

from benchtrail.benchmarks import registry, sheets
from benchtrail.benchmarks.base import AVERAGE, Benchmark, metric_of, metrics_of
from benchtrail.benchmarks.metrics import Metric
from benchtrail.core.errors import BenchtrailError, suggest
from benchtrail.core.records import Stored
from benchtrail.data.rows import Row

NEEDED = ("benchmark", "model", "metric", "value", "source")
OPTIONAL = ("task", "slice", "setting")
NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,2})?) ?(%?)", re.IGNORECASE)
# What papers report of repeats and controls, whether or not this config asks for those.
OF_THE_HEADLINE = ("majority_", "circular_", "no_image_", "corrected_")


class ReportedNumber(Stored):
    """In the unit that benchtrail publishes: a share is a percentage."""

    benchmark: str
    task: str
    model: str
    metric: str
    value: float
    source: str
    slice: str = "all"
    setting: str = ""

    @property
    def origin(self) -> str:
        return f"{self.source} ({self.setting})" if self.setting else self.source


def read(path: Path, shown: str, benchmarks: Mapping[str, Benchmark]) -> list[ReportedNumber]:
    """Those of the config's benchmarks, under their ids. Sorting the file changes nothing."""
    table = _Table(benchmarks)
    numbers = sheets.read(path, shown, NEEDED, table.number)
    table.check_unit()
    found = {
        repr(own): own
        for number in numbers
        for own in (replace(number, benchmark=id_) for id_ in table.ids(number.benchmark))
    }
    return [found[key] for key in sorted(found)]


class _Table:
    def __init__(self, benchmarks: Mapping[str, Benchmark]) -> None:
        self._benchmarks = benchmarks
        self._names = [*benchmarks, *(name for name in registry.names() if name != "custom")]
        self._first: dict[str, tuple[float, Row]] = {}  # by all but the value
        self._shares = defaultdict[str, list[tuple[float, Row]]](list)  # by benchmark

    def ids(self, name: str) -> list[str]:
        """A row names an id or else a type, so that one file can serve many configs."""
        if name in self._benchmarks:
            return [name]
        return [id_ for id_, kind in self._benchmarks.items() if kind.settings.type == name]

    def number(self, row: Row) -> ReportedNumber:
        _check_columns(row)
        name, kind = self._benchmark(row)
        metric = _metric(row, kind)
        declared = metric_of(kind, metric)
        number = ReportedNumber(
            name,
            _task(row, kind),
            _words(row, "model"),
            metric,
            _value(row, declared),
            _words(row, "source"),
            _slice(row),
            _words(row, "setting", ""),
        )
        value, first = self._first.setdefault(repr(replace(number, value=0)), (number.value, row))
        if value != number.value:
            raise row.fault(
                f"{first.place} gives {value:g} for the same score. Keep one row, or tell them "
                "apart under `setting`."
            )
        if declared.scale == 100:
            self._shares[name].append((number.value, row))
        return number

    def check_unit(self) -> None:
        """On a hard benchmark, 0.6 may well be a percentage, but then others are larger."""
        for name, shares in self._shares.items():
            if max(value for value, _ in shares) > 1:
                continue
            for value, row in shares:
                if 0 < value < 1 and "%" not in row.text("value"):
                    raise BenchtrailError(
                        f"{row.place}: no score on {name} is over 1, so {value:g} may be a "
                        f"fraction. Scores are percentages: write {100 * value:g}, or {value:g}%."
                    )

    def _benchmark(self, row: Row) -> tuple[str, type[Benchmark]]:
        name = _one_of(row, "benchmark", self._names)
        if ids := self.ids(name):
            return name, type(self._benchmarks[ids[0]])
        return name, registry.benchmark_type(name)


def _check_columns(row: Row) -> None:
    """Without its `slice`, a row would pass for the whole task's score."""
    lacking = [column for column in OPTIONAL if not row.header(column)]
    for header in row.values:
        for meant in difflib.get_close_matches(header, lacking, n=1, cutoff=0.8):
            raise row.fault(f"the column '{header}' would be ignored. Call it '{meant}'.")


def _words(row: Row, column: str, default: str | None = None) -> str:
    return " ".join(sheets.text(row, column, default).split())


def _one_of(row: Row, column: str, known: Collection[str]) -> str:
    """In any case of letters."""
    written = _words(row, column)
    alike = [name for name in known if name.casefold() == written.casefold()]
    if not alike:
        raise row.fault(f"there is no {column} '{written}'. {suggest(written, {*known})}")
    return written if written in alike else alike[0]


def _task(row: Row, kind: type[Benchmark]) -> str:
    """It may be left out where there is only one."""
    tasks = [*kind.tasks, AVERAGE] if kind.averaged else list(kind.tasks)
    return _one_of(row, "task", tasks) if row.has("task") or tasks[1:] else tasks[0]


def _metric(row: Row, kind: type[Benchmark]) -> str:
    k = "".join(re.findall("[0-9]", _words(row, "metric"))).lstrip("0") or "5"
    derived = (f"pass@{k}", f"pass^{k}", *(prefix + kind.headline for prefix in OF_THE_HEADLINE))
    return _one_of(row, "metric", [*sorted(metrics_of(kind)), *derived])


def _slice(row: Row) -> str:
    written = _words(row, "slice", "") or "all"
    name, _, label = (part.strip() for part in written.partition("="))
    if written != "all" and not (name and label):
        raise row.fault(
            f"'{written}' is no slice. Write it as summary.csv does, such as level=3, or leave it "
            "empty for the whole task."
        )
    return f"{name}={label}" if label else written


def _value(row: Row, metric: Metric) -> float:
    written = unicodedata.normalize("NFKC", _words(row, "value")).replace("−", "-")
    if not (found := NUMBER.fullmatch(written)):
        raise row.fault(f"the value {written[:40]!r} is no number. Write one such as 64.6.")
    if metric.scale != 100 and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", found[1]):
        raise row.fault(f"the comma in {written} may mark decimals or thousands. Use a point.")
    if metric.scale != 100 and found[2]:
        raise row.fault(f"{metric.title} is no percentage. Write it without %.")
    value = float(found[1].replace(",", "."))
    is_share = metric.scale == 100 and not metric.range
    if not metric.allows(value / metric.scale) or (is_share and not 0 <= value <= 100):
        unit = " Write a percentage, from 0 to 100." if metric.scale == 100 else " Correct it."
        raise row.fault(f"{written} is out of the range of {metric.title}.{unit}")
    return value
