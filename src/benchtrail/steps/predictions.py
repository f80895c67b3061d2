"""Takes replies from predictions files, in place of an endpoint."""

import json
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from benchtrail.benchmarks import harnesses
from benchtrail.benchmarks.harnesses import extras
from benchtrail.benchmarks.sheets import TRUTHS
from benchtrail.config import templates
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, counted, listing, some
from benchtrail.core.hashing import Hashes, hash_file
from benchtrail.core.records import Record
from benchtrail.core.run import switched_on
from benchtrail.data.images import refs
from benchtrail.data.rows import NOTHING, Fault, Row, matching_id
from benchtrail.data.tables import read_table
from benchtrail.data.verify import LeftOut
from benchtrail.inference.messages import RenderedPrompt, images_in
from benchtrail.inference.replies import FINISH_REASONS, Completion, Response, ToolResult, Usage
from benchtrail.provenance import predictions_files, sources
from benchtrail.provenance.facts import InferFacts
from benchtrail.provenance.history.archive import Archive
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import InferSettings
from benchtrail.steps import imported
from benchtrail.steps.imported import Taken
from benchtrail.steps.output import Done, Output, save

SAME_QUESTIONS = "BENCHTRAIL_SAME_QUESTIONS"


def run(job: Job[InferSettings]) -> Done:
    receipt, hashes = job.receipt(), Hashes(job.workspace)
    if receipt:
        _, *side_files = receipt.wrote.items()
        Archive(job.workspace).restore(dict(side_files))
    kept = _vouched(job)
    for task, named in predictions_files.named(job).items():
        if not all(named.values()) and not _is_whole(kept[task], hashes):
            raise BenchtrailError(
                f"{', '.join(named)} is absent, and the copy that its receipt names is not here, "
                "in DVC's cache or on a remote that can be reached. Restore the file."
            )
    originals = present(job)
    output, objections = _imported(job, originals)
    if objections:  # first, so that a faulty file leaves the last good copy
        raise BenchtrailError("\n".join(objections))
    copies = {task: list(names) for task, names in kept.items()}
    for task, paths in originals.items():
        copies[task] = predictions_files.copies(job.benchmark, job.model, task, len(paths))
        for path, copy in zip(paths, copies[task], strict=True):
            files.copy(path, job.workspace / copy)
        for surplus in kept[task].keys() - copies[task]:
            (job.workspace / surplus).unlink(missing_ok=True)
    done = save(job, output)
    return Done(done.facts, [*chain(*copies.values()), *done.side_files])


def present(job: Job[InferSettings]) -> dict[str, list[Path]]:
    """The files to read in place of their copies."""
    hashes, kept = Hashes(job.workspace), _vouched(job)
    new = predictions_files.changed(job, job.receipt(), hashes)
    return {
        task: paths
        for task, paths in predictions_files.originals(job).items()
        if task in new or not _is_whole(kept[task], hashes)
    }


def compute(
    job: Job[InferSettings], originals: dict[str, list[Path]]
) -> Output[Response, InferFacts]:
    """For a task without originals, the copies under results/data/ serve."""
    return _imported(job, originals)[0]


