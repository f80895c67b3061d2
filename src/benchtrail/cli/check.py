"""benchtrail check"""

import dataclasses
import textwrap
import time
from argparse import Namespace

from benchtrail.cli import output
from benchtrail.core import interrupts
from benchtrail.core.errors import counted
from benchtrail.project import Project
from benchtrail.workflow.check import Check, Trial


def check(given: Namespace) -> int:
    project, began = Project.load(workspace=given.workspace), time.monotonic()
    with interrupts.watched(project.run):
        trials = Check(project, given.timeout).run()
    project.run.discard()
    failed = sum(trial.outcome == "failed" for trial in trials)
    if given.json:
        output.say_json({"ok": not failed, "checks": list(map(dataclasses.asdict, trials))})
        return int(failed > 0)
    width = max((len(trial.name) for trial in trials), default=0)
    for trial in trials:
        first, *rest = _lines(trial)
        output.say(f"{trial.outcome:8}{trial.name:{width}}  {first}")
        output.say(*(textwrap.indent(line, " " * (width + 10)) for line in rest))
    answered = sum(trial.reply is not None for trial in trials)
    if failed and time.monotonic() - began >= given.timeout:
        output.say("", f"A reply had {given.timeout} s at most. --timeout gives it longer.")
    if not trials:
        output.say("The config has no endpoint to try.")
    elif failed or answered:
        output.say("", f"{answered} answered and {failed} failed. The run uses what was answered.")
    return int(failed > 0)


def _lines(trial: Trial) -> list[str]:
    role = "" if trial.role == "model" else f"as {trial.role}: "
    if trial.reply is None:
        return f"{role}{trial.detail}".split("\n")
    images = f" with {counted(trial.images, 'image')}" if trial.images else ""
    asked = f"{role}{trial.benchmark}/{trial.sample}{images}, in {trial.seconds or 0:.1f} s"
    said = [f"It said: {output.excerpt(trial.reply, 200)}"] if trial.outcome == "warning" else []
    return [f"{asked}: {trial.detail}", *said]
