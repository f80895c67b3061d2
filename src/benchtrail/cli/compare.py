"""benchtrail compare"""

from argparse import Namespace
from collections.abc import Iterator

from benchtrail.cli import output, results
from benchtrail.errors import counted, some
from benchtrail.explain import compare
from benchtrail.records import Record
from benchtrail.report.cells import by_benchmark, check_name
from benchtrail.report.figure import ALL
from benchtrail.text import number

IDS_SHOWN = 20
PARTS = {
    "only_one_side": "that only one side has",
    "replies_differ": "whose replies differ",
    "graded_differently": "whose same reply was graded differently",
}
KEY = """\
Each p-value is for its own row, uncorrected. `detectable` is the smallest gap that this many
samples would detect 80% of the time, and `n needed` is how many the observed gap would need.
A dash means that the samples are too few or too alike to tell."""


def main(given: Namespace) -> int:
    cells = results.cells_at(given.workspace, given.rev)
    if given.benchmark:
        check_name("benchmark", given.benchmark, by_benchmark(cells))
        cells = by_benchmark(cells)[given.benchmark]
    found = compare.models(cells, given.first, given.second, given.metric)
    if given.json:
        output.say_json(found)
        return 0
    names = ("benchmark", "task", "slice", "metric")
    rows = [
        [
            *(row[name] for name in names),
            *(number(row["first"]), number(row["second"]), number(row["difference"], "+.2f")),
            f"({number(row['ci_low'], '+.1f')} to {number(row['ci_high'], '+.1f')})",
            *(number(row["p_value"], ".2g"), str(row["n"])),
            *(number(row["detectable_gap"], ".1f"), number(row["samples_needed"], ",")),
        ]
        for row in found["comparisons"]
    ]
    header = [*names, given.first, given.second, "difference", "95% interval", "p", "n"]
    header += ["detectable", "n needed"]
    output.say(*output.table(header, rows), "", KEY)
    for row in (row for row in found["comparisons"] if row["note"] and row["slice"] == ALL):
        output.say(f"Note: {row['benchmark']}/{row['task']}, {row['metric']}: {row['note']}")
    for split in found["gaps"]:
        output.say("", *_gap(split, given.first, given.second))
    output.say(*(f"Warning: {warning}" for warning in found["warnings"]))
    return 0


def _gap(split: Record, first: str, second: str) -> Iterator[str]:
    values, metrics = (split["first"], split["second"]), split["graded_by"]
    yield (
        f"{split['benchmark']}/{split['task']}: {first} has {values[0]:.2f} by {metrics[0]}, and "
        f"{second} has {values[1]:.2f} by {metrics[1]}."
    )
    yield f"  {values[0] - values[1]:+z7.2f} in all"
    for name, words in PARTS.items():
        points, samples = split[name]["points"], split[name]["samples"]
        listed = f": {some(samples, IDS_SHOWN)}" if samples else ""
        yield f"  {points:+z7.2f} from {counted(len(samples), 'sample')} {words}{listed}"
