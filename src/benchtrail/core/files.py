"""Writing and locking files so that a crash or a second process loses nothing."""

import errno
import os
import shutil
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO

from benchtrail.core.errors import BenchtrailError

try:
    import fcntl
except ImportError:
    raise SystemExit("benchtrail needs Linux or macOS. On Windows, use WSL.") from None

NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole or not at all."""
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    partial = f"{folder}/.{os.urandom(8).hex()}.partial"
    try:
        with open(partial, "wb") as file:
            yield file
        os.replace(partial, path)
    except BaseException as error:
        Path(partial).unlink(missing_ok=True)
        if isinstance(error, OSError) and (error.filename2 or error.filename) in (None, partial):
            error.filename = str(path)
        raise


def write(path: str | Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_in_place(path: str, content: bytes) -> None:
    """Cheaper than `write`, for a new file that is checked by its hash before any use."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except (FileNotFoundError, FileExistsError):  # no folder yet, or a link that leads nowhere
        return write(path, content)
    try:
        write_all(descriptor, content)
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(descriptor)


def write_all(descriptor: int, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def copy(source: str | Path, target: str | Path) -> None:
    with replacing(target) as file:
        shutil.copyfile(source, file.name)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # they are on different disks, or on one without links
        copy(source, target)


def lock(path: Path, wait: bool = True) -> BinaryIO:
    """Hold `path` until the returned file is closed or the process dies.

    Without `wait`, raises BlockingIOError if another process holds it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+b")
    try:
        _flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BaseException:
        file.close()
        raise
    return file


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            _flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def _flock(file: BinaryIO, operation: int) -> None:
    try:
        fcntl.flock(file, operation)
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
        raise BenchtrailError(
            f"{os.path.abspath(file.name)} cannot be locked, since its file system has no locks "
            f"({error.strerror}). Without them two runs could buy the same replies. Move that "
            "folder to another disk, or have this one mounted with locks (`flock` on Lustre)."
        ) from None


def prune(folder: Path, kept: Container[Path]) -> None:
    """Remove the folder and its parents while they are empty, up to one of `kept`."""
    with suppress(OSError):
        while folder not in kept:
            folder.rmdir()
            folder = folder.parent


def differ_in_line_ends_alone(first: Path, second: Path) -> bool:
    """Whether two text files differ only as Git's `core.autocrlf` would make them."""
    if not (first.is_file() and second.is_file()):
        return False
    with first.open("rb") as one, second.open("rb") as other:
        lines = zip_longest(one, other, fillvalue=b"\0")
        return all(
            b"\0" not in a and a.replace(b"\r\n", b"\n") == b.replace(b"\r\n", b"\n")
            for a, b in lines
        )


def visible_under(folder: str | Path) -> Iterator[str]:
    """Files that are not hidden, as relative paths. It follows links, but not in a circle."""

    def walk(path: str, prefix: str, above: set[str]) -> Iterator[str]:
        if (real := os.path.realpath(path)) in above or not os.path.isdir(path):
            return
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                yield prefix + entry.name
            elif os.access(entry.path, os.R_OK | os.X_OK):  # not a disk's lost+found
                yield from walk(entry.path, f"{prefix}{entry.name}/", {*above, real})

    return walk(str(folder), "", set())


def names_under(folder: str | Path) -> list[str]:
    """Every finished file below `folder`, sorted, as relative paths."""
    cut = len(str(folder)) + 1
    return sorted(
        f"{parent}/{name}"[cut:]
        for parent, _, names in os.walk(folder)
        for name in names
        if not (name.startswith(".") and name.endswith(".partial"))
    )
