"""Why a task's numbers differ between two versions: the first things that changed, and not
what merely followed from them. The receipts suffice; DVC's files add counts."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from benchtrail import layout
from benchtrail.benchmarks.base import AVERAGE
from benchtrail.config.schema import DATA, JUDGE, PROMPT, SCORER
from benchtrail.data import verify
from benchtrail.data.release import Sample
from benchtrail.errors import counted
from benchtrail.explain.trace import shown
from benchtrail.provenance import dag
from benchtrail.provenance.snapshot import Snapshot, Unavailable
from benchtrail.records import Record
from benchtrail.report.cell import Cell
from benchtrail.report.overall import OverallCell

MODEL = "model"
ORDER = (DATA, PROMPT, MODEL, JUDGE, SCORER)
PARTS_OF_A_SAMPLE = ("image", "reference", "question", "slice label", "cluster")
LONG_TEXTS = {
    "system": "system prompt",
    "prompt": "own prompt",
    "template": "judge's prompt",
    "extractor_template": "extractor's prompt",
}
SHEETS = {"errata_rows": "errata", "corrections": "errata", "label_rows": "labels"}
SENT_WITH_PROMPT = ("system", "prompt", "image_limits")


class Cause(NamedTuple):
    kind: str
    words: str
    mattered: bool = True  # false where the step's results came out the same


class Versions:
    def __init__(self, old: Cell, new: Cell, publish: bool = False) -> None:
        self._cells = self.old, self.new = old, new
        self._publish = publish  # an erratum's words give an answer away

    def of_source(self, source: str, task: str) -> list[Cause]:
        """What a control, the errata or the labels add to the causes of their metrics."""
        tasks = self.new.tasks_behind(task)
        if source == "errata":
            return [Cause(DATA, words) for name in tasks for words in self._errata(name)]
        if source == "labels":
            old, new = (
                [row for row in cell.settings(dag.SCORE).label_rows if row.task in tasks]
                for cell in self._cells
            )
            said = [f"the labels changed ({len(old):,} → {len(new):,})"] if old != new else []
            lapsed = [cell.facts(dag.SCORE).labels.get(task) for cell in self._cells]
            had, has = (facts.lapsed if facts else 0 for facts in lapsed)
            if (more := has - had) > 0:
                said.append(f"{counted(more, 'label')} lapsed")
            return [Cause(DATA, words) for words in said]
        before, after = (cell.controls.get(source) for cell in self._cells)
        if before and after:
            return Versions(before, after).causes(task)
        verb = "added" if after else "removed"
        return [Cause(PROMPT, f"the control {source} was {verb}")] if before or after else []

    def _errata(self, task: str) -> Iterator[str]:
        old, new = (
            {erratum.sample_id: erratum for erratum in cell.facts(dag.SCORE).errata.get(task, ())}
            for cell in self._cells
        )
        for name in sorted(name for name in old | new if old.get(name) != new.get(name)):
            if name in new and self._publish:
                yield f"sample {name} has a new erratum"
            else:
                yield f"sample {name} is {new[name].words if name in new else 'as released again'}"
        before, after = (bool(cell.settings(dag.SCORE).errata_rows) for cell in self._cells)
        if before != after and old == new:
            yield f"errata were {'added' if after else 'removed'}, with none for this task"

    def causes(self, task: str) -> list[Cause]:
        if isinstance(self.old, OverallCell) and isinstance(self.new, OverallCell):
            return list(_of_parts(self.old, self.new))
        found = [cause for name in self.new.tasks_behind(task) for cause in self._of_task(name)]
        return list(dict.fromkeys(found))

    def _of_task(self, task: str) -> Iterator[Cause]:
        old, new = (cell.facts(dag.VERIFY).tasks.get(task) for cell in self._cells)
        if not old or not new:
            yield Cause(DATA, f"the task {task} was {'added' if new else 'removed'}")
            return
        content, resources = old.content != new.content, old.resources != new.resources
        if content:
            yield from (Cause(DATA, words) for words in self._data(task))
        elif resources and not changed_settings(*self._settings(dag.RENDER)):
            yield Cause(DATA, "the files that tools read changed")
        yield from self._of_replies(task, data_moved=content or resources)

        verdicts = self._moved(dag.JUDGE, task)
        if judging := changed_settings(*self._settings(dag.JUDGE)):
            yield from (Cause(JUDGE, words, verdicts) for words in judging)
        elif verdicts and not content and not self._moved(dag.INFER, task):
            yield Cause(JUDGE, "the same questions got other verdicts, extractions or similarities")

        yield from (Cause(SCORER, w) for w in changed_settings(*self._settings(dag.SCORE)))
        versions = [cell.receipt(dag.SCORE).code.scorer for cell in self._cells]
        if versions[0] != versions[1]:
            yield Cause(SCORER, f"the scorer changed (version {versions[0]} → {versions[1]})")

    def _of_replies(self, task: str, data_moved: bool) -> Iterator[Cause]:
        prompts, replies = self._moved(dag.RENDER, task), self._moved(dag.INFER, task)
        before, after = (cell.settings(dag.INFER) for cell in self._cells)
        if bool(before.predictions) != bool(after.predictions):
            yield Cause(MODEL, "predictions and an endpoint changed places")
        elif after.predictions:
            copy = layout.predictions(self.new.benchmark, self.new.model, task)
            if len({cell.receipt(dag.INFER).wrote.get(copy) for cell in self._cells}) > 1:
                yield Cause(MODEL, "the predictions changed", replies)
        else:
            rendering = list(_changes(*self._settings(dag.RENDER)))
            own_template = before.prompt and after.prompt
            for key, words in rendering if prompts else ():
                if not (own_template and key == "templates"):
                    yield Cause(PROMPT, words, replies)
            if prompts and not rendering and not data_moved:
                yield Cause(PROMPT, "the code that writes the prompts changed", replies)
            asking = list(_changes(*self._settings(dag.INFER)))
            for key, words in asking:
                yield Cause(PROMPT if key in SENT_WITH_PROMPT else MODEL, words, replies)
            if replies and not prompts and not asking:
                yield Cause(MODEL, "the same requests got other replies")

    def _settings(self, step: dag.AnyStep) -> tuple[Record, Record]:
        """As stored, so that any that differ can be named."""
        stored = (cell.receipt(step).settings if step in cell.steps else {} for cell in self._cells)
        old, new = ({k: v for k, v in each.items() if k not in SHEETS} for each in stored)
        return old, new

    def _moved(self, step: dag.AnyStep, task: str) -> bool:
        old, new = (step in c.steps and c.facts(step).content.get(task) for c in self._cells)
        return old != new

    def _data(self, task: str) -> list[str]:
        try:
            before, after = (
                _samples(cell.snapshot, *cell.receipt(dag.VERIFY).output).get(task, {})
                for cell in self._cells
            )
        except Unavailable:
            names = [cell.data(task) for cell in self._cells]
            if names[0].partition(" ")[2] == names[1].partition(" ")[2]:  # the same size and limit
                names = [name.partition(" ")[0] for name in names]
            return [
                "the data changed" + (f" ({' → '.join(names)})" if names[0] != names[1] else "")
            ]
        edited = Counter(
            part
            for sample_id in before.keys() & after.keys()
            for part, old, new in zip(
                PARTS_OF_A_SAMPLE, before[sample_id], after[sample_id], strict=True
            )
            if old != new
        )
        counts = {
            "added": len(after.keys() - before.keys()),
            "removed": len(before.keys() - after.keys()),
        }
        return [
            *(
                f"{counted(edited[part], part)} changed"
                for part in PARTS_OF_A_SAMPLE
                if edited[part]
            ),
            *(f"{counted(count, 'sample')} {verb}" for verb, count in counts.items() if count),
        ]


def _of_parts(old: OverallCell, new: OverallCell) -> Iterator[Cause]:
    if (before := old.departures(AVERAGE)[0]) != (after := new.departures(AVERAGE)[0]):
        yield Cause(DATA, f"the {before} became the {after}")
    earlier = {part.name: part.cell for part in old.parts}
    for part in (part for part in new.parts if part.name in earlier):
        for cause in Versions(earlier[part.name], part.cell).causes(part.figure_id.task):
            if cause.kind != JUDGE or part.figure_id.metric in part.cell.kind.judged:
                yield cause._replace(words=f"{part.name}: {cause.words}")


@lru_cache(maxsize=2)
def _samples(snapshot: Snapshot, path: str, sha: str) -> dict[str, dict[str, list[object]]]:
    found: dict[str, dict[str, list[object]]] = {}
    for sample in snapshot.lines(path, sha, Sample):
        found.setdefault(sample.task, {})[sample.sample_id] = verify.content(sample)
    return found


def changed_settings(old: Record, new: Record) -> list[str]:
    return [words for _, words in _changes(old, new)]


def _changes(old: Record, new: Record, owner: str = "") -> Iterator[tuple[str, str]]:
    """Each differing setting's top-level key, and the words for it."""
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if before == after or key in ("weights_at", "inherits", "tensors", "sweep_point"):
            continue
        if key == "templates":
            yield key, "the prompt template changed"
        elif key in SHEETS:
            yield key, f"the {SHEETS[key]} changed"
        elif key == "wording":
            verb = (
                "changed" if before and after else "is now used" if after else "is no longer used"
            )
            yield key, f"the authors' wording {verb}"
        elif key == "weights":
            digests = " → ".join(
                str(value)[:12] if value else "unknown" for value in (before, after)
            )
            verb = "changed" if before and after else "are now known" if after else "are not named"
            yield key, f"the {owner}weights {verb} ({digests})"
        # ZeroBench's `template` is only a name, "card" or "authors", which is shown as it is.
        elif key in LONG_TEXTS and max(len(before or ""), len(after or "")) > len("authors"):
            verb = "was added" if before is None else "was removed" if after is None else "changed"
            yield key, f"the {LONG_TEXTS[key]} {verb}"
        elif key in ("judge", "extractor", "embedder") and None in (before, after):
            name = next(filter(None, map((before or after or {}).get, ("model", "local"))))
            yield key, f"the {key} {name} was {'added' if after else 'removed'}"
        elif all(isinstance(value, dict | None) for value in (before, after)):
            inner = owner if key == "params" else f"{owner}{key} "
            yield from ((key, words) for _, words in _changes(before or {}, after or {}, inner))
        else:
            yield key, f"{owner}{key} {_value(before)} → {_value(after)}"


def _value(value: Any) -> str:
    return "unset" if value is None else shown(value)[:80]
