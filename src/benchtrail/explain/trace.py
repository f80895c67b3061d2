"""The chain from a cell's numbers down to its inputs."""

import json
from typing import Any, NamedTuple

from benchtrail import layout
from benchtrail.benchmarks import wording
from benchtrail.errors import BenchtrailError, counted, suggest
from benchtrail.inference.conversation import Conversation
from benchtrail.inference.requests import Answers, Asker, Unanswered, entries
from benchtrail.records import Record
from benchtrail.report import summary
from benchtrail.report.cells import Cell

TITLES = {
    "score": "scores",
    "judge": "judgements",
    "infer": "replies",
    "render": "prompts",
    "verify": "samples",
    "download": "data set",
}


class Link(NamedTuple):
    title: str
    path: str
    sha256: str
    facts: dict[str, str]


def figures(cell: Cell) -> list[Record]:
    """The cell's rows of summary.csv, as published."""
    rows = summary.read_table(cell.snapshot.tracked(layout.SUMMARY) or b"")
    return [row for row in rows if (row["benchmark"], row["model"]) == (cell.benchmark, cell.model)]


def chain(cell: Cell) -> list[Link]:
    """It needs the receipts only, so it works without DVC's files."""
    links = []
    for step in reversed(cell.steps):
        receipt = cell.receipt(step)
        found = DESCRIBE[step](receipt["settings"], receipt["facts"], receipt)
        facts = {name: shown(value) for name, value in found.items() if value not in (None, [], {})}
        links.append(Link(TITLES[step], *cell.output(step), facts))
    return links


def shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if isinstance(value, dict):
        return ", ".join(
            f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items()
        )
    return value if isinstance(value, str) else json.dumps(value)


def sample(cell: Cell, task: str | None, sample_id: str) -> list[Record]:
    """Everything about one sample: an entry for each repeat, in each task that has the id."""
    scores = [
        line for line in cell.lines("score") if not task or line["task"] in cell.tasks_behind(task)
    ]
    if not (mine := [line for line in scores if line["sample_id"] == sample_id]):
        known = {line["sample_id"] for line in scores}
        raise BenchtrailError(f"There is no sample '{sample_id}' here. {suggest(sample_id, known)}")
    lines = {
        step: {
            (line["task"], line.get("repeat")): line
            for line in cell.lines(step)
            if line["sample_id"] == sample_id
        }
        for step in cell.steps[1:-1]
    }
    found = []
    for score in mine:
        once, each = (score["task"], None), (score["task"], score["repeat"])
        source, reply = lines["verify"][once], lines["infer"][each]
        found.append(
            {key: value for key, value in score.items() if key != "format"}
            | {
                "messages": _messages(cell, lines["render"][once], reply),
                "reply": reply,
                "reference": source["answer"],
                "judgement": lines.get("judge", {}).get(each),
            }
        )
    return found


def judges_reply(judgement: Record) -> str | None:
    """The one that the verdict was read from."""
    said = [turn["response"] for turn in judgement.get("turns", ()) if "response" in turn]
    return said[-1] if said else None


def _messages(cell: Cell, prompt: Record, reply: Record) -> list[Record]:
    """What the last request held, found by replaying the stored turns."""
    settings = cell.receipt("infer")["settings"]
    if "predictions" in settings:
        return []
    answers = Answers(dict(entries([reply])), accept_failures=True)
    replay = Conversation(
        prompt, reply["repeat"], settings, Asker(settings), answers, lambda *_: {}
    )
    try:
        replay.run()
    except Unanswered:
        raise BenchtrailError(
            "The stored reply does not answer the stored prompt. Run `benchtrail audit`."
        ) from None
    return replay.sent


def _endpoint(settings: Record, facts: Record, prefix: str = "") -> Record:
    found = {
        "model": settings.get("model") or settings.get("local"),
        "revision": facts.get("revision") or settings.get("revision"),
        "endpoint": settings.get("endpoint"),
        "settings": settings.get("params"),
        "served as": facts.get("served_model"),
        "provider": facts.get("provider"),
        "fingerprint": facts.get("fingerprint"),
        "usage": {name: count for name, count in facts.get("usage", {}).items() if count},
    }
    return {prefix + name: value for name, value in found.items()}


def _score(settings: Record, facts: Record, receipt: Record) -> Record:
    code = receipt["code"]
    return {
        "scorer": f"{settings['type']}, version {code['scorer']}",
        "settings": {key: value for key, value in settings.items() if key != "type"},
        "code": f"benchtrail {code['benchtrail']} ({code['digest']})",
    }


def _judge(settings: Record, facts: Record, receipt: Record) -> Record:
    found: Record = {}
    for role in ("judge", "embedder"):
        found |= _endpoint(settings.get(role, {}), facts.get(role, {}), f"{role} ")
    if "template" in settings:
        found["judge prompt"] = wording.mark(settings["template"])
    return found


def _infer(settings: Record, facts: Record, receipt: Record) -> Record:
    own = {f"own {k}": wording.mark(settings[k]) for k in ("system", "prompt") if k in settings}
    imported = [f"{path} ({sha[:12]})" for path, sha in list(receipt["wrote"].items())[1:]]
    return {
        **_endpoint(settings, facts),
        **own,
        "imported from": imported,
        "repeats": settings["repeats"],
        "image limits": settings.get("image_limits"),
    }


def _render(settings: Record, facts: Record, receipt: Record) -> Record:
    return {
        "templates": [
            f"{name} ({wording.mark(text)})" for name, text in settings["templates"].items()
        ],
        "settings": {key: value for key, value in settings.items() if key != "templates"},
    }


def _verify(settings: Record, facts: Record, receipt: Record) -> Record:
    sizes = {
        task: f"{size['samples']:,} of {counted(size['in_release'], 'sample')}; questions, images "
        f"and references {size['content']}"
        for task, size in facts["tasks"].items()
    }
    listed = [f"{path} ({sha[:12]})" for path, sha in receipt["wrote"].items() if ".sha256" in path]
    return sizes | {"extracted images": listed}


def _download(settings: Record, facts: Record, receipt: Record) -> Record:
    return {
        "source": settings["source"],
        "repo": settings.get("repo"),
        "revision": settings.get("revision"),
        "commit": facts.get("commit"),
        "generator version": settings.get("version"),
    }


DESCRIBE = {
    "score": _score,
    "judge": _judge,
    "infer": _infer,
    "render": _render,
    "verify": _verify,
    "download": _download,
}
