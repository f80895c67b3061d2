"""Sends one request on the openai package's aiohttp client, and reads its reply."""

import asyncio
import json
import os
import re
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import aiohttp
import httpx2
import openai
import pybase64

from benchtrail.config.schema import Model, is_loopback
from benchtrail.errors import BenchtrailError
from benchtrail.images import refs
from benchtrail.images.store import ImageStore
from benchtrail.inference import keys, replies
from benchtrail.inference.failures import Failure, Kind, from_response
from benchtrail.inference.requests import CHAT, EMBEDDINGS, Request
from benchtrail.records import Record

CONNECT_SECONDS = ERROR_SECONDS = 20
SHORTEST_KEY_IN_REPLY = 16
BROKEN = (httpx2.HTTPError, aiohttp.ClientError, OSError, UnicodeError)  # the last: a status line
# By aiohttp's own errors, since the transport calls any dropped connection a ConnectTimeout.
NOT_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)
ABOUT_US = re.compile("X-Stainless-(OS|Arch|Runtime|Async)")  # no endpoint needs to know

_lenient_json = json.JSONDecoder(strict=False, parse_constant=lambda _: None).decode


class Client:
    def __init__(self, model: Model, base_url: str, images: ImageStore) -> None:
        self._model, self._images, self._key = model, images, keys.api_key(model)
        escaped = (self._key.replace("/", "\\/"), json.dumps(self._key)[1:-1])
        self._key_spellings = dict.fromkeys((self._key, *escaped))
        self._slot = os.urandom(16).hex()  # marks an image's place; no prompt can guess it
        self._http = openai.DefaultAioHttpClient(
            follow_redirects=False,
            trust_env=not is_loopback(base_url),  # no proxy can reach this machine
            verify=_trusted() if base_url.lower().startswith("https") else True,
            limits=httpx2.Limits(max_connections=model.concurrency, keepalive_expiry=4),
        )
        # The package's `post` would build these anew for each request, which is slow.
        self._headers = httpx2.Headers(self._http.headers)
        self._headers.update(_headers(model, base_url, self._http))
        self._urls = {
            path: httpx2.URL(base_url.rstrip("/?#") + path) for path in (CHAT, EMBEDDINGS)
        }

    async def close(self) -> None:
        await self._http.aclose()

    def body(self, request: Request) -> bytes:
        """The request's bytes. Images are spliced in, which spares JSON a pass over them."""
        if request.path != CHAT:
            return json.dumps(request.body).encode()
        images = refs.in_messages(request.body["messages"])
        slot = {"type": "image_url", "image_url": {"url": self._slot}}
        body = request.body | {
            "messages": refs.replace_in(request.body["messages"], [slot] * len(images))
        }
        if self._model.stream:
            body = {"stream": True, "stream_options": {"include_usage": True}} | body
        first, *rest = json.dumps(body).encode().split(self._slot.encode())
        pieces = [first]
        for image, following in zip(images, rest, strict=True):
            content, kind = self._images.read(image)
            pieces += [
                b"data:image/%s;base64," % kind.encode(),
                pybase64.b64encode(content),
                following,
            ]
        return b"".join(pieces)

    async def send(self, request: Request, body: bytes) -> Record:
        start, answer = time.monotonic(), None
        try:
            answer = await self._exchange(request, body)
            read = replies.from_completion if request.path == CHAT else replies.from_embeddings
            reply = read(answer)
        except Failure as failure:
            failure.args = (keys.hide(self._key, str(failure)),)
            failure.usage = replies.usage(answer)
            raise
        except BROKEN as error:
            raise _broken(error) from None
        return reply | {"latency": round(time.monotonic() - start, 3)}

    async def _exchange(self, request: Request, body: bytes) -> Any:
        streamed = request.path == CHAT and self._model.stream
        quiet = self._model.idle_timeout if streamed else None
        sent = httpx2.Request(
            "POST",
            self._urls[request.path],
            headers=self._headers,
            stream=httpx2.ByteStream(body),  # aiohttp adds the host and the length
            extensions={"timeout": {"connect": CONNECT_SECONDS, "read": quiet}},
        )
        sent.read()  # or else it would go in chunks
        response = None
        try:
            async with asyncio.timeout(self._model.timeout):
                response = await self._http.send(sent, stream=True)
                is_whole = not streamed or "json" in response.headers.get("content-type", "")
                if response.is_success and is_whole:
                    return self._parse(await response.aread())
            if not response.is_success:
                raise await self._refusal(request, response)
            return await self._stream(response)
        finally:
            if response is not None and not response.is_closed:
                await response.aclose()

    async def _refusal(self, request: Request, response: httpx2.Response) -> Failure:
        names = [name for name in request.body if name not in ("model", "messages", "input")]
        if self._model.stream:
            names += ["stream", "stream_options"]
        try:
            async with asyncio.timeout(min(self._model.timeout, ERROR_SECONDS)):
                said = self._parse(await response.aread(), shortest=4)
        except BROKEN:  # the status still tells
            failure = from_response(response.status_code, "the rest was lost", response.headers)
            if failure.kind is Kind.REFUSED:
                failure.kind = Kind.TRANSIENT
            return failure
        failure = from_response(response.status_code, said, response.headers, tuple(names))
        if response.status_code == 401 and not self._key:
            failure.remedy += " This entry names none, so no key was sent."
        if response.status_code in (404, 405):
            failure.remedy += f" The request went to {response.url}."
        return failure

    async def _stream(self, response: httpx2.Response) -> Record:
        stream = replies.Stream()
        try:
            # Pings keep a connection from being idle, but are no progress.
            async with asyncio.timeout(self._model.timeout) as deadline:
                async for data in _events(response):
                    stream.add(self._parse(data))
                    deadline.reschedule(asyncio.get_running_loop().time() + self._model.timeout)
        except (TypeError, AttributeError, KeyError):
            raise Failure(Kind.TRANSIENT, "the stream holds a malformed chunk") from None
        except BROKEN:
            if not stream.finished:  # else only the closing words are lost, and it is paid for
                raise
        return stream.completion()

    def _parse(self, content: bytes, shortest: int = SHORTEST_KEY_IN_REPLY) -> Any:
        text = content.decode("utf-8", "replace").removeprefix("\ufeff")
        for spelling in self._key_spellings:
            text = keys.hide(spelling, text, shortest)
        try:
            return _lenient_json(text)
        except (ValueError, RecursionError):
            return text


