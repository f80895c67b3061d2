"""What a model is shown, whichever API carries it. Images go by reference."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from benchtrail.core.records import Record, SampleId, Stored
from benchtrail.data.images import refs
from benchtrail.data.images.refs import Ref

IMAGE_MENTION = re.compile(r"<image[ _]?(\d{0,4})>", re.IGNORECASE)


class Text(Stored, tag="text"):
    text: str


class Image(Stored, tag="image"):
    image: Ref
    detail: str | None = None  # as an agent asked for it

    @property
    def options(self) -> Record:
        return {"detail": self.detail} if self.detail else {}


class Message(Stored):
    inline = "echo"

    role: str
    content: str | list[Text | Image] | None
    tool_calls: list[Record] | None = None
    tool_call_id: Any = UNSET
    echo: Record | None = None  # a provider's own fields, which it wants back

    @property
    def parts(self) -> list[Text | Image]:
        return self.content if isinstance(self.content, list) else [Text(self.content or "")]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, Text))


class RenderedPrompt(Stored):
    """A line of results/prompts/."""

    task: str
    sample_id: SampleId
    messages: list[Message]
    fields: Record
    tools: Record | None = None
    interleaved: list[Ref] | None = None  # the images by number, where the text places them
    forms: "dict[str, RenderedPrompt] | None" = None  # as single models are asked

    def in_form(self, form: str | None) -> "RenderedPrompt":
        return (self.forms or {})[form] if form else self


def interleave(text: str, images: Sequence[Ref]) -> list[Text | Image]:
    """Each image at its first mention. Those without one come first, and other mentions stay."""
    unplaced = dict(enumerate(images, 1))
    start = 0
    parts: list[Text | Image] = []
    for mention in IMAGE_MENTION.finditer(text):
        if (number := int(mention[1] or min(unplaced, default=0))) in unplaced:
            parts += [Text(text[start : mention.start()]), Image(unplaced.pop(number))]
            start = mention.end()
    parts = [*map(Image, unplaced.values()), *parts, Text(text[start:])]
    return [part for part in parts if isinstance(part, Image) or part.text.strip()]


def images_in(messages: Iterable[Message]) -> list[Ref]:
    return [part.image for message in messages for part in message.parts if isinstance(part, Image)]


def with_images(messages: Iterable[Message], images: Iterable[Ref]) -> list[Message]:
    """The messages with these images in the places of their own."""
    others = iter(images)

    def swapped(part: Text | Image) -> Text | Image:
        return replace(part, image=next(others)) if isinstance(part, Image) else part

    return [
        replace(message, content=list(map(swapped, message.content)))
        if isinstance(message.content, list)
        else message
        for message in messages
    ]


def as_json(messages: Iterable[Message], image: Callable[[Image], Record]) -> list[Record]:
    """`image` gives the part that stands for an image."""
    written = []
    for message in messages:
        record = message.record()
        written.append(record)
        for at, part in enumerate(message.parts):
            if isinstance(part, Image):
                record["content"][at] = image(part)
    return written


def identity(messages: Iterable[Message]) -> list[Record]:
    """What a key knows of the messages."""
    return as_json(messages, lambda part: {"image": refs.identity(part.image), **part.options})
