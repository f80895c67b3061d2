"""Errors that a user can mend. They are shown as a message, never as a traceback."""

import difflib
import errno
import sys
import traceback
from collections.abc import Iterable, Sequence

MOST_LISTED = 200


class BenchtrailError(Exception):
    """Says what is wrong, where, and what to do about it."""


def listing(heading: str, items: Sequence[str], most: int = MOST_LISTED) -> str:
    lines = [heading, *(f"  {item}" for item in items[:most])]
    if len(items) > most:
        lines.append(f"  ... and {len(items) - most} more")
    return "\n".join(lines)


def some(items: Sequence[str], most: int) -> str:
    shown = ", ".join(items[:most])
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a word that is not one of `known`."""
    choices = sorted(known)
    by_lower = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.7):
        return f"Did you mean '{by_lower[close[0]]}'?"
    if not choices:
        return "There are none."
    return f"Choose from: {', '.join(choices[:30])}{', ...' if len(choices) > 30 else ''}."


def missing_extra(extra: str, purpose: str) -> BenchtrailError:
    return BenchtrailError(
        f"{purpose} needs the '{extra}' extra. Add it with `pip install 'benchtrail[{extra}]'`. "
        f"In a clone of benchtrail, run with `uv run --extra {extra} ...` instead."
    )


def no_workspace(config: str) -> BenchtrailError:
    return BenchtrailError(
        f"There is no {config} here. Run this in a workspace, or make one with "
        "`benchtrail init DIR`."
    )


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def file_problem(error: OSError) -> str:
    return f"{error.filename or 'A file'}: {error.strerror or error}."


def explained(error: Exception) -> str:
    """A traceback only for what nobody foresaw."""
    if isinstance(error, OSError):
        remedy = "Free some space" if is_disk_full(error) else "Mend that"
        return f"{file_problem(error)} {remedy}, and run again."
    is_foreseen = isinstance(error, BenchtrailError)
    return str(error) if is_foreseen else "".join(traceback.format_exception(error))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
