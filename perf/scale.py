"""Four benchmarks at their cards' sizes with 20 models: an idle run, the page, audit and diff."""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from measure import SNAKEMAKE, install, measure, megabytes_loaded, mock, workload, workspace

FOUR = ("nmr", "zerobench", "mmtr", "armbench")
GIT = ["git", "-c", "user.name=perf", "-c", "user.email=perf@example.invalid"]
# Counts the images that Snakemake's process opens.
WATCHED = """
import sys
from snakemake.cli import main
def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith((".jpg", ".jpeg", ".png")):
        print("image read", file=sys.stderr)
sys.addaudithook(watch)
main()
"""


def show(name: str, command: list) -> None:
    cost = measure(command, ws)
    print(f"| {name} | {cost.wall:.1f} | {cost.cpu:.1f} | {cost.peak_mb:.0f} |", flush=True)


def commit() -> None:
    for command in ([*GIT, "add", "-A"], [*GIT, "commit", "-qm", "Results"]):
        subprocess.run(command, cwd=ws, check=True, capture_output=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for about 6 GB of data")
folder = parser.parse_args().folder
install(folder / "benchtrail")
data = workload("cards", folder / "cards")
shutil.rmtree(ws := folder / "scale", ignore_errors=True)

print("| Measure | Wall s | CPU s | Peak MB |\n|---|--:|--:|--:|")
with mock() as address:
    model = {"base_url": f"{address}/0/varied", "concurrency": 64}
    config = {
        "benchmarks": {kind: {"source": str(data / kind)} for kind in FOUR},
        "models": {f"m{at}": model | {"model": f"m{at}"} for at in range(20)},
    }
    for name in ("mmtr", "armbench"):  # which needs no network
        config["benchmarks"][name]["wording"] = "ours"
    workspace(ws, config)
    show("First run, 109,680 requests", SNAKEMAKE)
    show("Page, with every thumbnail to make", SNAKEMAKE[:-1])
    commit()
    show("Nothing to do, page included", ["python", "-c", WATCHED, *SNAKEMAKE[1:-1]])
    images_read = ws.with_suffix(".log").read_text().count("image read")
    show("`audit`", ["benchtrail", "audit"])
    config["models"]["m0"]["params"] = {"temperature": 0.7}
    config["benchmarks"]["mmtr"]["limit"] = 2700
    (ws / "config/config.yaml").write_text(json.dumps(config))
    measure(SNAKEMAKE, ws)
    show("Page again", SNAKEMAKE[:-1])
    commit()
    show("`diff`, 23 of 80 cells moved", ["benchtrail", "diff", "HEAD~1", "HEAD"])
print(f"\nImages read with nothing to do: {images_read}")
for view in ("", "samples?b=mmtr"):
    print(f"Loaded for #/{view}: {megabytes_loaded(ws, view):.2f} MB")
