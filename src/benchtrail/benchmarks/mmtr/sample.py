"""A small release in MMTR-Bench's layout. The rest of each document gives the masked text away."""

from pathlib import Path

from benchtrail.benchmarks import drawing

# Level, title, the text that gives it away, the text with the mask, and what is masked.
DOCUMENTS = [
    (
        1,
        "Opening hours",
        "The library is open from Monday to Saturday.",
        "It stays closed on Sunday, the one other day of the week.",
        "Sunday",
    ),
    (
        1,
        "Harbour ferry",
        "The ferry is called Marigold, and she sails every hour.",
        "Board the Marigold at the east pier.",
        "Marigold",
    ),
    (
        2,
        "Garden notes",
        "Tomatoes need six hours of sun, and plenty of water.",
        "Choose a bed that gets six hours of sun each day.",
        "six hours of sun",
    ),
    (
        2,
        "Club minutes",
        "Item 1 was the annual operating budget, which all members had read.",
        "The members then approved the annual operating budget without changes.",
        "annual operating budget",
    ),
    (
        3,
        "Fire drill",
        "Rule 1: Leave by the nearest stairs. Rule 2: Do not use the lift.",
        "Remember the second rule. Do not use the lift. Wait in the yard.",
        "Do not use the lift.",
    ),
    (
        3,
        "Trail guide",
        "The north trail is four miles long. The south trail is twice as long.",
        "Distances again. The south trail is eight miles long. Both start at the inn.",
        "The south trail is eight miles long.",
    ),
    (
        4,
        "Making tea",
        "Steps: 1. Boil fresh water. 2. Warm the pot. 3. Add the leaves. 4. Wait four minutes.",
        "In full: First boil fresh water and warm the pot. Then add the leaves and wait four "
        "minutes. Serve at once.",
        "First boil fresh water and warm the pot. Then add the leaves and wait four minutes.",
    ),
    (
        4,
        "Museum report",
        "Visitors: 900 in May, 1200 in June. Cause: the new map room. Plan: longer hours.",
        "Summary: Visitors rose from 900 in May to 1200 in June. The new map room was the cause, "
        "and longer hours are planned.",
        "Visitors rose from 900 in May to 1200 in June. The new map room was the cause, and "
        "longer hours are planned.",
    ),
]


def draw(folder: Path) -> None:
    rows = []
    for number, (level, title, clue, text, masked) in enumerate(DOCUMENTS, 1):
        name = f"sample_{number:02d}"
        if number % 2:
            pages = [drawing.page(title, [clue, text], masked)]
        else:
            pages = [drawing.page(title, [clue]), drawing.page(f"{title}, page 2", [text], masked)]
        paths = [f"images/{name}_{at}.png" for at in range(1, len(pages) + 1)]
        for page, path in zip(pages, paths, strict=True):
            drawing.save(page.crop((0, 0, page.width, 400)), folder / path)
        rows.append(
            {
                "sample_id": name,
                "doc_id": name,
                "context_img_paths": paths,
                "file_name": paths[-1],
                "answer": masked,
                "level": level,
            }
        )
    drawing.save_rows(rows, folder / "MMTR.jsonl")
