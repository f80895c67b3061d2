"""The release's layout: annotations/<task>.jsonl, and each task's files under resources/."""

import re
from collections import defaultdict
from collections.abc import Iterator

from benchtrail.data.release import Release, Sample, inside
from benchtrail.data.rows import Fault, Row

PERCEPTION = "fine_grained_perception"
DOCUMENTS = "multimodal_long_document_qa"
INSTRUCTIONS = "multimodal_instruction_following"
CANDIDATES = {"single_rm": 1, "pair_rm": 2, "2-way-pair_rm": 2, "4-way-pair_rm": 4}
INDEX = f"resources/{DOCUMENTS}_index"
PAGE_TEXTS = f"resources/{DOCUMENTS}_text.jsonl"  # stands for the index in the sample release
PAGE_SUFFIXES = ("jpg", "jpeg", "png", "webp")
PAGE = re.compile(rf"resources/{DOCUMENTS}/(.+)_([1-9]\d*)\.({'|'.join(PAGE_SUFFIXES)})")


def samples(release: Release, task: str, with_tools: bool) -> Iterator[Sample]:
    with_pages = with_tools and task == DOCUMENTS
    pages, index = (_pages(release), _index(release)) if with_pages else ({}, [])

    def make(row: Row) -> Sample:
        sample = _sample(row, task)
        if with_pages:
            stem = sample.fields["document"]
            sample.pages = pages.get(stem) or pages.get(row.text("doc_id"), {})
            sample.files = dict.fromkeys(index, "")
            if not sample.pages:
                raise row.fault(f"there is no page such as resources/{task}/{stem}_1.jpg.")
        return sample

    return release.samples(f"annotations/{task}.jsonl", make)


def _sample(row: Row, task: str) -> Sample:
    tag = row.text("rm_tag")
    if tag not in CANDIDATES:
        raise row.fault(f"'rm_tag' is {tag!r}, but must be one of {', '.join(CANDIDATES)}.")
    candidates = row.texts("preds")
    if len(candidates) != CANDIDATES[tag]:
        raise row.fault(f"'preds' holds {len(candidates)}, but {tag} takes {CANDIDATES[tag]}.")
    if not (images := row.texts("images")):
        raise row.fault("'images' is empty.")
    fields = {"question": row.text("question")}
    fields |= {f"response_{at}": text for at, text in enumerate(candidates, 1)}
    if task == INSTRUCTIONS:
        fields["constraint"] = _constraint(row)
    if task == DOCUMENTS:
        fields["document"] = row.text("doc_id").partition(".pdf")[0]
    image = inside(images[0], f"resources/{task}")
    return Sample(task, row.text("idx"), verdict(row, "gt", tag), fields, [image], {"rm_tag": tag})


def verdict(row: Row, column: str, tag: str) -> str:
    given = row.text(column).strip()
    allowed = ["True", "False"] if tag == "single_rm" else [*"1234"[: CANDIDATES[tag]]]
    if given.capitalize() not in allowed:
        raise row.fault(f"'{column}' is {given!r}, but {tag} takes one of {', '.join(allowed)}.")
    return given.capitalize()


def _constraint(row: Row) -> str:
    """A constraint's text alone. The rest says how it is checked, and would give the verdict
    away."""
    first = next(iter(row.items("constraints")), None)
    if not isinstance(first, dict) or not isinstance(first.get("value"), str):
        raise row.fault("'constraints' must be a list of objects, each with a text as 'value'.")
    return first["value"]


def _pages(release: Release) -> dict[str, dict[str, str]]:
    found = filter(None, map(PAGE.fullmatch, release.find(f"resources/{DOCUMENTS}/*")))
    pages: dict[str, dict[str, str]] = defaultdict(dict)
    for page in sorted(found, key=lambda page: (int(page[2]), PAGE_SUFFIXES.index(page[3]))):
        pages[page[1]].setdefault(page[2], page[0])
    return pages


def _index(release: Release) -> list[str]:
    if found := release.find(f"{INDEX}/*") or release.find(PAGE_TEXTS):
        return found
    raise Fault(f"{release.shown(INDEX)} is missing. Fetch it, or set `tools: false`.")
