"""Writes what a judge, an extractor and an embedder say, so that scoring can stay offline."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from msgspec.structs import asdict

from benchtrail import records
from benchtrail.benchmarks import extraction, wording
from benchtrail.benchmarks.base import Reply
from benchtrail.data.release import Sample
from benchtrail.inference import embeddings, judging
from benchtrail.inference.answers import Answers, Inquiry, Store
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Extraction, Judged, Response, Similarity, Turn
from benchtrail.inference.requests import RequestFactory
from benchtrail.provenance.facts import EmbedderFacts, JudgeFacts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import JudgeSettings
from benchtrail.steps import asking
from benchtrail.steps.answered import ReplyTally, mixed, save_answers, stored_answers
from benchtrail.steps.output import Done, Output
from benchtrail.steps.references import errata_of, with_samples

Judge = Job[JudgeSettings]


def run(job: Judge) -> Done:
    asking.ensure_answered(job, journal := Journal(job.workspace))
    return save_answers(job, compute(job, journal), journal)


def compute(job: Judge, store: Store | None = None) -> Output[Judged, JudgeFacts]:
    panel = Panel(job, Answers(store or stored_answers(job, Judged)))
    lines = [panel.judge(panel.roles, *found) for found in with_samples(job)]
    return Output(lines, lambda: _facts(job, lines))


def inquiries(
    job: Judge, role: str, answers: Answers, responses: Iterable[Response] | None = None
) -> dict[str, Inquiry]:
    judge: Callable[..., Judged] = partial(Panel(job, answers).judge, [role])
    repeats = job.kind.settings.repeats
    return {
        asking.inquiry_name(line.task, line.sample_id, line.repeat, repeats): partial(
            judge, line, *rest
        )
        for line, *rest in with_samples(job, responses)
    }


class Panel:
    def __init__(self, job: Judge, answers: Answers) -> None:
        self._job, self._answers, self.roles = job, answers, job.settings.roles
        self._corrected: dict[tuple[str, str], str] = {}
        if job.settings.corrections:
            found = errata_of(job).items()
            self._corrected = {which: erratum.answer for which, erratum in found if erratum.answer}
        self._requests = {role: RequestFactory(to) for role, to in job.settings.targets.items()}

    def judge(self, roles: list[str], response: Response, sample: Sample, reply: Reply) -> Judged:
        line = self._judge(roles, response, sample, reply)
        if answer := self._corrected.get((sample.task, sample.sample_id)):
            comparing = [role for role in roles if role != "extractor"]  # which sees no reference
            line.corrected = self._judge(comparing, response, replace(sample, answer=answer), reply)
        return line

    def _judge(self, roles: list[str], response: Response, sample: Sample, reply: Reply) -> Judged:
        kind, template = self._job.kind, self._job.settings.template or ""
        line = Judged(
            task=sample.task, sample_id=sample.sample_id, repeat=response.repeat, turns=[]
        )
        if "judge" in roles and (question := kind.question_for_judge(sample, reply, template)):
            line.verdict, line.turns = judging.verdict(
                question, self._requests["judge"], self._answers
            )
        if "extractor" in roles:
            line.extraction = self._extraction(sample, reply)
        if "embedder" in roles and (texts := kind.texts_to_compare(sample, reply)):
            known_as, name = self._job.settings.embedder or {}, str(kind.embedder)
            work = (
                self._requests["embedder"].similarity(texts)
                if "embedder" in self._requests
                else embeddings.similarity(self._job.workspace, name, known_as, texts)
            )
            found = self._answers.need(work, Similarity)
            line.similarity = found.similarity
            line.turns.append(Turn(work.key, found))
        return line

    def _extraction(self, sample: Sample, reply: Reply) -> Extraction | None:
        template = self._job.settings.extractor_template or ""
        if (question := extraction.question(self._job.kind, sample, reply, template)) is None:
            return None
        return Extraction(*judging.verdict(question, self._requests["extractor"], self._answers))


def _facts(job: Judge, lines: list[Judged]) -> JudgeFacts:
    settings, theirs = job.settings, job.kind.authors_texts.values()
    content, verdicts, similarities = records.TaskDigests(), ReplyTally(), ReplyTally()
    extractions = ReplyTally()
    embedder, revisions = settings.embedder or {}, set()
    for line in lines:
        extracted = [line.extraction.answer] if line.extraction else []
        content.add(line.task, line.sample_id, [line.verdict, line.similarity, *extracted])
        for turn in line.extraction.turns if line.extraction else ():
            extractions.add(turn)
        for turn in (*line.turns, *(line.corrected.turns if line.corrected else ())):
            if isinstance(turn.answer, Similarity):
                similarities.add(turn)
                revisions.add(turn.answer.revision or embedder["revision"])
            else:
                verdicts.add(turn)
    facts = JudgeFacts(content.by_task(), [])
    if settings.judge:
        facts.judge = verdicts.facts()
        facts.departures += [
            f"judged by {settings.judge.model}",
            *wording.departures({"judge": settings.template or ""}, "judge prompt", theirs),
            *(f"judge has {note}" for note in mixed(facts.judge)),
        ]
    if settings.extractor:
        facts.extractor = extractions.facts()
        facts.departures += [
            f"extractor {settings.extractor.model}",
            *wording.edits(settings.extractor_template or "", "extractor prompt"),
            *(f"extractor has {note}" for note in mixed(facts.extractor)),
        ]
    if embedder:
        known = sorted(filter(None, revisions))
        facts.embedder = EmbedderFacts(**asdict(similarities.facts()), revision=known)
        facts.departures.append(f"embedder {embedder.get('local') or embedder['model']}")
        if len(revisions) > 1:
            facts.departures.append("mixed embedder revisions")
    return facts
