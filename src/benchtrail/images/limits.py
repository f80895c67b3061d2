"""Fits a request's images to an endpoint's limits, by rules that the results record."""

from benchtrail.config.schema import ImageLimits
from benchtrail.images import refs
from benchtrail.images.refs import Ref

SMALLEST_JPEG = 1024  # bytes after base64: below this a JPEG holds little but its header


class OverLimit(Exception):
    """The images cannot be sent. The message says why."""


def fit(images: list[Ref], limits: ImageLimits) -> tuple[list[Ref], set[str]]:
    """The images to send, and the rules that changed any of them."""
    if limits.max_count and len(images) > limits.max_count:
        raise OverLimit(f"{len(images)} images are over `max_count` ({limits.max_count})")
    side = limits.max_side
    if limits.many and limits.max_side_if_many and len(images) > limits.many:
        side = min(side or limits.max_side_if_many, limits.max_side_if_many)
    most_bytes = _bytes_for_each(images, limits)
    fitted, rules = [], set()
    for image in images:
        size = refs.within(refs.size(image), side, limits.max_pixels)
        shrunk = size != refs.size(image)
        converted = not image.get("plain", True) or image["format"] not in limits.formats
        length = _worst_length(size) if shrunk or converted else _length(image)
        squeezed = most_bytes is not None and length > most_bytes
        if shrunk:
            by_side = size == refs.within(refs.size(image), side)
            limit = f"{side} px a side" if by_side else f"{limits.max_pixels} pixels"
            rules.add(f"images shrunk to {limit}")
        if squeezed:
            total = most_bytes != limits.max_bytes
            limit = f"{limits.max_total_bytes} bytes a request" if total else f"{most_bytes} bytes"
            rules.add(f"images shrunk to {limit}")
        if (shrunk or squeezed) and limits.on_excess == "refuse":
            raise OverLimit(f"an image is over the limit of {limit}")
        if squeezed and most_bytes is not None and most_bytes < SMALLEST_JPEG:
            raise OverLimit(f"an image is over the limit of {limit}, and cannot shrink that far")
        if converted:
            rules.add("images converted to upright RGB")
        if shrunk or squeezed or converted:
            cap = {"max_bytes": most_bytes} if squeezed else {}
            encoding = "" if "jpeg" in limits.formats else "png"
            image = refs.derive(image, to=size, encoding=encoding, **cap)
        fitted.append(image)
    return fitted, rules


def _bytes_for_each(images: list[Ref], limits: ImageLimits) -> int | None:
    """The highest cap on one image that also meets the cap on all: small ones stay as they are."""
    most, left = limits.max_bytes, limits.max_total_bytes
    if left is None:
        return most
    lengths = sorted(min(_length(image), most or left + 1) for image in images)
    for done, length in enumerate(lengths):
        if length > (fair := left // (len(lengths) - done)):
            return fair
        left -= length
    return most


def _length(image: Ref) -> int:
    if image.get("plain"):
        return refs.base64_length(image["bytes"])
    worst = _worst_length(refs.size(image))
    return worst // 2 if image["format"] == "jpeg" else worst


def _worst_length(size: refs.Size) -> int:
    """A bound on an image that is not made yet, since its real length depends on Pillow."""
    return refs.base64_length(int((size[0] * 3 + 1) * size[1] * 1.01) + 2048)
