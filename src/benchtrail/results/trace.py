"""The chain from a number down to its inputs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchtrail.benchmarks import wording
from benchtrail.benchmarks.custom.settings import TABLES
from benchtrail.config.meaning import as_text
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, counted, some
from benchtrail.core.records import Record
from benchtrail.data import hashlist
from benchtrail.inference.answers import Answers, Unanswered
from benchtrail.inference.messages import Message
from benchtrail.provenance import dag, predictions_files
from benchtrail.provenance.facts import ReplyFacts
from benchtrail.provenance.history import tries
from benchtrail.provenance.snapshot import Bundle, Snapshot
from benchtrail.results.cell import Cell
from benchtrail.results.entry import Entry
from benchtrail.results.numbers import NumberId
from benchtrail.results.rows import Texts
from benchtrail.results.trail import Trail


class Link(NamedTuple):
    title: str
    path: str
    sha256: str
    facts: dict[str, str]
    relation: str = "made from"  # to the link before it


def chains(entry: Entry, number_id: NumberId) -> list[list[Link]]:
    """One for each set of replies that the number comes from. They need the receipts only, so
    they work without DVC's files."""
    if isinstance(entry, Cell):
        return [list(_chain(entry, trail)) for trail in entry.trails(number_id.metric)]
    links: list[Link] = []
    for part in entry.parts(number_id):
        facts = {
            part.number_id.metric: f"{part.number.value:.4f}",
            "weight": f"{part.weight:.4g}",
            "more": f"benchtrail trace {part.cell.benchmark} {entry.model}",
        }
        output = part.cell.trail.receipt(dag.SCORE).output
        links.append(Link(part.name, *output, facts, "and" if links else "the mean of"))
    return [links]


def tries_of(snapshot: Snapshot) -> dict[str, int]:
    """By cell. A bundle has what its maker knew."""
    if isinstance(snapshot, Bundle):
        return snapshot.about.tries
    return tries.counts(snapshot.workspace)


def last_request(trail: Trail, texts: Texts) -> list[Message]:
    """Found by replaying the stored turns. Empty for an imported reply."""
    if trail.is_imported:
        return []
    code = {key: own.record() for key, own in trail.facts(dag.INFER).code.items()}
    answers = Answers(dict(texts.response.entries()) | code, accept_failures=True)
    solver = trail.settings(dag.INFER).solvers(answers, code)(texts.prompt, texts.response.repeat)
    try:
        solver.run()
        return solver.sent
    except Unanswered:
        problem = "The stored reply does not answer the stored prompt. Run `benchtrail audit`."
        raise BenchtrailError(problem) from None


def _chain(cell: Cell, trail: Trail) -> Iterator[Link]:
    for step in reversed(trail.steps):
        if step is dag.RENDER and trail.is_imported:  # our prompts were never sent
            continue
        found = DESCRIBE[step](trail)
        if step is dag.SCORE and trail is cell.trail:
            found = _derived(cell) | found
        facts = {n: as_text(v) for n, v in trail.shown(found).items() if v not in (None, [], {})}
        link = Link(step.title, *trail.receipt(step).output, facts)
        if step is dag.SCORE and trail.control:
            link = link._replace(title=f"{step.title}, {trail.control.way.lower()}")
        if step is dag.VERIFY and trail.is_imported:
            link = link._replace(relation="matched to")
        yield link


def _derived(cell: Cell) -> Record:
    found = {}
    for derivation in cell.derivations:
        for (task, sample_id), words in derivation.remarks().items():
            found[f"sample {task}/{sample_id}"] = words
    for control in cell.trail.with_controls[1:]:
        path, sha = control.receipt(dag.SCORE).output
        more = f"benchtrail trace {control.benchmark} {cell.model}"
        found[f"control {control.control.name}"] = f"{path} ({sha[:12]}); see `{more}`"
    return found


