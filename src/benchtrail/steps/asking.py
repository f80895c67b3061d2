"""Gets a job's answers into the journal, or finds out why they cannot be had."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from benchtrail import steps
from benchtrail.config.schema import Model, Role
from benchtrail.core import run
from benchtrail.core.errors import BenchtrailError, counted, listing, warn
from benchtrail.core.records import SampleId
from benchtrail.data.images.store import ImageStore
from benchtrail.inference import hub_models
from benchtrail.inference.answers import Answers, Refitting, Store
from benchtrail.inference.failures import Category
from benchtrail.inference.journal import Journal, failure_key
from benchtrail.inference.requests import Target, partition
from benchtrail.inference.sending import grouping
from benchtrail.inference.sending.roots import Roots
from benchtrail.inference.sending.workload import Workload
from benchtrail.inference.served_names import NewNames, Picked, Unmixed
from benchtrail.provenance import programs, weights
from benchtrail.provenance.history import unfinished
from benchtrail.provenance.jobs import AnyJob

FAILURES_SHOWN = 5
FEW = 8  # a cell of so few may fail on all of them, each for a reason of its own
LOCAL = Model.model_construct(concurrency=1)  # an embedder that the job runs itself
REMEDY = "Run again to retry them, or set `on_failure: count_wrong` to score them as wrong."
OUTAGE_REMEDY = "The endpoint itself seems at fault. Check it, and run again."
JUDGE_REMEDY = (
    "A failed judge is never a score. Run again. If its replies were unreadable, raise its "
    "`max_tokens`, change its prompt, or set BENCHTRAIL_RETRY_FAILED=1 for more attempts. If it "
    "refuses these samples, choose another judge."
)


class Call(NamedTuple):
    """A job, and one entry of the config that it needs answers from."""

    job: AnyJob
    role: Role
    name: str
    model: Model

    @property
    def target(self) -> Target | None:
        return self.job.settings.targets.get(self.role)

    @property
    def images(self) -> ImageStore:
        shots = self.job.project.shots(self.job.base, self.job.model)
        return ImageStore(self.job.workspace, self.job.base, shots.files if shots else None)

    def answers(self, store: Store, journal: Journal) -> Answers:
        """`store` stands before the journal."""
        stands = self.model.on_failure == "count_wrong" and not run.retrying_failed()
        picked, recover = (
            Picked(store, journal, self.model),
            Refitting(journal, self.images).recover,
        )
        return Answers(picked, stands, recover=recover, providers=[self.model.preset])

    def note_name(self, shard: int) -> str:
        return f"{self.job.name} {self.role} {shard}"

    @property
    def names_its_checkpoint(self) -> bool:
        """Then its finished cells stand, whatever is at its address by now. `benchtrail run` has
        a `name` for that purpose."""
        model, is_one_line = self.model, self.job.workspace.state("asked.json").exists()
        has_name = is_one_line and model.label not in (None, model.model)
        return bool(model.revision or model.weights or has_name)

    @property
    def needs_machine(self) -> bool:
        """Whether it runs a user's or a model's code."""
        settings = self.job.settings
        return self.role is Role.MODEL and bool(settings.program or settings.tools)

    def problem_here(self) -> str | None:
        """Why that code cannot run on this machine."""
        from benchtrail.inference.programs import sandbox

        project, settings = self.job.project, self.job.settings
        problems = map(programs.launcher(project, self.name).problem, settings.programs)
        problem = next(filter(None, problems), None)
        if not problem and settings.tools and settings.tools.sandbox:
            return sandbox.problem(project.config.sandbox, project.workspace)
        return problem

    @property
    def is_from_hub(self) -> bool:
        has_no_weights = bool(self.target and not self.target.weights)
        return has_no_weights and hub_models.is_unpinned(self.model, self.job.workspace)

    def check_weights(self) -> None:
        if self.target:
            weights.check_unchanged(self.target, self.model, self.job.project)


class Caution(NamedTuple):
    """What a call must know if, and only if, it has something to send."""

    words: str
    forbids: bool

    def leave_for(self, call: Call) -> None:
        call.job.project.run.note("caution", call.note_name(0), json.dumps(self))

    @classmethod
    def left_for(cls, call: Call) -> "Caution | None":
        noted = call.job.project.run.noted("caution", call.note_name(0))
        return cls(*json.loads(noted)) if noted else None


def calls_of(job: AnyJob) -> list[Call]:
    entries = job.project.asked(job.benchmark, job.model)
    return [Call(job, role, *entries.get(role, (role, LOCAL))) for role in job.settings.roles]


def send(calls: Sequence[Call], name: str, journal: Journal, shard: int = 0, of: int = 1) -> None:
    """Fill the journal for calls to one endpoint, and note for each job what it still lacks."""
    from benchtrail.inference.sending.pool import Pool

    project, workloads, fresh = calls[0].job.project, {}, set[str]()
    warnings, roots = dict[str, None](), Roots(journal)
    entries = [*project.config.models.values(), *project.config.judges.values()]
    names = {call.name: NewNames(call.model, entries) for call in calls}
    for call in calls:
        job = call.job
        store: Store = unfinished.Recording(job, journal)
        if not call.model.served_as:
            store = Unmixed(store, fresh, bool(unfinished.replies_of(job)), names[call.name])
        answers = call.answers(store, journal)
        answers.fresh = fresh  # cells share a judge's attempts
        try:
            inquiries = list(steps.module_of(job.step).inquiries(job, call.role, answers).items())
            own = dict(inquiries[shard::of])
            folder = partition(call.target.identity) if call.target else None
            workload = Workload(
                call.name, call.model, own, answers, call.images, call.check_weights, folder
            )
            warnings |= dict.fromkeys(check_may_send(call, workload, journal, roots))
        except BenchtrailError as error:
            project.run.note("sent", call.note_name(shard), str(error))
        else:
            workloads[call.note_name(shard)] = call, workload
    for words in warnings:
        warn(words)
    if workloads:
        pool = Pool(name, project.config, project.run, journal, project.workspace.root)
        try:
            pool.send([workload for _, workload in workloads.values()])
        finally:
            for call in (call for call, workload in workloads.values() if workload.stopped):
                unfinished.review(call.job, journal)
    for note_name, (call, workload) in workloads.items():
        project.run.note("sent", note_name, _settle(call.role, workload, journal))


def ensure_answered(job: AnyJob, journal: Journal) -> None:
    """Raise what the `send` jobs could not get for this job. A local embedder has no such job, so
    it runs here."""
    for call in calls_of(job):
        if call.model is LOCAL:
            send([call], job.name, journal)
        shards = range(grouping.shards(call.model))
        notes = [job.project.run.noted("sent", call.note_name(shard)) for shard in shards]
        if any(notes):
            raise BenchtrailError("\n".join(filter(None, notes)))


def swapped(jobs: Sequence[AnyJob]) -> list[AnyJob]:
    """Those whose address or pin leads to another checkpoint by now. Their `send` job says so."""
    roots = Roots(Journal(jobs[0].workspace))
    return [
        call.job
        for job in jobs
        if job.step.answers
        for call in calls_of(job)
        if call.target and _is_swapped(call, partition(call.target.identity), roots)
    ]


def _is_swapped(call: Call, folder: str, roots: Roots) -> bool:
    if call.model.base_url:
        return not call.names_its_checkpoint and roots.differs(call.model, folder)
    return call.is_from_hub and bool(hub_models.moved_from(call.model, call.job.workspace))


def check_may_send(call: Call, workload: Workload, journal: Journal, roots: Roots) -> list[str]:
    """Raise if the call has requests that it may not send. Gives what to say before it does."""
    if call.needs_machine and workload.unanswered() and (problem := call.problem_here()):
        raise BenchtrailError(f"Nothing was sent: {problem}")
    journal.remember_limits(getattr(call.job.settings, "image_limits", None) or {})
    is_at_address = call.model.base_url
    if call.target and is_at_address and (not call.names_its_checkpoint or workload.unanswered()):
        roots.check(call.model, partition(call.target.identity))
    caution, has_weights = Caution.left_for(call), call.target and call.target.weights
    if is_from_hub := call.is_from_hub:
        hub_models.check(call.model, call.job.workspace)
    if not (caution or has_weights or is_from_hub):
        return []
    if not workload.unanswered():
        return []
    call.check_weights()
    if caution and caution.forbids:
        raise BenchtrailError(f"Nothing was sent. {caution.words}")
    said = hub_models.pin(call.model, call.job.workspace) if is_from_hub else []
    return [*said, caution.words] if caution else said


def _settle(role: Role, workload: Workload, journal: Journal) -> str:
    """What keeps the job from its result, if anything does. Else its failures are accepted."""
    if not workload.stopped and not workload.failed:
        return ""
    count, total, errors = workload.missing(), len(workload.inquiries), workload.failed_requests
    verb = "has" if count == 1 else "have"
    missing = f"{count:,} of {counted(total, 'sample')} {verb} no {role.noun}:"
    if workload.stopped:
        return f"{missing} {workload.stopped}" if count else workload.stopped
    are_clear = total <= FEW and all(error.category is Category.SAMPLE for error in errors.values())
    is_outage = len(errors) >= total and not are_clear and not run.accepting_failed()
    if workload.model.on_failure == "count_wrong" and not is_outage:
        for key, error in errors.items():
            journal.add(failure_key(key), {"error": str(error)})
        return ""
    failures = [f"{name}: {why}" for name, why in sorted(workload.failed.items())]
    remedy = JUDGE_REMEDY if role is not Role.MODEL else OUTAGE_REMEDY if is_outage else REMEDY
    if role is Role.MODEL and workload.model.program and is_outage:
        remedy = "Mend that, and run again. The calls that were answered are not bought again."
    return f"{listing(missing, failures, FAILURES_SHOWN)}\n{remedy}"


def inquiry_name(task: str, sample_id: SampleId, repeat: int, repeats: int) -> str:
    return f"{task}/{sample_id} (repeat {repeat})" if repeats > 1 else f"{task}/{sample_id}"
