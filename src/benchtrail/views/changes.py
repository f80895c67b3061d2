"""A diff in words: for a terminal, in Markdown and as JSON. The page shares the words."""

import dataclasses
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.core.errors import counted, some
from benchtrail.core.records import Record
from benchtrail.core.text import columns, formatted, markdown
from benchtrail.results.diff import Change, Diff, Unpaired
from benchtrail.results.numbers import ALL
from benchtrail.views.markdown import row

IDS_SHOWN = 10
HEADER = ("task", "slice", "metric", "old", "new", "change", "gained", "lost", "p")
WAYS = ("gained", "lost", "entered", "left")


class Group(NamedTuple):
    """The changes in one entry."""

    title: str
    reasons: list[str]
    rows: list[list[str]]
    samples: list[str]


def title(diff: Diff) -> str:
    return f"{diff.old.snapshot.name} → {diff.new.snapshot.name}"


def headline(diff: Diff) -> str:
    said = [f"{counted(len(diff.changes), 'number')} moved" if diff.changes else "no number moved"]
    for verb, listed in (("added", diff.added), ("removed", diff.removed)):
        if count := sum(len(each.number_ids) for each in listed):
            said.append(f"{count:,} {verb}")
    return ", ".join(said)


def unpaired(diff: Diff) -> dict[str, list[str]]:
    found = {"Added": diff.added, "Removed": diff.removed}
    return {heading: list(map(_unpaired, items)) for heading, items in found.items() if items}


def remarks(diff: Diff) -> dict[str, list[str]]:
    found = {
        "Unchanged, although their inputs changed": list(map(_unchanged, diff.unchanged)),
        "Baselines that moved": diff.baselines,
    }
    return {heading: items for heading, items in found.items() if items}


def _lists(diff: Diff) -> dict[str, list[str]]:
    return unpaired(diff) | remarks(diff) | ({"Warnings": diff.warnings} if diff.warnings else {})


def for_terminal(diff: Diff, slices: bool) -> Iterator[str]:
    yield f"{title(diff)}: {headline(diff)}"
    groups = list(_groups(diff.changes, slices))
    if unlisted := len(diff.changes) - sum(len(group.rows) for group in groups):
        yield f"Slices, which --all lists, are {unlisted:,} of them."
    for group in groups:
        yield from ("", group.title, *(f"  why, in {reason}" for reason in group.reasons))
        yield from columns(HEADER, group.rows, "  ")
        yield from (f"  {line}" for line in group.samples)
    for heading, items in _lists(diff).items():
        yield from ("", f"{heading}:", *(f"  {item}" for item in items))


def as_markdown(diff: Diff, slices: bool) -> Iterator[str]:
    yield f"## {markdown(title(diff))}: {headline(diff)}"
    for group in _groups(diff.changes, slices):
        yield from ("", f"### {markdown(group.title)}", "")
        yield from (f"- Why, in {markdown(reason)}" for reason in group.reasons)
        yield from ("", row(HEADER), row([":--"] * 3 + ["--:"] * 6))
        yield from (row(map(markdown, cells)) for cells in group.rows)
        yield from ("", *(f"- {markdown(line)}" for line in group.samples))
    for heading, items in _lists(diff).items():
        yield from ("", f"### {heading}", "", *(f"- {markdown(item)}" for item in items))


def as_json(diff: Diff) -> Record:
    found: Record = {"old": diff.old.snapshot.name, "new": diff.new.snapshot.name}
    found["changes"] = list(map(_record, diff.changes))
    found["unchanged"] = list(map(_record, diff.unchanged))
    for name, listed in (("added", diff.added), ("removed", diff.removed)):
        found[name], found[f"{name}_numbers"] = [], []
        for each in listed:
            cell = {"benchmark": each.entry.benchmark, "model": each.entry.model}
            found[name] += [cell] if each.is_whole else []
            for number_id in each.number_ids:
                value = round(each.entry.numbers[number_id].value, 4)
                found[f"{name}_numbers"].append(cell | number_id._asdict() | {"value": value})
    return found | {
        "baselines": diff.baselines,
        "warnings": diff.warnings,
        "reliable": diff.is_reliable,
    }


def _record(change: Change) -> Record:
    names = (field.name for field in dataclasses.fields(change) if field.name != "moves")
    return {name: getattr(change, name) for name in names} | {w: change.samples(w) for w in WAYS}


def _groups(changes: list[Change], slices: bool) -> Iterator[Group]:
    for name, found in groupby(changes, key=lambda c: f"{c.benchmark}/{c.model}"):
        own = list(found)
        whole = [change for change in own if change.slice == ALL]
        tasks = dict.fromkeys(c.task for c in own if c.task != AVERAGE) or {AVERAGE: None}
        said = {t: dict.fromkeys(w for c in own if c.task == t for w in c.reasons) for t in tasks}
        reasons = [f"{task}: {'; '.join(words)}" for task, words in said.items() if words]
        shown = own if slices or not whole else whole
        samples = [
            f"{change.task}, {_metric(change)}, {way}: {some(ids, IDS_SHOWN)}"
            for change in shown
            for way in WAYS
            if (ids := change.samples(way)) and (change.slice == ALL or not whole)
        ]
        causes = ", ".join(dict.fromkeys(cause for change in own for cause in change.causes))
        yield Group(f"{name} (cause: {causes or 'unknown'})", reasons, [*map(_row, shown)], samples)


def _metric(change: Change) -> str:
    return change.metric if change.slice == ALL else f"{change.slice}, {change.metric}"


def _row(change: Change) -> list[str]:
    gap = change.new - change.old
    form = ".4f" if abs(gap) < 0.005 else ".2f"
    counts = ["–" if change.moves is None else str(len(change.samples(way))) for way in WAYS[:2]]
    numbers = format(change.old, form), format(change.new, form), format(gap, f"+{form}")
    return [*change.number_id, *numbers, *counts, formatted(change.p_value, ".2g")]


def _unchanged(change: Change) -> str:
    gained, lost = (len(change.samples(way)) for way in WAYS[:2])
    counts = f" ({gained} gained, {lost} lost)" if gained or lost else ""
    number = f"{change.benchmark}/{change.model}, {change.task}, {change.metric} {change.new:.2f}"
    return f"{number}: {'; '.join(change.reasons)}{counts}"


def _unpaired(own: Unpaired) -> str:
    """A whole entry by the numbers that rank it, and else by those of whole tasks."""
    entry, number_ids, reasons = own
    whole = [w for w in number_ids if w.slice == ALL]
    shown = [w for w in whole if entry.leads(w.metric)] if own.is_whole else whole
    has_tasks = len({w.task for w in entry.numbers}) > 1
    said = []
    for w in shown or number_ids:
        place = [w.task] * has_tasks + [w.slice] * (w.slice != ALL)
        said.append(" ".join([*place, w.metric, f"{entry.numbers[w].value:z.2f}"]))
    label = f" ({entry.label})" if entry.label != entry.model else ""
    why = f" ({some(reasons, IDS_SHOWN)})" if reasons else ""
    return f"{entry.name}{label}: {some(said, IDS_SHOWN)}{why}"
