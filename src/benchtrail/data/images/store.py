"""Finds the bytes behind a reference. Files under results/images/ are named by their hash."""

from collections.abc import Mapping
from pathlib import Path

from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import sha256
from benchtrail.core.workspace import Workspace
from benchtrail.data.images import refs
from benchtrail.data.images.refs import Ref


def extracted_path(ref: Ref) -> str:
    return f"{layout.IMAGES}/{ref['sha256']}.{ref['format']}"


class ImageStore:
    def __init__(
        self, workspace: Workspace, benchmark: str, elsewhere: Mapping[str, Path] | None = None
    ) -> None:
        """`elsewhere` has, by their hash, images that are not among the results yet."""
        self._workspace, self._elsewhere = workspace, elsewhere or {}
        self._release = workspace / layout.data(benchmark)

    def locate(self, ref: Ref) -> Path:
        if "file" in ref:
            return self._release / ref["file"]
        return self._elsewhere.get(ref["sha256"]) or self._workspace / extracted_path(ref)

    def read(self, ref: Ref) -> tuple[bytes, str]:
        """The bytes to send and their format. A derived image is made once, then kept."""
        if "recipe" not in ref:
            content = self.locate(ref).read_bytes()
            if len(content) != ref["bytes"]:
                raise BenchtrailError(f"{self.locate(ref)} changed during the run. Run again.")
            return content, ref["format"]
        name = records.digest(refs.identity(ref))[:32]
        folder = self._workspace / layout.IMAGES / "converted" / name
        for kept in sorted(folder.glob("[!.]*")):
            content = kept.read_bytes()
            if sha256(content) == kept.stem:
                return content, kept.suffix[1:]
            kept.unlink()
        from benchtrail.data.images.convert import convert

        content, encoding = convert(ref, self.locate)
        files.write(folder / f"{sha256(content)}.{encoding}", content)
        return content, encoding
