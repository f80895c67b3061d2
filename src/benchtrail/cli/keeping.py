"""The commands that keep a workspace: init, upgrade, handover and clean."""

import shlex
from argparse import Namespace

from benchtrail import __version__
from benchtrail.cli import output
from benchtrail.core import dvc_internals, git, layout
from benchtrail.core.errors import BenchtrailError, counted, listing
from benchtrail.core.run import Run
from benchtrail.core.workspace import Workspace
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import partition
from benchtrail.inference.sending.batches import tickets
from benchtrail.project import Project
from benchtrail.provenance import retired, staleness
from benchtrail.provenance.history import replies
from benchtrail.provenance.jobs import Jobs
from benchtrail.workflow import upgrade as upgrading
from benchtrail.workflow import workspace


def init(given: Namespace) -> int:
    for name in workspace.create(given.folder):
        print(f"Kept your {name}, which differs from benchtrail's.")
    if top := git.repository_around(given.folder):
        print(f"Its commits will go to the Git repository around it, {top}.")
    journal = given.folder / layout.JOURNAL
    if journal.is_symlink():
        print(f"It shares the journal {journal.resolve()}. Before you move it away, copy that in.")
    print(
        f"The workspace is ready. Next: cd {shlex.quote(str(given.folder))}, edit {layout.CONFIG},"
    )
    print("then, with benchtrail's environment active, run `benchtrail plan` and `dvc repro`.")
    print(f"The manual: {layout.manual()}")
    return 0


def upgrade(given: Namespace) -> int:
    done = upgrading.upgrade(given.workspace)
    if done == upgrading.Upgrade():
        output.say(f"The workspace is up to date with benchtrail {__version__}.")
        return 0
    output.say(*(f"Wrote {name}" for name in done.written))
    output.say(*(f"Removed {name}" for name in done.removed))
    output.say(*(f"Pinned in {layout.CONFIG}, for the results of {old}" for old in done.pinned))
    if done.to_pin:
        problem = f"{layout.CONFIG} cannot be edited safely. For your stored results, write in it:"
        output.say("", listing(problem, list(map(str, done.to_pin))))
    for name, diff in done.kept.items():
        output.say("", f"Kept {name}, which you have edited. Merge what you need from:", diff)
    for name, place in done.moved.items():
        output.say("", f"Moved {name}, which you have edited, to {place}.", _advice(name))
    for name in done.own_rules:
        output.say("", f'{name} is your own. To use it, add `include: "{name}"` to the Snakefile.')
    output.say(
        "",
        "Commit these changes. The next run repeats every step from the stored replies.",
        f"What else has changed: {layout.starter() / 'CHANGELOG.md'}",
    )
    return 0


def _advice(name: str) -> str:
    if name.startswith("scripts/"):
        return (
            "It no longer runs, so numbers that your edit changed will change back. A benchmark "
            "of your own can score in any way: see docs/own-benchmarks.md in the manual."
        )
    if name.startswith("rules/"):
        return (
            "It no longer applies. Copy any rules of your own to the end of the Snakefile, and set "
            "threads or resources in a profile."
        )
    return (
        "Copy your own rules, includes and hooks to the end of the new one. Leave out "
        "`flow.start()`, `flow.finish()` and `flow.fail()`, which now run by themselves."
    )


def handover(given: Namespace) -> int:
    with Run(given.workspace).hold_workspace():
        _refuse_while_batches_wait(given.workspace)
        dvc_internals.commit_what_exists(given.workspace.root)
    output.say(
        "dvc.lock records the results so far. Now `dvc push`, `git add -A`, commit and push."
    )
    return 0


def _refuse_while_batches_wait(workspace: Workspace) -> None:
    """Only this journal has their tickets. Those that no run here would collect do not count."""
    if not (waiting := tickets.on_their_way(Journal(workspace))):
        return
    stale = staleness.stale_jobs(Jobs(Project.load(workspace=workspace)))
    asked = {partition(target.identity) for target in replies.asked_by(stale)}
    if count := sum(len(ticket.digests) for ticket in waiting if ticket.partition in asked):
        raise BenchtrailError(
            f"Batches with {counted(count, 'request')} are on their way, and a colleague would "
            "buy them again. Run `dvc repro` to collect them, and then hand over. With "
            "`max_requests: 0` in the config, that run submits no more."
        )


def clean(given: Namespace) -> int:
    project = Project.load(workspace=given.workspace)
    with project.run.hold_workspace():
        jobs = Jobs(project)
        if not (names := retired.names(jobs)):
            output.say("Everything under results/ belongs to the config.")
            return 0
        if given.dry_run:
            output.say(listing("This would remove the files and receipts of:", names))
            return 0
        replies.adopt_checked_out(jobs, [], Journal(project.workspace))
        retired.remove(project.workspace, names)
    output.say(
        listing("Removed the files and receipts of:", names),
        "Their replies stay in the journal and in history. Run `dvc repro`, and commit.",
    )
    return 0
