"""Workload D: 30 checkpoints, 4 benchmarks and 20 samples with images, and instant replies.
It measures this checkout against a Git revision."""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

from measure import HERE, SNAKEMAKE, Cost, install, measure, mock, served, workload, workspace

CHECKPOINTS, BENCHMARKS, SAMPLES = 30, ["b0", "b1", "b2", "b3"], 20


def checked_out(revision: str, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", revision], cwd=HERE.parent)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def sweep(data: Path, url: str, folder: Path) -> Cost:
    table = {"type": "custom", "source": str(data), "file": "questions.jsonl", "scorer": "choice"}
    checkpoints = {"matrix": {"step": list(range(CHECKPOINTS))}, "model": "step-{step}"}
    config = {
        "benchmarks": {b: table | {"prompt": b + ": {question}\n{options}"} for b in BENCHMARKS},
        "models": {"ckpt": checkpoints | {"base_url": url, "concurrency": 64}},
    }
    shutil.rmtree(folder, ignore_errors=True)
    return measure(SNAKEMAKE, workspace(folder, config))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for data and installs")
parser.add_argument("--against", default="1e7c4de", metavar="REVISION", help="by default, 0.2.0")
parser.add_argument("--passes", type=int, default=3, help="the one with the least CPU is shown")
given = parser.parse_args()
data = workload("a", given.folder / f"a{SAMPLES}", SAMPLES)
homes = {"this checkout": given.folder / "benchtrail", given.against: given.folder / "earlier"}
install(homes["this checkout"])
install(homes[given.against], checked_out(given.against, given.folder / "earlier-source"))

found: dict[str, list[Cost]] = {name: [] for name in homes}
with mock() as address:
    for _ in range(given.passes):
        for name, home in homes.items():
            os.environ["PATH"] = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
            found[name].append(sweep(data, f"{address}/0/v1", given.folder / "run"))
            requests = served(address)["requests"]
            assert requests == CHECKPOINTS * len(BENCHMARKS) * SAMPLES, requests

print("| benchtrail | Wall s | CPU s | Peak MB |\n|---|--:|--:|--:|")
best = {name: min(passes, key=lambda cost: cost.cpu) for name, passes in found.items()}
for name, cost in best.items():
    print(f"| {name} | {cost.wall:.1f} | {cost.cpu:.1f} | {cost.peak_mb:.0f} |")
ratios = (f"{now / then:.2f}" for now, then in zip(*best.values(), strict=True))
print(f"| Ratio | {' | '.join(ratios)} |")
