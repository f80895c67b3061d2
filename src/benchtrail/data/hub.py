"""A release on the Hugging Face Hub, at a pinned commit."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import tenacity
from huggingface_hub import HfApi, constants, errors, hf_hub_download
from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, first_line, listing, warn
from benchtrail.core.progress import track
from benchtrail.core.workspace import Workspace
from benchtrail.data import hashlist, pins
from benchtrail.data.release import Source, matches

T = TypeVar("T")
WORKERS = 8
LOOKUP_SECONDS = 10
RATE_LIMIT_WAITS = 20
OUTAGE_RETRIES = 2  # huggingface_hub has retried already
ERRORS = (httpx2.HTTPError, OSError, ValueError, RuntimeError)  # the last is hf_xet's


class Hub(Source):
    def __init__(
        self, workspace: Workspace, repo: str, revision: str, repo_type: str = "dataset"
    ) -> None:
        self._workspace = workspace
        self.repo = repo
        self.repo_type = repo_type
        self.name = f"{repo}@{revision}"
        self.commit: str = pins.read(workspace).get(self.name, {}).get("commit") or self._ask(
            lambda: HfApi().repo_info(repo, revision=revision, repo_type=repo_type).sha or "",
            f"revision '{revision}'",
        )
        self._names = self._list()
        self._known = set(self._names)

    def matching(self, pattern: str) -> list[str]:
        return matches(self._names, pattern)

    def fetch(self, name: str) -> Path | None:
        if name not in self._known:
            return None
        where: Any = {"repo_type": self.repo_type, "revision": self.commit}
        return Path(self._ask(lambda: hf_hub_download(self.repo, name, **where), name))

    def fetch_all(self, names: Iterable[str]) -> None:
        """Fetch many files at once. Finished ones stay in the Hub's cache for the next try."""
        wanted = sorted(set(names))
        disable_progress_bars()
        pool = ThreadPoolExecutor(WORKERS)
        try:
            for _ in track(pool.map(self.fetch, wanted), f"download {self.repo}", len(wanted)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)

    def pin(self, hashes: Mapping[str, str]) -> None:
        """Pin files on first use, and refuse any that differ from their pin."""
        with pins.editing(self._workspace, self.name) as pin:
            pinned = pin.get("files", {})
            changed = [name for name, sha in hashes.items() if pinned.get(name, sha) != sha]
            if pin and pin.get("digest") != hashlist.digest(pinned):
                changed = changed or ["(the pinned digest is not that of the pinned files)"]
            if changed:
                raise BenchtrailError(
                    listing(f"{self.name} does not match {layout.SOURCES_LOCK}:", changed)
                    + "\nIf the Hub's cache is damaged, delete these files from it. To accept "
                    "the new content, delete the entry from the lock."
                )
            pinned = dict(sorted({**pinned, **hashes}.items()))
            pin.update(commit=self.commit, digest=hashlist.digest(pinned), files=pinned)

    def _list(self) -> list[str]:
        """A commit's files never change, so they are listed once and later runs work offline."""
        kept = self._workspace.state("hub", f"{records.digest([self.repo, self.commit])[:32]}.json")
        if not kept.exists():
            where: Any = {"repo_type": self.repo_type, "revision": self.commit}
            names = self._ask(
                lambda: HfApi().list_repo_files(self.repo, **where), f"commit {self.commit}"
            )
            files.write(kept, records.encode(names))
        return json.loads(kept.read_bytes())

    def _ask(self, call: Callable[[], T], what: str) -> T:
        try:
            return tenacity.Retrying(retry=_is_worth_retrying, wait=_wait)(call)
        except ERRORS as error:
            raise BenchtrailError(self._explain(error, what)) from None

    def _explain(self, error: Exception, what: str) -> str:
        status = _status(error)
        section = "datasets/" if self.repo_type == "dataset" else ""
        page = f"{constants.ENDPOINT}/{section}{self.repo}"
        if status in (401, 403):
            return (
                f"{self.repo} is gated or private, or its name is wrong. Accept its terms at "
                f"{page}, then set HF_TOKEN or run `hf auth login`."
            )
        if status == 402:
            response = _response_behind(error)
            said = (
                response.headers.get("x-error-message") or response.text[:300] if response else ""
            )
            return (
                f"{self.repo}: the Hub refuses {what} with HTTP 402, as it does past a limit on "
                f"downloads ({said or first_line(error)}). Finished files are kept."
            )
        if status == 404 or isinstance(error, errors.HFValidationError):
            return f"{self.repo}: the Hub has no {what}. Check `repo` and `revision`."
        cause = f"HTTP {status}" if _response_behind(error) else first_line(error)
        return (
            f"{self.repo}: {what} could not be fetched ({cause}). Run again when the Hub can be "
            "reached; finished files are kept."
        )


def latest_commit(model: str) -> str | None:
    """None if the Hub cannot be reached, or has no such model."""
    try:
        return HfApi().model_info(model, timeout=LOOKUP_SECONDS).sha
    except ERRORS:
        return None


def _is_worth_retrying(state: tenacity.RetryCallState) -> bool:
    error = state.outcome.exception() if state.outcome else None
    if _status(error) == 429:
        return state.attempt_number <= RATE_LIMIT_WAITS
    was_retried = isinstance(error, errors.LocalEntryNotFoundError)
    return _status(error) >= 500 and state.attempt_number <= OUTAGE_RETRIES and not was_retried


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if _status(error) != 429:
        return state.attempt_number
    asked = response.headers.get("retry-after", "") if (response := _response_behind(error)) else ""
    seconds = int(asked) if asked.isdigit() else min(5 * state.attempt_number, 60)
    warn(f"the Hub limits the rate of requests; waiting {seconds} s.")
    return seconds


def _status(error: BaseException | None) -> int:
    response = _response_behind(error)
    in_words = isinstance(error, RuntimeError) and re.search(r"\b(4\d\d|5\d\d) [A-Z]", str(error))
    return response.status_code if response is not None else int(in_words[1]) if in_words else 0


def _response_behind(error: BaseException | None) -> httpx2.Response | None:
    """huggingface_hub reports a rate limit as a missing file, with the truth as its cause."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            return response
        error = error.__cause__
    return None
