"""Whole cold runs of benchtrail, evalscope, Inspect and the bare floor against one mock."""

import argparse
import json
import shutil
import sys
from pathlib import Path

from measure import HERE, SNAKEMAKE, Cost, install, measure, mock, peer, served, workload, workspace

# Name: workload, images or questions, the mock's delay in ms, and who runs it.
CASES = {
    "A-1000": ("a", 1000, 0, ["floor", "benchtrail", "evalscope", "inspect"]),
    "A-1000-500ms": ("a", 1000, 500, ["floor", "benchtrail", "evalscope", "inspect"]),
    "A-10000": ("a", 10_000, 0, ["floor", "benchtrail", "evalscope"]),
    "B": ("b", 100, 0, ["benchtrail", "evalscope", "inspect"]),
}


def run(client: str, kind: str, data: Path, url: str, folder: Path) -> Cost:
    if client == "floor":
        return measure([sys.executable, HERE / "floor.py", url, data], folder)
    if client == "benchtrail":
        own = {"type": "custom", "file": "questions.jsonl", "scorer": "choice"}
        own = own if kind == "a" else {"type": "zerobench", "tasks": ["zerobench"]}
        models = {"mock": {"model": "mock", "base_url": url, "concurrency": 64}}
        config = {"benchmarks": {kind: own | {"source": str(data)}}, "models": models}
        return measure(SNAKEMAKE, workspace(folder, config))
    if client == "inspect":
        folder.mkdir()
        shutil.copy(HERE / "inspect_task.py", folder)
        options = [
            "--model",
            "openai-api/mock/mock",
            "--max-connections",
            "64",
            "--display",
            "plain",
        ]
        env = {"MOCK_BASE_URL": url, "MOCK_API_KEY": "x", "WORKLOAD": str(data)}
        return measure(
            [peer(given.folder, client), "eval", "inspect_task.py", *options], folder, **env
        )
    name = "general_vmcq" if kind == "a" else "zerobench"
    source = {"local_path": str(data)} | ({"subset_list": ["evalscope"]} if kind == "a" else {})
    options = ["--model", "mock", "--api-url", url, "--api-key", "x", "--eval-type", "openai_api"]
    options += ["--datasets", name, "--dataset-args", json.dumps({name: source})]
    options += ["--eval-batch-size", "64", "--work-dir", "out", "--no-timestamp"]
    if kind == "b":  # it has no other way to score ZeroBench
        judge = {
            "models": [
                {"model_id": "judge", "api_url": url, "api_key": "x", "eval_type": "openai_api"}
            ]
        }
        options += ["--judge", json.dumps(judge)]
    caches = dict.fromkeys(
        ("HF_HOME", "MODELSCOPE_CACHE", "EVALSCOPE_CACHE"), str(folder / "cache")
    )
    return measure(
        [peer(given.folder, client), "eval", *options], folder, **caches, HF_HUB_OFFLINE="1"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for about 8 GB of data")
parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
parser.add_argument("--only", nargs="+", help="these clients only")
parser.add_argument("--passes", type=int, default=3, help="the one with the least CPU is shown")
given = parser.parse_args()
install(given.folder / "benchtrail")

print("| Case | Client | Wall s | CPU s | Peak MB | Slots busy |\n|---|---|--:|--:|--:|--:|")
with mock() as address:
    for case in given.cases:
        kind, count, delay, clients = CASES[case]
        data = workload(kind, given.folder / f"{kind}{count}", *[count] * (kind == "a"))
        found = {client: [] for client in clients if client in (given.only or clients)}
        for number in range(given.passes):
            for client, passes in found.items():
                if client == "inspect" and number:  # far behind, and slow to repeat
                    continue
                shutil.rmtree(given.folder / "run", ignore_errors=True)
                cost = run(client, kind, data, f"{address}/{delay}/v1", given.folder / "run")
                seen = served(address)
                assert seen["requests"] >= count, f"{client} sent only {seen['requests']} requests"
                passes.append((cost, seen["open"] / 64))
        for client, passes in found.items():
            cost, busy = min(passes, key=lambda one: one[0].cpu)
            print(case, client, *(f"{one.cpu:.1f}" for one, _ in passes), file=sys.stderr)
            figures = f"{cost.wall:.1f} | {cost.cpu:.1f} | {cost.peak_mb:.0f}"
            print(
                f"| {case} | {client} | {figures} | {f'{busy:.0%}' if delay else ''} |", flush=True
            )
