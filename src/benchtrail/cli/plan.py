"""benchtrail plan"""

import os
from argparse import Namespace

from benchtrail import files, run
from benchtrail.cli import output
from benchtrail.errors import BenchtrailError, counted, warn
from benchtrail.explain.phrasing import number
from benchtrail.project import Project
from benchtrail.provenance import staleness
from benchtrail.provenance.jobs import Jobs
from benchtrail.steps import download, entry, render, verify
from benchtrail.workflow import guard, plan

PREPARING = {"download": download.run, "verify": verify.run, "render": render.run}


def main(given: Namespace) -> int:
    os.environ.pop(run.VARIABLE, None)
    jobs = Jobs(project := Project.load())
    for doubt in project.doubts():
        warn(doubt)
    try:
        lock = files.lock(run.LOCK, wait=False)
    except BlockingIOError:
        raise BenchtrailError("A run is at work in this workspace. Plan when it ends.") from None
    with lock:
        stale = staleness.stale_jobs(jobs)
        planned = [job for job in jobs.all if job.name in stale]
        for path in guard.adopt_replies(jobs, planned):
            warn(f"{path} is not here, so its replies count as unanswered. Run `dvc pull`.")
        for job in planned:
            if job.step in PREPARING:
                entry.execute(project, job, PREPARING[job.step])
        needs = plan.needs(jobs, project.cells)
    for problem in plan.key_problems(needs):
        warn(problem)
    rows = [need.row() for need in needs]
    priced = [row["cost"] for row in rows if row["cost"] is not None]
    total = {key: sum(row[key] for row in rows) for key in ("answered", "to_send")}
    total["cost"] = round(sum(priced), 6) if priced else None
    if given.json:
        output.say_json(total | {"cells": rows})
        return 0
    shown = [
        [
            *(row["benchmark"], row["model"], row["role"], f"{row['answered']:,}"),
            f"{'' if row['exact'] else '~'}{row['to_send']:,}",
            number(row["cost"]),
        ]
        for row in rows
    ]
    output.say(*output.table(["benchmark", "model", "asks", "answered", "to send", "cost"], shown))
    cost = f", costing about {total['cost']:.2f}" if priced else ""
    output.say(
        "", f"{total['answered']:,} answered; {counted(total['to_send'], 'request')} to send{cost}."
    )
    if unpriced := sorted(
        {row["endpoint"] for row in rows if row["to_send"] and row["cost"] is None}
    ):
        output.say(f"No cost is known for {', '.join(unpriced)}: add `prices`.")
    if not all(row["exact"] for row in rows):
        output.say(
            "~ depends on replies to come: tools add turns, and equal answers share a verdict."
        )
    return 0
