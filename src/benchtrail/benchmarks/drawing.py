"""What the sample releases are drawn with."""

import json
import math
import random
import textwrap
from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchtrail.core.records import Record

Point = tuple[float, float]
COLOURS = {
    "red": "#d62828",
    "blue": "#1d5fd1",
    "green": "#2a9d3f",
    "orange": "#f58a07",
    "purple": "#8338ec",
}
SHAPES = ("circle", "square", "triangle", "star")


def canvas(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (width, height), "white")
    return image, ImageDraw.Draw(image)


def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def shape(
    pen: ImageDraw.ImageDraw, name: str, at: Point, radius: float, colour: str, tilt: float = 0
) -> None:
    corners = {"circle": 40, "square": 4, "triangle": 3, "star": 10}[name]
    start = math.radians(tilt - (45 if name == "square" else 90))
    points = []
    for corner in range(corners):
        reach = radius * (0.45 if name == "star" and corner % 2 else 1)
        angle = start + 2 * math.pi * corner / corners
        points.append((at[0] + reach * math.cos(angle), at[1] + reach * math.sin(angle)))
    pen.polygon(points, fill=COLOURS.get(colour, colour), outline="black")


def scatter(rng: random.Random, count: int, side: int, cell: int) -> list[Point]:
    """Places that look random, at least 0.8 cells apart."""
    cells = [(x, y) for x in range(side // cell) for y in range(side // cell)]
    return [
        ((x + rng.uniform(0.4, 0.6)) * cell, (y + rng.uniform(0.4, 0.6)) * cell)
        for x, y in rng.sample(cells, count)
    ]


def page(title: str, paragraphs: list[str], masked: str = "") -> Image.Image:
    """A page of text, with black boxes in place of `masked` in its last paragraph."""
    image, pen = canvas(560, 720)
    pen.text((40, 40), title, font=font(30), fill="#14213d")
    pen.line((40, 88, 520, 88), fill="#14213d", width=2)
    top = 110
    body = font(20)
    for paragraph in paragraphs:
        start = paragraph.find(masked) if masked and paragraph == paragraphs[-1] else -1
        hidden = range(start, start + len(masked)) if start >= 0 else range(0)
        at = 0
        for line in textwrap.wrap(paragraph, 48):
            at = paragraph.index(line, at)
            pen.text((40, top), line, font=body, fill="black")
            first = max(hidden.start - at, 0)
            last = min(hidden.stop - at, len(line))
            if first < last:
                left, right = (40 + body.getlength(line[:end]) for end in (first, last))
                pen.rectangle((left - 1, top, right + 1, top + 25), fill="black")
            at = at + len(line)
            top = top + 28
        top += 18
    return image


def save(image: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=90)


def save_rows(rows: Iterable[Record], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