def _endpoint(target: Record, facts: ReplyFacts) -> Record:
    return {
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


def _score(trail: Trail) -> Record:
    settings, code = trail.settings(dag.SCORE), trail.receipt(dag.SCORE).code
    baselines = trail.facts(dag.SCORE).baselines.items()
    return {
        **{f"baseline of {task}": str(baseline) for task, baseline in baselines},
        "scorer": f"{settings.type}, version {code.scorer}",
        "settings": settings.options,
        "code": f"benchtrail {code.benchtrail} ({code.digest})",
    }


def _judge(trail: Trail) -> Record:
    found: Record = {}
    for role, member in trail.settings(dag.JUDGE).panel.items():
        own = _endpoint(member.stored, trail.facts(dag.JUDGE).of_role(role) or ReplyFacts())
        own["prompt"] = member.template and wording.mark(member.template)
        found |= {f"{role} {name}": value for name, value in own.items()}
    return found


def _infer(trail: Trail) -> Record:
    settings, wrote = trail.settings(dag.INFER), trail.receipt(dag.INFER).wrote
    if settings.target is None:
        tasks = settings.predictions or ()
        cell = trail.benchmark, trail.model
        copies = [path for task in tasks for path in predictions_files.vouched(*cell, task, wrote)]
        ways = trail.facts(dag.INFER).matched_by
        return {
            "imported from": [f"{path} ({wrote[path][:12]})" for path in copies],
            "matched by": [f"{way} ({task})" for task, way in ways.items()],
            "prompt": "unknown, since these replies were made elsewhere",
            "repeats": settings.repeats,
        }
    return {
        **_endpoint(settings.target.record(), trail.facts(dag.INFER)),
        "own system": settings.system and wording.mark(settings.system),
        "own prompt": settings.prompt and wording.mark(settings.prompt),
        "suffix": settings.suffix and wording.mark(settings.suffix),
        "shots": len(settings.shots) or None,
        "repeats": settings.repeats,
        "image limits": settings.image_limits,
        **_programs(trail),
    }


def _programs(trail: Trail) -> Record:
    settings, versions = trail.settings(dag.INFER), trail.facts(dag.INFER).code.values()
    files = {name: sha for code in versions for name, sha in code.files.items() if sha}
    packages = {name: version for code in versions for name, version in code.packages.items()}
    found: Record = {}
    if program := settings.program:
        weights = [f"{name} ({digest[:12]})" for name, digest in program.weights.items()]
        found = {program.kind: program.entry, "args": program.args, "weights in args": weights}
    if tools := settings.tools:
        found = {"tools": tools.words.removeprefix("tools "), "sandbox": tools.sandbox}
    return found | {
        "code": some([f"{name} ({sha[:12]})" for name, sha in sorted(files.items())], 12) or None,
        "packages": [f"{name} {version}" for name, version in sorted(packages.items())],
    }


def _render(trail: Trail) -> Record:
    settings = trail.settings(dag.RENDER)
    return {
        "templates": [f"{name} ({wording.mark(t)})" for name, t in settings.templates.items()],
        "settings": settings.options,
        "embedder": settings.embedder_revision,
    }


def _verify(trail: Trail) -> Record:
    found = {
        task: f"{size.samples:,} of {counted(size.in_release, 'sample')}; questions, images "
        f"and references {size.content}"
        for task, size in trail.facts(dag.VERIFY).tasks.items()
    }
    path = layout.extracted_list(trail.base)
    if sha := trail.receipt(dag.VERIFY).wrote.get(path):
        found["extracted images"] = f"{path} ({sha[:12]})"
    return found


def _download(trail: Trail) -> Record:
    settings = trail.settings(dag.DOWNLOAD)
    return {
        "source": settings.source,
        "table": _tables(trail) if settings.selection.get("type") == "custom" else None,
        "repo": settings.repo,
        "revision": settings.revision,
        "commit": trail.facts(dag.DOWNLOAD).commit,
        "generator version": settings.version,
    }


def _tables(trail: Trail) -> object:
    """As the config names them or else, where the list of files is here, as they were found."""
    path, sha = trail.receipt(dag.DOWNLOAD).output
    # From the work tree even for a revision, which would ask DVC's remote.
    listed = hashlist.decode(Snapshot.tracked(trail.snapshot, path) or b"")
    found = [name for name in listed if name.lower().endswith((*TABLES, ".json"))]
    is_current = hashlist.digest(listed) == sha
    return trail.settings(dag.VERIFY).options.get("file") or (found[:5] if is_current else None)


DESCRIBE: dict[dag.AnyStep, Callable[[Trail], Record]] = {
    dag.SCORE: _score,
    dag.JUDGE: _judge,
    dag.INFER: _infer,
    dag.RENDER: _render,
    dag.VERIFY: _verify,
    dag.DOWNLOAD: _download,
}
