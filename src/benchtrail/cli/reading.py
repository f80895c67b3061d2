"""The commands that read one version's results: trace and compare."""

from argparse import Namespace
from collections.abc import Iterator

from benchtrail.cli import output, results
from benchtrail.core.errors import counted, some
from benchtrail.core.records import Record
from benchtrail.core.text import columns, formatted
from benchtrail.results.compare import Difference, models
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
    leaderboard = results.opened(given)
    boards = (
        [leaderboard.board(given.benchmark)] if given.benchmark else leaderboard.boards.values()
    )
    found = models(boards, given.first, given.second, given.metric)
    if given.json:
        rows = [row._asdict() for row in found.comparisons]
        gaps, warnings = list(map(_record, found.gaps)), leaderboard.warnings + found.warnings
        output.say_json(vars(found) | {"comparisons": rows, "gaps": gaps, "warnings": warnings})
        return 0
    header = ["benchmark", "task", "slice", "metric", given.first, given.second, "difference"]
    header += ["95% interval", "p", "corrected", "ahead", "n", "detectable", "n needed"]
    output.say(*columns(header, list(map(_row, found.comparisons))), "", KEY)
    for row in (row for row in found.comparisons if row.note and row.slice == ALL):
        output.say(f"Note: {row.benchmark}/{row.task}, {row.metric}: {row.note}")
    for gap in found.gaps:
        output.say("", *_gap(gap, given.first, given.second))
    output.say(*(f"Warning: {warning}" for warning in found.warnings))
    return 0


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
