"""Fits a request's images to an endpoint's limits, by rules that the results record."""

from benchtrail.config.providers import Ceiling
from benchtrail.config.schema import ImageLimits
from benchtrail.data.images import refs
from benchtrail.data.images.refs import Ref

SMALLEST_JPEG = 1024  # bytes after base64: below this a JPEG holds little but its header
NO_CEILING = Ceiling()


class OverLimit(Exception):
    """The images cannot be sent. The message says why."""


def fit(
    images: list[Ref], limits: ImageLimits, ceiling: Ceiling = NO_CEILING
) -> tuple[list[Ref], set[str]]:
    """The images to send, and the rules that changed any of them."""
    if limits.max_count and len(images) > limits.max_count:
        raise OverLimit(f"{len(images)} images are over `max_count` ({limits.max_count})")
    if ceiling.bytes:
        lowest = min(ceiling.bytes, limits.max_bytes or ceiling.bytes)
        limits = limits.model_copy(update={"max_bytes": lowest})
    side = limits.max_side
    if limits.many and limits.max_side_if_many and len(images) > limits.many:
        side = min(side or limits.max_side_if_many, limits.max_side_if_many)
    rules: set[str] = set()
    fitted = [_in_pixels(image, side, ceiling.patches, limits, rules) for image in images]
    if (most := _bytes_for_each(fitted, limits)) is not None:
        fitted = [_in_bytes(image, most, limits, rules) for image in fitted]
    return fitted, rules


def may_exceed(image: Ref, ceiling: Ceiling) -> bool:
    has_more_patches = ceiling.patches and refs.patches(refs.size(image)) > ceiling.patches
    return bool(has_more_patches or (ceiling.bytes and _length(image) > ceiling.bytes))


def _in_pixels(
    image: Ref, side: int | None, patches: int | None, limits: ImageLimits, rules: set[str]
) -> Ref:
    size = refs.within(refs.size(image), side, limits.max_pixels)
    by_side = size == refs.within(refs.size(image), side)
    limit = f"{side} px a side" if by_side else f"{limits.max_pixels} pixels"
    if patches and refs.patches(size) > patches:
        size, limit = refs.within_patches(size, patches), f"{patches} patches"
    if shrunk := size != refs.size(image):
        if limits.on_excess == "refuse":
            raise OverLimit(f"an image is over the limit of {limit}")
        rules.add(f"images shrunk to {limit}")
    if converted := not image.get("plain", True) or image["format"] not in limits.formats:
        rules.add("images converted to upright RGB")
    if not shrunk and not converted:
        return image
    return refs.derive(image, to=size, encoding="" if "jpeg" in limits.formats else "png")


def _in_bytes(image: Ref, most: int, limits: ImageLimits, rules: set[str]) -> Ref:
    if _length(image) <= most:
        return image
    each = most == limits.max_bytes
    limit = f"{most} bytes" if each else f"{limits.max_total_bytes} bytes a request"
    may_shrink = limits.on_excess == "shrink" and "jpeg" in limits.formats and most >= SMALLEST_JPEG
    if may_shrink:
        rules.add(f"images shrunk to {limit}" + (" where larger" if "recipe" in image else ""))
    if "recipe" in image:  # its length is known only once it is made
        cap = {"max_bytes" if may_shrink else "refused_over": most}
        return {**image, "recipe": image["recipe"] | cap}
    if not may_shrink:
        raise OverLimit(f"an image is over the limit of {limit}")
    return refs.derive(image, max_bytes=most)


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
    """The image's length in base64. For one that is not made yet, an upper bound."""
    if "recipe" not in image:
        return refs.base64_length(image["bytes"])
    raw = (image["width"] * 3 + 1) * image["height"]
    return refs.base64_length(int(raw * (0.5 if image["format"] == "jpeg" else 1.01)) + 2048)
