"""Takes replies from predictions files, in place of an endpoint."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from benchtrail.benchmarks import harnesses
from benchtrail.config import templates
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, counted, listing, some
from benchtrail.core.hashing import Hashes, hash_file
from benchtrail.core.records import Record
from benchtrail.data.images import refs
from benchtrail.data.rows import Fault, Row, matching_id
from benchtrail.data.tables import read_table
from benchtrail.data.verify import LeftOut
from benchtrail.inference.messages import RenderedPrompt, images_in
from benchtrail.inference.replies import Completion, Response
from benchtrail.provenance import sources
from benchtrail.provenance.facts import InferFacts
from benchtrail.provenance.history.archive import Archive
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import InferSettings
from benchtrail.steps import imported
from benchtrail.steps.output import Done, Output, save


def run(job: Job[InferSettings]) -> Done:
    receipt, copies, hashes = job.receipt(), _copies(job), Hashes(job.workspace)
    if receipt:
        _, *side_files = receipt.wrote.items()
        Archive(job.workspace).restore(dict(side_files))
    for task, source in sources.predictions_files(job).items():
        vouched = receipt.wrote.get(copies[task], "") if receipt else ""
        if not source.exists() and hashes(copies[task]) != vouched:
            raise BenchtrailError(
                f"{source} is absent, and the copy that its receipt names is not here, in DVC's "
                "cache or on a remote that can be reached. Restore the file."
            )
    originals = present(job)
    output = compute(job, originals)  # first, so that a faulty file leaves the last good copy
    for task, source in originals.items():
        files.copy(source, job.workspace / copies[task])
    done = save(job, output)
    return Done(done.facts, [*copies.values(), *done.side_files])


def present(job: Job[InferSettings]) -> dict[str, Path]:
    """The files to read in place of their copies."""
    hashes, receipt, copies = Hashes(job.workspace), job.receipt(), _copies(job)
    new = sources.new_predictions(job, receipt, hashes)
    return {
        task: path
        for task, path in sources.predictions_files(job).items()
        if task in new
        or (path.exists() and receipt and hashes(copies[task]) != receipt.wrote[copies[task]])
    }


def compute(job: Job[InferSettings], originals: dict[str, Path]) -> Output[Response, InferFacts]:
    """For a task without an original, the copy under results/data/ serves."""
    prompts, repeats = list(job.read("prompts", RenderedPrompt)), job.settings.repeats
    tasks = {prompt.sample_id: prompt.task for prompt in prompts}
    left_out = [s for path in job.side_inputs for s in records.read(job.workspace / path, LeftOut)]
    lines, faults, taken = list[Response](), list[str](), dict[str, imported.Taken]()
    for task, copy in _copies(job).items():
        path = originals.get(task, job.workspace / copy)
        ids = [prompt.sample_id for prompt in prompts if prompt.task == task]
        known = {*ids, *(sample.sample_id for sample in left_out if sample.task == task)}
        wanted = [(sample_id, repeat) for sample_id in ids for repeat in range(repeats)]
        if saved := harnesses.recognised(path):
            taken[task] = imported.take(job, task, saved, wanted)
            found, problems = taken[task].lines, taken[task].faults
        else:
            found, problems = _read(path, task, known, tasks, repeats)
        lines += (found[which] for which in wanted if which in found)
        missing = [
            f"{s} (repeat {r})" if repeats > 1 else s for s, r in wanted if (s, r) not in found
        ]
        faults += problems
        if missing and (found or not problems):
            faults.append(
                f"{path}: {counted(len(missing), 'sample')} missing: {some(missing, 10)}. "
                "Add a line for each."
            )
    if faults:
        raise BenchtrailError(
            listing(f"The predictions have {counted(len(faults), 'fault')}:", faults)
        )
    content = records.TaskDigests((line.task, line.sample_id, line.content()) for line in lines)
    departures, memories, warnings = {}, {}, []
    for task, copy in _copies(job).items():
        own = (p for p in prompts if p.task == task)
        name = layout.questions_answered(job.benchmark, job.model, task)
        now = _digests(own, job.needs[0].settings.templates.values())
        sha = hash_file(originals.get(task, job.workspace / copy))
        memory = _first_seen(job.workspace / name, sha, now)
        memories[name], departures[task] = records.encode(memory), ["imported predictions"]
        if count := sum(memory["questions"][id_] != digest for id_, digest in now.items()):
            changed = f"{counted(count, 'question')} changed since the predictions"
            departures[task].append(changed)
            warnings.append(
                f"{job.benchmark}/{job.model}, {task}: {changed}, so they may answer others. "
                "Give a file that was made for the present questions; any new content counts."
            )
        if task in taken:
            departures[task] += taken[task].departures
            warnings += (f"{job.benchmark}/{job.model}, {task}: {w}" for w in taken[task].warnings)
    beyond = {task: dict(sorted(own.beyond.items())) for task, own in taken.items() if own.beyond}
    facts = InferFacts(content=content.by_task(), departures=departures, beyond=beyond, origins={})
    return Output(lines, lambda: facts, memories, warnings)


def _copies(job: Job[InferSettings]) -> dict[str, str]:
    tasks = job.settings.predictions or ()
    return {task: layout.predictions(job.benchmark, job.model, task) for task in tasks}


def _read(
    path: Path, task: str, known: set[str], tasks: dict[str, str], repeats: int
) -> tuple[dict[tuple[str, int], Response], list[str]]:
    places: dict[tuple[str, int], str] = {}
    found, faults = {}, []
    for row in read_table(path, str(path), ("sample_id", "response")):
        try:
            if isinstance(row, Fault):
                raise row
            which = _sample_id(row, known, tasks), _repeat(row, repeats)
            if which in places:
                raise row.fault(
                    f"'{which[0]}' is doubled; it is also at {places[which]}. Keep one."
                )
            places[which], found[which] = row.place, _response(row, task, *which)
        except Fault as fault:
            faults.append(str(fault))
    return found, faults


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
    written = row.text("repeat", "").strip().removesuffix(".0") or "0"
    if written not in map(str, range(repeats)):
        raise row.fault(
            f"'repeat' is {written[:20]}, but must be from 0 to {repeats - 1}. "
            "Correct it, or raise the benchmark's `repeats`."
        )
    return int(written)


def _response(row: Row, task: str, sample_id: str, repeat: int) -> Response:
    if "response" not in row.values:
        row.text("response")  # raises, naming the nearest key
    reply = Completion(row.text("response", ""), row.text("reasoning", ""))
    line = Response(task=task, sample_id=sample_id, repeat=repeat, reply=reply)
    # What `benchtrail export` adds, so that importing its files gives the same scores.
    if str(row.get("finish_reason")).lower() in ("length", "max_tokens"):
        reply.finish_reason = "length"
    failure = row.get("request_failed") or (not reply.response and row.get("error"))
    if failure and str(failure).strip().lower() not in ("", "false", "0"):
        line.error = str(failure)
    if re.fullmatch(r"[0-9]{1,9}", str(row.get("calls"))):
        line.calls = int(row.get("calls"))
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
