"""A cell's replies as predictions files, which give the same scores when they are read back."""

from benchtrail import records
from benchtrail.inference.replies import Response
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report.cell import Cell
from benchtrail.steps.references import reply_of


def by_task(cell: Cell) -> dict[str, bytes]:
    repeated, tasks = cell.settings(dag.INFER).repeats > 1, dict[str, list[bytes]]()
    for line in cell.lines(dag.INFER, Response):
        tasks.setdefault(line.task, []).append(records.encode(_prediction(line, repeated)) + b"\n")
    return {task: b"".join(lines) for task, lines in tasks.items()}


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
