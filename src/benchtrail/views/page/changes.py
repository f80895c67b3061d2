"""A diff as the auditor's page shows it: each moved number, and the samples that moved it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

from markupsafe import Markup

from benchtrail.benchmarks.reading import visible
from benchtrail.core import git
from benchtrail.core.text import formatted, tail
from benchtrail.data.release import SampleKey, slice_names
from benchtrail.provenance.snapshot import Revision, Snapshot, Unavailable
from benchtrail.results.cell import Cell
from benchtrail.results.diff import Change, Diff, Unpaired
from benchtrail.results.entry import Entry, Move, Part
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.rows import Row
from benchtrail.views import changes
from benchtrail.views.page import documents

SAMPLES_IN_ALL = 1000  # which the entries share
LEAST_SAMPLES, LONGEST_TEXT = 20, 1200  # of an entry; characters
TONES = {"gained": "right", "lost": "wrong", "entered": "partial", "left": "partial"}


class Side(NamedTuple):
    name: str
    commit: str = ""
    date: str = ""
    subject: str = ""


class Link(NamedTuple):
    name: str
    way: str
    anchor: str


@dataclass
class Moved:
    """A sample, with the replies that one metric or several rest on."""

    anchor: str
    move: Move
    ways: dict[str, str] = field(default_factory=dict)  # by the metric's title
    old: dict[str, str] = field(default_factory=dict)  # texts, by their title
    new: dict[str, str] = field(default_factory=dict)


class Titles:
    """An entry and its numbers, as the site names them."""

    def __init__(self, leaderboard: Leaderboard, entry: Entry) -> None:
        self.entry, self.model, self._boards = entry, entry.label, leaderboard.boards
        self.benchmark = self._board(entry)

    def number(self, number_id: NumberId) -> str:
        task, part, metric = number_id
        names = self.entry.kind.names if isinstance(self.entry, Cell) else {}
        found = [self._task(self.entry, task)]
        if part != ALL:
            name, _, label = part.partition("=")
            kind = names.get(name, name.rpartition(".")[2].replace("_", " "))
            found.append(f"{kind}: {names.get(label, label)}")
        return ", ".join(filter(None, [*found, self.entry.metric(metric).title]))

    def sample(self, move: Move, number_id: NumberId | None = None) -> str:
        """Its id, after whatever the title of the number does not say."""
        cell, (task, sample_id) = _part(move).cell, move.key
        place = [self._board(cell)] if cell.benchmark != self.entry.benchmark else []
        if place or not number_id or number_id.task != task:
            place.append(self._task(cell, task))
        return " · ".join(filter(None, [*place, str(sample_id)]))

    def _board(self, entry: Entry) -> str:
        board = self._boards.get(entry.benchmark)
        return board.title if board else entry.benchmark

    @staticmethod
    def _task(entry: Entry, task: str) -> str:
        if not isinstance(entry, Cell) or len(entry.kind.tasks) == 1:
            return ""
        return entry.kind.names.get(task, task.replace("_", " "))


class Section:
    """The changes in one entry."""

    def __init__(self, titles: Titles, own: list[Change], most: int) -> None:
        self.titles, self.changes, self.anchor = titles, own, titles.entry.name
        self.causes = list(dict.fromkeys(chain(*(change.causes for change in own))))
        self.reasons = list(dict.fromkeys(chain(*(change.reasons for change in own))))
        self.samples: dict[str, Moved] = {}
        # Each number gets its turn, so that each leads to some of its samples.
        first = sorted(own, key=lambda change: (change.slice != ALL, not change.leading))
        turns = chain(*zip_longest(*(sorted(c.moves or (), key=_losses_first) for c in first)))
        moved = set()
        for move in filter(None, turns):
            anchor = self._anchor(move)
            moved.add(_sample(move))
            if anchor in self.samples or len(self.samples) < most:
                part = _part(move)
                sample = self.samples.setdefault(anchor, Moved(anchor, move))
                sample.ways[part.cell.metric(part.number_id.metric).title] = move.way
        self.count = len(moved)
        self.more = len(moved - {_sample(shown.move) for shown in self.samples.values()})
        for sample in self.samples.values():
            with suppress(Unavailable):
                _, key, old, new, _ = sample.move
                sample.old, sample.new = _texts(old, key), _texts(new, key)
        for move in (sample.move for sample in self.samples.values()):
            for part in filter(None, (move.old, move.new)):
                part.cell.trail.release()

    def behind(self, change: Change) -> tuple[list[Link], dict[str, list[str]]]:
        """Links to those of its samples that the page shows, and the others' names by their way."""
        links, others = [], defaultdict(list)
        for move in sorted(change.moves or (), key=_losses_first):
            name = self.titles.sample(move, change.number_id)
            if (anchor := self._anchor(move)) in self.samples:
                links.append(Link(name, move.way, anchor))
            else:
                others[move.way].append(name)
        return links, others

    def _anchor(self, move: Move) -> str:
        """The scorer's own metrics rest on the same replies, and share one."""
        cell, (_, _, metric), _ = _part(move)
        place = [] if cell.name == self.anchor else [cell.benchmark]
        derived = [metric] if cell.derivation_of(metric) else []
        return "/".join(map(str, [self.anchor, *place, *move.key, *derived]))


