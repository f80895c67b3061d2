"""OpenAI's Batch API: a file of requests goes up, and files of results come back."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import httpx2
import openai

from benchtrail.core.errors import BenchtrailError, first_line
from benchtrail.core.records import Record
from benchtrail.inference import keys
from benchtrail.inference.failures import Category, Failure, from_response
from benchtrail.inference.protocols.base import mapping, objects
from benchtrail.inference.sending import connection
from benchtrail.inference.sending.batches.service import QueueFull, Result, Status
from benchtrail.inference.sending.batches.tickets import Ticket
from benchtrail.inference.sending.client import JSON, Client

FINAL = ("completed", "failed", "expired", "cancelled")
UNPROCESSED = ("pending", "running")  # an upload at Azure
QUEUE_FULL = "token_limit_exceeded"
CLOCK_SLACK = 86_400
NOT_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class _Sdk(openai.AsyncOpenAI):
    """It reaches a model as a direct request does. It never retries, since that could be billed."""

    def __init__(self, client: Client) -> None:
        self._sent = connection.headers(client.model) | JSON
        try:
            session = httpx2.AsyncClient(
                verify=connection.trusted(client.base_url),
                proxy=connection.proxy(client.base_url),
                trust_env=False,
                limits=httpx2.Limits(keepalive_expiry=connection.REUSE_SECONDS),
                timeout=httpx2.Timeout(None, connect=connection.CONNECT_SECONDS),
            )
        except (ImportError, ValueError) as error:
            raise BenchtrailError(f"the proxy cannot be used: {first_line(error)}") from None
        key = keys.api_key(client.model) or "none"
        super().__init__(api_key=key, base_url=client.base_url, max_retries=0, http_client=session)

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Its own describe this machine, and would name an OpenAI account to any provider."""
        return {**self._sent}


class OpenAIBatches:
    """Replies are read raw. The package's models let a field be absent, so a broken list of
    batches would pass for an empty one, and a batch would be submitted again."""

    most_requests = 50_000
    most_bytes = 200_000_000
    frame = (b"", b"\n", b"\n")

    def __init__(self, client: Client) -> None:
        self._client = client
        self._sdk = _Sdk(client)
        self._files = self._sdk.files.with_raw_response
        self._batches = self._sdk.batches.with_raw_response
        self._upload: Record = {}  # the latest, as the provider last described it

    def entry(self, digest: str, path: str, body: bytes) -> bytes:
        head = json.dumps({"custom_id": digest, "method": "POST", "url": f"/v1{path}"})
        return b'%s, "body": %s}' % (head[:-1].encode(), body)

    async def upload(self, ticket: Ticket, content: IO[bytes]) -> list[str]:
        upload = self._files.create(file=(_file_name(ticket), content), purpose="batch")
        self._upload = await self._read(upload)
        return [self._upload["id"]]

    async def is_ready(self, ticket: Ticket) -> bool:
        if self._upload.get("status") in UNPROCESSED:
            self._upload = mapping(await self._read(self._files.retrieve(ticket.files[0])))
        if self._upload.get("status") == "error":
            problem = f"its file was rejected ({self._upload.get('status_details')})"
            raise Failure(Category.REFUSED, problem)
        return self._upload.get("status") not in UNPROCESSED

    async def create(self, ticket: Ticket, content: IO[bytes]) -> str:
        endpoint: Any = f"/v1{ticket.path}"
        creation = self._batches.create(
            input_file_id=ticket.files[0],
            endpoint=endpoint,
            completion_window="24h",
            metadata={"benchtrail": ticket.name},
        )
        return (await self._read(creation))["id"]

    async def candidates(self, ticket: Ticket) -> AsyncIterator[tuple[str, bool]]:
        async for batch in self._listed(self._batches.list, since=ticket.submitted or 0):
            is_named = mapping(batch.get("metadata")).get("benchtrail") == ticket.name
            if is_named or batch.get("input_file_id") in ticket.files[:1]:
                yield batch["id"], True
                return

    async def status(self, batch: str) -> Status:
        found = await self._read(self._batches.retrieve(batch))
        state = found["status"]
        counts = mapping(found.get("request_counts"))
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
            is_too_large=any(error.get("code") == QUEUE_FULL for error in errors),
            answered=counts.get("completed") or 0,
            results=files,
            files=files,
        )

    async def download(self, name: str, file: IO[bytes]) -> None:
        with self._explaining():
            async with (
                asyncio.timeout(self._client.model.timeout),
                self._sdk.files.with_streaming_response.content(name) as response,
            ):
                async for block in response.iter_bytes():
                    file.write(block)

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
            async for file in self._listed(partial(self._files.list, purpose="batch"))
            if file.get("filename") == _file_name(ticket)
        ]
        for file in files:
            try:
                await self._read(self._files.delete(file))
            except Failure as failure:
                if failure.status != 404:  # it is gone already
                    raise

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _listed(
        self, listing: Callable[..., Awaitable[Any]], since: float = 0
    ) -> AsyncIterator[Record]:
        """Newest first."""
        after = openai.omit
        while True:
            page = await self._read(listing(limit=100, after=after))
            for item in page["data"]:
                yield item
            if not page.get("has_more") or page["data"][-1]["created_at"] < since - CLOCK_SLACK:
                return
            after = page["data"][-1]["id"]

    async def _read(self, call: Awaitable[Any]) -> Any:
        with self._explaining():
            async with asyncio.timeout(self._client.model.timeout):
                return self._client.parse((await call).content)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        with self._client.explaining():
            try:
                yield
            except openai.APIStatusError as error:
                said = error.response
                refusal = self._client.refusal
                failure = refusal(str(said.url), said.status_code, said.headers, said.content)
                if said.status_code == 400 and QUEUE_FULL in said.text:
                    raise QueueFull(Category.RATE_LIMITED, str(failure)) from None
                raise failure from None
            except (openai.APIConnectionError, httpx2.HTTPError) as error:
                cause = error.__cause__ or error
                if isinstance(cause, NOT_CONNECTED):
                    raise connection.failure(cause) from None
                problem = f"the connection broke ({type(cause).__name__})"
                raise Failure(Category.TRANSIENT, problem) from None


def _file_name(ticket: Ticket) -> str:
    return f"benchtrail-{ticket.name}.jsonl"
