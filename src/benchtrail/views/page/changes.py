"""A diff as the auditor's page shows it: each moved number, and the samples that moved it."""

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
from benchtrail.results.diff import Change, Diff
from benchtrail.results.entry import Move, Part
from benchtrail.results.numbers import ALL
from benchtrail.results.rows import Row
from benchtrail.views import changes
from benchtrail.views.page import documents

MOST_SAMPLES, MOST_IN_ALL, LONGEST_TEXT = 40, 1000, 1200  # of an entry; of the page; characters
TONES = {"gained": "right", "lost": "wrong", "entered": "partial", "left": "partial"}


class Side(NamedTuple):
    name: str
    commit: str = ""
    date: str = ""
    subject: str = ""


@dataclass
class Moved:
    """A sample, with the replies that one metric or several rest on."""

    anchor: str
    move: Move
    ways: dict[str, str] = field(default_factory=dict)  # by the metric's title
    old: dict[str, str] = field(default_factory=dict)  # texts, by their title
    new: dict[str, str] = field(default_factory=dict)


class Section:
    """The changes in one entry."""

    def __init__(self, own: list[Change], most: int) -> None:
        self.changes, self.anchor = own, f"{own[0].benchmark}/{own[0].model}"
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

    def behind(self, change: Change) -> list[tuple[Move, str]]:
        """Those of its moves that the page shows, each with its anchor."""
        found = (
            (move, self._anchor(move)) for move in sorted(change.moves or (), key=_losses_first)
        )
        return [(move, anchor) for move, anchor in found if anchor in self.samples]

    def _anchor(self, move: Move) -> str:
        """The scorer's own metrics rest on the same replies, and share one."""
        cell, (_, _, metric), _ = _part(move)
        place = [] if cell.name == self.anchor else [cell.benchmark]
        derived = [metric] if cell.derivation_of(metric) else []
        return "/".join(map(str, [self.anchor, *place, *move.key, *derived]))


def document(diff: Diff) -> bytes:
    """One file, with the page's styles inside, so that it can be attached anywhere."""
    sections, room = [], MOST_IN_ALL
    for _, own in groupby(diff.changes, key=lambda change: (change.benchmark, change.model)):
        sections.append(Section(list(own), min(MOST_SAMPLES, room)))
        room -= len(sections[-1].samples)
    return documents.render(
        "diff.html",
        title=changes.title(diff),
        old=_side(diff.old.snapshot),
        new=_side(diff.new.snapshot),
        headline=changes.headline(diff),
        leading=[change for change in diff.changes if change.leading],
        sections=sections,
        warnings=diff.warnings,
        unpaired=changes.unpaired(diff),
        remarks=changes.remarks(diff),
        styles=Markup((documents.SITE / "style.css").read_text("utf-8")),
        formatted=formatted,
        title_of=_title,
        tones=TONES,
    )


def _side(snapshot: Snapshot) -> Side:
    if not isinstance(snapshot, Revision):
        return Side(snapshot.name)
    said = git.answer(snapshot.workspace.root, "log", "-1", "--format=%h%n%cs%n%s", snapshot.commit)
    return Side(snapshot.name, *said.split("\n", 2))


def _title(change: Change) -> str:
    parts = (change.task, change.slice.replace("=", ": ", 1), change.metric)
    return ", ".join(part.replace("_", " ") for part in parts if part not in ("test", ALL))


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
