"""What each step found. Receipts store it, so that Git alone can explain a number.

`content` is a digest of the step's results for each task, and `departures` are from the authors'
protocol.
"""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from benchtrail.benchmarks.errata import Erratum
from benchtrail.config.schema import Role
from benchtrail.core.records import Stored
from benchtrail.inference.programs.code import Code

# How releases before 0.3.0, whose receipts have no `origins`, worded what a setting caused.
SETTING_IN_WORDS = re.compile(r"\S+=|\S+ (unset|is ignored)|(system|own) prompt |images? ")


class Origin(StrEnum):
    """Of a departure from the authors' protocol."""

    SETTING = "setting"  # of the model, so a sweep may vary it on purpose
    ENDPOINT = "endpoint"  # it did not do as it was asked, which a run warns of
    OTHER = "other"


class Departure(NamedTuple):
    words: str
    origin: Origin = Origin.OTHER


class Facts(Stored):
    def departures_of(self, task: str) -> list[Departure]:
        return []


class DownloadFacts(Facts):
    commit: str | None = None
    searches: dict[str, str] | None = None  # a digest of what each pattern matched in a folder


class TaskFacts(Stored):
    samples: int
    in_release: int
    card: int | None
    ids: str
    content: str
    resources: str  # what tools read


class VerifyFacts(Facts):
    tasks: dict[str, TaskFacts]
    bad_rows: list[tuple[str, str]] = []  # the task and id of faulty samples that are excluded


class RenderFacts(Facts):
    departures: dict[str, list[str]]
    content: dict[str, str]
    forms: "dict[str, RenderFacts]" = {}

    def in_form(self, form: str | None) -> "RenderFacts":
        return self.forms[form] if form else self

    def departures_of(self, task: str) -> list[Departure]:
        return list(map(Departure, self.departures.get(task, ())))


class ReplyFacts(Facts):
    """Who served the replies, and what they used."""

    usage: dict[str, int | float] | None = None
    served_model: list[str] = []
    provider: list[str] = []
    fingerprint: list[str] = []


class InferFacts(ReplyFacts, kw_only=True):
    failed: int | None = None
    content: dict[str, str]
    departures: dict[str, list[str]]
    beyond: dict[str, dict[str, float]] = {}  # another harness's verdicts on samples left out here
    origins: dict[str, Origin] | None = None  # by a departure's words
    matched_by: dict[str, str] = {}  # by task, how another harness's rows found their samples
    code: dict[str, Code] = {}  # by key, the versions of a user's code that gave the replies

    def note(self, found: Mapping[str, Iterable[Departure]]) -> None:
        """Stores each task's departures."""
        self.origins = {}
        for task, departures in found.items():
            self.departures[task] = []
            for words, origin in departures:
                self.departures[task].append(words)
                if origin is not Origin.OTHER:
                    self.origins[words] = origin

    def departures_of(self, task: str) -> list[Departure]:
        said = self.departures.get(task, [])
        origins = self.origins
        if origins is None:
            origins = dict.fromkeys(filter(SETTING_IN_WORDS.match, said), Origin.SETTING)
        return [Departure(words, origins.get(words, Origin.OTHER)) for words in said]


class EmbedderFacts(ReplyFacts, kw_only=True):
    revision: list[str]


class JudgeFacts(Facts):
    content: dict[str, str]
    departures: list[str]
    judge: ReplyFacts | None = None
    embedder: EmbedderFacts | None = None
    extractor: ReplyFacts | None = None

    def of_role(self, role: Role) -> ReplyFacts | None:
        return getattr(self, role)

    def departures_of(self, task: str) -> list[Departure]:
        return list(map(Departure, self.departures))


class Baseline(Stored):
    """The score of always giving a task's commonest answer."""

    value: float
    low: float | None
    high: float | None
    is_beaten: bool  # by this model, in a paired test
    answer: str | None = None  # where it gives no reference away

    def __str__(self) -> str:
        answer = f", {self.answer}," if self.answer else ""
        reach = "" if self.high is None else f" ({self.low:.1f}–{self.high:.1f})"
        return f"always giving the commonest answer{answer} scores {self.value:.1f}{reach}"


class PositionBias(Stored):
    """Of `total` choices, how often one position was chosen, and how often it was right."""

    label: str
    chosen: int
    right: int
    total: int


class LabelFacts(Stored):
    used: int
    lapsed: int
    is_random: bool


class Outcomes(Stored):
    """The scores of a group of units that weigh the same."""

    ids: str  # a digest
    values: str
    is_binary: bool


class ScoreFacts(Facts):
    departures: list[str]
    baselines: dict[str, Baseline] = {}  # these three by task
    errata: dict[str, list[Erratum]] = {}  # as they were applied
    labels: dict[str, LabelFacts] = {}
    pile: PositionBias | None = None
    outcomes: dict[str, dict[str, list[Outcomes]]] = {}  # by task and ranking metric

    def departures_of(self, task: str) -> list[Departure]:
        return list(map(Departure, self.departures))
