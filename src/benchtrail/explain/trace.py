"""The chain from a cell's numbers down to its inputs."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from benchtrail import records
from benchtrail.benchmarks import wording
from benchtrail.benchmarks.custom.settings import TABLES
from benchtrail.data import hashlist
from benchtrail.errors import BenchtrailError, counted, suggest
from benchtrail.history import tries
from benchtrail.inference.answers import Answers, Unanswered
from benchtrail.inference.messages import Message, RenderedPrompt
from benchtrail.inference.replies import Judged, Response
from benchtrail.provenance import dag
from benchtrail.provenance.facts import ReplyFacts
from benchtrail.provenance.snapshot import Bundle, Snapshot
from benchtrail.records import Record
from benchtrail.report import cautions
from benchtrail.report.cell import Cell
from benchtrail.report.overall import OverallCell
from benchtrail.report.scored import Scored
from benchtrail.text import without_folders
from benchtrail.validity import controls
from benchtrail.validity.errata import Erratum


class Link(NamedTuple):
    title: str
    path: str
    sha256: str
    facts: dict[str, str]


class SampleTrace(NamedTuple):
    """Everything about one repeat of one sample."""

    scored: Scored
    messages: list[Message]  # of the last request
    response: Response
    reference: str
    judged: Judged | None
    erratum: Erratum | None = None

    def record(self) -> Record:
        return self.scored.record() | {
            "messages": [message.record() for message in self.messages],
            "reply": records.versioned(self.response),
            "reference": self.reference,
            "judgement": self.judged and records.versioned(self.judged),
            "erratum": self.erratum and self.erratum.record(),
        }


def chain(cell: Cell, publish: bool = False) -> list[Link]:
    """It needs the receipts only, so it works without DVC's files. With `publish`, it leaves out
    the errata, which give answers away, and local paths."""
    links = []
    for part in cell.parts if isinstance(cell, OverallCell) else ():
        facts = {
            part.figure_id.metric: f"{part.figure.value:.4f}",
            "more": f"benchtrail trace {part.cell.benchmark} {cell.model}",
        }
        links.append(Link(part.name, *part.cell.receipt(dag.SCORE).output, facts))
    for step in reversed(cell.steps):
        found = DESCRIBE[step](cell)
        if publish:
            found = {n: _public(v) for n, v in found.items() if not n.startswith("erratum ")}
        facts = {name: shown(value) for name, value in found.items() if value not in (None, [], {})}
        links.append(Link(step.title, *cell.receipt(step).output, facts))
    return links


def _public(value: Any) -> Any:
    if isinstance(value, list):
        return [_public(item) for item in value]
    return without_folders(value) if isinstance(value, str) else value


def tries_of(snapshot: Snapshot) -> dict[str, int]:
    """By cell. A bundle has what its maker knew."""
    return (
        snapshot.about.tries if isinstance(snapshot, Bundle) else tries.counts(snapshot.workspace)
    )


def shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if isinstance(value, dict):
        return ", ".join(
            f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items()
        )
    return value if isinstance(value, str) else json.dumps(value)


def sample(cell: Cell, task: str | None, sample_id: str) -> list[SampleTrace]:
    """An entry for each repeat, in each task that has the id."""
    scores, errata = cell.scored(), cell.errata()
    known = {s.sample_id for s in scores if not task or s.task in cell.tasks_behind(task)}
    if sample_id not in known:
        raise BenchtrailError(f"There is no sample '{sample_id}' here. {suggest(sample_id, known)}")
    samples, is_rotated = cell.samples(), controls.split(cell.benchmark)[1] == controls.ROTATE
    prompts = {(p.task, p.sample_id): p for p in cell.lines(dag.RENDER, RenderedPrompt)}
    responses = cell.lines(dag.INFER, Response)
    judged = cell.lines(dag.JUDGE, Judged) if dag.JUDGE in cell.steps else None
    found = []
    for at, (scored, response) in enumerate(zip(scores, responses, strict=False)):
        if scored.sample_id == sample_id and (not task or scored.task in cell.tasks_behind(task)):
            key = scored.task, sample_id
            messages, judgement = _messages(cell, prompts[key], response), judged and judged[at]
            own = controls.unrotated(sample_id)[0] if is_rotated else sample_id
            reference = samples[scored.task, own].answer + " (before the rotation)" * is_rotated
            found.append(
                SampleTrace(
                    scored, messages, response, reference, judgement or None, errata.get(key)
                )
            )
    return found


def _messages(cell: Cell, prompt: RenderedPrompt, response: Response) -> list[Message]:
    """Found by replaying the stored turns."""
    if not (settings := cell.settings(dag.INFER)).target:
        return []
    answers = Answers(dict(response.entries()), accept_failures=True)
    try:
        return settings.conversations(answers, lambda *_: {}).last_messages(prompt, response.repeat)
    except Unanswered:
        raise BenchtrailError(
            "The stored reply does not answer the stored prompt. Run `benchtrail audit`."
        ) from None


def _endpoint(target: Record, facts: ReplyFacts, prefix: str = "") -> Record:
    found = {
        "model": target.get("model") or target.get("local"),
        "revision": getattr(facts, "revision", None) or target.get("revision"),
        "weights": target.get("weights"),
        "endpoint": target.get("endpoint"),
        "settings": target.get("params"),
        "served as": facts.served_model,
        "provider": facts.provider,
        "fingerprint": facts.fingerprint,
        "usage": {name: count for name, count in (facts.usage or {}).items() if count},
    }
    return {prefix + name: value for name, value in found.items()}


def _score(cell: Cell) -> Record:
    settings, code = cell.settings(dag.SCORE), cell.receipt(dag.SCORE).code
    facts, found = cell.facts(dag.SCORE), Record()
    for task, baseline in facts.baselines.items():
        found[f"baseline of {task}"] = cautions.words(baseline)
    for task, errata in facts.errata.items():
        found |= {f"erratum {task}/{erratum.sample_id}": erratum.words for erratum in errata}
    found |= {f"labels of {task}": cell.added_by("labels", task) for task in facts.labels}
    for name, control in cell.controls.items():
        path, sha = control.receipt(dag.SCORE).output
        more = f"benchtrail trace {control.benchmark} {cell.model}"
        found[f"control {name}"] = f"{path} ({sha[:12]}); see `{more}`"
    return found | {
        "scorer": f"{settings.type}, version {code.scorer}",
        "settings": settings.options,
        "code": f"benchtrail {code.benchtrail} ({code.digest})",
    }


def _judge(cell: Cell) -> Record:
    settings, facts, found = cell.settings(dag.JUDGE), cell.facts(dag.JUDGE), Record()
    if settings.judge and facts.judge:
        found |= _endpoint(settings.judge.record(), facts.judge, "judge ")
    if settings.extractor and facts.extractor:
        found |= _endpoint(settings.extractor.record(), facts.extractor, "extractor ")
        found["extractor prompt"] = wording.mark(settings.extractor_template or "")
    if settings.embedder and facts.embedder:
        found |= _endpoint(settings.embedder, facts.embedder, "embedder ")
    return found | {"judge prompt": settings.template and wording.mark(settings.template)}


def _infer(cell: Cell) -> Record:
    settings, (_, *copies) = cell.settings(dag.INFER), cell.receipt(dag.INFER).wrote.items()
    return {
        **_endpoint(settings.target.record() if settings.target else {}, cell.facts(dag.INFER)),
        "own system": settings.system and wording.mark(settings.system),
        "own prompt": settings.prompt and wording.mark(settings.prompt),
        "imported from": [
            f"{path} ({sha[:12]})" for path, sha in copies if ".questions" not in path
        ],
        "repeats": settings.repeats,
        "image limits": settings.image_limits,
    }


def _render(cell: Cell) -> Record:
    settings = cell.settings(dag.RENDER)
    marks = [f"{name} ({wording.mark(text)})" for name, text in settings.templates.items()]
    return {
        "templates": marks,
        "settings": settings.options,
        "embedder": settings.embedder_revision,
    }


def _verify(cell: Cell) -> Record:
    sizes = {
        task: f"{size.samples:,} of {counted(size.in_release, 'sample')}; questions, images "
        f"and references {size.content}"
        for task, size in cell.facts(dag.VERIFY).tasks.items()
    }
    wrote = cell.receipt(dag.VERIFY).wrote.items()
    return sizes | {"extracted images": [f"{p} ({sha[:12]})" for p, sha in wrote if ".sha256" in p]}


def _download(cell: Cell) -> Record:
    settings = cell.settings(dag.DOWNLOAD)
    return {
        "source": settings.source,
        "table": _tables(cell) if settings.selection.get("type") == "custom" else None,
        "repo": settings.repo,
        "revision": settings.revision,
        "commit": cell.facts(dag.DOWNLOAD).commit,
        "generator version": settings.version,
    }


def _tables(cell: Cell) -> Any:
    """As the config names them or else, where the list of files is here, as they were found."""
    path, _ = cell.receipt(dag.DOWNLOAD).output
    # From the work tree even for a revision, which would ask DVC's remote.
    listed = hashlist.decode(Snapshot.tracked(cell.snapshot, path) or b"")
    found = [name for name in listed if name.lower().endswith((*TABLES, ".json"))]
    is_current = hashlist.digest(listed) == cell.receipt(dag.DOWNLOAD).output[1]
    return cell.settings(dag.VERIFY).options.get("file") or (found[:5] if is_current else None)


DESCRIBE: dict[dag.AnyStep, Callable[[Cell], Record]] = {
    dag.SCORE: _score,
    dag.JUDGE: _judge,
    dag.INFER: _infer,
    dag.RENDER: _render,
    dag.VERIFY: _verify,
    dag.DOWNLOAD: _download,
}
