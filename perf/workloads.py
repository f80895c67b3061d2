"""Draws the data that is measured on: workloads.py NAME FOLDER [ARGUMENT]."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from benchtrail.benchmarks.drawing import save_rows
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.core.hashing import hash_file

rng = np.random.default_rng(0)


def photo(width: int, height: int, kind: str, grain: int = 3, quality: int = 80) -> bytes:
    coarse = rng.integers(0, 256, (height // grain, width // grain, 3), dtype=np.uint8)
    smoothing = Image.Resampling.BICUBIC if kind == "jpeg" else Image.Resampling.NEAREST
    image = Image.fromarray(coarse).resize((width, height), smoothing)
    image.save(saved := io.BytesIO(), kind, quality=quality, compress_level=1)
    return saved.getvalue()


def distinct(jpeg: bytes, number: int) -> bytes:
    """The same picture with a comment of its own, so that every file has its own hash."""
    return jpeg[:2] + b"\xff\xfe\x00\x0a%08d" % number + jpeg[2:]


def a(folder: Path, count: str) -> None:
    """Distinct JPEGs of 1024×768 and about 305 KB, with a table for each harness."""
    (folder / "images").mkdir(parents=True)
    pictures, ours, theirs = [photo(1024, 768, "jpeg", 4, 82) for _ in range(20)], [], []
    for number in range(int(count)):
        (path := folder / f"images/{number}.jpg").write_bytes(
            distinct(pictures[number % 20], number)
        )
        row = {"options": ["42", "7"], "answer": "A"}
        ours.append(
            row | {"id": number, "question": "What is shown?", "image": f"images/{number}.jpg"}
        )
        theirs.append(row | {"question": "What is shown? <image 1>", "image_1": str(path)})
    save_rows(ours, folder / "questions.jsonl")
    save_rows(theirs, folder / "evalscope.jsonl")


def b(folder: Path) -> None:
    """ZeroBench's shape: 100 questions and 108 images up to 5559×4070, in one row group."""
    sizes = [(5559, 4070)] * 12 + [(3000, 2200)] * 48 + [(1024, 768)] * 48
    images = [photo(*size, "jpeg" if at % 3 else "png", 4) for at, size in enumerate(sizes)]
    groups = [images[at::100] for at in range(100)]
    _zerobench(folder, "zerobench", {str(at): group for at, group in enumerate(groups)})


def cards(folder: Path) -> None:
    """All four benchmarks at their cards' sizes: the sample rows again and again, each with
    a 1024×768 image of its own."""
    pictures = [photo(1024, 768, "jpeg", 12) for _ in range(20)]
    numbers = iter(range(10**6))

    def image(path: Path) -> None:
        number = next(numbers)
        path.write_bytes(distinct(pictures[number % 20], number))

    def rows(path: Path, count: int) -> list[tuple[int, dict]]:
        drawn = [json.loads(line) for line in path.read_text().splitlines()]
        return [(at, dict(drawn[at % len(drawn)])) for at in range(count)]

    for kind in ("nmr", "mmtr", "armbench"):
        benchmark_type(kind)(kind, None).draw_sample(folder / kind)
    manifest = {}
    for task, count in benchmark_type("nmr").tasks.items():
        for at, row in (made := rows(path := folder / "nmr" / task / "test.jsonl", count)):
            image(file := path.parent / f"images/{at}.png")
            row |= {
                "sample_id": str(at),
                "image": f"images/{at}.png",
                "image_sha256": hash_file(file),
            }
        save_rows([row for _, row in made], path)
        manifest[task] = {
            "annotations": f"{task}/test.jsonl",
            "sha256": hash_file(path),
            "samples": count,
        }
    (folder / "nmr/manifest.json").write_text(json.dumps({"tasks": manifest}))
    for at, row in (made := rows(path := folder / "mmtr/MMTR.jsonl", 2771)):
        row |= {
            "sample_id": at,
            "context_img_paths": [f"{at}_{n}.jpg" for n in range(1 + (at % 5 == 0))],
        }
        for name in row["context_img_paths"]:
            image(folder / "mmtr" / name)
    save_rows([row for _, row in made], path)
    for task, count in benchmark_type("armbench").tasks.items():
        for at, row in (made := rows(path := folder / f"armbench/annotations/{task}.jsonl", count)):
            image(folder / f"armbench/resources/{task}/{at}.jpg")
            row |= {"idx": at, "images": [f"{at}.jpg"]}
        save_rows([row for _, row in made], path)
    for task, count in benchmark_type("zerobench").tasks.items():
        ids = [str(at) if count == 100 else f"{at % 100}_{at}" for at in range(count)]
        images = {
            name: [distinct(pictures[at % 100 % 20], at % 100)] for at, name in enumerate(ids)
        }
        _zerobench(folder / "zerobench", task, images)


def _zerobench(folder: Path, split: str, images: dict[str, list[bytes]]) -> None:
    rows = [
        {
            "question_id": name,
            "question_text": f"What is shown in question {name}?",
            "question_images_decoded": [{"bytes": image, "path": "x.png"} for image in own],
            "question_answer": "1",
            "question_images": [f"images/{name}.png"],
            "image_attribution": "Noise",
        }
        for name, own in images.items()
    ]
    (folder / "data").mkdir(parents=True, exist_ok=True)
    pl.DataFrame(rows).write_parquet(
        folder / f"data/{split}-00000-of-00001.parquet", compression="snappy"
    )


{"a": a, "b": b, "cards": cards}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
