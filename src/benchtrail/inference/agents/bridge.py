"""A loopback server on which each running sample has an address that nobody can guess."""

import asyncio
import json
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.agents import chat_form
from benchtrail.inference.agents.calls import Calls
from benchtrail.inference.agents.chat_form import Refused
from benchtrail.inference.programs.process import Processes

MOST_BYTES = 128 << 20
CHAT = "chat/completions"
EXPIRED = (
    "it called the address of a sample that had ended. Each sample has its own, so make the client "
    "anew for each, and let no call outlast its sample."
)


class Bridge:
    def __init__(self, model: str, processes: Processes) -> None:
        self._model, self._running = model, dict[str, Calls]()
        self._ended, self._is_misused = set[str](), False
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self._opening = asyncio.create_task(self._open(processes))

    @asynccontextmanager
    async def address(self, calls: Calls) -> AsyncIterator[str]:
        """Raises once a call has gone astray, since nothing tells which sample it was for."""
        await self._opening
        self._running[token := secrets.token_hex(16)] = calls
        try:
            yield f"http://127.0.0.1:{self._socket.getsockname()[1]}/{token}/v1"
        finally:
            del self._running[token]
        self._ended.add(token)
        if self._is_misused:
            raise BenchtrailError(EXPIRED)

    async def _open(self, processes: Processes) -> None:
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=1)
        await runner.setup()
        processes.held.push_async_callback(runner.cleanup)
        await web.SockSite(runner, self._socket, backlog=4096).start()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        token, *parts = [*filter(None, request.path.split("/"))] or [""]
        if not (calls := self._running.get(token)):
            self._is_misused |= token in self._ended
            return _error(404, "This is no running sample's address. Use `sample.base_url`.")
        path = "/".join(part for part in parts if part != "v1")  # some frameworks add their own
        if request.method == "GET":
            listed = {"object": "list", "data": [{"id": self._model, "object": "model"}]}
            return web.json_response(listed) if path == "models" else _error(404, "Not found.")
        try:
            if path != CHAT:
                raise calls.refuse(f"/{path[:100]} is not supported. Post to /{CHAT}.")
            given = await _body(request, calls)
            body = await calls.complete(given, is_abandoned=lambda: request.transport is None)
        except Refused as refusal:
            return _error(400, str(refusal))  # a status that no framework retries
        if given.get("stream"):
            return web.Response(body=chat_form.as_stream(body), content_type="text/event-stream")
        return web.json_response(body)


async def _body(request: web.BaseRequest, calls: Calls) -> Any:
    try:
        return json.loads(await request.clone(client_max_size=MOST_BYTES).read())
    except web.HTTPRequestEntityTooLarge:
        raise calls.refuse(f"a request is over the limit of {MOST_BYTES >> 20} MB.") from None
    except (ValueError, RecursionError):
        raise calls.refuse("a request is not JSON.") from None


def _error(status: int, message: str) -> web.Response:
    error = {"message": f"benchtrail: {message}", "type": "invalid_request_error"}
    return web.json_response({"error": error}, status=status)
