"""The release's layout: MMTR.jsonl, or the older metadata file, beside images/."""

import re
from collections.abc import Iterator

from benchtrail.data.release import Release, Sample, inside
from benchtrail.data.rows import Row

LEVELS = ("L1", "L2", "L3", "L4")


def samples(release: Release) -> Iterator[Sample]:
    return release.samples(release.first("MMTR.jsonl", "metadata.json", "metadata.jsonl"), _sample)


def _sample(row: Row) -> Sample:
    written = row.texts("context_img_paths") or row.texts("file_name") or row.texts("image_path")
    if not written:
        raise row.fault("there is no image in 'context_img_paths', 'file_name' or 'image_path'.")
    images = list(dict.fromkeys(map(inside, written)))
    level = "L" + re.sub(r"^L|^0+(?=\d)|\.0$", "", row.text("level").strip().upper())
    if level[1:].replace(".", "").isdigit() and level not in LEVELS:
        raise row.fault(f"'level' is {level[1:]}, but must be from 1 to 4.")
    slices = {
        "level": level if level in LEVELS else "L3",  # as the authors read any other word
        "pages": "multi" if len(images) > 1 else "single",
    }
    if row.get("answer") is None:
        raise row.fault("there is no 'answer'.")
    return Sample("test", row.text("sample_id"), row.text("answer", ""), {}, images, slices)
