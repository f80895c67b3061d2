"""Finds a gateway or a text-only model that drops images, by the tokens that it counts."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchtrail.core import records
from benchtrail.inference.journal import Journal, doubt_key
from benchtrail.inference.messages import images_in
from benchtrail.inference.replies import Completion, Usage
from benchtrail.inference.requests import ChatRequest
from benchtrail.inference.sending.channel import Channel
from benchtrail.inference.sending.witness import Witness
from benchtrail.inference.sending.workload import Item, Workload

# About the most tokens that a text and its chat template take.
BYTES_A_TOKEN = 3
TEMPLATE_TOKENS = 32
BLIND = (
    "the model is not shown its images: a request counts the same tokens with an image as without, "
    "and the model cannot read it. Its new replies to images are set aside. Use a model and an "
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
    """What one run learns of whether one model sees. Replies that are in doubt have a mark in the
    journal, so that the next run makes the test if this one cannot."""

    def __init__(
        self, journal: Journal, workloads: Sequence[Workload], queue: Iterable[Item]
    ) -> None:
        self._journal = journal
        self._is_settled = workloads[0].model.sees_images is not None
        self._counts, self._of_replies = set[float](), set[float]()
        self._suspect: Suspect | None = None
        self._unmarked: list[str] = []
        self._shown: dict[str, Sequence[Workload]] = {}  # who needs each reply to images
        self._is_blind = False
        self._has_one_size = _vary_in_images_alone(queue)
        inherited = journal.doubted(partition) if (partition := workloads[0].partition) else []
        self._has_inherited = bool(inherited)
        for key in inherited:
            self._inherit(key, workloads)

    def note(self, request: ChatRequest, workload: Workload) -> None:
        """Takes a request that has just been answered."""
        if self._is_settled and not self._is_blind:
            return
        count = self._count(request.key)
        if images_in(request.messages):
            self._shown[request.key] = [*self._shown.get(request.key, ()), workload]
            self._unmarked.append(request.key)
            if 0 < count < _size(request) / BYTES_A_TOKEN + TEMPLATE_TOKENS:
                self._suspect = Suspect(request, workload)
        while self._unmarked and self._suspect and self.is_in_doubt:
            mark = {"params": self._suspect.request.params}
            self._journal.add(doubt_key(self._unmarked.pop()), mark)

    @property
    def is_in_doubt(self) -> bool:
        """Counts that no text changes are no evidence. Where all prompts have one size, only the
        replies can show that any does. A trial has only one count to go by."""
        if self._is_settled or not self._suspect:
            return False
        follows_text = len(self._counts) > 1 or (self._has_one_size and len(self._of_replies) > 1)
        return follows_text or self._has_inherited or self._suspect.workload.is_trial

    async def finds_blind(self, channel: Channel) -> bool:
        """Raises as a request does, and then stays in doubt."""
        assert self._suspect
        witness = Witness(*self._suspect, self._journal)
        shown = await witness.ask(channel, shows_image=True, is_probe=True)
        if witness.number not in shown.response:
            plain = await witness.ask(channel, shows_image=False, is_probe=True)
            self._is_blind = self._count_alike(shown, plain)
        self._is_settled = True
        self._apply_verdict()
        return self._is_blind

    def conclude(self, stopped: str | None) -> None:
        """Once every reply has landed. A doubt that is left stops the cells too, but their replies
        are paid for and may be sound, so they stay."""
        if self._is_blind or self.is_in_doubt:
            for workload in itertools.chain(*self._shown.values()):
                workload.stopped = BLIND if self._is_blind else workload.stopped or stopped
        if self._is_settled:
            self._apply_verdict()

    def _apply_verdict(self) -> None:
        for key in self._shown:
            if self._is_blind:
                self._journal.set_aside(key, may_return=False)
            if doubt_key(key) in self._journal:
                self._journal.add(doubt_key(key), None)

    def _inherit(self, key: str, workloads: Sequence[Workload]) -> None:
        params, first = (self._journal.get(doubt_key(key)) or {})["params"], workloads[0]
        self._suspect = Suspect(ChatRequest(key, str(first.model.model), params, [], []), first)
        self._shown[key] = workloads
        self._count(key)

    def _count(self, key: str) -> float:
        usage = (self._journal.get(key) or {}).get("usage") or {}
        self._of_replies.add(usage.get("completion_tokens", 0))
        if count := _prompt_tokens(usage):
            self._counts.add(count)
        return count

    def _count_alike(self, shown: Completion, plain: Completion) -> bool:
        count = _prompt_tokens(shown.usage)
        follows_text = bool(self._counts - {count})
        return bool(count) and count == _prompt_tokens(plain.usage) and follows_text


def _prompt_tokens(usage: Usage | None) -> float:
    return (usage or {}).get("prompt_tokens", 0)


def _vary_in_images_alone(queue: Iterable[Item]) -> bool:
    requests = [item.work for item in queue if isinstance(item.work, ChatRequest)]
    sizes = list(map(_size, requests))
    if not sizes or max(sizes) - min(sizes) > BYTES_A_TOKEN:
        return False
    return any(images_in(one.messages) != images_in(requests[0].messages) for one in requests)


def _size(request: ChatRequest) -> int:
    return sum(len(records.utf8(message.text)) for message in request.messages)