def _trusted() -> ssl.SSLContext:
    """Made here, since a client that ignores the proxy variables ignores SSL_CERT_FILE too."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise BenchtrailError(
            f"the certificates cannot be loaded ({error.strerror}). Correct or unset SSL_CERT_FILE."
        ) from None


def _headers(model: Model, base_url: str, http: httpx2.AsyncClient) -> dict[str, str]:
    # The package reads OPENAI_* and would send them to any address.
    key = keys.api_key(model) or "none"
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if "OPENAI_" in name}
    own = hidden if model.api_key_env == "OPENAI_API_KEY" else {}
    try:
        api = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=key,
            organization=own.get("OPENAI_ORG_ID"),
            project=own.get("OPENAI_PROJECT_ID"),
            http_client=http,
        )
    finally:
        os.environ.update(hidden)
    headers = api.default_headers | api.auth_headers
    return {n: v for n, v in headers.items() if isinstance(v, str) and not ABOUT_US.match(n)}


async def _events(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Split as bytes, since a reply may hold characters that Python takes for line ends."""
    rest = b""
    async for block in response.aiter_bytes():
        *lines, rest = (rest + block).split(b"\n")
        for data in (line[5:].strip() for line in lines if line.startswith(b"data:")):
            if data == b"[DONE]":
                return
            if data:
                yield data
    if rest.startswith(b"data:"):  # no line end follows, so it counts only if it is whole
        with suppress(ValueError):
            _lenient_json(rest[5:].decode())
            yield rest[5:]


def _broken(error: BaseException) -> Failure:
    chain = [error]
    while chain[-1].__cause__:
        chain.append(chain[-1].__cause__)
    if any(isinstance(link, NOT_CONNECTED) for link in chain):
        return Failure(Kind.UNREACHABLE, f"no connection ({chain[-1]})")
    if any(isinstance(link, TimeoutError) for link in chain):
        return Failure(Kind.BUSY, "the request timed out (see `timeout` and `idle_timeout`)")
    return Failure(Kind.TRANSIENT, f"the connection broke ({type(chain[-1]).__name__})")
