"""The page of 25, 50 and 100 models: how long it takes to build, and what its views load."""

import argparse
import json
import shutil
import time
from pathlib import Path

from measure import SNAKEMAKE, install, measure, megabytes_loaded, mock, workload, workspace

from benchtrail.core.workspace import Workspace
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.views.page import folder as page

SAMPLES = 300
VIEWS = ("", "leaderboard?b=quiz", "samples?b=quiz", "compare?b=quiz", "trace?b=quiz")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for data and results")
folder = parser.parse_args().folder
install(folder / "benchtrail")
data = workload("a", folder / f"a{SAMPLES}", SAMPLES)
shutil.rmtree(ws := folder / "page", ignore_errors=True)
workspace(ws, {})

print("| Models | Build, CPU s | Largest view, MB |\n|--:|--:|--:|")
with mock() as address:
    table = {"type": "custom", "source": str(data), "file": "questions.jsonl"}
    model = {"base_url": f"{address}/0/varied", "concurrency": 64}
    for count in (25, 50, 100):
        models = {f"m{at}": model | {"model": f"m{at}"} for at in range(count)}
        config = {"benchmarks": {"quiz": table}, "models": models}
        (ws / "config/config.yaml").write_text(json.dumps(config))
        measure(SNAKEMAKE[:-1], ws)
        start = time.process_time()
        page.build(Leaderboard(Snapshot(Workspace(ws))))  # with the thumbnails that are there
        seconds = time.process_time() - start
        largest = max(megabytes_loaded(ws, view) for view in VIEWS)
        print(f"| {count} | {seconds:.1f} | {largest:.2f} |", flush=True)
