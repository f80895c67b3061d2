"""Why a number differs between two versions: the first things that changed, and not what merely
followed from them. The receipts suffice; DVC's files add counts."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from benchtrail.config.meaning import Edit
from benchtrail.config.schema import DATA, JUDGE, MODEL, PROMPT, SCORER
from benchtrail.core.errors import counted, some
from benchtrail.core.records import Record
from benchtrail.data import verify
from benchtrail.data.release import Sample
from benchtrail.inference.programs.code import differences
from benchtrail.provenance import dag, predictions_files
from benchtrail.provenance.snapshot import Snapshot, Unavailable
from benchtrail.results.entry import Entry, Part
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.overall import Overall
from benchtrail.results.trail import Trail

ORDER = (DATA, PROMPT, MODEL, JUDGE, SCORER)
PARTS_OF_A_SAMPLE = ("image", "reference", "question", "slice label", "cluster")


class Cause(NamedTuple):
    blames: str  # one of ORDER
    words: str
    mattered: bool = True  # false where the step's results came out the same


class Versions:
    """Of one entry."""

    def __init__(self, old: Entry, new: Entry) -> None:
        self.old, self.new = old, new
        self._between = cache(_between)  # many numbers share a task

    def causes(self, number_id: NumberId) -> list[Cause]:
        old, new, found = self.old, self.new, []
        if isinstance(old, Overall) and isinstance(new, Overall) and old.groups != new.groups:
            found.append(Cause(DATA, f"the {old.formula} became the {new.formula}"))
        earlier = {part.name: part for part in old.parts(number_id)}
        for part in (part for part in new.parts(number_id) if part.name in earlier):
            place = "" if part.cell is new else f"{part.name}: "
            before, now = earlier[part.name].number_id.metric, part.number_id.metric
            if before != now:
                found.append(Cause(SCORER, f"{place}it counts by {now}, and no longer by {before}"))
            own = self._of_part(earlier[part.name], part)
            found += (cause._replace(words=place + cause.words) for cause in own)
        return list(dict.fromkeys(found))

    def why_unpaired(self, number_id: NumberId) -> Iterator[str]:
        """For a number that only one of them has, where its own name does not say why."""
        task, part, metric = number_id
        old, new = (entry.cells[0].trail for entry in (self.old, self.new))
        if (task in old.tasks) != (task in new.tasks):
            yield f"the task {task} was {'added' if task in new.tasks else 'removed'}"
        elif part == ALL and (derivation := self.new.derivation_of(metric)):
            yield from derivation.changes(type(derivation)(old), task)

    def _of_part(self, old: Part, new: Part) -> Iterator[Cause]:
        task, _, metric = new.number_id
        before, after = (part.cell.derivation_of(metric) for part in (old, new))
        is_judged = after.follows_judge(metric) if after else metric in new.cell.kind.judged
        for trails in zip(old.cell.trails(metric), new.cell.trails(metric), strict=False):
            for name in new.cell.trail.tasks_behind(task):
                causes = self._between(*trails, name)
                yield from (cause for cause in causes if cause.blames != JUDGE or is_judged)
        if before and after:
            yield from (Cause(DATA, words) for words in after.changes(before, task))


def _between(old: Trail, new: Trail, task: str) -> list[Cause]:
    return list(_Steps(old, new, task).causes())


class _Steps:
    """What each step's receipts say about one task."""

    def __init__(self, old: Trail, new: Trail, task: str) -> None:
        self._trails, self._task = (old, new), task

    def causes(self) -> Iterator[Cause]:
        old, new = (trail.facts(dag.VERIFY).tasks.get(self._task) for trail in self._trails)
        if not old or not new:
            yield Cause(DATA, f"the task {self._task} was {'added' if new else 'removed'}")
            return
        content, resources = old.content != new.content, old.resources != new.resources
        if content:
            yield from (Cause(DATA, words) for words in self._data())
        elif resources and not self._edits(dag.RENDER):
            yield Cause(DATA, "the files that tools read changed")
        yield from self._of_replies(data_moved=content or resources)

        verdicts = self._moved(dag.JUDGE)
        if judging := self._edits(dag.JUDGE):
            yield from self._blamed(judging, verdicts)
        elif verdicts and not content and not self._moved(dag.INFER):
            yield Cause(JUDGE, "the same questions got other verdicts, extractions or similarities")

        yield from self._blamed(self._edits(dag.SCORE), mattered=True)
        was, now = (trail.receipt(dag.SCORE).code.scorer for trail in self._trails)
        if was != now:
            yield Cause(SCORER, f"the scorer changed (version {was} → {now})")

    def _of_replies(self, data_moved: bool) -> Iterator[Cause]:
        old, new = self._trails
        prompts, replies = self._moved(dag.RENDER), self._moved(dag.INFER)
        if old.is_imported != new.is_imported:
            yield Cause(MODEL, "predictions and an endpoint changed places")
        elif new.is_imported:
            copies = partial(predictions_files.vouched, new.benchmark, new.model, self._task)
            if copies(old.receipt(dag.INFER).wrote) != copies(new.receipt(dag.INFER).wrote):
                yield Cause(MODEL, "the predictions changed", replies)
        else:
            rendering, asking = self._edits(dag.RENDER), self._edits(dag.INFER)
            has_own_prompt = old.settings(dag.INFER).prompt and new.settings(dag.INFER).prompt
            used = [edit for edit in rendering if not (has_own_prompt and edit.key == "templates")]
            yield from self._blamed(used if prompts else [], replies)
            if prompts and not rendering and not data_moved:
                yield Cause(PROMPT, "the code that writes the prompts changed", replies)
            yield from self._blamed(asking, replies)
            before, after = (trail.facts(dag.INFER).code.values() for trail in self._trails)
            if before and after and (edited := differences(before, after)):
                yield Cause(MODEL, f"its code changed ({some(edited, 5)})", replies)
            elif replies and not prompts and not asking:
                yield Cause(MODEL, "the same requests got other replies")

    def _edits(self, step: dag.AnyStep) -> list[Edit]:
        """Of the settings as stored, so that any that differ can be named."""

        def stored(trail: Trail) -> Record:
            if step is dag.RENDER:  # of the cell's own form
                return trail.settings(step).record()
            return trail.receipt(step).settings if step in trail.steps else {}

        old, new = map(stored, self._trails)
        return [edit for edit in step.settings.edits(old, new) if edit.meaning.cause]

    def _blamed(self, edits: list[Edit], mattered: bool) -> Iterator[Cause]:
        old, new = self._trails
        for edit in edits:
            shown = edit._replace(old=old.shown(edit.old), new=new.shown(edit.new))
            said = list(shown.words()) if shown.old != shown.new else [f"{edit.title} changed"]
            yield from (Cause(str(edit.meaning.cause), words, mattered) for words in said)

    def _moved(self, step: dag.AnyStep) -> bool:
        old, new = (step in t.steps and t.facts(step).content.get(self._task) for t in self._trails)
        return old != new

    def _data(self) -> list[str]:
        try:
            before, after = (
                _contents(trail.snapshot, *trail.receipt(dag.VERIFY).output).get(self._task, {})
                for trail in self._trails
            )
        except Unavailable:
            is_same_size = len({trail.extent(self._task) for trail in self._trails}) == 1
            old, new = (t.source if is_same_size else t.data(self._task) for t in self._trails)
            return ["the data changed" if old == new else f"the data changed ({old} → {new})"]
        edited = Counter(
            part
            for name in before.keys() & after.keys()
            for part, was, now in zip(PARTS_OF_A_SAMPLE, before[name], after[name], strict=True)
            if was != now
        )
        said = [f"{counted(edited[p], p)} changed" for p in PARTS_OF_A_SAMPLE if edited[p]]
        counts = {"added": after.keys() - before.keys(), "removed": before.keys() - after.keys()}
        return said + [
            f"{counted(len(ids), 'sample')} {verb}" for verb, ids in counts.items() if ids
        ]


@lru_cache(maxsize=2)
def _contents(snapshot: Snapshot, path: str, sha: str) -> dict[str, dict[str, list[object]]]:
    found: dict[str, dict[str, list[object]]] = {}
    for sample in snapshot.lines(path, sha, Sample):
        found.setdefault(sample.task, {})[sample.sample_id] = verify.content(sample)
    return found
