"""Finds a gateway or a text-only model that drops images, by the tokens that it counts."""

from typing import NamedTuple

from benchtrail.core import records
from benchtrail.inference.journal import Journal
from benchtrail.inference.messages import images_in
from benchtrail.inference.replies import Completion, Usage
from benchtrail.inference.requests import ChatRequest
from benchtrail.inference.sending.channel import Channel
from benchtrail.inference.sending.witness import Witness
from benchtrail.inference.sending.workload import Workload

# About the most tokens that a text and its chat template take.
BYTES_A_TOKEN = 3
TEMPLATE_TOKENS = 32
BLIND = (
    "the model is not shown its images: a request counts the same tokens with an image as without, "
    "and the model cannot read it. This run's replies to images are set aside. Use a model and an "
    "address that take images, or set `sees_images: false` to score it all the same."
)
UNTESTED = (
    "its counts of tokens leave no room for its images, and a test of that failed. Run again, or "
    "set `sees_images: true` if you know that it sees them. The test:"
)


class Suspect(NamedTuple):
    """A request whose count of tokens leaves no room for its images."""

    request: ChatRequest
    workload: Workload


class Sight:
    """What one run learns of whether one model sees."""

    def __init__(self, journal: Journal, is_settled: bool) -> None:
        self._journal, self._is_settled = journal, is_settled
        self._counts: set[float] = set()
        self._suspect: Suspect | None = None
        self._shown: list[tuple[str, Workload]] = []  # this run's keys that have images
        self._is_blind = False

    def note(self, request: ChatRequest, workload: Workload) -> None:
        """Takes a request that has just been answered."""
        has_images = bool(images_in(request.messages))
        if has_images:
            self._shown.append((request.key, workload))
        if self._is_settled:
            return
        if count := _prompt_tokens((self._journal.get(request.key) or {}).get("usage")):
            self._counts.add(count)
            size = sum(len(records.utf8(message.text)) for message in request.messages)
            if has_images and count < size / BYTES_A_TOKEN + TEMPLATE_TOKENS:
                self._suspect = Suspect(request, workload)

    @property
    def is_in_doubt(self) -> bool:
        """Counts that no text changes are no evidence. A trial has only one to go by."""
        if self._is_settled or not self._suspect:
            return False
        return len(self._counts) > 1 or self._suspect.workload.is_trial

    async def finds_blind(self, channel: Channel) -> bool:
        """Raises as a request does, and then stays in doubt."""
        assert self._suspect
        witness = Witness(*self._suspect, self._journal)
        shown = await witness.ask(channel, shows_image=True, is_probe=True)
        if witness.number not in shown.response:
            plain = await witness.ask(channel, shows_image=False, is_probe=True)
            self._is_blind = self._count_alike(shown, plain)
        self._is_settled = True
        return self._is_blind

    def conclude(self, stopped: str | None) -> None:
        """Once every reply has landed. A doubt that is left stops the cells too, but their replies
        are paid for and may be sound, so they stay."""
        for key, workload in self._shown if self._is_blind or self.is_in_doubt else ():
            workload.stopped = BLIND if self._is_blind else workload.stopped or stopped
            if self._is_blind:
                self._journal.set_aside(key, may_return=False)

    def _count_alike(self, shown: Completion, plain: Completion) -> bool:
        count = _prompt_tokens(shown.usage)
        follows_text = bool(self._counts - {count})
        return bool(count) and count == _prompt_tokens(plain.usage) and follows_text


def _prompt_tokens(usage: Usage | None) -> float:
    return (usage or {}).get("prompt_tokens", 0)
