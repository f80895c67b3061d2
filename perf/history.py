"""A workspace with 200 published versions: an idle run, and runs that look back through them."""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from dvc.repo import Repo
from measure import SNAKEMAKE, install, measure, mock, served, workload, workspace

from benchtrail.core.workspace import Workspace
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.provenance.staleness import stale_jobs
from benchtrail.workflow import in_process

COMMITS, MODELS, SAMPLES = 200, 20, 100
GIT = ["git", "-c", "user.name=perf", "-c", "user.email=perf@example.invalid"]


def call(where: Path, *command: object) -> None:
    subprocess.run([*map(str, command)], cwd=where, check=True, capture_output=True)


def configure(where: Path, seeds: dict[str, int]) -> None:
    table = {"type": "custom", "source": str(data), "file": "questions.jsonl"}
    models = {
        name: {"model": name, "base_url": url, "concurrency": 32, "params": {"seed": seed}}
        for name, seed in seeds.items()
    }
    config = {"benchmarks": {"quiz": table}, "models": models}
    (where / "config/config.yaml").write_text(json.dumps(config))


def publish(where: Path) -> None:
    """In this process, which spares each version some seconds of start-up."""
    jobs = Jobs(Project.load(workspace=Workspace(where)))
    planned = [job for job in stale_jobs(jobs) if job.step is not dag.PAGE]
    in_process.execute(jobs, planned)
    with Repo(str(where)) as repo:
        repo.commit(force=True)
        repo.push()
    call(where, *GIT, "add", "-A")
    call(where, *GIT, "commit", "-qm", "Results")


def timed(name: str, seeds: dict[str, int], has_history: bool = True) -> None:
    """In a new clone, whose journal is empty and whose DVC cache has only the last version."""
    shutil.rmtree(clone := folder / "clone", ignore_errors=True)
    call(folder, "git", "clone", origin.as_uri(), clone)
    call(clone, "dvc", "pull")
    measure(SNAKEMAKE, clone)
    if not has_history:
        shutil.rmtree(clone / ".git")
    configure(clone, seeds)
    cost = measure(SNAKEMAKE, clone)
    print(f"| {name} | {cost.wall:.1f} | {served(address)['requests']} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for data and clones")
folder = parser.parse_args().folder
install(folder / "benchtrail")
data = workload("a", folder / f"a{SAMPLES}", SAMPLES)
author, origin, remote = (folder / f"history-{name}" for name in ("author", "origin", "remote"))
for path in (author, origin, remote):
    shutil.rmtree(path, ignore_errors=True)

with mock() as address:
    url, seeds = f"{address}/0/varied", {f"m{at}": 0 for at in range(MODELS)}
    call(workspace(author, {}), "dvc", "remote", "add", "--default", "store", remote)
    configure(author, seeds)
    measure(SNAKEMAKE, author)
    for version in range(COMMITS):  # each asks one model anew
        configure(author, seeds := seeds | {f"m{version % MODELS}": version})
        publish(author)
    call(folder, "git", "clone", "--bare", author, origin)
    served(address)

    print("| Run | Wall s | Requests |\n|---|--:|--:|")
    timed("Nothing to do", seeds)
    seconds = measure(["benchtrail", "log"], folder / "clone").wall
    print(f"| `benchtrail log` | {seconds:.1f} | 0 |")
    for name, changed in (
        ("One model goes back to its first setting", {"m0": 0}),
        ("All 20 go back to their first", dict.fromkeys(seeds, 0)),
        ("One gets a setting that nobody has tried", {"m0": -1}),
    ):
        timed(name, seeds | changed)
        timed("The same without Git", seeds | changed, has_history=False)
