"""Takes replies from predictions files, in place of an endpoint."""

import re
from pathlib import Path

from benchtrail import files, layout, records
from benchtrail.data.rows import Fault, Row
from benchtrail.data.tables import read_table
from benchtrail.errors import BenchtrailError, counted, listing, some
from benchtrail.hashing import hash_file
from benchtrail.inference import replies
from benchtrail.project import Project
from benchtrail.provenance import receipts, staleness
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    earlier = (receipts.read(job.name) or {}).get("wrote", {})
    sources, copies = staleness.predictions_files(project, job), _copies(job)
    for task, source in sources.items():
        if not source.exists() and hash_file(copies[task]) != earlier.get(copies[task], ""):
            raise BenchtrailError(
                f"{source} is absent, and {copies[task]} does not match its receipt. "
                "Run `dvc pull`, or restore the file."
            )
    present = {task: source for task, source in sources.items() if source.exists()}
    lines, facts = compute(project, job, present)  # a faulty file leaves the last good copy
    for task, source in present.items():
        files.copy(source, copies[task])
    records.write(job.outputs[0], lines)
    return Done(facts, list(copies.values()))


def compute(
    project: Project, job: Job, sources: dict[str, Path] | None = None
) -> tuple[list[Record], Record]:
    prompts = list(records.read(job.inputs[0]))
    tasks = {prompt["sample_id"]: prompt["task"] for prompt in prompts}
    left_out = [line for path in job.also_reads for line in records.read(path)]
    lines, faults, repeats = [], [], job.settings["repeats"]
    for task, copy in _copies(job).items():
        path = (sources or {}).get(task, Path(copy))
        wanted = [prompt["sample_id"] for prompt in prompts if prompt["task"] == task]
        known = {*wanted, *(line["sample_id"] for line in left_out if line["task"] == task)}
        found, problems = _read(path, known, tasks, repeats)
        missing = []
        for sample_id in wanted:
            for repeat in range(repeats):
                if (reply := found.get((sample_id, repeat))) is None:
                    missing.append(f"{sample_id} (repeat {repeat})" if repeats > 1 else sample_id)
                else:
                    lines.append({"task": task, "sample_id": sample_id, "repeat": repeat, **reply})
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
    departures = {task: ["imported predictions"] for task in _copies(job)}
    return lines, {"content": records.by_task(lines, replies.essence), "departures": departures}


def _copies(job: Job) -> dict[str, str]:
    return {t: layout.predictions(job.benchmark, job.model, t) for t in job.settings["predictions"]}


def _read(
    path: Path, known: set[str], tasks: dict[str, str], repeats: int
) -> tuple[dict[tuple[str, int], Record], list[str]]:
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
            places[which], found[which] = row.place, _reply(row)
        except Fault as fault:
            faults.append(str(fault))
    return found, faults


def _sample_id(row: Row, known: set[str], tasks: dict[str, str]) -> str:
    written = row.text("sample_id")
    # pandas writes the id 7 as 7.0 once its column has held a blank.
    for sample_id in (written, written.strip(), re.sub(r"^(\d+)\.0$", r"\1", written.strip())):
        if sample_id in known:
            return sample_id
    if padded := next((name for name in known if name.lstrip("0") == written.strip()), None):
        raise row.fault(f"'{written}' should be '{padded}'. Save the ids as text, to keep zeros.")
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


def _reply(row: Row) -> Record:
    if "response" not in row.values:
        row.text("response")  # raises, naming the nearest key
    reply: Record = {"response": row.text("response", ""), "reasoning": row.text("reasoning", "")}
    # What `benchtrail export` adds, so that importing its files gives the same scores.
    if str(row.get("finish_reason")).lower() in ("length", "max_tokens"):
        reply["finish_reason"] = "length"
    failure = row.get("request_failed") or (not reply["response"] and row.get("error"))
    if failure and str(failure).strip().lower() not in ("", "false", "0"):
        reply["error"] = str(failure)
    if re.fullmatch(r"[0-9]{1,9}", str(row.get("calls"))):
        reply["calls"] = int(row.get("calls"))
    return reply
