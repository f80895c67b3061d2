"""An agent's calls for one sample, for a reader."""

from collections.abc import Iterator
from typing import NamedTuple

from benchtrail.core.records import Record
from benchtrail.inference.messages import Message, images_in, with_images
from benchtrail.inference.replies import Completion, Response


class Call(NamedTuple):
    key: str
    continues: bool  # the call before it, whose messages and reply then come first
    messages: list[Message]  # the others; an image that the agent made has its bytes
    params: Record  # the agent's own
    reply: Completion


def calls(response: Response) -> Iterator[Call]:
    if not (run := response.run):
        return
    before, said = 0, ""  # the previous call's number of messages, and its reply
    for (call, messages), turn in zip(run.requests(), response.turns or (), strict=True):
        assert isinstance(turn.answer, Completion)
        echoed = [(message.role, message.text) for message in messages[before : before + 1]]
        continues = call.repeated == before and echoed == [("assistant", said)]
        new = messages[before + 1 :] if continues else messages
        whole = with_images(new, map(run.with_data, images_in(new)))
        yield Call(turn.key, continues, whole, call.params, turn.answer)
        before, said = len(messages), turn.answer.response
