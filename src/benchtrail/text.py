"""Reading text files however they were saved, and showing untrusted text safely."""

import codecs
import re
from pathlib import Path

from benchtrail.errors import BenchtrailError, warn

MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
WESTERN_LETTERS = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜßàáâãäåæçèéêëìíîïñòóôõöøùúûüÿœ"
WESTERN_SIGNS = "€‘’“”–—…•£¥§©®°±²³µ·«»¼½¾¿¡×÷ºª™\xa0"
LFS_POINTER = b"version https://git-lfs"
LFS_CAUSE = "is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`."
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_text(path: Path, shown: str, most_bytes: int, encoding: str | None = None) -> str:
    """The file's text without a byte-order mark. Errors call the file `shown`."""
    try:
        if path.stat().st_size > most_bytes:
            raise BenchtrailError(
                f"{shown} is over the limit of {most_bytes >> 20:,} MB for such a file. "
                "Check that it is the right file, or split it."
            )
        raw = path.read_bytes()
    except OSError as error:
        raise BenchtrailError(f"{shown} cannot be read: {error.strerror}.") from None
    if raw.startswith(LFS_POINTER):
        raise BenchtrailError(f"{shown} {LFS_CAUSE}")
    text = _decode(raw, shown, encoding).lstrip("\ufeff")
    if (at := text.find("\0", 0, 4096)) >= 0:
        line = text.count("\n", 0, at) + 1
        raise BenchtrailError(
            f"{shown} is not a text file: line {line} has a NUL byte. Save it as UTF-8 text."
        )
    return text


def _decode(raw: bytes, shown: str, encoding: str | None) -> str:
    encoding = next((name for mark, name in MARKS if raw.startswith(mark)), encoding)
    if not encoding and raw[:200].count(0) > len(raw[:200]) // 4:
        encoding = "utf-16-le" if raw[1:200:2].count(0) > raw[:200:2].count(0) else "utf-16-be"
    try:
        return raw.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if not encoding and (western := _as_western(raw)):
            warn(f"{shown} is not UTF-8, so it was read as Windows-1252. Save it as UTF-8.")
            return western
        line = raw.count(b"\n", 0, error.start) + 1
        raise BenchtrailError(
            f"{shown}:{line}: the text is not {encoding or 'UTF-8'}, and its encoding cannot be "
            "told for sure. Save it as UTF-8 (a custom benchmark can set `encoding` instead)."
        ) from None


def _as_western(raw: bytes) -> str | None:
    """Windows-1252 decodes almost anything, so accept it only where the result looks Western."""
    if not raw.decode("utf-8", "ignore").isascii():
        return None  # partly UTF-8, or a multi-byte encoding
    text = raw.decode("cp1252", "replace")
    for run in re.finditer(r"[^\x00-\x7f]+", text):
        found, around = run[0], text[max(run.start() - 1, 0) : run.end() + 1]
        letters = sum(character in WESTERN_LETTERS for character in found)
        in_a_word = re.search("[A-Za-z]", around)
        if found.strip(WESTERN_LETTERS + WESTERN_SIGNS) or letters > (2 if in_a_word else 1):
            return None
    return text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    """Text that stays text in a Markdown table cell."""
    flat = printable(" ".join(text.split()))
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", flat)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def spreadsheet(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text
