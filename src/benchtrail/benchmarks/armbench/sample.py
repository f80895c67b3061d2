"""A small release in ARMBench-VL's layout, with page texts in place of a search index."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchtrail.benchmarks import drawing
from benchtrail.benchmarks.armbench import load
from benchtrail.core.records import Record

REPORTS = {
    "harbour_2024.v2": [
        ("Harbour report", "This report covers one year of work at the harbour."),
        ("Ships", "In all, 412 cargo ships and ferries docked at the piers."),
        ("Staff", "The harbour employs 58 people, most of them crane drivers."),
        ("Weather", "Storms and heavy wind closed the port on 9 days."),
        ("Money", "Fees brought an income of 3 million dollars."),
        ("Wildlife", "A colony of 27 seals lives on the outer rocks."),
    ],
    "orchard": [
        ("Orchard guide", "Welcome to the orchard and its farm shop."),
        ("Trees", "We grow 640 apple trees on the south slope."),
        ("Bees", "Honey comes from 14 hives behind the barn."),
        ("Visits", "A ticket for the guided tour costs 6 dollars."),
    ],
}
# Document, page, question, the true answer and a false one.
FACTS = [
    ("harbour_2024.v2", 3, "How many people does the harbour employ?", "58", "85"),
    ("harbour_2024.v2", 6, "How many seals live near the harbour?", "27", "72"),
    ("orchard", 3, "How many beehives does the orchard have?", "14", "41"),
    ("orchard", 4, "How many dollars does the tour cost?", "6", "9"),
]
# Constraint, response, and whether it meets the constraint.
CONSTRAINED = [
    ("Use at most eight words.", "A red circle beside a blue square.", True),
    (
        "Write exactly two sentences.",
        "The circle is red. The square is blue. Both are flat.",
        False,
    ),
    ("Write no number in digits.", "There are 2 shapes, one red and one blue.", False),
    ("Begin with the word Look.", "Look at the red circle and the blue square.", True),
]


def draw(folder: Path) -> None:
    makers = {load.PERCEPTION: _perception, load.DOCUMENTS: _documents, load.INSTRUCTIONS: _rules}
    for task, make in makers.items():
        rows = [{"idx": at, **row} for at, row in enumerate(make(folder / "resources" / task))]
        drawing.save_rows(rows, folder / "annotations" / f"{task}.jsonl")
    texts = [
        {"source": stem, "page": number, "text": f"{title}. {text}"}
        for stem, pages in REPORTS.items()
        for number, (title, text) in enumerate(pages, 1)
    ]
    drawing.save_rows(texts, folder / load.PAGE_TEXTS)


def _perception(root: Path) -> Iterator[Record]:
    rng = random.Random(3)
    for at, tag in enumerate(("pair_rm", "pair_rm", "2-way-pair_rm", "4-way-pair_rm")):
        image, pen = drawing.canvas(1120, 1120)
        star, *others = drawing.scatter(rng, 70, 1120, 112)
        for place in others:
            shape = rng.choice(drawing.SHAPES[:3])
            colour = rng.choice(list(drawing.COLOURS))
            drawing.shape(pen, shape, place, rng.uniform(20, 44), colour, rng.uniform(0, 90))
        colours = rng.sample(list(drawing.COLOURS), load.CANDIDATES[tag])
        right = at % len(colours)
        drawing.shape(pen, "star", star, 12, colours[right])
        name = f"vstar_bench/direct_attributes/scene_{at}.jpg"
        drawing.save(image, root / name)
        yield {
            "rm_tag": tag,
            "question": "<image>\nWhat colour is the tiny star?",
            "preds": [f"The star is {colour}." for colour in colours],
            "gt": right + 1,
            "images": [name],
        }


def _documents(root: Path) -> Iterator[Record]:
    for stem, texts in REPORTS.items():
        composite, _ = drawing.canvas(5 * 560, -(-len(texts) // 5) * 720)
        for at, (title, text) in enumerate(texts):
            page = drawing.page(title, [text])
            drawing.save(page, root / f"{stem}_{at + 1}.jpg")
            composite.paste(page, (at % 5 * 560, at // 5 * 720))
        drawing.save(composite.reduce(2), root / f"{stem}_concat1_0.jpg")
    for at, (stem, number, question, true, false) in enumerate(FACTS):
        tag, candidates, verdict = [
            ("single_rm", [true], "True"),
            ("pair_rm", [false, true], 2),
            ("single_rm", [false], "False"),
            ("pair_rm", [true, false], 1),
        ][at]
        yield {
            "rm_tag": tag,
            "question": question,
            "preds": [f"The document says {candidate}." for candidate in candidates],
            "gt": verdict,
            "images": [f"{stem}_concat1_0.jpg"],
            "doc_id": f"{stem}.pdf",
            "evidence_pages": f"[{number}]",
        }


def _rules(root: Path) -> Iterator[Record]:
    image, pen = drawing.canvas(448, 280)
    drawing.shape(pen, "circle", (130, 140), 75, "red")
    drawing.shape(pen, "square", (320, 140), 95, "blue")
    drawing.save(image, root / "shapes.png")
    for constraint, response, met in CONSTRAINED:
        yield {
            "rm_tag": "single_rm",
            "question": "Describe the picture.",
            "preds": [response],
            "gt": str(met),
            "images": ["shapes.png"],
            "constraints": [{"key": "format", "value": constraint}],
        }
