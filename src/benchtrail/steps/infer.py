"""Writes a cell's replies from the journal."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from msgspec.structs import asdict

from benchtrail.config.schema import Role
from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, counted, suggest, warn
from benchtrail.core.records import Record
from benchtrail.data.images.store import ImageStore, extracted_path
from benchtrail.inference import messages
from benchtrail.inference.answers import Answers, Store, Unanswered
from benchtrail.inference.journal import Journal
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.programs.code import Code
from benchtrail.inference.replies import Response
from benchtrail.inference.requests import Target
from benchtrail.inference.served_names import Picked
from benchtrail.inference.solvers.choice import Means, NewSolver
from benchtrail.provenance import programs
from benchtrail.provenance.facts import Departure, InferFacts, Origin
from benchtrail.provenance.history import tries
from benchtrail.provenance.jobs import AnyJob, Job
from benchtrail.provenance.settings import InferSettings
from benchtrail.steps import asking, departures, predictions
from benchtrail.steps.answered import ReplyTally, mixed, save_answers, stored_answers
from benchtrail.steps.output import Done, Output

Infer = Job[InferSettings]


def run(job: Infer) -> Done:
    if not job.settings.target:
        return predictions.run(job)
    journal = Journal(job.workspace)
    asking.ensure_answered(job, journal)
    output = compute(job, Picked(journal, journal, job.project.config.models[job.model]))
    try:
        done = save_answers(job, output, journal)
    except Unanswered:
        if job.settings.programs:
            raise BenchtrailError("its code changed during the run. Run again.") from None
        raise
    done.side_files += _keep_shots(job)
    facts = output.facts()
    if facts.code:
        tries.note(job, journal, facts.code)
    for words, origin in sorted((facts.origins or {}).items()):
        if origin is Origin.ENDPOINT:
            warn(f"{job.benchmark}/{job.model}: {words}.")
    if facts.failed:
        warn(
            f"{job.benchmark}/{job.model}: {counted(facts.failed, 'failed request')} scored as "
            "wrong. BENCHTRAIL_RETRY_FAILED=1 sends them again."
        )
    return done


def compute(job: Infer, store: Store | None = None) -> Output[Response, InferFacts]:
    if not (target := job.settings.target):
        return predictions.compute(job, originals={})
    answers = Answers(store or stored_answers(job, Response), bool(job.settings.on_failure))
    is_replay = not store and job.settings.programs
    solver = _solvers(job, answers, _stored_versions(job) if is_replay else _present_versions(job))
    tally = _Tally(job, target)
    lines = (
        tally.add(solver(prompt, repeat).run())
        for prompt in job.settings.select(job.read("prompts", RenderedPrompt))
        for repeat in range(job.settings.repeats)
    )
    return Output(lines, tally.facts)


def inquiries(job: Infer, role: Role, answers: Answers) -> dict[str, Callable[[], Response]]:
    solver = _solvers(job, answers, _present_versions(job))
    prompts, repeats = list(job.settings.select(_prompts(job.needs[0]))), job.settings.repeats
    for key, problem in _misfits(job, prompts):
        raise job.project.error(job.project.place(job.base, job.model, key), problem)
    return {
        asking.inquiry_name(p.task, p.sample_id, repeat, repeats): solver(p, repeat).run
        for p in prompts
        for repeat in range(repeats)
    }


def _solvers(job: Infer, answers: Answers, versions: list[str]) -> NewSolver:
    launcher = programs.launcher(job.project, job.model)
    return job.settings.solvers(answers, Means(versions, job.kind.run_tool, launcher))


def _stored_versions(job: Infer) -> list[str]:
    return [key for line in records.read(job.output, Response) for key in line.code or ()]


def _present_versions(job: Infer) -> list[str]:
    receipt = job.settings.programs and job.receipt()
    present = partial(programs.present, job.project, job.model)
    earlier = InferFacts.of(receipt.facts).code if receipt else {}
    return [key for program in job.settings.programs for key in present(program, earlier)]


def _misfits(job: Infer, prompts: list[RenderedPrompt]) -> Iterator[tuple[str, str]]:
    """Each key of the model's entry that does not go with the samples, and why."""
    known = {str(prompt.sample_id) for prompt in prompts}
    for name in (name for name in job.settings.ask_again if name not in known):
        yield "ask_again", f"this run has no sample '{name}'. {suggest(name, known)}"
    for prompt in prompts if job.settings.prompt else ():
        if dropped := job.settings.own_prompts.drops(prompt, job.kind.needed_fields):
            fields = " and ".join(f"{{{name}}}" for name in dropped)
            yield "prompt", f"sample {prompt.sample_id} needs {fields}. Add that."
    for prompt in prompts if job.project.config.models[job.model].adapter else ():
        if (count := len(messages.images_in(prompt.messages))) > 1:
            problem = (
                f"`predict` takes one image, and {job.base} has {count} in {prompt.sample_id}."
            )
            yield "adapter", f"{problem} Use `python`, or leave it out of the model's `benchmarks`."
    shots = None if job.control else job.project.shots(job.base, job.model)
    if shots and (leak := shots.leak(prompts, ImageStore(job.workspace, job.base, shots.files))):
        yield "shots", f"{leak}, and would give its answer away. Remove that shot."


def _keep_shots(job: Infer) -> list[str]:
    """Copies their images to the results, and gives the copies' names."""
    (call,) = asking.calls_of(job)
    images = {extracted_path(ref): ref for shot in job.settings.shots for ref in shot.images}
    for path, ref in images.items():
        files.write(job.workspace / path, call.images.read(ref)[0])
    return list(images)


@lru_cache(maxsize=1)
def _prompts(render: AnyJob) -> list[RenderedPrompt]:
    """One copy serves all the models that are asked together."""
    return list(records.read(render.output, RenderedPrompt))


class _Tally:
    def __init__(self, job: Infer, target: Target) -> None:
        self._job, self._target, self._token_limit = job, target, target.token_limit
        self._replies, self._content = ReplyTally(), records.TaskDigests()
        self._departures: dict[str, set[Departure]] = defaultdict(set)
        self._failed: Counter[str] = Counter()
        self._code: Record = {}

    def add(self, line: Response) -> Response:
        if line.code:
            line.code = {
                key: own for key, own in line.code.items() if key not in self._code
            } or None
            self._code |= line.code or {}
        for turn in line.answers():
            self._replies.add(turn)
        self._content.add(line.task, line.sample_id, line.content())
        self._departures[line.task].update(departures.of_line(line, self._token_limit))
        self._failed[line.task] += line.error is not None
        return line

    def facts(self) -> InferFacts:
        replies = self._replies.facts()
        common = list(departures.of_settings(self._job, self._target))
        common += (Departure(words, Origin.ENDPOINT) for words in mixed(replies))
        noted = {task: [*common, *sorted(found)] for task, found in self._departures.items()}
        for task in +self._failed:
            noted[task].append(Departure("failures counted wrong"))
        failed, content = self._failed.total(), self._content.by_task()
        facts = InferFacts(**asdict(replies), failed=failed, content=content, departures={})
        facts.note(noted)
        facts.code = {key: Code.of(own) for key, own in self._code.items()}
        return facts
