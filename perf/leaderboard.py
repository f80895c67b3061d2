"""Workload C: 4 benchmarks, 3 models and 100 samples at one address, with long-tailed latency."""

import argparse
import heapq
import json
import shutil
import time
from pathlib import Path

from measure import HERE, SNAKEMAKE, install, measure, mock, peer, served, workload, workspace

SLOTS, SAMPLES = 32, 100
BENCHMARKS, MODELS = ["b0", "b1", "b2", "b3"], ["m0", "m1", "m2"]


def through_one_pool(delays: list[float]) -> float:
    """Seconds for these latencies, in this order, where no slot is ever idle."""
    ends = [0.0] * SLOTS
    for delay in delays:
        heapq.heapreplace(ends, ends[0] + delay)
    return max(ends)


def benchtrail(data: Path, url: str, folder: Path) -> None:
    table = {"type": "custom", "source": str(data), "file": "questions.jsonl", "scorer": "choice"}
    config = {
        "benchmarks": {b: table | {"prompt": b + ": {question}\n{options}"} for b in BENCHMARKS},
        "models": {m: {"model": m, "base_url": url, "concurrency": SLOTS} for m in MODELS},
    }
    measure(SNAKEMAKE, workspace(folder, config))


def inspect(data: Path, url: str, folder: Path) -> None:
    """One command for all tasks and models, which Inspect runs in parallel."""
    folder.mkdir()
    for name in BENCHMARKS:
        shutil.copy(HERE / "inspect_task.py", folder / f"{name}.py")
    options = ["--model", ",".join(f"openai-api/mock/{model}" for model in MODELS)]
    options += ["--max-connections", str(SLOTS), "--max-tasks", "12", "--display", "plain"]
    command = [peer(given.folder, "inspect"), "eval", *(f"{b}.py" for b in BENCHMARKS), *options]
    measure(command, folder, MOCK_BASE_URL=url, MOCK_API_KEY="x", WORKLOAD=str(data))


def evalscope(data: Path, url: str, folder: Path) -> None:
    """It takes one model a command. The four tables are subsets of one data set."""
    folder.mkdir()
    for name in BENCHMARKS:
        shutil.copy(data / "evalscope.jsonl", folder / f"{name}.jsonl")
    source = {"general_vmcq": {"local_path": str(folder), "subset_list": BENCHMARKS}}
    env = dict.fromkeys(("HF_HOME", "MODELSCOPE_CACHE", "EVALSCOPE_CACHE"), str(folder / "cache"))
    for model in MODELS:
        options = [
            "--model",
            model,
            "--api-url",
            url,
            "--api-key",
            "x",
            "--eval-type",
            "openai_api",
        ]
        options += ["--datasets", "general_vmcq", "--dataset-args", json.dumps(source)]
        options += ["--eval-batch-size", str(SLOTS), "--work-dir", model, "--no-timestamp"]
        measure(
            [peer(given.folder, "evalscope"), "eval", *options], folder, **env, HF_HUB_OFFLINE="1"
        )


CLIENTS = {client.__name__: client for client in (benchtrail, evalscope, inspect)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for data and peers")
parser.add_argument("--only", nargs="+", choices=CLIENTS, default=list(CLIENTS))
given = parser.parse_args()
install(given.folder / "benchtrail")
data = workload("a", given.folder / f"a{SAMPLES}", SAMPLES)

print(
    "| Client | First request to last reply, s | Ideal pool, s | Ratio | Most open | Whole run, s |"
)
print("|---|--:|--:|--:|--:|--:|")
with mock() as address:
    for name in given.only:
        shutil.rmtree(given.folder / "run", ignore_errors=True)
        start = time.monotonic()
        CLIENTS[name](data, f"{address}/tail/v1", given.folder / "run")
        wall, seen = time.monotonic() - start, served(address)
        assert seen["requests"] == len(BENCHMARKS) * len(MODELS) * SAMPLES, seen["requests"]
        span, ideal = seen["span"], through_one_pool(seen["delays"])
        figures = f"{span:.1f} | {ideal:.1f} | {span / ideal:.2f} | {seen['most']} | {wall:.1f}"
        print(f"| {name} | {figures} |", flush=True)
