"""What all solvers share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from benchtrail.config.schema import MOST_REPEATS
from benchtrail.core.records import Record
from benchtrail.data.images.limits import OverLimit
from benchtrail.inference.answers import Answers, SampleFailed, Unanswered
from benchtrail.inference.messages import Message, RenderedPrompt
from benchtrail.inference.prompting import OwnPrompts
from benchtrail.inference.replies import Completion, Response
from benchtrail.inference.requests import ChatRequest, RequestFactory


@dataclass
class Asker:
    """How one model is asked on one benchmark."""

    requests: RequestFactory
    answers: Answers
    own_prompts: OwnPrompts
    counts_wrong: bool
    ask_again: Sequence[str] = ()  # a sample for each further time that it is to be asked

    def reply(self, request: ChatRequest) -> tuple[ChatRequest, Completion]:
        """With the form of the request that it answers."""
        forms = self.answers.forms(request)
        for form in forms:
            with suppress(Unanswered):
                return form, self.answers.need(form, Completion)
        raise Unanswered(forms[-1])


class Solver(ABC):
    """Of one repeat of one sample."""

    def __init__(self, asker: Asker, prompt: RenderedPrompt, repeat: int) -> None:
        self.asker, self.prompt, self.repeat = asker, prompt, repeat
        self.opening = asker.own_prompts.opening(prompt)
        # Asking again moves a sample past the number of every repeat, so it gets a new key.
        self.turn = repeat + MOST_REPEATS * asker.ask_again.count(str(prompt.sample_id))
        self.sent: list[Message] = []  # what the last reply answered, once it has run

    @abstractmethod
    def run(self) -> Response:
        """Raises Unanswered for the next thing that it lacks, and is then run again."""

    def line(self, key: str | None, reply: Completion, error: str | None = None) -> Response:
        task, sample_id = self.prompt.task, self.prompt.sample_id
        return Response(
            task=task, sample_id=sample_id, repeat=self.repeat, key=key, reply=reply, error=error
        )

    def request(self, messages: list[Message], params: Record | None = None) -> ChatRequest | str:
        """Or why it cannot be sent, where that counts as wrong."""
        try:
            return self.asker.requests.chat(messages, self.turn, params)
        except OverLimit as error:
            if not self.asker.counts_wrong:
                raise SampleFailed(f"not sent: {error}") from None
            return f"not sent: {error}"

    def ask(self, request: ChatRequest | str) -> Response:
        if isinstance(request, str):
            return self.line(None, Completion(""), request)
        answers, error = self.asker.answers, None
        try:
            form, reply = self.asker.reply(request)
        except Unanswered:
            failed = [
                form for form in answers.forms(request) if answers.failure(form.key) is not None
            ]
            if not failed:
                raise
            form, reply, error = failed[0], Completion(""), answers.failure(failed[0].key)
        self.sent, line = form.messages, self.line(form.key, reply, error)
        line.image_rules = form.image_rules or None
        return line


class OneReply(Solver):
    _request: ChatRequest | str = ""  # kept, since its key takes time

    def run(self) -> Response:
        self._request = self._request or self.request(self.opening)
        return self.ask(self._request)
