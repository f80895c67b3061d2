"""One reply's score, as it is stored."""

from typing import Any, Literal

from benchtrail.records import Record, SampleId, Stored

Status = Literal["ok", "unparsed", "truncated", "failed"]


class Scored(Stored):
    """A line of results/scores/."""

    task: str
    sample_id: SampleId
    repeat: int
    status: Status
    extracted: Any
    score: float
    metrics: dict[str, float]
    parts: Record = {}
    slices: Record = {}
    cluster: SampleId = None
    rule: str | None = None
    span: tuple[int, int] | None = None
    chosen: str | None = None  # the option, by the label that it has in the release
    verdict: bool | None = None  # the judge's, where the model has labels
    label: bool | None = None  # a person's
    statuses: dict[str, list[Status]] = {}  # of its controls' replies; never stored

    @property
    def unit(self) -> str:
        """What counts as independent: its cluster, or else its sample."""
        return self.cluster or self.sample_id
