"""Scores a second of `benchtrail.load_benchmark`, in one process.

It scores written replies of about 1,000 characters to the drawn samples. With FOLDER, a workspace
that `published.py --keep` left, and REPLIES, the folder that it was given, it scores real ones too.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import benchtrail

REASONING = "Looking at the upper left, I count 12 of them, and 3 more are partly hidden. " * 13
TASKS = {"mmmu": "validation", "mathvista": "testmini", "math-vision": "test", "blink": "val"}


def show(name: str, replies: str, benchmark, pairs: list) -> None:
    benchmark.score(*pairs[0])  # which imports what the scorer needs
    began = time.process_time()
    for sample, text in pairs:
        benchmark.score(sample, text)
    speed = len(pairs) / (time.process_time() - began)
    length = sum(len(text) for _, text in pairs) / len(pairs)
    print(f"| {name} | {replies} | {len(pairs):,} | {length:,.0f} | {speed:,.0f} |")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
parser.add_argument("replies", type=Path, nargs="?", metavar="REPLIES")
given = parser.parse_args()
warnings.simplefilter("ignore")
print("| Benchmark | Replies | Count | Mean length | Scores a CPU second |\n|---|---|--:|--:|--:|")
for name in ("nmr", "zerobench", "mmtr", "armbench"):
    loaded = benchtrail.load_benchmark(name, "sample")
    samples = (loaded.samples * 2000)[:2000]
    # Each differs, so that no cache can help.
    pairs = [(s, f"Try {at}. {REASONING}\nAnswer: {s.reference}") for at, s in enumerate(samples)]
    show(name, "written", loaded, pairs)
for name, task in TASKS.items() if given.replies else ():
    loaded = benchtrail.load_benchmark(name, given.folder / "releases" / name, tasks=task)
    by_id = {sample.id: sample for sample in loaded.samples}
    files = sorted((given.replies / name / "replies").iterdir())
    rows = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    show(name, "real", loaded, [(by_id[str(row["sample_id"])], row["response"]) for row in rows])
