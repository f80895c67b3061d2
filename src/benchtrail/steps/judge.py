"""Writes what a judge, an extractor and an embedder say, so that scoring can stay offline."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from msgspec.structs import asdict

from benchtrail.benchmarks import extraction, wording
from benchtrail.benchmarks.base import Reply
from benchtrail.config.schema import PANEL, Role
from benchtrail.core import records
from benchtrail.data.release import Sample, key_of
from benchtrail.inference import embeddings, judging
from benchtrail.inference.answers import Answers, Inquiry, Store
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Extraction, Judged, Response, Similarity, Turn
from benchtrail.inference.requests import RequestFactory
from benchtrail.provenance.facts import EmbedderFacts, JudgeFacts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import JudgeSettings, Member
from benchtrail.results.derivations import errata
from benchtrail.results.scoring import Scoring, reply_of
from benchtrail.steps import asking
from benchtrail.steps.answered import ReplyTally, mixed, save_answers, stored_answers
from benchtrail.steps.output import Done, Output

Judge = Job[JudgeSettings]


def run(job: Judge) -> Done:
    journal = Journal(job.workspace)
    asking.ensure_answered(job, journal)
    return save_answers(job, compute(job, journal), journal)


def compute(job: Judge, store: Store | None = None) -> Output[Judged, JudgeFacts]:
    panel = Panel(job, Answers(store or stored_answers(job, Judged)))
    lines = [panel.judge(panel.roles, line) for line in job.read("responses", Response)]
    return Output(lines, lambda: _facts(job, lines))


def inquiries(
    job: Judge, role: Role, answers: Answers, responses: Iterable[Response] | None = None
) -> dict[str, Inquiry]:
    judge, repeats = partial(Panel(job, answers).judge, [role]), job.kind.settings.repeats
    return {
        asking.inquiry_name(line.task, line.sample_id, line.repeat, repeats): partial(judge, line)
        for line in (job.read("responses", Response) if responses is None else responses)
    }


class Panel:
    def __init__(self, job: Judge, answers: Answers) -> None:
        self._job, self._answers, self.roles = job, answers, job.settings.roles
        scoring = Scoring(job)
        self._samples = scoring.samples
        self._template = job.settings.spelled_out(job.kind).template or ""
        self._errata = errata.applied(scoring) if job.settings.corrections else {}
        self._requests = {role: RequestFactory(to) for role, to in job.settings.targets.items()}

    def judge(self, roles: list[Role], response: Response) -> Judged:
        key = key_of(response)
        line = self._judge(roles, response, self._samples[key])
        if key in self._errata and (answer := self._errata[key].answer):
            comparing = [
                role for role in roles if role is not Role.EXTRACTOR
            ]  # it sees no reference
            corrected = replace(self._samples[key], answer=answer)
            line.corrected = self._judge(comparing, response, corrected)
        return line

    def _judge(self, roles: Collection[Role], response: Response, sample: Sample) -> Judged:
        kind, reply = self._job.kind, reply_of(response)
        line = Judged(
            task=sample.task, sample_id=sample.sample_id, repeat=response.repeat, turns=[]
        )
        if Role.JUDGE in roles and (
            question := kind.question_for_judge(sample, reply, self._template)
        ):
            line.verdict, line.turns = judging.verdict(
                question, self._requests[Role.JUDGE], self._answers
            )
        if Role.EXTRACTOR in roles:
            line.extraction = self._extraction(sample, reply)
        if Role.EMBEDDER in roles and (texts := kind.texts_to_compare(sample, reply)):
            known_as, name = self._job.settings.embedder or {}, str(kind.embedder)
            work = (
                self._requests[Role.EMBEDDER].similarity(texts)
                if Role.EMBEDDER in self._requests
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
        return Extraction(*judging.verdict(question, self._requests[Role.EXTRACTOR], self._answers))


def _facts(job: Judge, lines: list[Judged]) -> JudgeFacts:
    content, turns = records.TaskDigests(), {role: list[Turn]() for role in PANEL}
    for line in lines:
        extracted = [line.extraction.answer] if line.extraction else []
        content.add(line.task, line.sample_id, [line.verdict, line.similarity, *extracted])
        turns[Role.EXTRACTOR] += line.extraction.turns if line.extraction else ()
        for turn in (*line.turns, *(line.corrected.turns if line.corrected else ())):
            turns[Role.EMBEDDER if isinstance(turn.answer, Similarity) else Role.JUDGE].append(turn)
    facts = JudgeFacts(content.by_task(), [])
    for role, member in job.settings.panel.items():
        tally = ReplyTally()
        for turn in turns[role]:
            tally.add(turn)
        replies = tally.facts()
        if role is Role.EMBEDDER:
            answers = (turn.answer for turn in turns[role] if isinstance(turn.answer, Similarity))
            revisions = {answer.revision or member.stored["revision"] for answer in answers}
            replies = EmbedderFacts(**asdict(replies), revision=sorted(filter(None, revisions)))
            facts.departures.append(f"embedder {member.name}")
            facts.departures += ["mixed embedder revisions"] if len(revisions) > 1 else []
        else:
            facts.departures += _departures(job, role, member)
            facts.departures += (f"{role} has {note}" for note in mixed(replies))
        setattr(facts, role, replies)
    return facts


def _departures(job: Judge, role: Role, member: Member) -> list[str]:
    template, title = member.template or "", f"{role} prompt"
    if role is Role.EXTRACTOR:
        return [f"extractor {member.name}", *wording.edits(template, title)]
    theirs = [
        form for text in job.kind.authors_texts.values() for form in (text, wording.stand_in(text))
    ]
    return [f"judged by {member.name}", *wording.departures({role: template}, title, theirs)]
