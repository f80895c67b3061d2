"""The tool that crops and enlarges, with Qwen-Agent's geometry or with DeepEyes', since models were
trained on those."""

import math
from functools import partial
from typing import Any, NamedTuple

from benchtrail.core.records import Record
from benchtrail.data.images import refs
from benchtrail.data.images.refs import Size
from benchtrail.inference.answers import Answers
from benchtrail.inference.replies import Turn
from benchtrail.inference.tools.tool import Call, Refusal, Tool, schema

NAME = "image_zoom_in_tool"
VERSION = 1  # results are journalled: raise this when one changes
MOST_PIXELS = 12_845_056
LONGEST_CROP = 200  # as an aspect ratio, beyond which Qwen's processors refuse an image
ABOUT = "Cut a region out of an image, and show it larger."
LABEL = {"type": "string", "description": "What the region shows, in a few words."}


def _box(unit: str) -> Record:
    about = f"The region as x1, y1, x2, y2, from the top left corner, {unit}."
    items = {"items": {"type": "number"}, "minItems": 4, "maxItems": 4}
    return {"type": "array", **items, "description": about}


class Form(NamedTuple):
    schema: Record
    scale: int | None  # of a box's coordinates, unless they are pixels
    patch: int
    fewest_pixels: int


INDEX = {"type": "integer", "description": "The image's place in the conversation, from 0."}
FORMS = {
    "zoom": Form(
        schema(NAME, ABOUT, bbox_2d=_box("each from 0 to 1000"), label=LABEL, img_idx=INDEX),
        scale=1000,
        patch=32,
        fewest_pixels=262_144,
    ),
    "zoom_pixels": Form(
        schema(NAME, ABOUT, ("label",), bbox_2d=_box("in pixels of the first image"), label=LABEL),
        scale=None,
        patch=28,
        fewest_pixels=3_136,
    ),
}


class Zoom(Tool):
    def __init__(self, form: str, described: Record) -> None:
        self._name, self._form, self._described = form, FORMS[form], described

    def schema(self, answers: Answers) -> Record:
        return self._described

    def result(self, call: Call, answers: Answers) -> Turn:
        return call.computed(answers, [self._name, VERSION], partial(self._zoomed, call))

    def _zoomed(self, call: Call) -> Record:
        form, at = self._form, self._index(call)
        source = call.images[at]
        size = refs.size(source)
        left, top, right, bottom = crop = _crop(call.arguments.get("bbox_2d"), size, form)
        to = in_patches((right - left, bottom - top), form.patch, form.fewest_pixels)
        return {
            "text": f"Image {len(call.images)} is a close-up of image {at}.",
            "images": [refs.derive(source, crop=crop, to=to)],
            "region": {"image": at, "box": [c / size[side % 2] for side, c in enumerate(crop)]},
        }

    def _index(self, call: Call) -> int:
        count, given = len(call.images), call.arguments.get("img_idx")
        if not call.images[call.own]:
            raise Refusal("there is no image.")
        if given is None or not self._form.scale:
            return call.own.start
        if (written := str(given).removesuffix(".0")) not in map(str, range(count)):
            raise Refusal(f"'img_idx' must be from 0 to {count - 1}.")
        return int(written)


def in_patches(size: Size, patch: int, fewest_pixels: int) -> Size:
    """The nearest size of whole patches whose area is within the bounds."""
    sides = [max(patch, round(side / patch) * patch) for side in size]
    if math.prod(sides) > MOST_PIXELS:
        excess = math.sqrt(math.prod(size) / MOST_PIXELS)
        sides = [math.floor(side / excess / patch) * patch for side in size]
    elif math.prod(sides) < fewest_pixels:
        growth = math.sqrt(fewest_pixels / math.prod(size))
        sides = [math.ceil(side * growth / patch) * patch for side in size]
    return sides[0], sides[1]


def _crop(given: Any, size: Size, form: Form) -> list[int]:
    """Clipped to the image. A side under one patch is widened about the centre, with the other."""
    try:
        left, top, right, bottom = map(float, given if isinstance(given, list) else ())
    except (TypeError, ValueError, OverflowError):
        raise Refusal("'bbox_2d' must be four numbers: x1, y1, x2, y2.") from None
    spans = []
    for ends, side in zip(((left, right), (top, bottom)), size, strict=True):
        start, end = (min(max(0, end * side / (form.scale or side)), side) for end in ends)
        if not end - start > 1e-6:
            raise Refusal("'bbox_2d' needs x1 < x2 and y1 < y2, within the image.")
        spans.append((start, end))
    growth = max(1, form.patch / min(end - start for start, end in spans))
    starts, stops = [], []
    for (start, end), side in zip(spans, size, strict=True):
        length = min(side, (end - start) * growth)
        start = round(min(max(0, (start + end - length) / 2), side - length), 6)
        starts.append(math.floor(start))
        stops.append(min(side, math.ceil(round(start + length, 6))))
    lengths = [end - start for start, end in zip(starts, stops, strict=True)]
    if max(lengths) > LONGEST_CROP * min(lengths):
        raise Refusal("the box is too long and thin. Choose a squarer one.")
    return [*starts, *stops]
