"""A two-call agent, and calls of the tool `python`, in benchtrail and in Inspect."""

import argparse
import shutil
import statistics
from pathlib import Path

from measure import HERE, SNAKEMAKE, Cost, install, measure, mock, peer, served, workload, workspace

SLOTS, DELAY_MS, CALLS = 64, 500, 25


def run(client: str, solver: str, data: Path, url: str) -> Cost:
    shutil.rmtree(folder := given.folder / "run", ignore_errors=True)
    slots = SLOTS if solver == "agent" else 1
    if client == "benchtrail":
        own = {"type": "custom", "source": str(data), "file": "questions.jsonl", "scorer": "choice"}
        how = {"python": f"{HERE}/two_calls.py:solve"} if solver == "agent" else {"tools": "python"}
        model = {"model": "mock", "base_url": url, "concurrency": slots, **how}
        config = {"benchmarks": {"a": own}, "models": {"mock": model}}
        return measure(SNAKEMAKE, workspace(folder, config))
    folder.mkdir()
    shutil.copy(HERE / "inspect_task.py", folder)
    options = ["--model", "openai-api/mock/mock", "--display", "plain"]
    command = [peer(given.folder, client), "eval", "inspect_task.py", *options]
    env = {"MOCK_BASE_URL": url, "MOCK_API_KEY": "x", "WORKLOAD": str(data), "SOLVER": solver}
    return measure([*command, "--max-connections", str(slots)], folder, **env)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve())
parser.add_argument("--samples", type=int, default=1000)
parser.add_argument("--only", nargs="+", default=["benchtrail", "inspect"])
given = parser.parse_args()
install(given.folder / "benchtrail")
many, one = (workload("a", given.folder / f"a{count}", count) for count in (given.samples, 1))

print("| Client | Agent: asking / limit | Wall s | CPU s | `python`: first ms | Later ms |")
print("|---|--:|--:|--:|--:|--:|")
with mock() as address:
    for client in given.only:
        cost = run(client, "agent", many, f"{address}/{DELAY_MS}/v1")
        seen = served(address)
        assert seen["requests"] >= 2 * given.samples, f"{client} sent {seen['requests']} requests"
        limit = seen["requests"] * DELAY_MS / 1000 / SLOTS
        run(client, "python", one, f"{address}/python/{CALLS}")
        first, *later = (1000 * gap for gap in served(address)["gaps"][:CALLS])
        agent = f"{seen['span'] / limit:.2f} | {cost.wall:.1f} | {cost.cpu:.1f}"
        print(f"| {client} | {agent} | {first:.0f} | {statistics.median(later):.0f} |", flush=True)
