"""Before any job: every stored reply that may be needed goes into the journal. Where one cannot be
had, the jobs that might buy it again are told not to."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from benchtrail.config.advice import doubtful_params
from benchtrail.config.schema import Role
from benchtrail.core import dvc_internals, git, layout, run
from benchtrail.core.errors import BenchtrailError, listing, some, warn
from benchtrail.inference.journal import Journal
from benchtrail.provenance.history import replies
from benchtrail.provenance.history.archive import Archive
from benchtrail.provenance.history.replies import ReplyFile
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.provenance.weights import weights_of
from benchtrail.steps import asking
from benchtrail.steps.asking import Call, Caution

OVERRIDE = "To buy the replies again instead, set BENCHTRAIL_REPAY=1."
NOT_PUSHED = (
    "Whoever made them must `dvc push --all-commits`. If their run failed, they must first run "
    "`benchtrail handover`, and commit."
)
FILES_SHOWN = 10


def secure_replies(jobs: Jobs, planned: list[AnyJob]) -> None:
    for call, caution in Guard(jobs, planned).look_back():
        caution.leave_for(call)


class Guard:
    def __init__(self, jobs: Jobs, planned: list[AnyJob]) -> None:
        self._workspace, self._planned = jobs.project.workspace, planned
        self._journal, self._archive = Journal(self._workspace), Archive(self._workspace)
        calls = (call for job in planned if job.step.answers for call in asking.calls_of(job))
        self._calls = [call for call in calls if call.target]
        weights_of(jobs.project).record_owners()
        self._absent = replies.adopt_checked_out(jobs, planned, self._journal)

    def look_back(self) -> Iterator[tuple[Call, Caution]]:
        """Adopts what history holds, and gives what each call must know before it sends."""
        if not self._calls:
            return
        blind = self._fetch_commits()
        known = itertools.chain(self._absent, replies.in_history(self._workspace))
        asked = replies.asked_by(self._planned)
        lost = replies.adopt_history(self._archive, known, asked, self._journal)
        self._adopt_unvouched()
        for call in self._calls:
            if own := [
                stored for stored in lost if call.target and stored.may_answer([call.target])
            ]:
                yield call, self._caution(call, own)
            elif words := _equal_repeats(call) or _misspelt_param(call):
                yield call, Caution(words, forbids=True)
            elif blind:
                may_forbid = _may_forbid(call)
                yield call, Caution(f"{blind} {OVERRIDE}" if may_forbid else blind, may_forbid)
            elif words := _seeded_repeats(call):
                yield call, Caution(words, forbids=False)

    def _fetch_commits(self) -> str | None:
        """Gives why some of the team's commits cannot be seen, if they cannot."""
        root, unseen = self._workspace.origin, "replies that colleagues pushed cannot be seen"
        if not dvc_internals.has_remote(root) or not git.answer(root, "remote"):
            return None
        if git.answer(root, "rev-parse", "--is-shallow-repository") == "true":
            return f"This clone is shallow, so {unseen}. Run `git fetch --unshallow`."
        if not git.prefetch(root) and not git.was_just_fetched(root):
            return f"Git's remote cannot be reached unattended, so {unseen}. Run `git fetch --all`."
        return None

    def _adopt_unvouched(self) -> None:
        """Replies whose receipt is lost fill the gaps that are left."""
        for job in self._planned:
            if job.settings.targets and job.output.exists() and not job.receipt():
                with suppress(BenchtrailError):  # a damaged file gives what it can
                    entries = replies.entries(job.name, job.output)
                    if new := [entry for entry in entries if entry[0] not in self._journal]:
                        warn(f"{layout.receipt(job.name)} is lost, so its replies are unchecked.")
                        self._journal.fill(new)

    def _caution(self, call: Call, lost: list[ReplyFile]) -> Caution:
        may_forbid = _may_forbid(call)
        override = f" {OVERRIDE}" if may_forbid else ""
        if error := self._archive.unreachable:
            problem = f"DVC's remote cannot be reached ({error}), and it may hold these replies:"
            remedy = f"`dvc pull` needs it too. Mend that, and run again.{override}"
            return Caution(f"{_listed(problem, lost)}\n{remedy}", may_forbid)
        if current := [stored for stored in lost if not stored.wanted.commit]:
            problem = "Receipts record replies that are not here, in DVC's cache or on its remote:"
            remedy = dvc_internals.lock_warning(self._workspace.root) or NOT_PUSHED
            return Caution(f"{_listed(problem, current)}\n{remedy}{override}", may_forbid)
        commits = list(dict.fromkeys(stored.wanted.commit[:8] for stored in lost))
        words = f"replies of {call.name} were committed but never pushed, in {some(commits, 3)}"
        return Caution(f"{words}. Any of them that are needed are bought again.", forbids=False)


def _may_forbid(call: Call) -> bool:
    """A model that is served here costs only time, and needs no network."""
    return not call.model.is_local and not run.switched_on("BENCHTRAIL_REPAY")


def _equal_repeats(call: Call) -> str | None:
    """Where our own default would make each repeat the same request over again."""
    job, target = call.job, call.target
    if call.role is not Role.MODEL or not target or job.settings.repeats == 1:
        return None
    own = call.model.on(job.base)
    is_chosen = "temperature" in job.kind.settings.params | own.params
    if is_chosen or target.params.get("temperature") != 0:
        return None
    problem = (
        "repeats need sampling, and the default temperature is 0. Set one, such as "
        "`params: {temperature: 0.7}`. Write 0 if you mean it."
    )
    of_model = job.project.place(job.base, job.model, "repeats")
    keys = of_model if own.repeats else ("benchmarks", job.base, "repeats")
    return str(job.project.error(keys, problem))


def _seeded_repeats(call: Call) -> str | None:
    is_repeated = call.role is Role.MODEL and call.job.settings.repeats > 1
    if is_repeated and call.target and "seed" in call.target.params:
        return f"all repeats of {call.name} have one `seed`, so they may be equal. Remove it."
    return None


def _misspelt_param(call: Call) -> str | None:
    """A server would ignore it, and the replies would be bought under its default."""
    names = call.target.params if call.target else {}
    doubts = doubtful_params(names, takes_extra_body=True)  # which some gateways do
    return next((f"`{name}` in the `params` of {call.name}: {why}" for name, why in doubts), None)


def _listed(problem: str, stored: list[ReplyFile]) -> str:
    wanted = (each.wanted for each in stored)
    names = [f"{path} of {commit[:8]}" if commit else path for path, _, commit in wanted]
    return listing(problem, names, FILES_SHOWN)
