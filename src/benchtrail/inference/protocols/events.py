"""Server-sent events, as servers really write them."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from benchtrail.inference.failures import Category, Failure, from_response
from benchtrail.inference.protocols.base import Stream

DONE = "[DONE]"
MALFORMED = "the stream holds a malformed chunk"

Parse = Callable[[str], Any]  # gives the text itself where it is no JSON


async def feed(stream: Stream, blocks: AsyncIterator[bytes], parse: Parse) -> AsyncIterator[None]:
    """Yields whenever the reply has come further. Nothing that follows its end can fail it."""
    import httpx2

    # The type is our own, since servers mislabel streams. One event may hold a whole reply.
    headers = {"Content-Type": "text/event-stream; charset=utf-8-sig"}
    unsent = httpx2.Request("POST", "/")  # the reader of events wants one
    response = httpx2.Response(200, headers=headers, content=_closed(blocks), request=unsent)
    async for event in httpx2.EventSource(response, max_event_size=None):
        if event.event == "error" and not stream.finished:
            raise from_response(200, parse(event.data), {})
        for chunk in _chunks(event.data, parse):
            if chunk == DONE:
                return
            if _add(stream, chunk):
                yield


async def whole(stream: Stream, content: bytes, parse: Parse) -> Any:
    """The reply in a stream that has arrived to its end."""

    async def blocks() -> AsyncIterator[bytes]:
        yield content

    async for _ in feed(stream, blocks(), parse):
        pass
    return stream.body()


async def _closed(blocks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    async for block in blocks:
        yield block
    yield b"\n\n"  # some servers leave the last event open


def _chunks(data: str, parse: Parse) -> Iterator[Any]:
    """One chunk may span lines, and a server that leaves out blank lines has one on each."""
    if not isinstance(whole := parse(data), str):
        yield whole
    else:
        yield from (parse(line.strip()) for line in data.split("\n"))


def _add(stream: Stream, chunk: Any) -> bool:
    try:
        return not _is_keep_alive(chunk) and stream.add(chunk)
    except (TypeError, AttributeError, KeyError):
        failure = Failure(Category.TRANSIENT, MALFORMED)
    except Failure as reported:
        failure = reported
    if stream.finished:
        return False
    raise failure


def _is_keep_alive(chunk: Any) -> bool:
    """A word or an empty value. An object that is torn may have held some of the reply."""
    if isinstance(chunk, str):
        return "{" not in chunk and "}" not in chunk
    return not (chunk and isinstance(chunk, dict | list))
