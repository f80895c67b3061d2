"""A workspace on disk. `layout` names the files in it."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from benchtrail.core import dvc_internals, files, layout


class Workspace:
    def __init__(self, root: str | Path = ".") -> None:
        # Within the working directory, paths stay relative, as messages should show them.
        self.root = Path() if Path(root) == Path() else Path(root).absolute()
        self._draft: Path | None = None

    @classmethod
    def nearest(cls, start: Path = Path()) -> Self:
        """Like Git, a command works from any folder inside the workspace."""
        for folder in (start, *start.resolve().parents):
            if (folder / layout.CONFIG).exists() and (folder / "Snakefile").exists():
                return cls(folder)
        return cls(start)

    def __truediv__(self, name: str | Path) -> Path:
        return self.root_of(name) / name

    def root_of(self, name: str | Path) -> Path:
        is_result = f"{name}/".startswith(f"{layout.RESULTS}/")
        return self._draft if self._draft and is_result else self.root

    @contextmanager
    def drafting(self, only_read: Collection[str]) -> Iterator[None]:
        """Meanwhile, results go to a scratch folder, which begins with links to the real ones.
        Every writer replaces a file, and so leaves the real one alone. The folders that are
        `only_read` are linked whole, since a file that gets a link has to be hashed again."""
        draft = self.scratch()
        whole = {(self / name).absolute(): draft / name for name in only_read}

        def linked_whole(folder: str, names: list[str]) -> list[str]:
            return [name for name in names if Path(folder, name) in whole]

        if (real := (self / layout.RESULTS).absolute()).is_dir():
            copy = draft / layout.RESULTS
            shutil.copytree(real, copy, ignore=linked_whole, copy_function=files.link_or_copy)
        for folder in filter(Path.is_dir, whole):
            whole[folder].symlink_to(folder)
        self._draft = draft
        try:
            yield
        finally:
            self._draft = None
            shutil.rmtree(draft)

    def original(self, path: str, sha: str) -> str:
        """The hash by which the receipts know a file. Only in a bundle can it be another."""
        return sha

    def state(self, *names: str) -> Path:
        """A place that belongs to this machine, and that neither Git nor DVC keeps."""
        return self.root.joinpath(layout.STATE, *names)

    @property
    def origin(self) -> Path:
        """The root or, inside `dvc exp run --temp`, that of the workspace it was copied from."""
        return dvc_internals.copied_from(self.root) or self.root

    @property
    def journal(self) -> Path:
        chosen = os.environ.get("BENCHTRAIL_JOURNAL")
        return self / Path(chosen).expanduser() if chosen else self.origin / layout.JOURNAL

    def user_path(self, written: str) -> Path:
        """A path from the config. A temporary DVC experiment has no copy of untracked files."""
        path = Path(os.path.expanduser(written))
        if "\\" in written and not os.path.exists(self / path):
            path = Path(written.replace("\\", "/"))
        return self / path if os.path.exists(self / path) else self.origin / path

    def scratch(self) -> Path:
        """A new folder, removed when this process ends or else when the next run starts."""
        self.state("runs").mkdir(parents=True, exist_ok=True)
        path = Path(tempfile.mkdtemp(prefix="scratch-", dir=self.state("runs"))).resolve()
        atexit.register(shutil.rmtree, path, ignore_errors=True)
        return path
