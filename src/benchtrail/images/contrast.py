"""Notices an image that shows a model much less than it shows in a viewer."""

import io
from pathlib import Path

from PIL import Image, ImageChops

from benchtrail.images.probe import NEVER_DECODED, open_image

LIGHT = 230  # of 255: no more than a shade away from the white that replaces transparency
DIM = 8191  # of 65,535


def doubt(source: Path | bytes) -> str | None:
    """Continues a sentence that begins with the image's name."""
    with open_image(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        if image.width * image.height > NEVER_DECODED:
            return None
        if image.mode.startswith("I"):
            top = max(image.convert("I").getextrema())
            if isinstance(top, int) and 0 < top <= DIM and (";16" in image.mode or top > 255):
                return (
                    f"has 16 bits, but no value over {top:,}, so it is sent almost black. "
                    "Scale it to the full range, or save it with 8 bits."
                )
        elif image.has_transparency_data and _is_light_on_nothing(image):
            return (
                "is mostly white on a transparent ground, and is sent on white, where that cannot "
                "be seen. Save it on a background of its own."
            )
    return None


def _is_light_on_nothing(image: Image.Image) -> bool:
    layer = image.convert("RGBA")
    shown = layer.getchannel("A").point(lambda alpha: 255 * (alpha > 127))
    light = layer.convert("L").point(lambda grey: 255 * (grey >= LIGHT))
    visible, lost = shown.histogram()[255], ImageChops.darker(shown, light).histogram()[255]
    return visible < 0.8 * image.width * image.height and lost > visible / 2
