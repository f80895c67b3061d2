"""A loopback server on which each running sample has an address that nobody can guess."""

import asyncio
import json
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiohttp import web

from benchtrail.core.records import Record
from benchtrail.inference.agents import chat_form
from benchtrail.inference.agents.chat_form import Refused
from benchtrail.inference.programs.process import Processes

MOST_BYTES = 128 << 20
CHAT = "chat/completions"


class Caller(NamedTuple):
    model: str
    complete: Callable[[Any], Awaitable[Record]]  # may raise Refused
    refuse: Callable[[str], Refused]  # fails the sample


class Bridge:
    def __init__(self, processes: Processes) -> None:
        self._callers: dict[str, Caller] = {}
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self._opening = asyncio.create_task(self._open(processes))

    @asynccontextmanager
    async def address(self, caller: Caller) -> AsyncIterator[str]:
        await self._opening
        self._callers[token := secrets.token_hex(16)] = caller
        try:
            yield f"http://127.0.0.1:{self._socket.getsockname()[1]}/{token}/v1"
        finally:
            del self._callers[token]

    async def _open(self, processes: Processes) -> None:
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=1)
        await runner.setup()
        processes.held.push_async_callback(runner.cleanup)
        await web.SockSite(runner, self._socket, backlog=4096).start()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        token, *parts = [*filter(None, request.path.split("/"))] or [""]
        if not (caller := self._callers.get(token)):
            return _error(404, "This is no running sample's address. Use `sample.base_url`.")
        path = "/".join(part for part in parts if part != "v1")  # some frameworks add their own
        if request.method == "GET":
            listed = {"object": "list", "data": [{"id": caller.model, "object": "model"}]}
            return web.json_response(listed) if path == "models" else _error(404, "Not found.")
        try:
            if path != CHAT:
                raise caller.refuse(f"/{path[:100]} is not supported. Post to /{CHAT}.")
            given = await _body(request, caller)
            body = await caller.complete(given)
        except Refused as refusal:
            return _error(400, str(refusal))  # a status that no framework retries
        if given.get("stream"):
            return web.Response(body=chat_form.as_stream(body), content_type="text/event-stream")
        return web.json_response(body)


async def _body(request: web.BaseRequest, caller: Caller) -> Any:
    try:
        return json.loads(await request.clone(client_max_size=MOST_BYTES).read())
    except web.HTTPRequestEntityTooLarge:
        raise caller.refuse(f"a request is over the limit of {MOST_BYTES >> 20} MB.") from None
    except (ValueError, RecursionError):
        raise caller.refuse("a request is not JSON.") from None


def _error(status: int, message: str) -> web.Response:
    error = {"message": f"benchtrail: {message}", "type": "invalid_request_error"}
    return web.json_response({"error": error}, status=status)
