"""Gets a judge's verdicts and an embedder's similarities, so that scoring can stay offline."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from benchtrail import records
from benchtrail.benchmarks import wording
from benchtrail.benchmarks.base import Reply
from benchtrail.config.schema import Model
from benchtrail.data.release import Sample
from benchtrail.inference import embeddings, judging
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Answers, Asker, entries
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps import buying
from benchtrail.steps.entry import Done
from benchtrail.steps.score import answered

REMEDY = (
    "A failed judge is never a score. Run again. If its replies were unreadable, raise its "
    "`max_tokens`, change its prompt, or set BENCHTRAIL_RETRY_FAILED=1 for more attempts. If it "
    "refuses these samples, choose another judge."
)
Part = Callable[[Sample, Reply], Record]


def run(project: Project, job: Job) -> Done:
    journal = Journal()
    answers, pairs = Answers(journal), list(answered(*job.inputs))
    repeats = project.benchmarks[job.benchmark].settings.repeats
    for role, part in parts(project, job, answers).items():
        name, model = payee(project, job, role)
        work = {
            buying.task_name(line, line["repeat"], repeats): partial(part, sample, reply)
            for line, sample, reply in pairs
        }
        buyer = buying.buyer(project, job, name, model, journal, answers)
        outcome = buyer.complete(work, f"{role} {job.benchmark}/{job.model}")
        buying.insist(outcome, len(work), "verdict" if role == "judge" else "similarity", REMEDY)
    lines = list(compute(project, job, answers, pairs))
    buying.store(job.outputs[0], lines, journal)
    return Done(facts(job, lines))


def payee(project: Project, job: Job, role: str) -> tuple[str, Model]:
    name = getattr(project.benchmarks[job.benchmark], role)
    return name, project.config.judges.get(name) or Model.model_construct(concurrency=1)


def parts(project: Project, job: Job, answers: Answers) -> dict[str, Part]:
    benchmark, settings = project.benchmarks[job.benchmark], job.settings
    askers = {
        role: Asker(settings[role])
        for role in ("judge", "embedder")
        if "model" in settings.get(role, ())
    }

    def judge(sample: Sample, reply: Reply) -> Record:
        if not (question := benchmark.question_for_judge(sample, reply, settings["template"])):
            return {}
        verdict, turns = judging.verdict(question, askers["judge"], answers)
        return {"verdict": verdict, "turns": turns}

    def embedder(sample: Sample, reply: Reply) -> Record:
        if not (texts := benchmark.texts_to_compare(sample, reply)):
            return {}
        work = (
            askers["embedder"].similarity(texts)
            if "embedder" in askers
            else embeddings.similarity(str(benchmark.embedder), settings["embedder"], texts)
        )
        found = answers.need(work)
        return {"similarity": found["similarity"], "turns": [{"key": work.key, **found}]}

    return {
        role: part for role, part in (("judge", judge), ("embedder", embedder)) if role in settings
    }


def compute(
    project: Project, job: Job, answers: Answers, pairs: Iterable[tuple[Record, Sample, Reply]]
) -> Iterator[Record]:
    each = parts(project, job, answers).values()
    for line, sample, reply in pairs:
        result, turns = {key: line[key] for key in ("task", "sample_id", "repeat")}, []
        for part in each:
            found = part(sample, reply)
            turns += found.pop("turns", [])
            result |= found
        yield result | {"turns": turns}


def facts(job: Job, lines: list[Record]) -> Record:
    content = records.by_task(lines, lambda line: [line.get("verdict"), line.get("similarity")])
    found: Record = {"content": content, "departures": []}
    if judge := job.settings.get("judge"):
        found["judge"] = buying.about_replies(e for e in entries(lines) if "response" in e[1])
        found["departures"] += [
            f"judged by {judge['model']}",
            *wording.departures({"judge": job.settings["template"]}, "judge prompt"),
            *(f"judge has {note}" for note in buying.mixed(found["judge"])),
        ]
    if embedder := job.settings.get("embedder"):
        similarities = [entry for entry in entries(lines) if "similarity" in entry[1]]
        revisions = {value.get("revision", embedder["revision"]) for _, value in similarities}
        found["embedder"] = buying.about_replies(similarities)
        found["embedder"]["revision"] = sorted(filter(None, revisions))
        found["departures"].append(f"embedder {embedder.get('local') or embedder['model']}")
        if len(revisions) > 1:
            found["departures"].append("mixed embedder revisions")
    return found
