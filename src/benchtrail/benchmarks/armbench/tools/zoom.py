"""Crops a named image, with the authors' geometry."""

import math
from typing import Any

from benchtrail.benchmarks.armbench.tools.tool import GO_ON, Refusal, Scene, Tool, parameter
from benchtrail.core.records import Record
from benchtrail.data.images import refs
from benchtrail.inference.tools.zoom import in_patches

PATCH = 28
FEWEST_PIXELS = 3_136
LONGEST_IMAGE = 200  # as an aspect ratio
LONGEST_CROP = 100  # as an aspect ratio
DOUBLED_BELOW = 224


def zoom(scene: Scene, image: str, bbox_2d: Any) -> Record:
    if image not in scene.images:
        raise Refusal(f"there is no such image. The images are: {', '.join(scene.images)}.")
    box = _box(bbox_2d)
    source = scene.images[image]
    size = _in_patches(*refs.size(source))
    left, top, right, bottom = crop = _crop(box, size)
    scale = 2 if min(right - left, bottom - top) < DOUBLED_BELOW else 1
    to = ((right - left) * scale, (bottom - top) * scale)
    return {
        "text": f"This is {scene.new_image}, a close-up of {image}. {GO_ON}",
        "image": refs.derive(refs.derive(source, to=size), crop=crop, to=to),
        "zoomed": {"image": image, "box": [c / size[at % 2] for at, c in enumerate(crop)]},
    }


def _box(given: Any) -> list[float]:
    try:
        left, top, right, bottom = box = [*map(float, given if isinstance(given, list) else [])]
    except (TypeError, ValueError, OverflowError):
        raise Refusal("'bbox_2d' must be four numbers: x1, y1, x2, y2.") from None
    if not (0 <= left < right <= 1000 and 0 <= top < bottom <= 1000):
        raise Refusal("'bbox_2d' needs 0 <= x1 < x2 <= 1000 and 0 <= y1 < y2 <= 1000.")
    return box


def _in_patches(width: int, height: int) -> refs.Size:
    if max(width, height) / min(width, height) > LONGEST_IMAGE:
        raise Refusal("the image is too long and thin to zoom into.")
    return in_patches((width, height), PATCH, FEWEST_PIXELS)


def _crop(box: list[float], size: refs.Size) -> list[int]:
    spans = [(box[axis] / 1000 * size[axis], box[axis + 2] / 1000 * size[axis]) for axis in (0, 1)]
    lengths = [end - start for start, end in spans]
    _check_shape(lengths, 1e-300)
    if min(lengths) < PATCH:
        lengths = [length * (PATCH / min(lengths)) for length in lengths]
        for axis in (0, 1):
            if lengths[axis] > size[axis]:
                fit = size[axis] / lengths[axis]
                lengths = [size[at] if at == axis else lengths[at] * fit for at in (0, 1)]
        for axis, (start, end) in enumerate(spans):
            start = min(max(0, (start + end) / 2 - lengths[axis] / 2), size[axis] - lengths[axis])
            spans[axis] = (start, start + lengths[axis])
    left, top = (max(0, math.floor(start)) for start, _ in spans)
    right, bottom = (min(size[axis], math.ceil(spans[axis][1])) for axis in (0, 1))
    _check_shape([right - left, bottom - top], PATCH)
    return [left, top, right, bottom]


def _check_shape(lengths: list[float], shortest: float) -> None:
    if min(lengths) < shortest or max(lengths) / min(lengths) > LONGEST_CROP:
        raise Refusal("the box is too long and thin. Choose a squarer one.")


TOOLS = [
    Tool(
        "image_zoom_in_tool",
        "Cut a region out of an image and show it larger.",
        {
            "image": parameter("string", "The image's name: original_image or observation_N."),
            "bbox_2d": parameter(
                "array",
                "The region as x1, y1, x2, y2, each from 0 to 1000, from the top left corner.",
                {"type": "number"},
            ),
        },
        zoom,
    )
]
