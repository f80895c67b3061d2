"""Sets people's labels beside a judge's verdicts, where they still grade the same reply."""

import itertools
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from benchtrail import layout, records
from benchtrail.data.rows import Fault
from benchtrail.provenance.facts import LabelFacts
from benchtrail.provenance.jobs import AnyJob
from benchtrail.validity import labels, sheets
from benchtrail.validity.labels import Label, LabelRow, ReplyId


class Grades:
    """`replies` has a digest of each reply that has a verdict. A label whose sheet has no `draw`
    is bound to the reply that it first met, which a file beside the scores remembers."""

    def __init__(
        self,
        job: AnyJob,
        replies: Mapping[ReplyId, str],
        ids: Mapping[str, Collection[str]],
        asked: Collection[tuple[str, str]],
    ) -> None:
        self._job, self._replies, self._ids, self._asked = job, replies, ids, asked
        self._memory, self._first_met = layout.graded(job.benchmark, job.model), dict[str, str]()
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            self._first_met = json.loads((job.workspace / self._memory).read_bytes())["replies"]
        self.right: dict[ReplyId, bool] = {}
        self._places: dict[ReplyId, str] = {}
        self._drawn_as: dict[ReplyId, int | None] = {}
        self._lapsed: set[ReplyId] = set()
        self._numbers: dict[str, list[int | None]] = defaultdict(list)
        rows = job.project.labels(job.benchmark)
        sheets.each((row for row in rows if row.model == job.model), self._add, "`labels`")

    def facts(self) -> dict[str, LabelFacts]:
        order, found = dict(labels.in_order_of_draw(self._replies)), {}
        for task, numbers in sorted(self._numbers.items()):
            graded = [reply for reply in self.right if reply.task == task]
            lapsed = [reply for reply in self._lapsed - {*graded} if reply.task == task]
            # Past the start of the present draw, they may be the start of one under another limit.
            start = _unbroken(order[reply] for reply in graded)
            earlier = [self._drawn_as[reply] for reply in graded if order[reply] > start]
            is_random = all(number and number <= _unbroken(numbers) for number in earlier)
            found[task] = LabelFacts(len(graded), len(lapsed), is_random)
        return found

    def side_files(self) -> dict[str, bytes]:
        content = {"format": records.FORMAT, "replies": dict(sorted(self._first_met.items()))}
        return {self._memory: records.encode(content)} if self._first_met else {}

    def _add(self, row: LabelRow) -> None:
        if not (label := row.label) or label.task not in self._ids:
            return
        sample_id = sheets.sample_id(row.place, label.task, label.sample_id, self._ids[label.task])
        reply = ReplyId(label.task, sample_id, label.repeat)
        self._numbers[label.task].append(label.number)
        if reply[:2] not in self._asked:  # it waits, as `limit` leaves its sample out
            return
        if reply not in self._replies or self._graded(label, reply) != self._replies[reply]:
            self._lapsed.add(reply)
        elif self.right.setdefault(reply, label.right) != label.right:
            raise Fault(f"{row.place}: {self._places[reply]} grades it otherwise. Keep one row.")
        else:
            self._places[reply], self._drawn_as[reply] = row.place, label.number

    def _graded(self, label: Label, reply: ReplyId) -> str:
        name = "/".join(map(str, reply))
        return label.reply or self._first_met.setdefault(name, self._replies[reply])


def _unbroken(numbers: Iterable[int | None]) -> int:
    """How far they count from 1 without a gap."""
    present = set(numbers)
    return next(number for number in itertools.count() if number + 1 not in present)
