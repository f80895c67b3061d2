"""What each step found. Receipts store it, so that Git alone can explain a number.

`content` is a digest of the step's results for each task, and `departures` are from the authors'
protocol.
"""

from benchtrail.records import Stored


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


class EmbedderFacts(ReplyFacts, kw_only=True):
    revision: list[str]


class JudgeFacts(Facts):
    content: dict[str, str]
    departures: list[str]
    judge: ReplyFacts | None = None
    embedder: EmbedderFacts | None = None
    extractor: ReplyFacts | None = None


class ScoreFacts(Facts):
    departures: list[str]
