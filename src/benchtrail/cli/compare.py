"""benchtrail compare"""

from argparse import Namespace

from benchtrail.cli import output, results
from benchtrail.explain import compare
from benchtrail.report.cells import by_benchmark, check_name
from benchtrail.report.scores import ALL
from benchtrail.text import number

KEY = """\
Each p-value is for its own row, uncorrected. `detectable` is the smallest gap that this many
samples would detect 80% of the time, and `n needed` is how many the observed gap would need."""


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
    output.say(*(f"Warning: {warning}" for warning in found["warnings"]))
    return 0
