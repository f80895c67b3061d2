"""Where each cell stands, during or after a run. It only reads, and takes no lock."""

import heapq
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from benchtrail.config.document import Document
from benchtrail.core import layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.run import Run
from benchtrail.core.text import natural
from benchtrail.core.workspace import Workspace
from benchtrail.inference.journal import Journal
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.replies import Response
from benchtrail.project import Project
from benchtrail.provenance import dag, staleness
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL, Number, NumberId
from benchtrail.results.rows import Row, Scored
from benchtrail.results.scores import Scores
from benchtrail.steps import replay
from benchtrail.steps.answered import ReplyTally
from benchtrail.workflow.outlook import Outlook

State = Literal["finished", "running", "waiting", "failed", "unfinished"]


class RunningScore(NamedTuple):
    task: str
    metric: str
    number: Number


@dataclass
class CellStatus:
    benchmark: str
    model: str
    state: State
    answered: int = 0
    total: int | None = None  # unknown until its prompts are made
    cost: float | None = None  # of the model's replies, whenever they were bought
    scores: list[RunningScore] = field(default_factory=list)
    problem: str | None = None


class Latest(NamedTuple):
    benchmark: str
    model: str
    response: Response
    scored: Scored | None


class Status:
    def __init__(self, workspace: Workspace, most_latest: int) -> None:
        run = Run.latest(workspace)
        if run and run.is_alive() and run.config_path.exists():  # edits wait for the next run
            values = json.loads(run.config_path.read_bytes())
            project = Project(Document(layout.CONFIG, values), workspace, run)
            self.outlook: Outlook | None = Outlook.of(project)
        else:
            project, self.outlook = Project.load(workspace=workspace), None
        self._jobs, self._journal, self._most = Jobs(project), Journal(workspace), most_latest
        self._failures = run.failures() if run else {}
        self._planned = run.planned() if run and self.outlook else set()
        self._stale = set(staleness.stale_jobs(self._jobs))
        cells = Leaderboard.of_finished(project, {job.name for job in self._stale}).cells
        self._finished = {(c.benchmark, c.model): c for cell in cells for c in cell.with_controls}
        self._candidates: list[tuple[tuple[str, int], tuple[str, str], Response]] = []
        self.cells = [self._of(cell) for cell in project.cells]
        order = list(dict.fromkeys(cell.benchmark for cell in self.cells))
        self.cells.sort(key=lambda cell: (order.index(cell.benchmark), natural(cell.model)))

    def latest(self) -> Iterator[Latest]:
        """Newest first."""
        newest = heapq.nlargest(self._most, self._candidates, key=lambda found: found[0])
        for _, cell, response in newest:
            (scored,) = replay.scored(self._jobs, cell, [response], self._journal)
            yield Latest(*cell, response, scored)

    def _of(self, name: tuple[str, str]) -> CellStatus:
        score, infer = self._jobs.get(dag.SCORE, *name), self._jobs.get(dag.INFER, *name)
        if cell := self._finished.get(name):
            total, scores = _size(infer), _headlines(cell.numbers, cell.kind.headline)
            if infer.settings.target and self._most:
                self._offer(name, list(records.read(infer.output, Response)))
            return CellStatus(*name, "finished", total, total, cell.cost, scores)
        status = CellStatus(*name, "waiting" if score.name in self._planned else "unfinished")
        for job in (job for job in (*score.upstream, score) if job.name in self._failures):
            status.state, status.problem = "failed", self._failures[job.name].partition("\n")[0]
        if infer.settings.target and all(map(_is_usable, infer.upstream)):
            with suppress(FileNotFoundError):  # the run has just begun to make them again
                self._add_replies(status, infer)
        return status

    def _add_replies(self, status: CellStatus, infer: AnyJob) -> None:
        name, kind, tally = (status.benchmark, status.model), infer.kind, ReplyTally()
        responses = replay.responses(self._jobs, name, self._journal)
        status.answered, status.total = len(responses), _size(infer)
        begun = {activity.model for activity in self.outlook.asking} if self.outlook else set()
        if status.state == "waiting" and status.model in begun:
            status.state = "running"
        for turn in (turn for response in responses for turn in response.answers()):
            tally.add(turn)
        if prices := self._jobs.project.config.models[status.model].prices:
            status.cost = round(prices.cost(tally.facts().usage or {}), 6)
        self._offer(name, responses)
        with suppress(BenchtrailError):  # a scorer's fault is for the run to report
            lines = replay.scored(self._jobs, name, responses, self._journal)
            scores = Scores(type(kind), (Row(line) for line in lines if line))
            status.scores = _headlines(scores.numbers(kind.headline), kind.headline)

    def _offer(self, name: tuple[str, str], responses: list[Response]) -> None:
        placed = [(at, name, r) for r in responses if r.key and (at := self._journal.order(r.key))]
        self._candidates += heapq.nlargest(self._most, placed, key=lambda found: found[0])


def _is_usable(job: AnyJob) -> bool:
    """Whether its file is the config's. Another version of the code may have made it."""
    receipt = job.receipt()
    return bool(receipt and staleness.has_same_settings(job, receipt) and job.output.exists())


def _size(infer: AnyJob) -> int:
    if infer.control:
        prompts = infer.settings.select(infer.read("prompts", RenderedPrompt))
        return infer.settings.repeats * sum(1 for _ in prompts)
    receipt = infer.needs[0].needs[0].receipt()
    sizes = dag.VERIFY.facts.of(receipt.facts).tasks if receipt else {}
    tasks = infer.project.tasks(infer.benchmark, infer.model)
    return infer.settings.repeats * sum(sizes[task].samples for task in tasks if task in sizes)


def _headlines(numbers: dict[NumberId, Number], metric: str) -> list[RunningScore]:
    whole = sorted(w for w in numbers if (w.slice, w.metric) == (ALL, metric))
    return [RunningScore(w.task, metric, numbers[w]) for w in whole]
