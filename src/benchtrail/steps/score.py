"""Scores replies: a pure function of samples, responses and judgements."""

from benchtrail.provenance.facts import ScoreFacts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import ScoreSettings
from benchtrail.results import outcomes
from benchtrail.results.baselines import Checks
from benchtrail.results.derivations import DERIVATIONS
from benchtrail.results.rows import Row, Scored
from benchtrail.results.scores import Scores
from benchtrail.results.scoring import Scoring, reply_of
from benchtrail.steps.output import Done, Output, save


def run(job: Job[ScoreSettings]) -> Done:
    return save(job, compute(job))


def compute(job: Job[ScoreSettings]) -> Output[Scored, ScoreFacts]:
    kind, scoring, checks = job.kind, Scoring(job), Checks(job.kind)
    for answered in scoring.answered():
        result = answered.score(kind)
        line = answered.line(kind, result)
        if choice := kind.choice(answered.sample, reply_of(answered.response), result):
            line.chosen = job.control.released_choice(line.sample_id, choice)
        scoring.lines.append(line)
        checks.add(answered.sample, line, choice)
    facts = scoring.facts
    facts.departures = list(kind.scoring_departures())
    facts.leading_metric = None if kind.leading_metric == kind.headline else kind.leading_metric
    if not job.control:
        facts.baselines, facts.pile = checks.baselines(), checks.pile()
        facts.outcomes = outcomes.of(Scores(type(kind), map(Row, scoring.lines)))
    for derivation in reversed(DERIVATIONS):  # the order in which stored lines have their metrics
        derivation.record(scoring)
    return Output(scoring.lines, lambda: facts, scoring.side_files, scoring.warnings)
