"""A diff as the auditor's page shows it: each moved number, and the samples that moved it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from benchtrail import git
from benchtrail.benchmarks.base import AVERAGE
from benchtrail.benchmarks.reading import visible
from benchtrail.data.release import SampleKey
from benchtrail.explain.diff import Change, Diff
from benchtrail.inference.replies import Response
from benchtrail.provenance import dag
from benchtrail.provenance.snapshot import Revision, Snapshot, Unavailable
from benchtrail.report import finished
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL
from benchtrail.text import tail

MOST_SAMPLES, MOST_IN_ALL, LONGEST_TEXT = 40, 1000, 1200  # of a cell; of the page; characters


class Side(NamedTuple):
    name: str
    commit: str = ""
    date: str = ""
    subject: str = ""


class Texts(NamedTuple):
    question: str
    reference: str
    reply: str


@dataclass
class Moved:
    anchor: str
    task: str
    sample_id: str
    is_gain: bool
    old: Texts | None = None
    new: Texts | None = None


@dataclass
class Section:
    benchmark: str
    model: str
    changes: list[Change]
    samples: dict[SampleKey, Moved] = field(default_factory=dict)
    more: int = 0  # samples that are not shown

    @property
    def anchor(self) -> str:
        return f"{self.benchmark}/{self.model}"

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(kind for change in self.changes for kind in change.causes))

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(words for change in self.changes for words in change.reasons))

    def behind(self, change: Change) -> list[Moved]:
        return [self.samples[which] for which, _ in _samples(change) if which in self.samples]


def side(snapshot: Snapshot) -> Side:
    if not isinstance(snapshot, Revision):
        return Side(snapshot.name)
    said = git.answer(snapshot.workspace.root, "log", "-1", "--format=%h%n%cs%n%s", snapshot.commit)
    return Side(snapshot.name, *said.split("\n", 2))


def sections(diff: Diff, old: Snapshot, new: Snapshot, publish: bool) -> list[Section]:
    by_cell, room = defaultdict(list), MOST_IN_ALL
    for change in diff.changes:
        by_cell[change.benchmark, change.model].append(change)
    before, after = ({(c.benchmark, c.model): c for c in finished.published(s)} for s in (old, new))
    found = [Section(*name, changes) for name, changes in by_cell.items()]
    for section in found:
        whole = sorted((c for c in section.changes if c.slice == ALL), key=lambda c: not c.leading)
        moved: dict[SampleKey, bool] = {}
        for which, is_gain in (pair for change in whole for pair in _samples(change)):
            moved.setdefault(which, is_gain)
        for which in list(moved)[: min(MOST_SAMPLES, room)]:
            section.samples[which] = Moved("/".join([section.anchor, *which]), *which, moved[which])
        section.more, room = len(moved) - len(section.samples), room - len(section.samples)
        name = section.benchmark, section.model
        if section.samples and not publish and after[name].steps:
            olds, news = _texts(before[name]), _texts(after[name])
            for which, sample in section.samples.items():
                sample.old, sample.new = olds.get(which), news.get(which)
    return found


def _samples(change: Change) -> Iterator[tuple[SampleKey, bool]]:
    """Each with whether it was gained. Losses come first."""
    for names, is_gain in ((change.lost, False), (change.gained, True)):
        for name in map(str, names):
            task, _, own = (
                name.partition("/") if change.task == AVERAGE else (change.task, "", name)
            )
            yield (task, own), is_gain


def _texts(cell: Cell) -> dict[SampleKey, Texts]:
    with suppress(Unavailable):
        replies = defaultdict(list)
        for line in cell.lines(dag.INFER, Response):
            said = visible(line.reply.response) if line.error is None else "(the request failed)"
            replies[line.task, line.sample_id].append(tail(said, LONGEST_TEXT))
        notes = {which: f" ({erratum.words})" for which, erratum in cell.errata().items()}
        return {
            (which[0], str(which[1])): Texts(
                tail(sample.fields.get("question", ""), LONGEST_TEXT),
                tail(f"{sample.answer}{notes.get(which, '')}", LONGEST_TEXT),
                "\n\n".join(replies[which]),
            )
            for which, sample in cell.samples().items()
        }
    return {}
