"""Sends one request, and reads its reply."""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import IO, Any

import aiohttp
import pybase64

from benchtrail.config.schema import Model
from benchtrail.core.errors import is_disk_full
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import ImageStore
from benchtrail.inference import keys
from benchtrail.inference.failures import Category, Failure, from_response
from benchtrail.inference.protocols import api_for, events
from benchtrail.inference.protocols.base import Api, Encoded, Stream
from benchtrail.inference.replies import Served
from benchtrail.inference.requests import Request
from benchtrail.inference.sending import connection

JSON = {"Content-Type": "application/json"}
ERROR_SECONDS = 20
BROKEN = (aiohttp.ClientError, OSError, UnicodeError)
NOT_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)

_lenient_json = json.JSONDecoder(strict=False, parse_constant=lambda _: None).decode


class Client:
    def __init__(self, model: Model, base_url: str) -> None:
        self.model = model
        self.base_url = base_url.rstrip("/?#")
        self._secrets = keys.Secrets(model)
        self._marker = os.urandom(16).hex()  # holds an image's place; no prompt can guess it
        self._session = connection.session(model, base_url)

    async def aclose(self) -> None:
        await self._session.close()

    def body(self, request: Request, store: ImageStore) -> bytes:
        """The request's bytes. Images are spliced in, which spares JSON a pass over them."""
        images: list[tuple[bytes, str]] = []

        def encode(image: Ref) -> Encoded:
            images.append(store.read(image))
            media_type = f"image/{images[-1][1]}"
            return Encoded(f"data:{media_type};base64,{self._marker}", media_type, self._marker)

        text = json.dumps(api_for(request, self.model).body(encode))
        first, *rest = text.encode().split(self._marker.encode())
        pieces = [first]
        for (content, _), after in zip(images, rest, strict=True):
            pieces += [pybase64.b64encode(content), after]
        return b"".join(pieces)

    async def send(self, request: Request, body: bytes) -> Served:
        api = api_for(request, self.model)
        start = time.monotonic()
        answer = None
        try:
            with self.explaining():
                answer = await self._exchange(api, request, body)
                reply = api.read(answer)
        except Failure as failure:
            failure.usage = api.usage(answer)
            raise
        reply.latency = round(time.monotonic() - start, 3)
        return reply

    async def call(self, method: str, path: str, may_be_gone: bool = False, **given: Any) -> Any:
        """Any other call to the same host."""
        async with self._opened(method, path, may_be_gone, **given) as response:
            return self.parse(await response.read())

    async def download(self, path: str, file: IO[bytes]) -> None:
        async with self._opened("GET", path) as response:
            async for block in response.content.iter_any():
                file.write(block)

    @asynccontextmanager
    async def _opened(
        self, method: str, path: str, may_be_gone: bool = False, **given: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = self.base_url + path
        with self.explaining():
            async with (
                asyncio.timeout(self.model.timeout),
                self._session.request(method, url, allow_redirects=False, **given) as response,
            ):
                if response.status >= 300 and not (may_be_gone and response.status == 404):
                    raise await self._refusal((), response)
                yield response

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Whatever goes wrong on the way becomes a `Failure` that holds no secret."""
        try:
            yield
        except Failure as failure:
            self.conceal(failure)
            raise
        except BROKEN as error:
            if is_disk_full(error):  # as a download is written
                raise
            raise _broken(error) from None

    def conceal(self, failure: Failure) -> None:
        failure.args = (keys.hide(self._secrets.in_errors, str(failure)),)

    async def _exchange(self, api: Api, request: Request, body: bytes) -> Any:
        url, stream = self.base_url + api.path, api.stream()
        deadline = asyncio.get_running_loop().time() + self.model.timeout
        async with asyncio.timeout_at(deadline):
            response = await self._session.post(url, data=body, headers=JSON, allow_redirects=False)
        async with response:
            if response.status >= 300:
                streaming = ("stream", "stream_options") if api.streams else ()
                raise await self._refusal((*request.params, *streaming), response)
            if stream and api.streams and "json" not in response.content_type:
                return await self._streamed(response, stream, deadline)
            async with asyncio.timeout_at(deadline):
                content = await response.read()
        if stream and content.lstrip().startswith((b"data:", b"event:", b":")):  # streamed unasked
            return await events.whole(stream, content, self._parse_text)
        return self.parse(content)

    async def _refusal(self, names: tuple[str, ...], response: aiohttp.ClientResponse) -> Failure:
        content = None
        with suppress(*BROKEN):
            async with asyncio.timeout(min(self.model.timeout, ERROR_SECONDS)):
                content = await response.read()
        return self.refusal(str(response.url), response.status, response.headers, content, names)

    def refusal(
        self,
        url: str,
        status: int,
        headers: Mapping[str, str],
        content: bytes | None,
        names: tuple[str, ...] = (),
    ) -> Failure:
        """`content` is None if it was cut short. `names` are the parameters that were sent."""
        if content is None:  # the status still tells
            failure = from_response(status, "the rest was lost", headers)
            if failure.category is Category.REFUSED:
                failure.category = Category.TRANSIENT
        else:
            said = keys.hide(self._secrets.in_errors, _text(content))
            failure = from_response(status, self._parse_text(said), headers, names)
        failure.status = status
        if status == 401 and not (self.model.api_key_env or self.model.headers):
            failure.remedy += " This entry names none, so no key was sent."
        if status in (404, 405):
            failure.remedy += f" The request went to {url}."
        return failure

    async def _streamed(
        self, response: aiohttp.ClientResponse, stream: Stream, deadline: float
    ) -> Any:
        """A model may think in silence, so `idle_timeout` holds only once output has begun. Pings
        keep a stream from being idle, but are no progress toward `timeout`."""
        now = asyncio.get_running_loop().time
        idle_timeout = self.model.timeout

        async def blocks() -> AsyncIterator[bytes]:
            async for block in response.content.iter_any():
                yield block
                timer.reschedule(min(deadline, now() + idle_timeout))

        try:
            async with asyncio.timeout_at(deadline) as timer:
                async for _ in events.feed(stream, blocks(), self._parse_text):
                    idle_timeout = self.model.idle_timeout
                    deadline = now() + (idle_timeout if stream.finished else self.model.timeout)
        except BROKEN:
            if not stream.finished:  # else only the closing words are lost, and it is paid for
                raise
        return stream.body()

    def parse(self, content: bytes) -> Any:
        return self._parse_text(_text(content))

    def _parse_text(self, text: str) -> Any:
        text = keys.hide(self._secrets.in_replies, text)
        try:
            return _lenient_json(text)
        except (ValueError, RecursionError):
            return text


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")


def _broken(error: BaseException) -> Failure:
    if isinstance(error, NOT_CONNECTED):
        return connection.failure(error)
    if isinstance(error, TimeoutError):
        return Failure(Category.BUSY, "the request timed out (see `timeout` and `idle_timeout`)")
    return Failure(Category.TRANSIENT, f"the connection broke ({type(error).__name__})")
