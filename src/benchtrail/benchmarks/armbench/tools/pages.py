"""Shows pages of the sample's document. A model's arguments never become part of a path."""

from typing import Any

from benchtrail.benchmarks.armbench.tools.tool import GO_ON, Refusal, Scene, Tool, parameter
from benchtrail.core.records import Record
from benchtrail.data.images import refs

LONG_SIDE = 1120
RECORDS_RETRIEVED = 5


def by_index(scene: Scene, filename: str, image_idx: Any) -> Record:
    document = _document(scene, filename)
    try:
        number = int(image_idx)
    except (TypeError, ValueError, OverflowError):
        raise Refusal("'image_idx' must be an integer.") from None
    text = f"This is {scene.new_image}, page {number} of {document}. {GO_ON}"
    return {"text": text, "image": _page(scene, number), "pages": [number]}


def by_query(scene: Scene, filename: str, query: str) -> Record:
    document = _document(scene, filename)
    if not query.strip():
        raise Refusal("'query' is empty.")
    from benchtrail.benchmarks.armbench.tools.index import search

    found, revision = search(scene, query, RECORDS_RETRIEVED)
    if not (numbers := list(dict.fromkeys(found))):
        return {"text": f"Nothing was found in {document}. Check the file name.", "pages": []}
    pages = [_page(scene, number) for number in numbers]
    return {
        "text": f'This is {scene.new_image}. For "{query}" it shows, from the left, these pages of '
        f"{document}: {numbers}. If they do not help, try other words. {GO_ON}",
        "image": refs.derive(*pages) if len(pages) > 1 else pages[0],
        "pages": numbers,
        "embedder_revision": revision,
    }


def _document(scene: Scene, filename: str) -> str:
    document = scene.context["document"]
    if filename not in (document, f"{document}.pdf"):
        raise Refusal(f"there is no such document. This question is about {document}.")
    return document


def _page(scene: Scene, number: int) -> refs.Ref:
    pages = scene.context["pages"]
    if (page := pages.get(str(number))) is None:
        raise Refusal(f"there is no such page. Pages run from 1 to {max(map(int, pages))}.")
    return refs.derive(page, to=refs.within(refs.size(page), LONG_SIDE))


FILENAME = parameter("string", "The document's name, without .pdf.")
TOOLS = [
    Tool(
        "doc_page_retrieval_by_query",
        "Find the pages of a document that best match a description, and show them side by side.",
        {"filename": FILENAME, "query": parameter("string", "What to look for.")},
        by_query,
    ),
    Tool(
        "doc_page_retrieval_by_index",
        "Show one page of a document.",
        {"filename": FILENAME, "image_idx": parameter("integer", "The page number, from 1.")},
        by_index,
    ),
]
