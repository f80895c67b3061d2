"""The page of many models: how long it takes to build and to open, and what its views load."""

import argparse
import json
import shutil
import time
from pathlib import Path

from measure import SNAKEMAKE, install, measure, megabytes_loaded, mock, workload, workspace
from playwright.sync_api import sync_playwright

from benchtrail.core.workspace import Workspace
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.views.page import folder as page

VIEWS = ("", "leaderboard?b=quiz", "samples?b=quiz", "compare?b=quiz", "trace?b=quiz")


def seconds_to_open(ws: Path, view: str) -> float:
    """From the start of its navigation until it is drawn, in a new browser."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(f"{(ws / 'results/report/index.html').as_uri()}#/{view}")
        drawn = "() => document.querySelector('main').dataset.shown && performance.now()"
        return tab.wait_for_function(drawn).json_value() / 1000


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for data and results")
parser.add_argument("--models", type=int, nargs="+", default=[25, 50, 100])
parser.add_argument("--samples", type=int, default=300)
given = parser.parse_args()
folder = given.folder
install(folder / "benchtrail")
data = workload("a", folder / f"a{given.samples}", given.samples)
shutil.rmtree(ws := folder / "page", ignore_errors=True)
workspace(ws, {})

print("| Models | Build, CPU s | Largest view, MB | Slowest view, s |\n|--:|--:|--:|--:|")
with mock() as address:
    table = {"type": "custom", "source": str(data), "file": "questions.jsonl"}
    model = {"base_url": f"{address}/0/varied", "concurrency": 64}
    for count in given.models:
        models = {f"m{at}": model | {"model": f"m{at}"} for at in range(count)}
        config = {"benchmarks": {"quiz": table}, "models": models}
        (ws / "config/config.yaml").write_text(json.dumps(config))
        measure(SNAKEMAKE[:-1], ws)
        start = time.process_time()
        page.build(Leaderboard(Snapshot(Workspace(ws))))  # with the thumbnails that are there
        seconds = time.process_time() - start
        largest = max(megabytes_loaded(ws, view) for view in VIEWS)
        slowest = max(seconds_to_open(ws, view) for view in VIEWS)
        print(f"| {count} | {seconds:.1f} | {largest:.2f} | {slowest:.2f} |", flush=True)
