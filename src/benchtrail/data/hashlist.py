"""The list of a release's files, in the format that `sha256sum --check` reads."""

from collections.abc import Mapping
from pathlib import Path

from benchtrail.core.hashing import sha256

Listing = dict[str, str]


def encode(hashes: Mapping[str, str]) -> bytes:
    return "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode()


def digest(hashes: Mapping[str, str]) -> str:
    return sha256(encode(hashes))


def decode(content: bytes) -> Listing:
    return {line[66:]: line[:64] for line in content.decode(errors="replace").split("\n") if line}


def read(path: Path) -> Listing:
    return decode(path.read_bytes())
