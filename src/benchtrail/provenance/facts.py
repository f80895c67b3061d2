"""What each step found. Receipts store it, so that Git alone can explain a number.

`content` is a digest of the step's results for each task, and `departures` are from the authors'
protocol.
"""

from benchtrail.records import Stored
from benchtrail.validity.errata import Erratum

ENOUGH_LABELS = 30


class Facts(Stored):
    pass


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


class RenderFacts(Facts):
    departures: dict[str, list[str]]
    content: dict[str, str]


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


class EmbedderFacts(ReplyFacts, kw_only=True):
    revision: list[str]


class JudgeFacts(Facts):
    content: dict[str, str]
    departures: list[str]
    judge: ReplyFacts | None = None
    embedder: EmbedderFacts | None = None
    extractor: ReplyFacts | None = None


class Baseline(Stored):
    """The score of always giving a task's commonest answer."""

    value: float
    low: float | None
    high: float | None
    is_beaten: bool  # by this model, in a paired test
    answer: str | None = None  # where it gives no reference away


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

    def doubts(self) -> list[str]:
        said = {
            f"{self.lapsed:,} more lapsed, as the reply or its sample changed": self.lapsed,
            f"too few labels (under {ENOUGH_LABELS})": self.used < ENOUGH_LABELS,
            "the labels were not drawn at random, so the correction may be biased": (
                self.used and not self.is_random
            ),
        }
        return [words for words, holds in said.items() if holds]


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
