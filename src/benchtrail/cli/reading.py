"""The commands that read one version's results: trace and compare."""

from argparse import Namespace
from collections.abc import Iterator

from benchtrail.cli import output, results
from benchtrail.core.errors import BenchtrailError, counted, some
from benchtrail.core.records import Record
from benchtrail.core.text import columns, formatted
from benchtrail.results.compare import (
    Comparison,
    Difference,
    Regression,
    models,
    regressions,
    unshared,
)
from benchtrail.results.gap import Gap, Share
from benchtrail.results.numbers import ALL
from benchtrail.views.trace import Trace

IDS_SHOWN = 20
PARTS = {
    "only_one_side": "that only one side has",
    "replies_differ": "whose replies differ",
    "graded_differently": "whose same reply was graded differently",
}
KEY = """\
`ahead` is the leaderboard's own verdict. It goes by `corrected`, which allows for testing every two
of the benchmark's models; `p` is for this pair alone. `detectable` is the smallest gap that this
many samples would detect 80% of the time, and `n needed` is how many the observed gap would need.
A dash there means that the samples are too few or too alike to tell."""


def trace(given: Namespace) -> int:
    leaderboard = results.opened(given)
    entry = leaderboard.entry(given.benchmark, given.model)
    trace = Trace(leaderboard.snapshot, entry, given.task, given.metric, given.sample)
    if given.json:
        output.say_json(trace.record())
    else:
        output.say(*trace.lines())
    return 0


def compare(given: Namespace) -> int:
    if given.alpha is not None and not given.fail_on_regression:
        raise BenchtrailError("--alpha is the gate's threshold. Add --fail-on-regression.")
    leaderboard = results.opened(given)
    boards = (
        [leaderboard.board(given.benchmark)] if given.benchmark else leaderboard.boards.values()
    )
    pair = given.first, given.second
    found, worse = models(boards, *pair, given.metric), []
    if given.fail_on_regression:
        if leaderboard.warnings:
            raise results.cannot_gate()
        worse = list(regressions(boards, *pair, given.metric, given.alpha))
    if given.json:
        rows = [row._asdict() for row in found.comparisons]
        gaps, warnings = list(map(_record, found.gaps)), leaderboard.warnings + found.warnings
        record = vars(found) | {"comparisons": rows, "gaps": gaps, "warnings": warnings}
        gate = {"regressions": [each._asdict() for each in worse]}
        output.say_json(record | gate if given.fail_on_regression else record)
    else:
        _show(found, given)
        if given.fail_on_regression:
            output.say("", *([_regression(each, *pair) for each in worse] or ["No regression."]))
            if skipped := unshared(boards, *pair):
                output.say(f"Not tested, since only one of them ran it: {', '.join(skipped)}.")
    return int(bool(worse))


def _regression(found: Regression, first: str, second: str) -> str:
    return (
        f"Regression: on {found.benchmark}/{found.task}, {first} has {found.metric} "
        f"{found.first:.2f}, and {second} has {found.second:.2f} "
        f"(p = {formatted(found.p_value, '.2g')})."
    )


def _show(found: Comparison, given: Namespace) -> None:
    header = ["benchmark", "task", "slice", "metric", given.first, given.second, "difference"]
    header += ["95% interval", "p", "corrected", "ahead", "n", "detectable", "n needed"]
    output.say(*columns(header, list(map(_row, found.comparisons))), "", KEY)
    for row in (row for row in found.comparisons if row.note and row.slice == ALL):
        output.say(f"Note: {row.benchmark}/{row.task}, {row.metric}: {row.note}")
    for gap in found.gaps:
        output.say("", *_gap(gap, given.first, given.second))
    output.say(*(f"Warning: {warning}" for warning in found.warnings))


def _row(row: Difference) -> list[str]:
    return [
        *(row.benchmark, row.task, row.slice, row.metric),
        *(formatted(row.first), formatted(row.second), formatted(row.difference, "+.2f")),
        f"({formatted(row.ci_low, '+.1f')} to {formatted(row.ci_high, '+.1f')})",
        *(formatted(row.p_value, ".2g"), formatted(row.p_corrected, ".2g")),
        "–" if row.p_corrected is None else row.ahead or "neither",
        *(str(row.n), formatted(row.detectable_gap, ".1f"), formatted(row.samples_needed, ",")),
    ]


def _record(gap: Gap) -> Record:
    return {k: v._asdict() if isinstance(v, Share) else v for k, v in gap._asdict().items()}


def _gap(gap: Gap, first: str, second: str) -> Iterator[str]:
    yield (
        f"{gap.benchmark}/{gap.task}: {first} has {gap.first:.2f} by {gap.graded_by[0]}, and "
        f"{second} has {gap.second:.2f} by {gap.graded_by[1]}."
    )
    yield f"  {gap.first - gap.second:+z7.2f} in all"
    for name, words in PARTS.items():
        points, samples = getattr(gap, name)
        listed = f": {some(samples, IDS_SHOWN)}" if samples else ""
        yield f"  {points:+z7.2f} from {counted(len(samples), 'sample')} {words}{listed}"
