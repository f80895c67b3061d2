"""A small release in ZeroBench's layout: price sums over shelves of shapes."""

import io
import random
from pathlib import Path

import polars as pl

from benchtrail.benchmarks import drawing
from benchtrail.benchmarks.zerobench.load import MAIN, SUBQUESTIONS
from benchtrail.core.records import Record

QUESTIONS = 4


def draw(folder: Path) -> None:
    rng = random.Random(2)
    rows: dict[str, list[Record]] = {MAIN: [], SUBQUESTIONS: []}
    for number in range(1, QUESTIONS + 1):
        cents = {shape: rng.randrange(50, 400, 10) for shape in drawing.SHAPES}
        shelves = [[rng.choice(drawing.SHAPES) for _ in range(7)] for _ in range(3)]
        images = _pictures(rng, shelves, cents, apart=number % 2 == 0)
        shape = shelves[0][0]
        count = sum(shelf.count(shape) for shelf in shelves)
        total = sum(cents[item] for item in shelves[0]) + cents[shape] * (
            count - shelves[0].count(shape)
        )
        main = (
            f"I buy everything on the top shelf, and every {shape} on the other shelves. "
            "How many dollars do I pay? Give two decimals."
        )
        steps = [
            (f"How many {shape}s are on the shelves?", str(count)),
            (
                f"What does one {shape} cost, in dollars to two decimals?",
                f"{cents[shape] / 100:.2f}",
            ),
            ("How many things are on the top shelf?", str(len(shelves[0]))),
        ]
        rows[MAIN].append(_row(str(number), main, f"{total / 100:.2f}", images))
        for step, (question, answer) in enumerate(steps[: 1 + number % 3], 1):
            rows[SUBQUESTIONS].append(_row(f"{number}_{step}", question, answer, images))
    (folder / "data").mkdir(parents=True)
    for split, lines in rows.items():
        pl.DataFrame(lines).write_parquet(folder / "data" / f"{split}-00000-of-00001.parquet")


def _pictures(
    rng: random.Random, shelves: list[list[str]], cents: dict[str, int], apart: bool
) -> list[bytes]:
    """The shelves and the price list, in one picture or in two."""
    shop, pen = drawing.canvas(560, 330 if apart else 430)
    for level, shelf in enumerate(shelves):
        for place, shape in enumerate(shelf):
            colour = rng.choice(list(drawing.COLOURS))
            drawing.shape(pen, shape, (55 + 75 * place, 60 + 100 * level), 28, colour)
        pen.rectangle((15, 92 + 100 * level, 545, 100 + 100 * level), fill="#8d6e4a")
    prices, pen = (drawing.canvas(560, 100)) if apart else (shop, pen)
    for place, (shape, price) in enumerate(cents.items()):
        x, y = 40 + 135 * place, prices.height - 50
        drawing.shape(pen, shape, (x, y), 20, "#cccccc")
        pen.text((x + 28, y), f"${price / 100:.2f}", "black", drawing.font(24), "lm")
    encoded = []
    for image, encoding in [(shop, "jpeg"), (prices, "png")][: 1 + apart]:
        buffer = io.BytesIO()
        image.save(buffer, encoding, quality=90)
        encoded.append(buffer.getvalue())
    return encoded


def _row(question_id: str, question: str, answer: str, images: list[bytes]) -> Record:
    names = [f"{question_id.partition('_')[0]}_{at}.png" for at in range(len(images))]
    return {
        "question_id": question_id,
        "question_text": question,
        "question_images_decoded": [
            {"bytes": content, "path": name} for content, name in zip(images, names, strict=True)
        ],
        "question_answer": answer,
        "question_images": [f"images/{name}" for name in names],
        "image_attribution": "Drawn by benchtrail",
    }
