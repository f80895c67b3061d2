"""benchtrail diff"""

import dataclasses
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchtrail import files
from benchtrail.cli import output, results
from benchtrail.errors import BenchtrailError
from benchtrail.explain import diff, phrasing
from benchtrail.history import conflicts
from benchtrail.provenance import snapshot
from benchtrail.report.leaderboard import row
from benchtrail.text import markdown


def main(given: Namespace) -> int:
    if isinstance(given.html, Path) and snapshot.is_revision(given.workspace, given.html.name):
        raise BenchtrailError(
            f"--html would write to '{given.html.name}'. Put it after the revisions."
        )
    if not given.new:
        conflicts.check(given.workspace)
    old, new = (snapshot.at(given.workspace, rev) for rev in (given.old, given.new))
    publish = bool(given.html or given.markdown) and results.withholds(new, given.workspace)
    found = diff.between(old, new, publish)
    if not given.new and (warning := results.edits_not_run(given.workspace)):
        found.warnings.append(warning)
        found.reliable = False
    if given.json:
        output.say_json(dataclasses.asdict(found))
    elif given.html:
        from benchtrail.page import html

        page = html.of_diff(found, old, new, publish)
        if given.html == "-":
            output.emit(page)
        else:
            files.write(given.html, page)
            output.say(f"Wrote {given.html}")
    else:
        output.say(*(_markdown if given.markdown else _terminal)(found, given.all))
    if given.fail_on_regression and not found.reliable:
        raise BenchtrailError(
            "A regression cannot be ruled out, since the numbers are out of date."
        )
    return int(
        given.fail_on_regression and any(c.is_regression(given.alpha) for c in found.changes)
    )


def _terminal(found: diff.Diff, slices: bool) -> Iterator[str]:
    yield f"{found.old} → {found.new}: {phrasing.headline(found)}"
    groups = list(phrasing.groups(found.changes, slices))
    if unlisted := len(found.changes) - sum(len(group.rows) for group in groups):
        yield f"Slices, which --all lists, are {unlisted:,} of them."
    for group in groups:
        yield from ("", group.title, *(f"  why, in {reason}" for reason in group.reasons))
        yield from output.table(phrasing.HEADER, group.rows, "  ")
        yield from (f"  {line}" for line in group.samples)
    for title, items in phrasing.lists(found).items():
        yield from ("", f"{title}:", *(f"  {item}" for item in items))


def _markdown(found: diff.Diff, slices: bool) -> Iterator[str]:
    yield f"## {markdown(found.old)} → {markdown(found.new)}: {phrasing.headline(found)}"
    for group in phrasing.groups(found.changes, slices):
        yield from ("", f"### {markdown(group.title)}", "")
        yield from (f"- Why, in {markdown(reason)}" for reason in group.reasons)
        yield from ("", row(phrasing.HEADER), row([":--"] * 3 + ["--:"] * 6))
        yield from (row(map(markdown, cells)) for cells in group.rows)
        yield from ("", *(f"- {markdown(line)}" for line in group.samples))
    for title, items in phrasing.lists(found).items():
        yield from ("", f"### {title}", "", *(f"- {markdown(item)}" for item in items))
