"""Where things lie in a workspace. Paths are relative to its root, the working directory."""

import os
from pathlib import Path

CONFIG = "config/config.yaml"
PROMPT_TEMPLATES = "config/prompts"
SOURCES_LOCK = "config/sources.lock"

DVC_LOCK = "dvc.lock"
IMAGES = "results/images"
RECEIPTS = "results/receipts"
SUMMARY = "results/summary.csv"
METRICS = "results/metrics.json"
LEADERBOARD = "results/leaderboard.md"
COSTS = "results/costs.csv"
PAGE = "results/report/index.html"
HASH_LIST = "benchtrail.sha256"
DVC_FOLDERS = [
    f"results/{name}"
    for name in ("data", "images", "samples", "prompts", "responses", "judgements", "scores")
]

STATE = ".benchtrail"


def data(benchmark: str) -> str:
    return f"results/data/{benchmark}"


def hash_list(benchmark: str) -> str:
    return f"{data(benchmark)}/{HASH_LIST}"


def uncopied(benchmark: str) -> str:
    return f"{data(benchmark)}.uncopied"


def predictions(benchmark: str, model: str, task: str) -> str:
    return f"{data(benchmark)}.predictions/{model}/{task}"


def samples(benchmark: str) -> str:
    return f"results/samples/{benchmark}.jsonl"


def left_out(benchmark: str) -> str:
    return f"results/samples/{benchmark}.left-out"


def extracted_list(benchmark: str) -> str:
    return f"{IMAGES}/{benchmark}.sha256"


def prompts(benchmark: str) -> str:
    return f"results/prompts/{benchmark}.jsonl"


def responses(benchmark: str, model: str) -> str:
    return f"results/responses/{benchmark}/{model}.jsonl"


def judgements(benchmark: str, model: str) -> str:
    return f"results/judgements/{benchmark}/{model}.jsonl"


def scores(benchmark: str, model: str) -> str:
    return f"results/scores/{benchmark}/{model}.jsonl"


def receipt(job: str) -> str:
    # The page is kept by neither Git nor DVC, so neither is its receipt.
    return f"{STATE}/page.json" if job == "page" else f"{RECEIPTS}/{job}.json"


def origin() -> Path:
    """This workspace or, inside `dvc exp run --temp`, the one that it was copied from."""
    parts = Path.cwd().parts
    for at in range(len(parts)):
        if parts[at : at + 3] == (".dvc", "tmp", "exps"):
            return Path(*parts[:at])
    return Path()


def user_path(written: str) -> Path:
    """A path from the config. A temporary DVC experiment has no copy of untracked files."""
    path = Path(written).expanduser()
    if not path.exists() and "\\" in written:
        path = Path(written.replace("\\", "/"))
    return path if path.exists() else origin() / path


def journal() -> Path:
    chosen = os.environ.get("BENCHTRAIL_JOURNAL")
    return Path(chosen).expanduser() if chosen else origin() / STATE / "journal"


def starter() -> Path:
    """The workflow's files as shipped: inside the wheel, or at the root of a source checkout."""
    package = Path(__file__).parent
    return package / "starter" if (package / "starter").is_dir() else package.parents[1]
