"""A receipt: a job's settings, its code, the hashes of what it read and wrote, and what it found.

It holds no time, host or absolute path, so the same work gives the same bytes anywhere.
"""

import json
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path

from benchtrail import files, layout, records
from benchtrail.data import hashlist
from benchtrail.errors import BenchtrailError
from benchtrail.records import Record

HashOf = Callable[[str], str | None]
PARTS = {"settings", "code", "read", "wrote", "facts"}


class DamagedReceipt(BenchtrailError):
    pass


def encode(receipt: Record) -> bytes:
    """The seal shows a slip of the hand. It is no signature: anyone can make one."""
    body = {"format": records.FORMAT} | {k: v for k, v in receipt.items() if k != "seal"}
    return records.pretty(body | {"seal": records.digest(body)})


def decode(content: bytes, path: str) -> Record:
    try:
        receipt = json.loads(content)
        was_ours = (
            receipt.get("seal") == json.loads(encode(receipt | {"format": records.FORMAT}))["seal"]
        )
        if not was_ours:  # else the format's digit is what was altered
            records.check_format(receipt, path)
        unaltered = encode(receipt) == content.replace(b"\r\n", b"\n")
        if unaltered and was_ours and receipt.keys() >= PARTS:
            return receipt
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise DamagedReceipt(
        f"{path} was altered. Restore it with `git checkout {path}`, or run the workflow again."
    )


def read(job: str) -> Record | None:
    """None if there is none. A damaged one vouches for nothing."""
    try:
        return decode(Path(layout.receipt(job)).read_bytes(), layout.receipt(job))
    except (FileNotFoundError, DamagedReceipt):
        return None


def write(receipt: Record) -> None:
    files.write(layout.receipt(receipt["job"]), encode(receipt))


def stored() -> list[str]:
    """The name of every job that has a receipt, whether or not the config still has the job."""
    return [name[:-5] for name in files.names_under(layout.RECEIPTS) if name.endswith(".json")]


def written(receipt: Record, hash_of: HashOf) -> Iterator[tuple[str, str]]:
    """Each file that the job wrote, with its hash then. An intact hash list adds its files."""
    for path, sha in receipt["wrote"].items():
        yield path, sha
        if path.endswith(".sha256") and hash_of(path) == sha:
            for name, listed in hashlist.decode(Path(path).read_bytes()).items():
                yield f"{posixpath.dirname(path)}/{name}", listed


def intact(receipt: Record, hash_of: HashOf) -> bool:
    return all(hash_of(path) == sha for path, sha in written(receipt, hash_of))


def basis(chain: list[Record]) -> str:
    """A digest of what other receipts say, for a job that repeats some of it."""
    return records.digest([[r["settings"], r["facts"], r["read"], r["wrote"]] for r in chain])
