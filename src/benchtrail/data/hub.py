"""A release on the Hugging Face Hub, at a pinned commit."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from huggingface_hub import HfApi, constants, errors, hf_hub_download
from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

from benchtrail import files, layout, records
from benchtrail.data import hashlist, pins
from benchtrail.data.release import Source, matches
from benchtrail.errors import BenchtrailError, first_line, listing, warn
from benchtrail.progress import track

T = TypeVar("T")
WORKERS = 8
RATE_LIMIT_WAITS = 20
OUTAGE_RETRIES = 2  # huggingface_hub has retried already


class Hub(Source):
    def __init__(self, repo: str, revision: str, repo_type: str = "dataset") -> None:
        self.repo, self.repo_type, self.name = repo, repo_type, f"{repo}@{revision}"
        self.commit: str = pins.read().get(self.name, {}).get("commit") or self._ask(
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
        with pins.editing(self.name) as pin:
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
        kept = Path(layout.STATE, "hub", f"{records.digest([self.repo, self.commit])[:32]}.json")
        if not kept.exists():
            where: Any = {"repo_type": self.repo_type, "revision": self.commit}
            names = self._ask(
                lambda: HfApi().list_repo_files(self.repo, **where), f"commit {self.commit}"
            )
            files.write(kept, records.encode(names))
        return json.loads(kept.read_bytes())

    def _ask(self, call: Callable[[], T], what: str) -> T:
        waits = outages = 0
        while True:
            try:
                return call()
            except (httpx2.HTTPError, OSError, ValueError) as error:
                response = _response_behind(error)
                status = response.status_code if response is not None else 0
                if status == 429 and response is not None and waits < RATE_LIMIT_WAITS:
                    waits += 1
                    asked = response.headers.get("retry-after", "")
                    pause = int(asked) if asked.isdigit() else min(5 * waits, 60)
                    warn(f"the Hub limits the rate of requests; waiting {pause} s.")
                elif status >= 500 and outages < OUTAGE_RETRIES and not _was_retried(error):
                    pause = outages = outages + 1
                else:
                    raise BenchtrailError(self._explain(error, status, what)) from None
                time.sleep(pause)

    def _explain(self, error: Exception, status: int, what: str) -> str:
        section = "datasets/" if self.repo_type == "dataset" else ""
        page = f"{constants.ENDPOINT}/{section}{self.repo}"
        if status in (401, 403):
            return (
                f"{self.repo} is gated or private, or its name is wrong. Accept its terms at "
                f"{page}, then set HF_TOKEN or run `hf auth login`."
            )
        if status == 404 or isinstance(error, errors.HFValidationError):
            return f"{self.repo}: the Hub has no {what}. Check `repo` and `revision`."
        cause = f"HTTP {status}" if status else first_line(error)
        return (
            f"{self.repo}: {what} could not be fetched ({cause}). Run again when the Hub can be "
            "reached; finished files are kept."
        )


def _was_retried(error: Exception) -> bool:
    return isinstance(error, errors.LocalEntryNotFoundError)


def _response_behind(error: BaseException | None) -> httpx2.Response | None:
    """huggingface_hub reports a rate limit as a missing file, with the truth as its cause."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            return response
        error = error.__cause__
    return None
