"""A tiny request that nobody has sent before, so that only a working model can answer it."""

import io
import os
import secrets
from dataclasses import replace

from benchtrail.core.hashing import sha256
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import ImageStore
from benchtrail.inference.journal import Journal, partition_of
from benchtrail.inference.messages import Image, Message, Text
from benchtrail.inference.replies import Completion
from benchtrail.inference.requests import ChatRequest
from benchtrail.inference.sending.channel import Channel
from benchtrail.inference.sending.workload import Workload

QUESTION = "Which number does the picture show? Give its digits alone, or say none. (Check {})"
SIZE = (168, 84)
FONT_SIZE = 56
OF_AN_EPISODE = ("tools", "tool_choice", "parallel_tool_calls", "stop")


class Witness:
    """It has the parameters of a real request, which the model is known to take."""

    def __init__(self, like: ChatRequest, workload: Workload, journal: Journal) -> None:
        self._journal = journal
        self.number = str(100 + secrets.randbelow(900))
        self._like, self._question = like, Text(QUESTION.format(os.urandom(4).hex()))
        formats = workload.model.image_limits.formats
        self._picture = _Picture(self.number, next(iter(formats), "png"))
        self.workload = replace(workload, images=self._picture, stopped=None)

    def request(self, shows_image: bool) -> ChatRequest:
        """The reply is journalled and costed like any other, but no cell has its key."""
        shown = [Image(self._picture.ref)] if shows_image else []
        params = {k: v for k, v in self._like.params.items() if k not in OF_AN_EPISODE}
        key = f"{partition_of(self._like.key)}-{os.urandom(32).hex()}"
        messages = [Message("user", [*shown, self._question])]
        return ChatRequest(key, self._like.model, params, messages, image_rules=[])

    async def ask(self, channel: Channel, shows_image: bool, is_probe: bool = False) -> Completion:
        request = self.request(shows_image)
        await channel.send(request, self.workload, is_probe)
        return Completion.of(self._journal.get(request.key) or {})


class _Picture(ImageStore):
    """A store of one drawn image, which no file holds."""

    def __init__(self, text: str, encoding: str) -> None:
        from PIL import Image, ImageDraw, ImageFont  # late, since most runs draw nothing

        image, file = Image.new("RGB", SIZE, "white"), io.BytesIO()
        ImageDraw.Draw(image).text((32, 8), text, "black", ImageFont.load_default(FONT_SIZE))
        image.save(file, encoding)
        self._content = file.getvalue()
        self.ref = Ref(format=encoding, width=SIZE[0], height=SIZE[1], sha256=sha256(self._content))

    def read(self, ref: Ref) -> tuple[bytes, str]:
        return self._content, ref["format"]
