"""A file of worked examples: rows of `question`, `answer` and `images`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchtrail.benchmarks import sheets
from benchtrail.benchmarks.custom.images import BETWEEN_PATHS, USUAL
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import hash_file, sha256
from benchtrail.core.workspace import Workspace
from benchtrail.data.images import refs
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import ImageStore
from benchtrail.data.rows import Row
from benchtrail.inference.messages import RenderedPrompt, images_in
from benchtrail.inference.prompting import Shot

MOST_SHOTS = 100


class Shots(NamedTuple):
    rows: dict[str, Shot]  # by their place in the file
    files: dict[str, Path]  # their images, by SHA-256

    def leak(self, prompts: Sequence[RenderedPrompt], images: ImageStore) -> str | None:
        """Names a shot that is also one of these samples, if there is one."""
        questions, by_sizes = defaultdict(set), defaultdict(list)
        pixels = partial(_pixels, store=images, known={})
        for prompt in prompts:
            questions[prompt.task].add(_question(prompt))
            by_sizes[_sizes(images_in(prompt.messages))].append(prompt)
        for place, shot in self.rows.items():
            own = _words(shot.question)
            for prompt in by_sizes[_sizes(shot.images)]:
                # Where a task asks the same of every image, the image is the question.
                is_fixed = len(questions[prompt.task]) == 1 < len(prompts)
                wordings = _question(prompt), _words(prompt.messages[-1].text)
                if not (own in wordings or (shot.images and (is_fixed or wordings[0] in own))):
                    continue
                theirs = images_in(prompt.messages)
                # A copy may have been saved anew. Under a fixed question, all would be decoded.
                if _hashes(theirs) == _hashes(shot.images) or (
                    not is_fixed and pixels(theirs) == pixels(shot.images)
                ):
                    return f"{place} is the sample {prompt.sample_id} of {prompt.task}"
        return None


def read(written: str, workspace: Workspace) -> Shots:
    """An image's path starts at the file's folder, or else at the workspace."""
    path, shots = workspace.user_path(written), Shots({}, {})

    def image(row: Row, name: str) -> Ref:
        from benchtrail.data.images.probe import BadImage, probe

        beside = path.parent / name.replace("\\", "/")
        file = beside if beside.is_file() else workspace.user_path(name)
        if not file.is_file():
            raise row.fault(f"there is no image {name[:200]}. Give its path from {written}.")
        try:
            found: Ref = {"sha256": str(hash_file(file)), **probe(file)}
        except BadImage as error:
            raise row.fault(f"{name} {error}") from None
        shots.files[found["sha256"]] = file
        return found

    def add(row: Row) -> None:
        if len(shots.rows) == MOST_SHOTS:
            raise BenchtrailError(f"{written} has over {MOST_SHOTS} shots. Keep fewer.")
        cells = (cell for column in USUAL for cell in row.texts(column))
        names = (name for cell in cells for name in BETWEEN_PATHS.sub("\\1\0", cell).split("\0"))
        images = [image(row, name.strip()) for name in names if name.strip()]
        question = row.text("question", "" if images else None)
        shots.rows[row.place] = Shot(question, row.text("answer"), images)

    sheets.read(path, written, ["question", "answer"], add)
    if not shots.rows:
        raise BenchtrailError(f"{written} has no shot. Add rows of question, answer and images.")
    return shots


def _originals(images: list[Ref]) -> Iterator[Ref]:
    return (source for image in images for source in refs.originals(image))


def _sizes(images: list[Ref]) -> frozenset[refs.Size]:
    return frozenset(map(refs.size, _originals(images)))


def _hashes(images: list[Ref]) -> set[str]:
    return {source["sha256"] for source in _originals(images)}


def _pixels(images: list[Ref], store: ImageStore, known: dict[str, str]) -> set[str]:
    """Digests of them. `known` keeps those, by the file's hash."""
    from benchtrail.data.images.convert import picture

    for source in _originals(images):
        with suppress(FileNotFoundError):  # stored replies can be replayed without the data
            if source["sha256"] not in known:
                known[source["sha256"]] = sha256(picture(source, store.file).tobytes())
    return {known.get(sha, sha) for sha in _hashes(images)}


def _question(prompt: RenderedPrompt) -> str:
    return _words(prompt.fields.get("question", ""))


def _words(text: str) -> str:
    return " ".join(text.casefold().split())
