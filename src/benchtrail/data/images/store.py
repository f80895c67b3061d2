"""Finds the bytes behind a reference. Files under results/images/ are named by their hash."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path

from benchtrail.config.schema import ImageLimits
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import sha256
from benchtrail.core.workspace import Workspace
from benchtrail.data.images import limits, refs
from benchtrail.data.images.refs import Ref


def extracted_path(ref: Ref) -> str:
    return f"{layout.IMAGES}/{ref['sha256']}.{ref['format']}"


def made(content: bytes) -> Ref:
    """An image that a tool or an agent made. It carries its bytes, so it goes wherever the stored
    answer goes: to the journal, the results, a colleague and a bundle."""
    from benchtrail.data.images.probe import probe

    return {"sha256": sha256(content), **probe(content), "data": base64.b64encode(content).decode()}


class ImageStore:
    def __init__(
        self, workspace: Workspace, benchmark: str, elsewhere: Mapping[str, Path] | None = None
    ) -> None:
        """`elsewhere` has, by their hash, images that are not among the results yet."""
        self._workspace, self._elsewhere = workspace, elsewhere or {}
        self._release = workspace / layout.data(benchmark)

    def file(self, ref: Ref) -> Path | io.BytesIO:
        return io.BytesIO(base64.b64decode(ref["data"])) if "data" in ref else self.locate(ref)

    def locate(self, ref: Ref) -> Path:
        if "file" in ref:
            return self._release / ref["file"]
        return self._elsewhere.get(ref["sha256"]) or self._workspace / extracted_path(ref)

    def read(self, ref: Ref) -> tuple[bytes, str]:
        """The bytes to send and their format. A derived image is made once, then kept."""
        if "data" in ref:
            return base64.b64decode(ref["data"]), ref["format"]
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

        content, encoding = convert(ref, self.file)
        files.write(folder / f"{sha256(content)}.{encoding}", content)
        return content, encoding

    def in_base64(self, images: list[Ref]) -> list[str]:
        """Each upright and opaque, as a model sees it."""
        upright, _ = limits.fit(images, ImageLimits())
        return [base64.b64encode(self.read(image)[0]).decode() for image in upright]
