"""Opens an image to learn what it is, and whether it can be sent as it stands."""

import io
import os
import struct
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageChops, ImageFile, PngImagePlugin, UnidentifiedImageError

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.text_files import LFS_CAUSE, LFS_POINTER
from benchtrail.data.images.refs import Ref

MOST_BYTES = 512 << 20
MOST_PIXELS = 1_000_000_000
ALWAYS_DECODED = 1_000_000  # pixels of a PNG
NEVER_DECODED = 64_000_000  # pixels of a PNG
FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"]
ORIENTATION = 0x0112
END_OF_JPEG = b"\xff\xd9"

Image.MAX_IMAGE_PIXELS = None  # page composites pass Pillow's limit; MOST_PIXELS stands for it
PngImagePlugin.MAX_TEXT_CHUNK = 16 << 20  # editors leave megabytes of XMP
LIGHT = 230  # of 255: no more than a shade away from the white that replaces transparency
DIM = 8191  # of 65,535


class BadImage(BenchtrailError):
    """The message continues a sentence that begins with the image's name."""


def open_image(file: BinaryIO | Path) -> ImageFile.ImageFile:
    return Image.open(file, formats=FORMATS)


def orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ORIENTATION, 1)
    except (SyntaxError, ValueError, struct.error):  # a viewer ignores a damaged tag too
        return 1


def probe(source: Path | bytes) -> Ref:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        length = file.seek(0, os.SEEK_END)
        file.seek(0)
        if file.read(len(LFS_POINTER)) == LFS_POINTER:
            raise BadImage(LFS_CAUSE)
        if not 0 < length <= MOST_BYTES:
            problem = f"over the limit of {MOST_BYTES >> 20} MB" if length else "empty"
            raise BadImage(f"is {problem}. Replace it.")
        try:
            return _describe(file, length)
        except UnidentifiedImageError:
            raise BadImage(f"is not an image ({', '.join(FORMATS)}). Replace it.") from None
        except (OSError, SyntaxError, ValueError, EOFError) as error:
            raise BadImage(f"is damaged ({error}). Replace it.") from None


def _describe(file: BinaryIO, length: int) -> Ref:
    file.seek(max(0, length - 2))
    ends_properly = file.read() == END_OF_JPEG
    image = open_image(file)
    width, height = image.size
    if width * height > MOST_PIXELS:
        raise BadImage(f"has {width}x{height} pixels, over the limit of {MOST_PIXELS:,}.")
    encoding = "jpeg" if image.format == "MPO" else str(image.format).lower()
    if encoding == "tiff" and getattr(image, "n_frames", 1) > 1:
        raise BadImage("has several pages. Save each as an image of its own.")
    deep = any(";16" in str(tile.args) for tile in image.tile)
    if encoding == "png" and _checksums_suffice(file, image):
        opaque = not image.has_transparency_data
        turn = 1
        image.verify()
    else:
        turn = orientation(image)
        if encoding == "jpeg":  # a JPEG has no checksum; what shows is a file cut short
            if not ends_properly:
                image.draft(None, (1, 1))
                image.load()
        else:
            image.load()
        opaque = not image.has_transparency_data or (
            image.convert("RGBA").getchannel("A").getextrema() == (255, 255)
        )
        if encoding == "tiff":  # Pillow turns these as it loads them
            (width, height) = image.size
            turn = 1
    if turn in (5, 6, 7, 8):
        width, height = height, width
    plain = (
        encoding in ("png", "jpeg", "webp")
        and image.mode in ("RGB", "RGBA", "L", "LA", "P", "1")
        and opaque
        and not deep
        and turn not in range(2, 9)
        and (encoding == "jpeg" or not getattr(image, "is_animated", False))
    )
    return {"format": encoding, "width": width, "height": height, "bytes": length, "plain": plain}


def _checksums_suffice(file: BinaryIO, png: Image.Image) -> bool:
    """Decoding a large PNG is slow, and needed only to see its transparency or orientation."""
    pixels = png.width * png.height
    if not ALWAYS_DECODED < pixels <= NEVER_DECODED:
        return pixels > NEVER_DECODED
    file.seek(0)
    content = file.read()
    tagged = any(mark in content for mark in (b"eXIf", b"Raw profile type", b"XML:com.adobe.xmp"))
    return not tagged and not png.has_transparency_data


def lost_contrast(source: Path | bytes) -> str | None:
    """Why a model would see much less than a viewer shows, as the rest of a sentence that begins
    with the image's name."""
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
    visible = shown.histogram()[255]
    lost = ImageChops.darker(shown, light).histogram()[255]
    return visible < 0.8 * image.width * image.height and lost > visible / 2
