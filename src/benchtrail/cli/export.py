"""benchtrail export"""

from argparse import Namespace

from benchtrail import files, records
from benchtrail.cli import output, results
from benchtrail.errors import BenchtrailError
from benchtrail.inference.replies import Response
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report.cells import check_name, find
from benchtrail.steps.score import reply_of


def main(given: Namespace) -> int:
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
