"""The release's layout: a Parquet file or several for each split, with the images inside."""

import re
from collections.abc import Iterator
from typing import Any

from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Fault, Row

MAIN = "zerobench"
SUBQUESTIONS = "zerobench_subquestions"


def samples(release: Release, task: str) -> Iterator[Sample]:
    for name in _files(release, task):
        yield from release.samples(name, lambda row: _sample(row, task))


def _files(release: Release, split: str) -> list[str]:
    names = [name for name in release.find("*.parquet") if _split_of(name) == split]
    if not names:
        raise Fault(
            f"{release.shown('')} has no Parquet file of the split {split}, such as "
            f"data/{split}-00000-of-00001.parquet. Fetch it, or leave the task out with `tasks`."
        )
    for name in names:
        if (shard := re.search(r"-\d+-of-(\d+)", name)) and int(shard[1]) != len(names):
            raise Fault(
                f"{release.shown(name)} is one of {int(shard[1])} parts, but {len(names)} files "
                f"are of the split {split}. Keep one whole copy."
            )
    return names


def _split_of(name: str) -> str | None:
    """The split that the file's name tells, or else its nearest folder's. A folder further up may
    just bear the repo's name."""
    for part in reversed(name.split("/")):
        if found := re.search(rf"(?<![a-z_])({SUBQUESTIONS}|{MAIN})(?![a-z_])", part):
            return found[1]
    return None


def _sample(row: Row, task: str) -> Sample:
    sample_id = row.text("question_id")
    images = [_bytes(row, image) for image in row.items("question_images_decoded")]
    if not images:
        raise row.fault("'question_images_decoded' holds no image.")
    return Sample(
        task,
        sample_id,
        row.text("question_answer"),
        {"question": row.text("question_text")},
        images,
        cluster=sample_id.partition("_")[0] if task == SUBQUESTIONS else None,
    )


def _bytes(row: Row, image: Any) -> bytes:
    content = image.get("bytes") if isinstance(image, dict) else image
    if not isinstance(content, bytes):
        raise row.fault("an image in 'question_images_decoded' has no bytes.")
    return content
