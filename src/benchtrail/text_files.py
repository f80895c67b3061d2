"""Reading text files however they were saved."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchtrail.errors import BenchtrailError, warn

ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# What other scripts, Turkish and partly UTF-8 text look like as Windows-1252.
NOT_WESTERN = re.compile(r"[À-ÿ]{3}|(?<![A-Za-z])[¬-¾À-ÿ][À-ÿ](?![A-Za-z])|[‚ƒÐÝÞðýþ]|Ã[\xa0-¿]")
BLOCK, NUL_WITHIN = 8 << 20, 50  # bytes, lines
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
    with path.open(encoding=_encoding_of(path, shown, encoding)) as file:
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


def _encoding_of(path: Path, shown: str, encoding: str | None) -> str:
    """Valid UTF-8 is never guessed at: a guess can be wrong, and would change its prompts."""
    decoder, line = codecs.getincrementaldecoder(encoding or "utf-8")(), 1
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
                return encoding or "utf-8"
        except UnicodeDecodeError as error:
            line += block.count(b"\n", 0, error.start)
    from charset_normalizer import from_bytes

    guess = from_bytes(block, cp_isolation=ENCODINGS).best()
    if guess and guess.encoding != "cp1252" and (guess.bom or b"\0" in block):
        return guess.encoding
    if guess and guess.encoding == "cp1252" and not (encoding or NOT_WESTERN.search(str(guess))):
        warn(f"{shown} is not UTF-8, so it was read as Windows-1252. Save it as UTF-8.")
        return guess.encoding
    raise BenchtrailError(
        f"{shown}:{line}: the text is not {encoding or 'UTF-8'}, and its encoding cannot be "
        "told for sure. Save it as UTF-8 (a custom benchmark can set `encoding` instead)."
    )


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
