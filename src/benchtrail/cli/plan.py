"""benchtrail plan"""

from argparse import Namespace

from benchtrail.benchmarks import controls
from benchtrail.cli import output
from benchtrail.core.errors import counted, warn
from benchtrail.core.text import columns, formatted
from benchtrail.inference.journal import Journal
from benchtrail.inference.sending.batches import tickets
from benchtrail.project import Project
from benchtrail.provenance.jobs import Jobs
from benchtrail.workflow import plan as planning


def plan(given: Namespace) -> int:
    project = Project.load(workspace=given.workspace)
    needs = _needs(project)
    for problem in (
        *planning.key_problems(needs),
        *planning.machine_problems(needs),
        *planning.advice(needs),
        *planning.missing_extras(project, needs),
    ):
        warn(problem)
    rows = [need.forecast() for need in needs]
    answered, to_send = sum(row.answered for row in rows), sum(row.to_send for row in rows)
    priced = [row.cost for row in rows if row.cost is not None]
    cost = round(sum(priced), 6) if priced else None
    if given.json:
        cells = [row._asdict() for row in rows]
        output.say_json({"answered": answered, "to_send": to_send, "cost": cost, "cells": cells})
        return 0
    shown = [
        [
            *(row.benchmark, row.model, row.role, f"{row.answered:,}"),
            f"{'' if row.exact else '~'}{row.to_send:,}",
            formatted(row.cost),
        ]
        for row in rows
    ]
    output.say(*columns(["benchmark", "model", "asks", "answered", "to send", "cost"], shown))
    costing = "" if cost is None else f", costing about {cost:.2f}"
    output.say("", f"{answered:,} answered; {counted(to_send, 'request')} to send{costing}.")
    if extra := [row for row in rows if controls.split(row.benchmark)[1] and row.to_send]:
        priced = [row.cost for row in extra if row.cost is not None]
        costing = f", costing about {sum(priced):.2f}" if priced else ""
        output.say(f"Of those, the controls make {sum(row.to_send for row in extra):,}{costing}.")
    if waiting := tickets.on_their_way(Journal(project.workspace)):
        held = counted(sum(len(ticket.digests) for ticket in waiting), "request")
        output.say(
            f"Batches with {held} are on their way. They count as unanswered here, but are not "
            "sent again: a run collects them if the config still has the model and its address."
        )
    agents = {row.endpoint for row in rows if row.counts_samples}
    if agents:
        names = ", ".join(sorted(agents))
        output.say(f"For {names}, it counts samples: the calls that your Python makes are unknown.")
    if unpriced := sorted({r.endpoint for r in rows if r.to_send and r.cost is None} - agents):
        output.say(f"No cost is known for {', '.join(unpriced)}: add `prices`.")
    if not all(row.exact for row in rows):
        output.say(
            "~ depends on replies to come: tools add turns, and equal answers share a verdict."
        )
    return 0


def _needs(project: Project) -> list[planning.Need]:
    jobs = Jobs(project)
    with planning.prepared(jobs) as cautions:
        needs = list(planning.needs(jobs, project.cells))
    sending = {need.call.note_name(0) for need in needs if need.count}
    for words in dict.fromkeys(c.words for call, c in cautions if call.note_name(0) in sending):
        warn(words)
    return needs
