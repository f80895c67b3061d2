"""Anthropic's Message Batches. Only a batch's results tell whose it is."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import IO, Any
from urllib.parse import quote

from benchtrail.inference.failures import from_response
from benchtrail.inference.protocols.base import mapping
from benchtrail.inference.sending.batches.service import Result, Status
from benchtrail.inference.sending.batches.tickets import Ticket
from benchtrail.inference.sending.client import Client

PATH = "/messages/batches"
CLOCK_SLACK = 3600
STATUSES = {  # that a result's error stands for
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "api_error": 500,
    "timeout_error": 504,
    "overloaded_error": 529,
}


class AnthropicBatches:
    most_requests = 100_000
    most_bytes = 256_000_000
    frame = (b'{"requests": [', b",", b"]}")

    def __init__(self, client: Client) -> None:
        self._client = client

    def entry(self, digest: str, path: str, body: bytes) -> bytes:
        return b'{"custom_id": "%s", "params": %s}' % (digest.encode(), body)

    async def upload(self, ticket: Ticket, content: IO[bytes]) -> list[str]:
        return []

    async def is_ready(self, ticket: Ticket) -> bool:
        return True

    async def create(self, ticket: Ticket, content: IO[bytes]) -> str:
        headers = {"Content-Type": "application/json"}
        return (await self._client.call("POST", PATH, data=content, headers=headers))["id"]

    async def candidates(self, ticket: Ticket) -> AsyncIterator[tuple[str, bool]]:
        """The batches of the ticket's size that were made since it was submitted."""
        query = {"limit": "100"}
        since = (ticket.submitted or 0) - CLOCK_SLACK
        while True:
            page = await self._client.call("GET", PATH, params=query)
            for batch in page["data"]:
                if datetime.fromisoformat(batch["created_at"]).timestamp() < since:
                    return
                if sum(mapping(batch.get("request_counts")).values()) in (0, len(ticket.digests)):
                    yield batch["id"], False
            if not page.get("has_more"):
                return
            query["after_id"] = page["data"][-1]["id"]

    async def status(self, batch: str) -> Status:
        found = await self._client.call("GET", _path_of(batch))
        state = found["processing_status"]
        was_cancelled = bool(found.get("cancel_initiated_at"))
        answered = mapping(found.get("request_counts")).get("succeeded") or 0
        return Status(state, state == "ended", was_cancelled, answered=answered, results=(batch,))

    async def download(self, name: str, file: IO[bytes]) -> None:
        """Not from its `results_url`: the key goes to the model's own address alone."""
        await self._client.download(f"{_path_of(name)}/results", file)

    def result(self, line: Any, params: tuple[str, ...]) -> Result:
        digest, result = line["custom_id"], line["result"]
        if result["type"] != "errored":
            return Result(digest, result.get("message"))
        error = mapping(result["error"].get("error")) or result["error"]
        status = STATUSES.get(str(error.get("type")), 500)
        return Result(digest, failure=from_response(status, error, {}, params))

    async def clean_up(self, ticket: Ticket) -> None:
        if ticket.batch:
            await self._client.call("DELETE", _path_of(ticket.batch), may_be_gone=True)

    async def aclose(self) -> None:
        """Its connections are the client's, which closes them."""


def _path_of(batch: str) -> str:
    return f"{PATH}/{quote(str(batch), safe='')}"
