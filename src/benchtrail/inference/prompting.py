"""What a model's entry adds to a benchmark's prompt."""

from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

from benchtrail.config import templates
from benchtrail.config.meaning import PRIVATE
from benchtrail.core.records import Stored
from benchtrail.data.images.refs import Ref
from benchtrail.inference.messages import (
    IMAGE_MENTION,
    Image,
    Message,
    RenderedPrompt,
    Text,
    interleave,
)


class Shot(Stored):
    """A worked example, which goes before the sample as a turn of its own."""

    question: Annotated[str, PRIVATE]
    answer: Annotated[str, PRIVATE]
    images: list[Ref] = []  # noqa: RUF012

    def messages(self) -> list[Message]:
        asked = Message("user", interleave(self.question, self.images))
        return [asked, Message("assistant", self.answer)]


class OwnPrompts(NamedTuple):
    system: str | None
    template: str | None
    suffix: str | None
    shots: Sequence[Shot]

    def drops(self, prompt: RenderedPrompt, needed: Iterable[str]) -> list[str]:
        """Those of these fields that the benchmark's prompt shows, and this one does not."""

        def shows(text: str, name: str) -> bool:
            lines = IMAGE_MENTION.sub("\n", prompt.fields[name]).splitlines()
            return all(line.strip() in text for line in lines)

        usual, own = prompt.messages[-1].text, self.opening(prompt)[-1].text
        given = (name for name in needed if prompt.fields.get(name))
        return [name for name in given if shows(usual, name) and not shows(own, name)]

    def opening(self, prompt: RenderedPrompt) -> list[Message]:
        """The first request's messages. The last is the sample's."""
        *before, user = prompt.messages
        if self.template is not None:
            text = Text(templates.fill(self.template, prompt.fields, "`prompt` under `overrides`"))
            parts = [text if isinstance(part, Text) else part for part in user.parts]
            placed = prompt.interleaved and interleave(text.text, prompt.interleaved)
            user = Message("user", placed or parts)
        if self.suffix:
            user = Message("user", _with_suffix(user.parts, self.suffix, bool(prompt.interleaved)))
        if self.system is not None:
            before = [Message("system", "\n\n".join([self.system, *(m.text for m in before)]))]
        return [*before, *(message for shot in self.shots for message in shot.messages()), user]


def _with_suffix(parts: list[Text | Image], suffix: str, is_placed: bool) -> list[Text | Image]:
    """It ends the text. An image that stands within the text, as an option does, comes first."""
    texts = [(at, part) for at, part in enumerate(parts) if isinstance(part, Text)]
    if not texts or (is_placed and isinstance(parts[-1], Image)):
        return [*parts, Text(suffix)]
    at, last = texts[-1]
    return [*parts[:at], Text(f"{last.text}\n{suffix}"), *parts[at + 1 :]]
