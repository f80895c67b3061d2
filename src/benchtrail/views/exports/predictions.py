"""A cell's replies as predictions files, which give the same scores when they are read back."""

from benchtrail.core import records
from benchtrail.core.records import Record
from benchtrail.inference.replies import Response
from benchtrail.results.cell import Cell
from benchtrail.results.scoring import reply_of


def by_task(cell: Cell) -> dict[str, bytes]:
    tasks: dict[str, list[bytes]] = {}
    for line in (texts.response for row in cell.trail.rows if (texts := row.texts)):
        prediction = _prediction(line, repeated=cell.trail.repeats > 1)
        tasks.setdefault(line.task, []).append(records.encode(prediction) + b"\n")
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
