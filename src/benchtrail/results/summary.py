"""summary.csv: a line for each number, with what it came from. Git keeps it, so it also gives the
numbers to a reader who has no scores."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchtrail.core import layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.text import csv_text
from benchtrail.results.entry import Entry
from benchtrail.results.numbers import Number, NumberId

DECIMALS = 4


class Line(NamedTuple):
    benchmark: str
    task: str
    slice: str
    model: str
    metric: str
    value: float
    ci_low: float
    ci_high: float
    n: int
    unparsed: int
    truncated: int
    failed: int
    data: str
    protocol: str
    receipt: str

    def rounded(self) -> "Line":
        value, low, high = (round(end, DECIMALS) for end in (self.value, self.ci_low, self.ci_high))
        return self._replace(value=value, ci_low=low, ci_high=high)


Published = dict[tuple[str, str], dict[NumberId, Number]]  # by an entry's name and its digest


def lines(entries: Iterable[Entry]) -> Iterator[Line]:
    for entry in entries:
        origins: dict[tuple[str, object], tuple[str, str]] = {}  # slices and metrics share these
        for number_id, number in entry.numbers.items():
            task, part, metric = number_id
            if (key := (task, entry.derivation_of(metric))) not in origins:
                origins[key] = entry.data(task), records.encodable(entry.protocol(number_id))
            which = entry.benchmark, task, part, entry.model, metric
            yield Line._make((*which, *number, *origins[key], entry.digest))


def encode(found: Iterable[Line]) -> bytes:
    return records.utf8(csv_text(Line._fields, sorted(found), DECIMALS))


def decode(content: bytes) -> Published:
    found: Published = defaultdict(dict)
    try:
        _, *rows = csv.reader(io.StringIO(content.decode(errors="replace"), newline=""))
        for benchmark, task, part, model, metric, *cells, _, _, digest in rows:
            value, low, high = map(float, cells[:3])
            if not math.isfinite(value):
                raise ValueError(value)
            # A `'` keeps a spreadsheet from running a text.
            number_id = NumberId(*(text.removeprefix("'") for text in (task, part, metric)))
            number = Number(value, low, high, *map(int, cells[3:]))
            found[f"{benchmark}/{model}", digest][number_id] = number
    except (ValueError, TypeError, csv.Error):
        problem = f"{layout.SUMMARY} is damaged. Run the workflow, which writes it again."
        raise BenchtrailError(problem) from None
    return dict(found)