def _imported(
    job: Job[InferSettings], originals: dict[str, list[Path]]
) -> tuple[Output[Response, InferFacts], list[str]]:
    """Also gives what stops a run. An audit repeats what was once accepted."""
    prompts = list(job.read("prompts", RenderedPrompt))
    read = {
        task: originals.get(task) or [job.workspace / copy for copy in copies]
        for task, copies in _vouched(job).items()
    }
    taken = {task: _take(job, task, paths, prompts) for task, paths in read.items()}
    if faults := [fault for own in taken.values() for fault in own.faults]:
        raise BenchtrailError(
            listing(f"The predictions have {counted(len(faults), 'fault')}:", faults)
        )
    lines = [line for own in taken.values() for line in own.lines.values()]
    content = records.TaskDigests((line.task, line.sample_id, line.content()) for line in lines)
    facts = InferFacts(usage=_usage(lines), content=content.by_task(), departures={}, origins={})
    memories, warnings, objections = dict[str, bytes](), list[str](), list[str]()
    for task, own in taken.items():
        name = layout.questions_answered(job.benchmark, job.model, task)
        asked = (prompt for prompt in prompts if prompt.task == task)
        now = _digests(asked, job.needs[0].settings.templates.values())
        memory = _first_seen(job.workspace / name, _hash(read[task]), now)
        memories[name] = records.encode(memory)
        departures = ["imported predictions"]
        if changed := [id_ for id_, digest in now.items() if memory["questions"][id_] != digest]:
            mark = f"{counted(len(changed), 'question')} changed since the predictions"
            departures.append(mark)
            if not _are_same_questions(job, task, mark):
                own.objections.append(
                    f"{mark} ({some(changed, 5)}), so those replies may answer others. Give a file "
                    "that was made for the present questions. If the edit changes no answer, run "
                    f"once with {SAME_QUESTIONS}=1."
                )
        facts.departures[task] = departures + own.departures
        if own.beyond:
            facts.beyond[task] = dict(sorted(own.beyond.items()))
        if own.ways:
            facts.matched_by[task] = " and by ".join(dict.fromkeys(own.ways))
            if set(own.ways) != {"id"}:
                own.warnings.append(f"rows were matched to samples by {facts.matched_by[task]}.")
        cell = f"{job.benchmark}/{job.model}"
        warnings += (f"{cell}, {task}: {words}" for words in dict.fromkeys(own.warnings))
        objections += (f"{cell}, {task}: {words}" for words in own.objections)
    return Output(lines, lambda: facts, memories, warnings), objections


def _are_same_questions(job: Job[InferSettings], task: str, mark: str) -> bool:
    """By the user's word, now or in the run that left this mark."""
    receipt = job.receipt()
    marks = InferFacts.of(receipt.facts).departures.get(task, []) if receipt else []
    return mark in marks or switched_on(SAME_QUESTIONS)


def _vouched(job: Job[InferSettings]) -> dict[str, dict[str, str]]:
    receipt = job.receipt()
    wrote = receipt.wrote if receipt else {}
    tasks = job.settings.predictions or ()
    return {t: predictions_files.vouched(job.benchmark, job.model, t, wrote) for t in tasks}


def _is_whole(copies: dict[str, str], hashes: Hashes) -> bool:
    return bool(copies) and all(hashes(copy) == sha for copy, sha in copies.items())


def _hash(paths: list[Path]) -> str | None:
    each = list(map(hash_file, paths))
    return each[0] if len(each) == 1 else records.digest(each)


def _usage(lines: list[Response]) -> Usage | None:
    """In the form of an endpoint's, so that tokens and costs are reported alike."""
    total = Counter[str]()
    for usage in (line.reply.usage or {} for line in lines):
        total.update({"requests": 1, "unmetered": int(not usage)} | usage)
        total.update(["costed"] * ("cost" in usage))
    if total["unmetered"] == total["requests"]:
        return None
    return {name: round(count, 9) for name, count in sorted(total.items())}


def _take(
    job: Job[InferSettings], task: str, paths: list[Path], prompts: list[RenderedPrompt]
) -> Taken:
    """The task's replies, in the order of its prompts."""
    repeats = job.settings.repeats
    ids = [str(prompt.sample_id) for prompt in prompts if prompt.task == task]
    wanted = [(sample_id, repeat) for sample_id in ids for repeat in range(repeats)]
    saved = {path: file for path in paths if (file := harnesses.recognised(path))}
    if not saved:
        tasks = {str(prompt.sample_id): prompt.task for prompt in prompts}
        taken = _read(paths, task, {*ids, *_left_out(job, task)}, tasks, repeats)
    elif other := next((path for path in paths if path not in saved), None):
        problem = f"{other} is no harness's file of replies, as {next(iter(saved))} is."
        return Taken(faults=[f"{problem} Leave it out, with a list or a pattern."])
    else:
        taken = imported.take(job, task, saved, wanted)
    missing = [
        f"{s} (repeat {r})" if repeats > 1 else s for s, r in wanted if (s, r) not in taken.lines
    ]
    if missing and (taken.lines or not taken.faults):
        taken.faults.append(
            f"{some(list(map(str, paths)), 3)}: {counted(len(missing), 'sample')} missing: "
            f"{some(missing, 10)}. Add a line for each."
        )
    taken.lines = {which: taken.lines[which] for which in wanted if which in taken.lines}
    return taken


