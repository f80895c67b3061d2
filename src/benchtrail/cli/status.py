"""benchtrail status"""

from argparse import Namespace

from benchtrail.cli import output
from benchtrail.core.records import Record, finite
from benchtrail.core.text import columns, formatted
from benchtrail.workflow.outlook import money
from benchtrail.workflow.status import CellStatus, Latest, Status

PARTIAL = "A partial score covers the replies so far. Quick ones come first, so it may be biased."


def status(given: Namespace) -> int:
    found = Status(given.workspace, given.latest)
    outlook, latest = found.outlook, list(found.latest())
    troubles = {a.label: a.trouble for a in outlook.going if a.trouble} if outlook else {}
    if given.json:
        output.say_json(
            {
                "running": bool(outlook),
                "seconds_left": outlook and outlook.seconds_left,
                "cost": outlook and outlook.cost,
                "troubles": troubles,
                "cells": list(map(_cell, found.cells)),
                "latest": list(map(_reply, latest)),
            }
        )
        return 0
    output.say(f"Running: {', '.join(outlook.phrases())}." if outlook else "No run is at work.")
    output.say(*(f"  {name}: {trouble}" for name, trouble in troubles.items()), "")
    header = ["benchmark", "model", "state", "answered", "cost", "task", "score", "95%", ""]
    output.say(*columns(header, [row for cell in found.cells for row in _rows(cell)]))
    if any(cell.scores and cell.state != "finished" for cell in found.cells):
        output.say("", PARTIAL)
    for cell in (cell for cell in found.cells if cell.problem):
        output.say(f"{cell.benchmark}/{cell.model} failed: {cell.problem}")
    if latest:
        rows = [
            [
                f"{reply['benchmark']}/{reply['model']}",
                f"{reply['task']}/{reply['sample_id']}",
                formatted(reply["score"], ".2g"),
                output.excerpt(reply["response"], 60),
            ]
            for reply in map(_reply, latest)
        ]
        output.say("", *columns(["latest replies", "sample", "score", "reply"], rows))
    return 0


def _rows(cell: CellStatus) -> list[list[str]]:
    answered = "–" if cell.total is None else f"{cell.answered:,} of {cell.total:,}"
    head = [cell.benchmark, cell.model, cell.state, answered]
    head.append("–" if cell.cost is None else money(cell.cost))
    mark = "" if cell.state == "finished" else "partial"
    scores = [
        [task, f"{number.value:z.1f}", f"({number.interval('z.0f')})", mark]
        for task, _, number in cell.scores
    ]
    first, *rest = scores or [["", "–", "", ""]]
    return [[*head, *first], *([*[""] * len(head), *score] for score in rest)]


def _cell(cell: CellStatus) -> Record:
    scores = [
        {"task": task, "metric": metric, "n": number.n}
        | dict(zip(("value", "ci_low", "ci_high"), map(finite, number.estimate), strict=True))
        for task, metric, number in cell.scores
    ]
    return vars(cell) | {"partial": cell.state != "finished", "scores": scores}


def _reply(latest: Latest) -> Record:
    benchmark, model, line, scored = latest
    return {
        "benchmark": benchmark,
        "model": model,
        "task": line.task,
        "sample_id": line.sample_id,
        "repeat": line.repeat,
        "response": line.reply.response,
        "extracted": scored and scored.extracted,
        "score": scored and scored.score,
    }
