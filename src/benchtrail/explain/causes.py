"""Why a task's numbers differ between two versions: the first things that changed, and not
what merely followed from them. The receipts suffice; DVC's files add counts."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from benchtrail import layout
from benchtrail.config.schema import DATA, JUDGE, PROMPT, SCORER
from benchtrail.data.verify import substance
from benchtrail.errors import counted
from benchtrail.explain.trace import shown
from benchtrail.provenance.snapshot import Snapshot, Unavailable
from benchtrail.records import Record
from benchtrail.report.cells import Cell

MODEL = "model"
ORDER = (DATA, PROMPT, MODEL, JUDGE, SCORER)
PARTS_OF_A_SAMPLE = ("image", "reference", "question", "slice label", "cluster")
LONG_TEXTS = {"system": "system prompt", "prompt": "own prompt", "template": "judge's prompt"}
SENT_WITH_PROMPT = ("system", "prompt", "image_limits")


class Cause(NamedTuple):
    kind: str
    words: str
    mattered: bool = True  # false where the step's results came out the same


class Versions:
    def __init__(self, old: Cell, new: Cell) -> None:
        self.old, self.new = old, new

    def causes(self, task: str) -> list[Cause]:
        found = [cause for name in self.new.tasks_behind(task) for cause in self._of_task(name)]
        return list(dict.fromkeys(found))

    def _of_task(self, task: str) -> Iterator[Cause]:
        old, new = (facts["tasks"].get(task) for facts in self._both("verify", "facts"))
        if not old or not new:
            yield Cause(DATA, f"the task {task} was {'added' if new else 'removed'}")
            return
        content, resources = (old[key] != new[key] for key in ("content", "resources"))
        if content:
            yield from (Cause(DATA, words) for words in self._data(task))
        elif resources and not changed_settings(*self._both("render", "settings")):
            yield Cause(DATA, "the files that tools read changed")
        yield from self._of_replies(task, data_moved=content or resources)

        verdicts = self._moved("judge", task)
        if judging := changed_settings(*self._both("judge", "settings")):
            yield from (Cause(JUDGE, words, verdicts) for words in judging)
        elif verdicts and not content and not self._moved("infer", task):
            yield Cause(JUDGE, "the same questions got other verdicts or similarities")

        yield from (Cause(SCORER, w) for w in changed_settings(*self._both("score", "settings")))
        versions = [code["scorer"] for code in self._both("score", "code")]
        if versions[0] != versions[1]:
            yield Cause(SCORER, f"the scorer changed (version {versions[0]} → {versions[1]})")

    def _of_replies(self, task: str, data_moved: bool) -> Iterator[Cause]:
        prompts, replies = self._moved("render", task), self._moved("infer", task)
        before, after = self._both("infer", "settings")
        if ("predictions" in before) != ("predictions" in after):
            yield Cause(MODEL, "predictions and an endpoint changed places")
        elif "predictions" in after:
            copy = layout.predictions(self.new.benchmark, self.new.model, task)
            if len({wrote.get(copy) for wrote in self._both("infer", "wrote")}) > 1:
                yield Cause(MODEL, "the predictions changed", replies)
        else:
            rendering = list(_changes(*self._both("render", "settings")))
            own_template = "prompt" in before and "prompt" in after
            for key, words in rendering if prompts else ():
                if not (own_template and key == "templates"):
                    yield Cause(PROMPT, words, replies)
            if prompts and not rendering and not data_moved:
                yield Cause(PROMPT, "the code that writes the prompts changed", replies)
            asking = list(_changes(before, after))
            for key, words in asking:
                yield Cause(PROMPT if key in SENT_WITH_PROMPT else MODEL, words, replies)
            if replies and not prompts and not asking:
                yield Cause(MODEL, "the same requests got other replies")

    def _both(self, step: str, part: str) -> tuple[Record, Record]:
        found: list[Record] = [
            c.receipt(step)[part] if step in c.steps else {} for c in (self.old, self.new)
        ]
        return found[0], found[1]

    def _moved(self, step: str, task: str) -> bool:
        before, after = (facts.get("content", {}).get(task) for facts in self._both(step, "facts"))
        return before != after

    def _data(self, task: str) -> list[str]:
        try:
            before, after = (
                _samples(cell.snapshot, *cell.output("verify")).get(task, {})
                for cell in (self.old, self.new)
            )
        except Unavailable:
            names = self.old.data(task), self.new.data(task)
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


@lru_cache(maxsize=2)
def _samples(snapshot: Snapshot, path: str, sha: str) -> dict[str, dict[str, list[object]]]:
    found: dict[str, dict[str, list[object]]] = {}
    for line in snapshot.lines(path, sha):
        found.setdefault(line["task"], {})[line["sample_id"]] = substance(line)
    return found


def changed_settings(old: Record, new: Record) -> list[str]:
    return [words for _, words in _changes(old, new)]


def _changes(old: Record, new: Record, owner: str = "") -> Iterator[tuple[str, str]]:
    """Each differing setting's top-level key, and the words for it."""
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if key == "templates":
            yield key, "the prompt template changed"
        elif key in LONG_TEXTS and max(len(before or ""), len(after or "")) > len("authors"):
            verb = "was added" if before is None else "was removed" if after is None else "changed"
            yield key, f"the {LONG_TEXTS[key]} {verb}"
        elif key in ("judge", "embedder") and None in (before, after):
            name = next(filter(None, map((before or after or {}).get, ("model", "local"))))
            yield key, f"the {key} {name} was {'added' if after else 'removed'}"
        elif all(isinstance(value, dict | None) for value in (before, after)):
            inner = owner if key == "params" else f"{owner}{key} "
            yield from ((key, words) for _, words in _changes(before or {}, after or {}, inner))
        else:
            yield key, f"{owner}{key} {_value(before)} → {_value(after)}"


def _value(value: Any) -> str:
    return "unset" if value is None else shown(value)[:80]
