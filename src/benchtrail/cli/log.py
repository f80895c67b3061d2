"""benchtrail log"""

from argparse import Namespace
from collections import defaultdict

from benchtrail.cli import output
from benchtrail.core import git
from benchtrail.core.errors import BenchtrailError, counted, some, warn
from benchtrail.core.records import finite
from benchtrail.core.text import columns, formatted
from benchtrail.results.leaderboard import check_name
from benchtrail.results.log import Log, Version

HEADER = ("commit", "date", "value", "change", "gained", "lost", "p", "cause")


def log(given: Namespace) -> int:
    git.check_repository(given.workspace.root)
    past = Log(given.benchmark, given.model, given.metric)
    versions = list(past.committed(given.workspace))
    if past.unreadable:
        warn(f"the results in {some(past.unreadable, 5)} cannot be read, and are left out.")
    if not past.seen:
        raise BenchtrailError("No commit has results yet. Run `dvc repro`, and commit them.")
    if given.benchmark:
        check_name("benchmark", given.benchmark, {benchmark for benchmark, _ in past.seen})
    if given.model:
        check_name("model", given.model, {m for b, m in past.seen if b == given.benchmark})
    if not versions:
        raise BenchtrailError(f"No version has the metric '{given.metric}'. See summary.csv.")
    if git.answer(given.workspace.root, "rev-parse", "--is-shallow-repository") == "true":
        warn("this clone is shallow. `git fetch --unshallow` gets the earlier versions.")
    if given.json:
        bounds = ("ci_low", "ci_high")
        rows = [vars(v) | {name: finite(getattr(v, name)) for name in bounds} for v in versions]
        output.say_json({"versions": rows})
        return 0
    numbers = defaultdict(list)
    for version in versions:
        numbers[version.benchmark, version.task, version.model, version.metric].append(version)
    for at, ((benchmark, task, model, metric), own) in enumerate(numbers.items()):
        moved = [_row(version) for version in own if version.change != 0 or version.causes]
        output.say(*[""] * (at > 0), f"{benchmark}/{model}, {task}, {metric}")
        output.say(*columns(HEADER, moved, "  "))
        if same := len(own) - len(moved):
            output.say(f"  Nothing about it changed in {counted(same, 'other version')}.")
    return 0


def _row(version: Version) -> list[str]:
    cause = f"{', '.join(version.causes)}: {'; '.join(version.reasons)}" if version.causes else ""
    return [
        *(version.commit[:8], version.date[:10], formatted(version.value)),
        *(
            formatted(version.change, "+.2f"),
            formatted(version.gained, "d"),
            formatted(version.lost, "d"),
        ),
        *(formatted(version.p_value, ".2g"), cause or "first result"),
    ]