def _left_out(job: Job[InferSettings], task: str) -> list[str]:
    listed = (s for path in job.side_inputs for s in records.read(job.workspace / path, LeftOut))
    keys = [*((sample.task, sample.sample_id) for sample in listed), *sources.bad_rows(job)]
    return [str(sample_id) for own, sample_id in keys if own == task]


def _read(
    paths: list[Path], task: str, known: set[str], tasks: dict[str, str], repeats: int
) -> Taken:
    places: dict[tuple[str, int], str] = {}
    taken = Taken()
    for row in chain(*(read_table(path, str(path), harnesses.OWN_COLUMNS) for path in paths)):
        try:
            if isinstance(row, Fault):
                raise row
            which = _sample_id(row, known, tasks), _repeat(row, repeats)
            if which in places:
                raise row.fault(
                    f"'{which[0]}' is doubled; it is also at {places[which]}. Keep one."
                )
            places[which], taken.lines[which] = row.place, _response(row, task, *which)
            taken.warnings += _add_extras(row, taken.lines[which])
        except Fault as fault:
            taken.faults.append(str(fault))
    return taken


def _add_extras(row: Row, line: Response) -> list[str]:
    """Gives a warning for what cannot be kept. The score does not depend on it."""
    warnings = []
    line.reply.usage = extras.usage(row.get("usage"))
    if row.has("usage") and not line.reply.usage:
        warnings.append("a `usage` without `prompt_tokens` or `completion_tokens` is not kept.")
    turns = extras.turns(row.get("turns"), line.reply.response)
    if row.has("turns") and turns is None:
        warnings.append("`turns` that are no list of texts or of chat messages are not kept.")
    line.turns = turns or None
    if line.calls is None:
        line.calls = sum(isinstance(turn.answer, ToolResult) for turn in turns or ()) or None
    return warnings


def _sample_id(row: Row, known: set[str], tasks: dict[str, str]) -> str:
    written = row.text("sample_id", row.key)
    if (found := matching_id(row, written, known)) is not None:
        return found
    if written in tasks:
        raise row.fault(
            f"'{written}' is extra: it belongs to {tasks[written]}. Is this that task's file?"
        )
    raise row.fault(f"'{written}' is extra: this task has no such sample. Remove it.")


def _repeat(row: Row, repeats: int) -> int:
    if (repeat := row.count("repeat") or 0) >= repeats:
        raise row.fault(
            f"'repeat' is {repeat}, but must be from 0 to {repeats - 1}. "
            "Correct it, or raise the benchmark's `repeats`."
        )
    return repeat


def _response(row: Row, task: str, sample_id: str, repeat: int) -> Response:
    if not row.header("response"):
        row.text("response")  # raises, naming the nearest key
    reply = Completion(row.text("response", ""), row.text("reasoning", ""))
    line = Response(task=task, sample_id=sample_id, repeat=repeat, reply=reply)
    # What `benchtrail export` adds, so that importing its files gives the same scores.
    if FINISH_REASONS.get(str(row.get("finish_reason")).strip().lower()) == "length":
        reply.finish_reason = "length"
    failure = row.get("request_failed") or (not reply.response and row.get("error"))
    said = str(failure).strip().lower()
    if failure and said not in ("", *NOTHING) and TRUTHS.get(said, True):
        line.error = str(failure)
    line.calls = row.count("calls")
    return line


def _digests(prompts: Iterable[RenderedPrompt], texts: Iterable[str]) -> dict[str, str]:
    """Of what the data puts into each prompt. Our wording around it plays no part."""
    used = set().union(*map(templates.fields_in, texts)) - {"tools"}
    return {
        str(prompt.sample_id): records.digest(
            [
                {name: value for name, value in prompt.fields.items() if name in used and value},
                [o["sha256"] for i in images_in(prompt.messages) for o in refs.originals(i)],
            ]
        )[:8]
        for prompt in prompts
    }


def _first_seen(memory: Path, predictions: str | None, now: dict[str, str]) -> Record:
    """Each question as it stood when it first met the predictions with this hash. Nothing in
    such a file says which questions it answered."""
    try:
        earlier = json.loads(memory.read_bytes())
        known = earlier["questions"] if earlier["predictions"] == predictions else {}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        known = {}
    questions = dict(sorted((now | known).items()))
    return {"format": records.FORMAT, "predictions": predictions, "questions": questions}
