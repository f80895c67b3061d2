"""benchtrail export"""

import time
from argparse import Namespace

from benchtrail import files, records
from benchtrail.api.results import Results
from benchtrail.cli import output, results
from benchtrail.errors import BenchtrailError, counted, warn
from benchtrail.exports import every_eval_ever, hub
from benchtrail.inference.replies import Response
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report import samples
from benchtrail.report.cells import Cell, by_benchmark, check_name, find
from benchtrail.report.suspects import Suspects
from benchtrail.steps.references import reply_of
from benchtrail.validity import controls, errata, sheets


def main(given: Namespace) -> int:
    if given.samples:
        return _samples(given)
    if given.format:
        return _for_others(given)
    if given.errata:
        return _errata(given)
    if not given.model:
        raise BenchtrailError("Give BENCHMARK and MODEL for a cell's replies, or --samples FILE.")
    return _replies(given)


def _chosen(given: Namespace) -> list[Cell]:
    cells = results.whole(results.cells_at(given.workspace, given.rev))
    if given.model:
        return [find(cells, given.benchmark, given.model)]
    if given.benchmark:
        check_name("benchmark", given.benchmark, by_benchmark(cells))
    return [cell for cell in cells if given.benchmark in (None, cell.benchmark)]


def _for_others(given: Namespace) -> int:
    """Nothing is uploaded."""
    cells, made = [cell for cell in _chosen(given) if cell.steps], dict[str, bytes]()
    publish = bool(cells) and results.withholds(cells[0].snapshot, given.workspace)
    for cell in cells:
        if given.format == "eee":
            who = given.organization, given.developer
            made |= every_eval_ever.files(cell, *who, int(time.time()), publish)
        elif own := hub.files(cell):
            made |= {f"{cell.model}/" * (not given.model) + name: c for name, c in own.items()}
        else:
            warn(
                f"{cell.benchmark}/{cell.model} is left out: its data is no data set of the Hub's."
            )
    if given.format == "eee" and any(
        name.split("/")[2] == every_eval_ever.UNKNOWN for name in made
    ):
        warn("Every Eval Ever wants each model's developer. Give --developer.")
    if not made:
        raise BenchtrailError("There is nothing to export. Run a benchmark with `source: hub`.")
    folder = given.output or given.workspace / "exports" / given.format
    if not given.output:  # samples may be gated, so `git add -A` must not take them
        files.write(folder.parent / ".gitignore", b"*\n")
    for name, content in made.items():
        files.write(folder / name, content)
        output.say(f"Wrote {folder / name}")
    return 0


def _samples(given: Namespace) -> int:
    if (suffix := given.samples.suffix.lower()) not in (".parquet", ".csv"):
        raise BenchtrailError(f"Give {given.samples.name} the ending .parquet or .csv.")
    cells = [
        cell for cell in _chosen(given) if cell.steps and not controls.split(cell.benchmark)[1]
    ]
    if not cells:
        raise BenchtrailError(f"{given.benchmark} has no samples of its own. Name a benchmark.")
    table = Results(cells).samples
    if given.task:
        check_name("task", given.task, set(table["task"]))
        table = table.filter(task=given.task)
    with files.replacing(given.samples) as file:
        if suffix == ".csv":
            samples.write_csv(table, file)
        else:
            table.write_parquet(file)
    output.say(f"Wrote {counted(len(table), 'row')} to {given.samples}")
    return 0


def _errata(given: Namespace) -> int:
    """Each reason is left empty, so that no row counts until a person has looked at it."""
    known = by_benchmark(results.whole(results.cells_at(given.workspace, given.rev)))
    check_name(
        "benchmark", name := given.benchmark or (min(known) if len(known) == 1 else ""), known
    )
    first, rows = known[name][0], []
    listed, released = first.errata(), first.samples()
    for task, sample_id, answer, models, asked in Suspects.among(known[name]):
        if (task, sample_id) not in listed and given.task in (None, task):
            sample = released[task, sample_id]
            seen = (
                sample.fields.get("question", ""),
                sample.fields.get("options", ""),
                sample.answer,
            )
            more = f"{len(models)} of {asked} models", "\n".join(first.image_paths(sample))
            rows.append([task, sample_id, answer, "", "", *seen, *more])
    header = [*errata.COLUMNS, "question", "options", "reference", "agreeing", "images"]
    sheets.write(given.errata, header, rows)
    output.say(
        f"Wrote {counted(len(rows), 'likely label error')} to {given.errata}. Give a reason for "
        "each row that holds, and delete the others."
    )
    return 0


def _replies(given: Namespace) -> int:
    cell = find(results.cells_at(given.workspace, given.rev), given.benchmark, given.model)
    repeated = cell.settings(dag.INFER).repeats > 1
    tasks: dict[str, list[bytes]] = {}
    for line in cell.lines(dag.INFER, Response):
        tasks.setdefault(line.task, []).append(records.encode(_prediction(line, repeated)) + b"\n")
    if given.task:
        check_name("task", given.task, tasks)
        tasks = {given.task: tasks[given.task]}
    to_file = given.output and given.output.suffix and not given.output.is_dir()
    if to_file and given.output.suffix != ".jsonl":
        raise BenchtrailError("Replies are exported as JSON Lines. Give a .jsonl file or a folder.")
    if to_file and len(tasks) > 1:
        raise BenchtrailError(f"A file holds one task. Add --task with one of: {', '.join(tasks)}.")
    if len(tasks) == 1 and not given.output:
        output.emit(b"".join(tasks.popitem()[1]))
    folder = given.output or given.workspace / "predictions" / cell.model
    for task, lines in tasks.items():
        path, content = (
            folder if to_file else folder / f"{cell.benchmark}-{task}.jsonl",
            b"".join(lines),
        )
        if not given.output and path.exists() and path.read_bytes() != content:
            raise BenchtrailError(f"{path} exists and differs. Remove it, or choose --output.")
        files.write(path, content)
        output.say(f"{cell.benchmark}/{task}: {path}")
    return 0


def _prediction(line: Response, repeated: bool) -> Record:
    reply = reply_of(line)
    optional = {
        "reasoning": reply.reasoning,
        "finish_reason": reply.truncated and "length",
        "request_failed": line.error,
        "calls": reply.tool_calls,
    }
    return (
        {"sample_id": line.sample_id, "response": reply.text}
        | ({"repeat": line.repeat} if repeated else {})
        | {key: value for key, value in optional.items() if value}
    )
