"""An image reference: a source file by its hash, or a recipe over other references."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from benchtrail.core.records import Record


class Ref(TypedDict):
    """A dict, since benchmarks in other packages index it."""

    format: str
    width: int
    height: int
    # A source. It has no `file` if it was taken out of a table.
    file: NotRequired[str]
    sha256: NotRequired[str]
    bytes: NotRequired[int]
    plain: NotRequired[bool]  # it can be sent as it stands
    data: NotRequired[str]  # in base64, where a tool or an agent made it
    # A derived image.
    recipe: NotRequired[Record]
    sources: NotRequired[list["Ref"]]


Size = tuple[int, int]
ROW_GAP = 8
PATCH = 32  # pixels a side


def identity(ref: Ref) -> Any:
    """What a request's key knows of an image. It names no file and no version of Pillow."""
    if "recipe" not in ref:
        return ref["sha256"]
    return {"recipe": ref["recipe"], "sources": [identity(source) for source in ref["sources"]]}


def size(ref: Ref) -> Size:
    return ref["width"], ref["height"]


def derive(*sources: Ref, to: Size | None = None, encoding: str = "", **recipe: Any) -> Ref:
    """The image that a person sees in `sources`, side by side, cropped, then resized `to`."""
    if "crop" in recipe:
        left, top, right, bottom = recipe["crop"]
        natural = (right - left, bottom - top)
    else:
        width = sum(source["width"] for source in sources) + ROW_GAP * (len(sources) - 1)
        natural = (width, max(source["height"] for source in sources))
    width, height = to or natural
    encoding = encoding or ("jpeg" if sources[0]["format"] == "jpeg" else "png")
    return {
        "recipe": {**recipe, "size": [width, height], "format": encoding},
        "sources": list(sources),
        "format": encoding,
        "width": width,
        "height": height,
    }


def within(original: Size, side: int | None = None, pixels: int | None = None) -> Size:
    """The largest size of the same shape within the limits. It never grows."""
    width, height = original
    if side and (longer := max(width, height)) > side:
        width, height = max(1, width * side // longer), max(1, height * side // longer)
    if pixels and width * height > pixels:
        scale = math.sqrt(pixels / (width * height))
        width, height = max(1, int(width * scale)), max(1, int(height * scale))
        width, height = min(width, pixels), min(height, pixels)
    return width, height


def patches(size: Size) -> int:
    return math.ceil(size[0] / PATCH) * math.ceil(size[1] / PATCH)


def within_patches(original: Size, most: int) -> Size:
    """The largest size of the same shape that so many patches cover."""
    sides = range(1, max(original) + 1)
    longest = bisect_right(sides, most, key=lambda side: patches(within(original, side)))
    return within(original, longest)


def base64_length(byte_count: int) -> int:
    return 4 * math.ceil(byte_count / 3)


def originals(ref: Ref) -> Iterator[Ref]:
    if "recipe" in ref:
        for source in ref["sources"]:
            yield from originals(source)
    else:
        yield ref
