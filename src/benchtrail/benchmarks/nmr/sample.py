"""A small release in NMR-Bench's layout."""

import json
import math
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from benchtrail.benchmarks import drawing
from benchtrail.benchmarks.nmr.load import COUNTING, DIFFICULTIES, FORMS, MANIFEST, PATHS
from benchtrail.core.hashing import hash_file
from benchtrail.core.records import Record

SIDE = 512
OBJECTS = {"easy": 7, "medium": 16, "hard": 28}
CURVES = {"easy": 3, "medium": 4, "hard": 6}
ICONS = [(colour, shape) for shape in drawing.SHAPES for colour in drawing.COLOURS]
AS_INTEGER = "Put the number in \\boxed{}."


class Thing(NamedTuple):
    shape: str
    large: bool
    tilted: bool
    covered: bool


def draw(folder: Path) -> None:
    rng = random.Random(1)
    rows: dict[str, list[Record]] = {COUNTING: [], PATHS: []}

    def add(task: str, name: str, drawn: tuple[Image.Image, str, str], **facts: str) -> None:
        image, question, answer = drawn
        path = folder / task / "images" / f"{name}.png"
        drawing.save(image, path)
        row = {"sample_id": name, "image": f"images/{name}.png", "image_sha256": hash_file(path)}
        rows[task].append(row | {"question": question, "answer": answer} | facts)

    for number, level in enumerate(DIFFICULTIES):
        for form in (form for at, form in enumerate(FORMS) if at % 3 != number):
            name = f"counting_sample_{form}_{number:06d}"
            add(COUNTING, name, _scene(rng, form, level), difficulty=level, task_form=form)
        for style in ("letters", ("numbers", "icons")[number % 2]):
            add(PATHS, f"path_sample_{level}_{style}", _curves(rng, level, style), difficulty=level)
    tasks = {}
    for task, lines in rows.items():
        path = folder / task / "test.jsonl"
        drawing.save_rows(lines, path)
        name = f"{task}/test.jsonl"
        tasks[task] = {"annotations": name, "sha256": hash_file(path), "samples": len(lines)}
    (folder / MANIFEST).write_text(json.dumps({"tasks": tasks}, indent=2))


def _thing(rng: random.Random, form: str) -> Thing:
    shape = rng.choice(drawing.SHAPES)
    large = rng.random() < 0.5
    tilted = shape != "circle" and form in ("T2b", "T2d") and rng.random() < 0.5
    covered = form == "T2c" and rng.random() < 0.5
    return Thing(shape, large, tilted, covered)


def _scene(rng: random.Random, form: str, level: str) -> tuple[Image.Image, str, str]:
    while True:
        things = [_thing(rng, form) for _ in range(OBJECTS[level])]
        if asked := _question(form, things):
            break
    image, pen = drawing.canvas(SIDE, SIDE)
    for thing, (x, y) in zip(things, drawing.scatter(rng, len(things), SIDE, 84), strict=True):
        radius = 31 if thing.large else 16
        colour = rng.choice(list(drawing.COLOURS))
        drawing.shape(pen, thing.shape, (x, y), radius, colour, 28 * thing.tilted)
        if thing.covered:
            pen.rectangle((x + 2, y - radius, x + 12, y + radius), fill="#777777")
    return image, asked[0], f"The answer is \\boxed{{{asked[1]}}}."


def _question(form: str, things: list[Thing]) -> tuple[str, object] | None:
    """None where the scene would give a tie or nothing to count."""
    if form == "T3a":
        lead = sum(1 if thing.large else -1 for thing in things)
        ask = "Are there more large or more small shapes, and how many more?"
        answer = f"{'large' if lead > 0 else 'small'}, {abs(lead)}"
        return (f"{ask} Reply as \\boxed{{size, difference}}.", answer) if lead else None
    if form == "T3b":
        (shape, most), *others = Counter(thing.shape for thing in things).most_common()
        ask = "Which shape is the most frequent, and how many are there?"
        clear = others and others[0][1] < most
        return (f"{ask} Reply as \\boxed{{shape, count}}.", f"{shape}, {most}") if clear else None
    shape, words, large, tilted, covered = {
        "T1a": ("circle", "circles are there", False, False, False),
        "T2a": ("star", "large stars are there", True, False, False),
        "T2b": ("square", "squares are tilted", False, True, False),
        "T2c": ("circle", "circles are partly covered by a grey bar", False, False, True),
        "T2d": ("square", "squares are both large and tilted", True, True, False),
    }[form]
    count = sum(
        t.shape == shape and t.large >= large and t.tilted >= tilted and t.covered >= covered
        for t in things
    )
    return (f"How many {words}? {AS_INTEGER}", count) if count else None


def _curves(rng: random.Random, level: str, style: str) -> tuple[Image.Image, str, str]:
    count = CURVES[level]
    icons = rng.sample(ICONS, 2 * count)
    labels = {
        "letters": [chr(ord("A") + at) for at in range(2 * count)],
        "numbers": [str(at + 1) for at in range(2 * count)],
        "icons": ["_".join(icon) for icon in icons],
    }[style]
    order = list(range(count))
    while any(at == to for at, to in enumerate(order)):
        rng.shuffle(order)
    image, pen = drawing.canvas(2 * SIDE, 2 * SIDE)  # drawn large and shrunk, for smooth lines
    heights = [2 * SIDE * (at + 0.5) / count for at in range(count)]
    for at, to in enumerate(order):
        sway = rng.uniform(50, 110) * rng.choice((-1, 1))
        waves = rng.choice((2, 3))
        points = []
        for step in range(201):
            t = step / 200
            y = heights[at] + (heights[to] - heights[at]) * t * t * (3 - 2 * t)
            y += sway * math.sin(waves * math.pi * t) * math.sin(math.pi * t)
            points.append((100 + 824 * t, y))
        pen.line(points, fill="black", width=5, joint="curve")
    for at, label in enumerate(labels):
        place = (60 if at < count else 964, heights[at % count])
        if style == "icons":
            drawing.shape(pen, icons[at][1], place, 36, icons[at][0])
        else:
            pen.text(place, label, font=drawing.font(56), fill="#1d5fd1", anchor="mm")
    pairs = ", ".join(f"({labels[at]}, {labels[count + to]})" for at, to in enumerate(order))
    question = (
        f"Each curve joins two of these endpoints: {', '.join(sorted(labels))}. Follow every "
        "curve through its crossings. List the joined pairs as \\boxed{(x, y), (x, y), ...}."
    )
    return image.reduce(2), question, f"The pairs are \\boxed{{{pairs}}}."
