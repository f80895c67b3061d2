"""The command that starts a model's Python apart from the network, the user's files and the run."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from benchtrail.config.schema import Sandbox
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace
from benchtrail.inference.programs import guests
from benchtrail.inference.programs.program import find_interpreter

MOST_PROCESSES, MOST_OUTPUT, DISK = 64, 8_000, 256 << 20
START_SECONDS, GRACE = 300, 1  # a container's image may have to be fetched
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache")
OF_AN_INSTALLATION = ("bin", "lib", "lib64", "pyvenv.cfg")
ISOLATED = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--hostname", "sandbox"),
    *("--clearenv", "--setenv", "MALLOC_ARENA_MAX", "1", "--proc", "/proc", "--dev", "/dev"),
    *("--size", str(1 << 20), "--tmpfs", "/dev/shm", "--size", str(DISK), "--tmpfs", "/tmp"),
)
FOR_A_CONTAINER = re.compile(r"PATH|HOME|XDG_RUNTIME_DIR|DOCKER_(HOST|CONTEXT|CONFIG)")
REMEDY = (
    "Install bubblewrap 0.8 or later (`apt install bubblewrap`, or from conda-forge), which needs "
    "Linux with unprivileged user namespaces. Or name another sandbox, as in\n"
    "  sandbox: {command: apptainer exec --containall --net --network none python.sif}\n"
    "  sandbox: {command: docker run --rm -i --network none --pids-limit 64 IMAGE}\n"
    "whose Python has Pillow."
)


def command(settings: Sandbox, workspace: Workspace) -> list[str]:
    kernel = ["-I", "-c", guests.KERNEL.read_text()]
    if settings.command:
        return [*settings.command, settings.interpreter or "python3", *kernel]
    if not (bwrap := shutil.which("bwrap")):
        raise BenchtrailError("`bwrap` is not installed")
    written = settings.interpreter
    if not (python := find_interpreter(written, workspace.user_path(written or "").absolute())):
        raise BenchtrailError(f"there is no Python at {written}. Correct `sandbox.interpreter`")
    private = (workspace.root, workspace.origin, workspace.journal, Path.home())
    mounts = _mounts(os.path.abspath(python), tuple(path.resolve() for path in private))
    return [bwrap, *ISOLATED, *mounts, "--chdir", "/tmp", os.path.abspath(python), *kernel]


def environment(settings: Sandbox) -> dict[str, str]:
    """Of the sandbox's own command. The code inside gets none of it."""
    if not settings.command:
        return {}
    return {name: value for name, value in os.environ.items() if FOR_A_CONTAINER.fullmatch(name)}


def opening(settings: Sandbox, images: list[str]) -> Record:
    """A kernel's first request."""
    return {
        "images": images,
        "timeout": settings.timeout,
        "grace": GRACE,
        "memory": settings.memory_mb << 20,
        "disk": DISK,
        "processes": MOST_PROCESSES,
        "output": MOST_OUTPUT,
        "is_alone": not settings.command,
    }


def problem(settings: Sandbox, workspace: Workspace) -> str | None:
    """Why no code can be run here, if none can."""
    requests = (opening(settings, []) | {"id": 0}, {"code": "print(6 * 7)", "id": 1})
    try:
        done = subprocess.run(
            command(settings, workspace),
            input="".join(f"{json.dumps(request)}\n" for request in requests).encode(),
            capture_output=True,
            cwd=workspace.root,
            env=environment(settings),
            timeout=START_SECONDS,
        )
        if b'"42\\n"' in done.stdout:
            return None
        said = done.stderr.decode(errors="replace").strip().splitlines()
        why = said[-1] if said else f"it ended with status {done.returncode}"
    except subprocess.TimeoutExpired:
        why = f"it did not start within {START_SECONDS} s"
    except OSError as error:
        why = f"{error.filename}: {error.strerror}"
    except BenchtrailError as error:
        why = str(error)
    if "PIL" in why:
        return f"the sandbox's Python lacks Pillow ({why}). Name another in `sandbox.interpreter`."
    return f"the tool `python` needs a sandbox, and none works here: {why.rstrip('.')}. {REMEDY}"


@lru_cache(maxsize=4)
def _mounts(python: str, private: tuple[Path, ...]) -> list[str]:
    """The system and the Python, read-only. A private folder that lies within those is covered,
    as a workspace in /usr/src is, and a Python that lies within that shows again."""
    homes = {*_prefixes(python), *(link.parent.parent for link in _links(Path(python)))}
    shown = {*map(Path, SYSTEM), *(home / name for home in homes for name in OF_AN_INSTALLATION)}
    covered = {
        place / folder.relative_to(place.resolve())
        for place in shown
        for folder in private
        if folder.is_dir() and place.resolve() in folder.parents
    }
    mounts: list[str] = []
    for path in sorted(shown | covered):
        mounts += ("--tmpfs", str(path)) if path in covered else ("--ro-bind-try", *[str(path)] * 2)
    for path in (*sorted(covered), Path("/dev"), Path("/")):
        mounts += ("--remount-ro", str(path))
    return mounts


def _prefixes(python: str) -> list[Path]:
    asked = "import sys; print(sys.prefix); print(sys.base_prefix)"
    done = subprocess.run([python, "-I", "-c", asked], capture_output=True, text=True, env={})
    return list(map(Path, done.stdout.splitlines()))


def _links(path: Path) -> Iterator[Path]:
    yield path
    if path.is_symlink():
        yield from _links(Path(os.path.normpath(path.parent / path.readlink())))
