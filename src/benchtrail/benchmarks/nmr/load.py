"""The release's layout: a manifest, and a JSON Lines file with images for each task."""

import json
import posixpath
from collections.abc import Iterator

from benchtrail.benchmarks.nmr import boxes
from benchtrail.core.text_files import read_text
from benchtrail.data.release import Release, Sample, inside
from benchtrail.data.rows import Fault, Row

COUNTING = "burden_counting"
PATHS = "path_tracing"
DIFFICULTIES = ("easy", "medium", "hard")
FORMS = ("T1a", "T2a", "T2b", "T2c", "T2d", "T3a", "T3b")
MANIFEST = "manifest.json"


def samples(release: Release, task: str) -> Iterator[Sample]:
    name, checksum, stated = _manifest_entry(release, task)
    release.check(name, checksum, MANIFEST)
    count = 0
    known_faults = len(release.faults)
    for sample in release.samples(name, lambda row: _sample(row, task, posixpath.dirname(name))):
        count += 1
        yield sample
    if count != stated and len(release.faults) == known_faults:
        release.faults.append(
            f"{release.shown(name)} has {count} samples, but {MANIFEST} says {stated}. "
            "Fetch the release again."
        )


def _manifest_entry(release: Release, task: str) -> tuple[str, str, int]:
    shown = release.shown(MANIFEST)
    try:
        entry = json.loads(read_text(release.path(MANIFEST), shown, 64 << 20))["tasks"][task]
        return inside(entry["annotations"]), entry["sha256"].strip(), int(entry["samples"])
    except json.JSONDecodeError as error:
        raise Fault(f"{shown}:{error.lineno}: not valid JSON ({error.msg}).") from None
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        raise Fault(
            f"{shown}: tasks.{task} must give `annotations`, `sha256` and `samples`. "
            "Fetch the release again, or leave the task out with `tasks`."
        ) from None


def bare(answer: str, form: str | None) -> str | None:
    """A reference's count or, without a form, its pairs. None if the scorer cannot read it."""
    if form is None:
        pairs = boxes.pairs_in(boxes.last_plain_box(answer))
        return str(sorted(sorted(map(str, pair)) for pair in pairs)) if pairs else None
    count = boxes.count_in(boxes.last_box(answer), form)
    return None if count is None else str(count)


def _sample(row: Row, task: str, folder: str) -> Sample:
    slices = {"difficulty": _one_of(row, "difficulty", DIFFICULTIES)}
    answer = row.text("answer")
    if task == COUNTING:
        slices["form"] = _one_of(row, "task_form", FORMS)
    if bare(answer, slices.get("form")) is None:
        raise row.fault("'answer' has no \\boxed{...} of the form that the task asks for.")
    image = inside(row.text("image"), folder)
    return Sample(
        task,
        row.text("sample_id"),
        answer,
        {"question": row.text("question")},
        [image],
        slices,
        checksums={image: row.text("image_sha256")},
    )


def _one_of(row: Row, column: str, allowed: tuple[str, ...]) -> str:
    if (value := row.text(column)) not in allowed:
        raise row.fault(f"'{column}' is {value!r}, but must be one of {', '.join(allowed)}.")
    return value
