"""What one cell needs from one model or judge, and what came of it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from benchtrail.config.schema import Model
from benchtrail.core.errors import explained
from benchtrail.data.images.store import ImageStore
from benchtrail.inference.answers import Answers, Inquiry, ProgramFailed, SampleFailed, next_need
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.work import Work

FAILURES_AT_THE_START = 10


@dataclass(eq=False)
class Workload:
    name: str  # the model's id in the config
    model: Model
    inquiries: dict[str, Inquiry]  # by the sample's name
    answers: Answers
    images: ImageStore
    check_weights: Callable[[], None]  # raises if they are no longer those that the keys name
    partition: str | None = None  # the journal's, for a model at an endpoint
    is_trial: bool = False  # it is all that the model will be asked
    failed: dict[str, str] = field(default_factory=dict)  # sample: why
    failed_requests: dict[str, Failure] = field(default_factory=dict)  # by key
    stopped: str | None = None  # why the rest was not sent
    solved: int = 0  # by this job

    def fail(self, item: "Item", failure: SampleFailed) -> None:
        """A program that has only ever failed is not given the rest, unless failures may stand."""
        self.failed[item.name] = str(failure)
        if isinstance(failure, ProgramFailed):
            self.failed_requests[item.work.key] = Failure(Category.REFUSED, failure.error)
            is_hopeless = not self.solved and len(self.failed) >= FAILURES_AT_THE_START
            if is_hopeless and self.model.on_failure == "stop":
                why = f"its first {len(self.failed)} samples failed, such as {item.name}: {failure}"
                self.stopped = self.stopped or why

    def unanswered(self) -> list["Item"]:
        items = []
        for name, inquiry in self.inquiries.items():
            try:
                if work := next_need(inquiry):
                    items.append(Item(self, name, work))
            except SampleFailed as failure:
                self.failed[name] = str(failure)
            except Exception as error:
                self.stop(error)
        return items

    def stop(self, error: Exception) -> None:
        """Even a plug-in's crash must not cost the other cells their replies."""
        self.stopped = self.stopped or explained(error)

    def missing(self) -> int:
        return (
            sum(map(_is_incomplete, self.inquiries.values())) if self.stopped else len(self.failed)
        )


@dataclass(eq=False, slots=True)
class Item:
    """A sample that lacks an answer."""

    workload: Workload
    name: str
    work: Work


def _is_incomplete(inquiry: Inquiry) -> bool:
    try:
        return next_need(inquiry) is not None
    except Exception:
        return True
