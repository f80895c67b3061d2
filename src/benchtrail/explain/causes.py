"""Why a task's numbers differ between two versions: the first things that changed, and not
what merely followed from them. The receipts suffice; DVC's files add counts."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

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

Cause = tuple[str, str]  # its kind, and the words for it


class Versions:
    def __init__(self, old: Cell, new: Cell) -> None:
        self.old, self.new = old, new

    def causes(self, task: str) -> list[Cause]:
        found = [cause for name in self.new.tasks_behind(task) for cause in self._of_task(name)]
        return list(dict.fromkeys(found))

    def _of_task(self, task: str) -> Iterator[Cause]:
        sizes = [facts["tasks"].get(task, {}) for facts in self._both("verify", "facts")]
        ids, content, resources = (
            sizes[0].get(key) != sizes[1].get(key) for key in ("ids", "content", "resources")
        )
        rendering = list(_changes(*self._both("render", "settings")))
        prompts, replies = self._moved("render", task), self._moved("infer", task)
        if content:
            yield from ((DATA, words) for words in self._data(task))
        elif resources and not rendering:
            yield DATA, "the files that tools read changed"

        before, after = self._both("infer", "settings")
        asking = list(_changes(before, after))
        if ("predictions" in before) != ("predictions" in after):
            yield MODEL, "predictions and an endpoint changed places"
        elif "predictions" in after:
            if replies and (not ids or before["predictions"] != after["predictions"]):
                yield MODEL, "the predictions changed"
        else:
            if prompts and rendering:
                yield from ((PROMPT, words) for _, words in rendering)
            elif prompts and not content and not resources:
                yield PROMPT, "the code that writes the prompts changed"
            yield from ((PROMPT if key in SENT_WITH_PROMPT else MODEL, w) for key, w in asking)
            if replies and not prompts and not asking:
                yield MODEL, "the same requests got other replies"

        if judging := list(_changes(*self._both("judge", "settings"))):
            yield from ((JUDGE, words) for _, words in judging)
        elif self._moved("judge", task) and not content and not replies:
            yield JUDGE, "the same questions got other verdicts or similarities"

        yield from ((SCORER, words) for _, words in _changes(*self._both("score", "settings")))
        versions = [code["scorer"] for code in self._both("score", "code")]
        if versions[0] != versions[1]:
            yield SCORER, f"the scorer changed (version {versions[0]} → {versions[1]})"

    def _both(self, step: str, part: str) -> tuple[Record, Record]:
        found = [c.receipt(step)[part] if step in c.steps else {} for c in (self.old, self.new)]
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
            return ["the data changed" + f" ({names[0]} → {names[1]})" * (names[0] != names[1])]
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
