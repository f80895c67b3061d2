"""Scores real models' published replies through the whole workflow, beside the published figures.

FOLDER has `published.csv` and, for each benchmark, `questions.jsonl` and `replies/<model>.jsonl`.
The releases are rebuilt in the Hub's layout with a blank image, and a server on loopback replays
what the authors' LLM extracted.
"""

import argparse
import csv
import io
import json
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
from measure import SNAKEMAKE, measure, workspace
from PIL import Image
from pyarrow import parquet

from benchtrail.benchmarks.reading import visible
from benchtrail.benchmarks.reading.words import REFUSAL

TASKS = {"mmmu": "validation", "mathvista": "testmini", "math-vision": "test", "blink": "val"}
BENCHMARKS = ("mmmu", "mmmu-pro", "mathvista", "math-vision", "blink")
Image.new("RGB", (8, 8)).save(BLANK := io.BytesIO(), "png")
IMAGE = {"bytes": BLANK.getvalue()}


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]


def release(name: str, rows: list[dict]) -> Iterator[tuple[str, dict]]:
    """Each row with its file. Where the source has no question, the id stands for it."""
    by_answer = sorted(rows, key=lambda row: str(row["answer"]))
    last = {row.get("sub_task"): row["answer"] for row in by_answer}  # tells BLINK's option count
    for row in rows:
        if name == "mmmu":
            own = {key: str(row[key]) for key in ("id", "answer", "question_type")}
            options = str(list(row.get("index2ans", {}).values()))
            own |= {"question": row["id"], "options": options, "image_1": IMAGE}
            yield f"{row['subject']}/validation-00000-of-00001.parquet", own
        elif name == "mmmu-pro":
            yield "standard (10 options)/test-00000-of-00001.parquet", row | {"image_1": IMAGE}
            own = {key: row[key] for key in ("id", "options", "answer", "subject")}
            yield "vision/test-00000-of-00001.parquet", own | {"image": IMAGE}
        elif name == "blink":
            own = {"question": row["idx"], "prompt": row["idx"], "image_1": IMAGE}
            own["choices"] = ["ww", "xx", "yy", "zz"][: "ABCD".index(last[row["sub_task"]][1]) + 1]
            yield f"{row['sub_task']}/val-00000-of-00001.parquet", row | own
        else:
            yield f"data/{TASKS[name]}-00000-of-00001.parquet", row | {"decoded_image": IMAGE}


class Extractor(BaseHTTPRequestHandler):
    """The request's `model` is the one whose stored extractions it replays."""

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        fenced = dict(
            re.findall(r"(?s)<(\w+)-\w{24}>\n(.*?)\n</\1-\w{24}>", body["messages"][0]["content"])
        )
        said = stored.get((body["model"], fenced["question"], fenced["response"]), "NO ANSWER")
        choice = {"message": {"content": f"Answer: {said}"}, "finish_reason": "stop"}
        reply = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_: object) -> None:
        pass


def configure(folder: Path, root: Path, url: str) -> dict:
    """A benchmark for each file of replies, and where an LLM extracted, a twin with one."""
    config: dict = {"benchmarks": {}, "models": {}, "judges": {}}
    for name in BENCHMARKS:
        rows, tables = lines(folder / name / "questions.jsonl"), defaultdict(list)
        for file, row in release(name, rows):
            tables[root / "releases" / name / file].append(row)
        for path, held in tables.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            parquet.write_table(pa.Table.from_pylist(held), path)
        asked = {
            row.get("pid") or row.get("idx"): row.get("question") or row.get("idx") for row in rows
        }
        for path in sorted((folder / name / "replies").iterdir()):
            cell = f"{name}--{path.stem.replace('.', '_')}"
            task = TASKS.get(name) or ("vision" if "vision" in path.stem else "standard10")
            benchmark = {"type": name, "source": f"releases/{name}", "tasks": [task]}
            twins = {cell: benchmark}
            if name in ("mathvista", "blink"):
                twins[f"{cell}--llm"] = benchmark | {"extractor": cell}
                config["judges"][cell] = {"model": cell, "base_url": url}
                for reply in lines(path):
                    question = asked[reply["sample_id"]].replace("\r\n", "\n").strip()
                    stored[cell, question, visible(reply["response"])] = reply["official_extracted"]
            config["benchmarks"] |= twins
            config["models"][cell] = {"predictions": {f"{id_}/{task}": str(path) for id_ in twins}}
    return config


def report(folder: Path, root: Path) -> None:
    with (root / "results/summary.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["slice"] == "all"]
    figures = {(row["benchmark"], row["metric"]): f"{float(row['value']):.2f}" for row in rows}
    titles = ["Published", "Authors' rule", "With guessing", "Tolerant", "Same verdict %"]
    print("| Benchmark | Model |", " | ".join([*titles, "Empty or refusing, yet right"]), "|")
    print("|---|---|" + "--:|" * 6)
    with (folder / "published.csv").open() as file:
        published = [row for row in csv.DictReader(file) if row["benchmark"] in BENCHMARKS]
    for row in published:
        name, model = row["benchmark"], row["model"]
        cell = f"{name}--{model.replace('.', '_')}"
        theirs = f"{cell}--llm" if (f"{cell}--llm", "accuracy") in figures else cell
        scores = {s["sample_id"]: s for s in lines(root / f"results/scores/{theirs}/{cell}.jsonl")}
        replies = lines(folder / name / "replies" / f"{model}.jsonl")
        pairs = [(r, scores[str(r["sample_id"])]) for r in replies if not r.get("official_random")]
        same = sum(reply["official_score"] == ours["score"] for reply, ours in pairs) / len(pairs)
        right = [(reply["response"], ours) for reply, ours in pairs if ours["score"]]
        hollow = sum(
            not ours["metrics"]["tolerant_accuracy"]
            and (not text.strip() or bool(REFUSAL.search(text)))
            for text, ours in right
        )
        found = [
            *(name, model, row["published"] or "–", figures[theirs, "accuracy"]),
            figures.get((cell, "accuracy_with_guessing"), "–"),
            *(figures[cell, "tolerant_accuracy"], f"{100 * same:.2f}", f"{hollow} of {len(right)}"),
        ]
        print(f"| {' | '.join(found)} |")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve())
parser.add_argument("--keep", type=Path, help="a folder for the workspace, which then stays")
given, stored = parser.parse_args(), dict[tuple[str, str, str], str]()
server = ThreadingHTTPServer(("127.0.0.1", 0), Extractor)
threading.Thread(target=server.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as scratch:
    root = workspace(given.keep or Path(scratch, "workspace"), {})
    config = configure(given.folder, root, f"http://127.0.0.1:{server.server_port}/v1")
    (root / "config/config.yaml").write_text(json.dumps(config))
    measure(SNAKEMAKE, root)
    report(given.folder, root)
