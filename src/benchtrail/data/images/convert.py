"""Carries out recipes with Pillow."""

import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageOps

from benchtrail.data.images import refs
from benchtrail.data.images.probe import BadImage, open_image, orientation
from benchtrail.data.images.refs import Ref, Size

QUALITY = 92
SQUEEZED_QUALITY = 85
SQUEEZE_STEP = 0.8

Locate = Callable[[Ref], Path | io.BytesIO]


def picture(ref: Ref, locate: Locate, at_least: Size | None = None) -> Image.Image:
    """The image in RGB. With `at_least`, a JPEG may be decoded smaller, to bound memory."""
    if "recipe" not in ref:
        return _as_seen(locate(ref), refs.size(ref), at_least)
    recipe, sources = ref["recipe"], ref["sources"]
    if len(sources) > 1:
        image = _in_a_row([picture(source, locate) for source in sources])
    elif "crop" in recipe:
        image = picture(sources[0], locate).crop(recipe["crop"])
    else:
        image = picture(sources[0], locate, at_least or refs.size(ref))
    return image.resize(at_least or refs.size(ref), Image.Resampling.BICUBIC)


def convert(ref: Ref, locate: Locate) -> tuple[bytes, str]:
    """A derived image's bytes and their format."""
    recipe = ref["recipe"]
    image = picture(ref, locate)
    encoding = recipe["format"]
    content = encode(image, encoding, recipe.get("quality", QUALITY))
    if refs.base64_length(len(content)) > recipe.get("refused_over", float("inf")):
        raise BadImage(f"is over the limit of {recipe['refused_over']:,} bytes, and was not sent.")
    most = recipe.get("max_bytes")
    scale = 1.0
    while most and refs.base64_length(len(content)) > most:
        size = (int(image.width * scale), int(image.height * scale))
        if min(size) < 1:
            raise BadImage(f"cannot be made as small as {most:,} bytes.")
        encoding = "jpeg"
        content = encode(image.resize(size, Image.Resampling.BICUBIC), encoding, SQUEEZED_QUALITY)
        scale *= SQUEEZE_STEP
    return content, encoding


def encode(image: Image.Image, encoding: str, quality: int = QUALITY) -> bytes:
    image.info.clear()  # no orientation tag or colour profile outlives its conversion
    buffer = io.BytesIO()
    image.save(buffer, encoding, quality=quality)
    return buffer.getvalue()


def _as_seen(path: Path | io.BytesIO, upright: Size, at_least: Size | None) -> Image.Image:
    image: Image.Image = open_image(path)
    if at_least:
        image.draft(None, at_least if image.size == upright else at_least[::-1])
    if orientation(image) != 1:
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            screen = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), screen, outputMode="RGB"
            )
            image = converted or image
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep grey to white instead of scaling it."""
    import numpy as np

    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    top = float(values.max())
    scales = (65535,) if ";16" in image.mode else (1, 255, 65535)
    white = next((scale for scale in scales if top <= scale), top)
    grey = np.rint(values.clip(0) * (255 / white)).astype(np.uint8)
    if (clear := image.info.get("transparency")) is not None:
        grey[values == clear] = 255
    return Image.fromarray(grey)


def _in_a_row(images: list[Image.Image]) -> Image.Image:
    height = max(image.height for image in images)
    width = sum(image.width + refs.ROW_GAP for image in images) - refs.ROW_GAP
    row = Image.new("RGB", (width, height), "white")
    left = 0
    for image in images:
        row.paste(image, (left, (height - image.height) // 2))
        left += image.width + refs.ROW_GAP
    return row
