"""OpenAI's Batch API: a file of requests goes up, and files of results come back."""

import json
from collections.abc import AsyncIterator
from typing import IO, Any

import aiohttp

from benchtrail.inference.failures import from_response
from benchtrail.inference.protocols.base import mapping, objects
from benchtrail.records import Record
from benchtrail.sending.batches.service import Result, Status
from benchtrail.sending.batches.tickets import Ticket
from benchtrail.sending.client import Client, quoted

FINAL = ("completed", "failed", "expired", "cancelled")
CLOCK_SLACK = 86_400


class OpenAIBatches:
    most_requests, most_bytes = 50_000, 200_000_000
    frame = (b"", b"\n", b"\n")

    def __init__(self, client: Client) -> None:
        self._client = client

    def entry(self, digest: str, path: str, body: bytes) -> bytes:
        head = json.dumps({"custom_id": digest, "method": "POST", "url": f"/v1{path}"})
        return b'%s, "body": %s}' % (head[:-1].encode(), body)

    async def upload(self, ticket: Ticket, content: IO[bytes]) -> list[str]:
        form = aiohttp.FormData({"purpose": "batch"})
        form.add_field("file", content, filename=_file_name(ticket))
        return [(await self._client.call("POST", "/files", data=form))["id"]]

    async def create(self, ticket: Ticket, content: IO[bytes]) -> str:
        body = {"input_file_id": ticket.files[0], "endpoint": f"/v1{ticket.path}"}
        given = body | {"completion_window": "24h", "metadata": {"benchtrail": ticket.name}}
        return (await self._client.call("POST", "/batches", json=given))["id"]

    async def candidates(self, ticket: Ticket) -> AsyncIterator[tuple[str, bool]]:
        async for batch in self._listed("/batches", since=ticket.submitted or 0):
            is_named = mapping(batch.get("metadata")).get("benchtrail") == ticket.name
            if is_named or batch.get("input_file_id") in ticket.files[:1]:
                yield batch["id"], True
                return

    async def status(self, batch: str) -> Status:
        found = await self._client.call("GET", f"/batches/{quoted(batch)}")
        state, counts = found["status"], mapping(found.get("request_counts"))
        errors = objects(mapping(found.get("errors")).get("data"))
        why = "".join(f" ({error.get('message') or error.get('code')})" for error in errors[:1])
        done = f", {counts['completed']:,} answered" if counts.get("completed") else ""
        files = tuple(filter(None, map(found.get, ("output_file_id", "error_file_id"))))
        if state == "completed" and not files:  # it must not pass for one that was never run
            raise ValueError("no results")
        return Status(
            f"{state}{why}{done}",
            state in FINAL,
            was_cancelled=state == "cancelled",
            is_too_large=any(error.get("code") == "token_limit_exceeded" for error in errors),
            answered=counts.get("completed") or 0,
            results=tuple(f"/files/{quoted(file)}/content" for file in files),
            files=files,
        )

    def result(self, line: Any, params: tuple[str, ...]) -> Result:
        digest = line["custom_id"]
        response = mapping(line.get("response"))
        error = line.get("error")
        if (status := response.get("status_code")) == 200:
            return Result(digest, response.get("body"))
        if mapping(error).get("code") in ("batch_expired", "batch_cancelled"):
            return Result(digest)
        failure = from_response(status or 500, response.get("body") or error, {}, params)
        return Result(digest, failure=failure)

    async def clean_up(self, ticket: Ticket) -> None:
        """An upload whose id we never heard is found by its name."""
        files = ticket.files or [
            file["id"]
            async for file in self._listed("/files", purpose="batch")
            if file.get("filename") == _file_name(ticket)
        ]
        for file in files:
            await self._client.call("DELETE", f"/files/{quoted(file)}", may_be_gone=True)

    async def _listed(self, path: str, since: float = 0, **query: str) -> AsyncIterator[Record]:
        """Newest first."""
        while True:
            page = await self._client.call("GET", path, params=query | {"limit": "100"})
            for item in page["data"]:
                yield item
            if not page.get("has_more") or page["data"][-1]["created_at"] < since - CLOCK_SLACK:
                return
            query["after"] = page["data"][-1]["id"]


def _file_name(ticket: Ticket) -> str:
    return f"benchtrail-{ticket.name}.jsonl"