def document(diff: Diff) -> bytes:
    """One file, with the page's styles inside, so that it can be attached anywhere."""
    by_entry = groupby(diff.changes, key=lambda change: (change.benchmark, change.model))
    groups = {diff.new.entry(*name): list(own) for name, own in by_entry}
    most = max(LEAST_SAMPLES, SAMPLES_IN_ALL // max(1, len(groups)))
    sections = [Section(Titles(diff.new, entry), own, most) for entry, own in groups.items()]
    return documents.render(
        "diff.html",
        title=changes.title(diff),
        old=_side(diff.old.snapshot),
        new=_side(diff.new.snapshot),
        headline=changes.headline(diff),
        leading=[change for change in diff.changes if change.leading],
        sections=sections,
        warnings=diff.warnings,
        unpaired={
            "Added": [_unpaired(diff.new, each) for each in diff.added],
            "Removed": [_unpaired(diff.old, each) for each in diff.removed],
        },
        remarks=changes.remarks(diff),
        styles=Markup((documents.SITE / "style.css").read_text("utf-8")),
        formatted=formatted,
        tones=TONES,
    )


def _side(snapshot: Snapshot) -> Side:
    if not isinstance(snapshot, Revision):
        return Side(snapshot.name)
    said = git.answer(snapshot.workspace.root, "log", "-1", "--format=%h%n%cs%n%s", snapshot.commit)
    return Side(snapshot.name, *said.split("\n", 2))


def _unpaired(side: Leaderboard, own: Unpaired) -> tuple[Titles, dict[str, float], list[str]]:
    """A whole entry by the numbers that rank it, and else by those of whole tasks."""
    titles, whole = Titles(side, own.entry), [w for w in own.number_ids if w.slice == ALL]
    shown = [w for w in whole if not own.is_whole or own.entry.leads(w.metric)] or own.number_ids
    return titles, {titles.number(w): own.entry.numbers[w].value for w in shown}, own.reasons


def _part(move: Move) -> Part:
    part = move.new or move.old
    assert part
    return part


def _sample(move: Move) -> tuple[str, SampleKey]:
    return _part(move).cell.benchmark, move.key


def _losses_first(move: Move) -> bool:
    return move.way != "lost"


def _texts(part: Part | None, key: SampleKey) -> dict[str, str]:
    """Empty where that version lacks the sample."""
    if not part or key not in part.cell.scores.rows:
        return {}
    cell, metric, own = part.cell, part.number_id.metric, part.cell.scores.rows[key]
    observations = cell.scores.observed(metric).get(key, [])
    rows = list(dict.fromkeys(row for each in observations for row in each.rows)) or own
    found = {}
    if texts := own[0].texts:
        found = {"question": texts.question, "reference": texts.reference}
        found["remarks"] = "\n".join(cell.remarks().get(key, {}).values())
    found["slices"] = ", ".join(slice_names(own[0].scored.slices))
    for row in rows:
        found |= _of_reply(row, is_repeated=len(own) > 1)
    if cell.derivation_of(metric):
        said = [cell.explain(metric, each).words for each in observations] or ["It is not counted."]
        found[cell.metric(metric).title] = "\n".join(said)
    return {title: tail(text, LONGEST_TEXT) for title, text in found.items() if text}


def _of_reply(row: Row, is_repeated: bool) -> Iterator[tuple[str, str]]:
    if not (texts := row.texts):
        return
    marks = [f"{row.control.way.lower()}, {row.scored.sample_id}"] if row.control else []
    marks += [f"try {row.scored.repeat + 1}"] if is_repeated else []
    which = f" ({', '.join(marks)})" if marks else ""
    is_failed = row.scored.status == "failed"
    yield f"reply{which}", "" if is_failed else visible(texts.response.reply.response)
    yield f"judge's reply{which}", (texts.judged and texts.judged.judges_reply) or ""
    yield f"verdicts{which}", "\n".join(row.readings())
