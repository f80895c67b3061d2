"""A receipt: a job's settings, its code, the hashes of what it read and wrote, and what it found.

It holds no time, host or absolute path, so the same work gives the same bytes anywhere.
"""

import json
import posixpath
from collections.abc import Callable, Iterable, Iterator

from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record, Stored
from benchtrail.core.workspace import Workspace
from benchtrail.data import hashlist

HashOf = Callable[[str], str | None]  # of a file in the workspace


class DamagedReceipt(BenchtrailError):
    pass


class Code(Stored):
    benchtrail: str
    digest: str
    scorer: int | str | None = None


class Receipt(Stored, kw_only=True):
    """The job's step says which types `settings` and `facts` have."""

    job: str
    settings: Record
    code: Code
    read: dict[str, str | None]
    basis: str | None = None  # of the receipts that it cites
    wrote: dict[str, str]
    facts: Record

    @property
    def output(self) -> tuple[str, str]:
        """The path and the hash of the job's main file."""
        return next(iter(self.wrote.items()))

    def files(self, workspace: Workspace, hash_of: HashOf) -> Iterator[tuple[str, str]]:
        """Each file that the job wrote, with its hash then. An intact hash list adds its files."""
        for path, sha in self.wrote.items():
            yield path, sha
            if path.endswith(".sha256") and hash_of(path) == sha:
                for name, listed in hashlist.read(workspace / path).items():
                    yield f"{posixpath.dirname(path)}/{name}", listed


def sealed(receipt: Record) -> Record:
    """The seal reveals an accidental edit. It is no signature: anyone can make one."""
    body = {"format": records.FORMAT} | {k: v for k, v in receipt.items() if k != "seal"}
    return body | {"seal": records.digest(body)}


def encode(receipt: Record) -> bytes:
    return records.pretty(sealed(receipt))


def decode(content: bytes, path: str) -> Receipt:
    try:
        receipt = json.loads(content)
        was_ours = receipt.get("seal") == sealed(receipt | {"format": records.FORMAT})["seal"]
        if not was_ours:  # else the format's digit is what was altered
            records.check_format(receipt, path)
        if was_ours and encode(receipt) == content.replace(b"\r\n", b"\n"):
            return Receipt.of(receipt)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise DamagedReceipt(f"{path} was altered. Run the workflow, which writes it again.")


def read(workspace: Workspace, job: str) -> Receipt | None:
    """None if there is none. A damaged one vouches for nothing."""
    try:
        return decode((workspace / layout.receipt(job)).read_bytes(), layout.receipt(job))
    except (FileNotFoundError, DamagedReceipt):
        return None


def write(workspace: Workspace, receipt: Receipt) -> None:
    files.write(workspace / layout.receipt(receipt.job), encode(receipt.record()))


def stored(workspace: Workspace) -> list[str]:
    """The name of every job that has a receipt, whether or not the config still has the job."""
    names = files.names_under(workspace / layout.RECEIPTS)
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]


def basis(cited: Iterable[Receipt | None]) -> str | None:
    """A digest of what other receipts say, for a job that repeats some of it."""
    said = [[r.settings, r.facts, r.read, r.wrote] for r in cited if r]
    return records.digest(said) if said else None


def follow(chain: list[Receipt]) -> bool:
    """Whether each file that one of them read is what another of them wrote."""
    made = {path: sha for receipt in chain for path, sha in receipt.wrote.items()}
    return all(made.get(path) == sha for receipt in chain for path, sha in receipt.read.items())
