"""Reading text files however they were saved."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchtrail.core.errors import BenchtrailError, warn

BLOCK = 8 << 20  # bytes
NUL_WITHIN = 50  # lines
# Only the text around such bytes tells code pages apart. Rows of English would outvote it.
TELLING = re.compile(rb"[ -~]{0,12}(?:[\x80-\xff][ -~]{0,12})+")
# How much likelier a guess must be than any that reads the text otherwise. Most files that are not
# Unicode are Windows-1252.
LEAD, WESTERN_LEAD = 2, 1.2
LATIN = ("cp1250", "cp1252", "cp1254", "cp1257")
CONFIDENT = 0.07  # a few symbols, such as 20°C, reach less than this as Chinese or Korean
LFS_POINTER = b"version https://git-lfs"
LFS_CAUSE = "is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`."


def read_text(path: Path, shown: str, most_bytes: int) -> str:
    """The file's text without a byte-order mark. Errors call the file `shown`."""
    try:
        if path.stat().st_size > most_bytes:
            raise BenchtrailError(
                f"{shown} is over the limit of {most_bytes >> 20:,} MB for such a file. "
                "Check that it is the right file, or split it."
            )
        return "".join(read_lines(path, shown, most_bytes))
    except OSError as error:
        raise BenchtrailError(f"{shown} cannot be read: {error.strerror}.") from None


def read_lines(path: Path, shown: str, longest: int, encoding: str | None = None) -> Iterator[str]:
    """One line at a time, ending in a line feed whatever the file has."""
    with path.open(encoding=encoding_of(path, shown, encoding)) as file:
        try:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    limit = f"the limit of {longest >> 20:,} MB"
                    raise BenchtrailError(f"{shown}:{number}: the line is over {limit}. Split it.")
                if number <= NUL_WITHIN and "\0" in line[:4096]:
                    raise BenchtrailError(
                        f"{shown} is not a text file: line {number} has a NUL byte. "
                        "Save it as UTF-8 text."
                    )
                yield line.lstrip("\ufeff") if number == 1 else line
        except UnicodeDecodeError:
            raise BenchtrailError(f"{shown} mixes encodings. Save it as UTF-8.") from None


def encoding_of(path: Path, shown: str, given: str | None = None) -> str:
    """Valid UTF-8 is never guessed at: a guess can be wrong, and would change its prompts."""
    expected = given or "utf-8"
    decoder = codecs.getincrementaldecoder(expected)()
    line = 1
    with path.open("rb") as file:
        try:
            while block := file.read(BLOCK):
                if line == 1 and block.startswith(LFS_POINTER):
                    raise BenchtrailError(f"{shown} {LFS_CAUSE}")
                text = decoder.decode(block, final=len(block) < BLOCK)
                if file.tell() <= BLOCK and "\0" in text[:4]:  # as it is in UTF-16
                    break
                line += text.count("\n")
            else:
                return expected
        except UnicodeDecodeError as error:
            line += block.count(b"\n", 0, error.start)
    found = _detected(block if b"\0" in block else b" ".join(TELLING.findall(block)))
    if found and found.startswith(("utf-16", "utf-32")):
        return found
    if given or not found or _is_partly_utf8(block):
        raise BenchtrailError(
            f"{shown}:{line}: the text is not {given or 'UTF-8'}, and its encoding cannot be "
            "told for sure. Save it as UTF-8 (a custom benchmark can set `encoding` instead)."
        )
    warn(f"{shown} is not UTF-8, so it was read as {found}, which is a guess. Save it as UTF-8.")
    return found


def _detected(content: bytes) -> str | None:
    import chardet

    best, *_ = guesses = chardet.detect_all(
        content,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["koi8-r", "koi8-u"],  # which it would take a Western × for
        compat_names=False,
        no_match_encoding=None,
    )
    lead = WESTERN_LEAD if best["encoding"] == "cp1252" else LEAD
    close = (g for g in guesses if g["encoding"] and g["confidence"] * lead >= best["confidence"])
    rivals = [one for one in close if one["encoding"] in LATIN or one["confidence"] > CONFIDENT]
    readings = {content.decode(str(one["encoding"]), "replace") for one in rivals}
    return best["encoding"] if best in rivals and len(readings) == 1 else None


def _is_partly_utf8(content: bytes) -> bool:
    """Then no one encoding reads all of its lines rightly."""
    lines = (line for line in content.splitlines() if not line.isascii())
    return any(line.decode(errors="ignore").encode() == line for line in lines)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
