"""Names of files in a workspace, from its root. provenance/dag.py has each step's main files."""

from pathlib import Path

CONFIG = "config/config.yaml"
PROMPT_TEMPLATES = "config/prompts"
SOURCES_LOCK = "config/sources.lock"

RESULTS = "results"
IMAGES = "results/images"
RECEIPTS = "results/receipts"
SUMMARY = "results/summary.csv"
METRICS = "results/metrics.json"
LEADERBOARD = "results/leaderboard.md"
COSTS = "results/costs.csv"
MODELS = "results/models.csv"
PAGE = "results/report/index.html"
HASH_LIST = "benchtrail.sha256"
DVC_FOLDERS = [
    f"results/{name}"
    for name in ("data", "images", "samples", "prompts", "responses", "judgements", "scores")
]

WITHHELD = "withheld"  # a bundle's name for a folder that is not there, so that its copy serves
ONE_LINE = "benchtrail-run"  # the workspace of `benchtrail run`, unless it is told another

STATE = ".benchtrail"
JOURNAL = f"{STATE}/journal"


def data(benchmark: str) -> str:
    return f"results/data/{benchmark}"


def hash_list(benchmark: str) -> str:
    return f"{data(benchmark)}/{HASH_LIST}"


def uncopied(benchmark: str) -> str:
    return f"{data(benchmark)}.uncopied"


def predictions(benchmark: str, model: str, task: str) -> str:
    return f"{data(benchmark)}.predictions/{model}/{task}"


def questions_answered(benchmark: str, model: str, task: str) -> str:
    return f"{predictions(benchmark, model, task)}.questions"


def wording(benchmark: str) -> str:
    return f"results/prompts/{benchmark}.wording"


def left_out(benchmark: str) -> str:
    return f"results/samples/{benchmark}.left-out"


def graded(benchmark: str, model: str) -> str:
    return f"results/scores/{benchmark}/{model}.graded"


def extracted_list(benchmark: str) -> str:
    return f"{IMAGES}/{benchmark}.sha256"


def receipt(job: str) -> str:
    # The page is kept by neither Git nor DVC, so neither is its receipt.
    return f"{STATE}/page.json" if job == "page" else f"{RECEIPTS}/{job}.json"


def weights_owner(partition: str) -> str:
    """Names the weights that own the replies which were stored without any."""
    return f"{RECEIPTS}/weights/{partition}"


def setup_owner(partition: str) -> str:
    """The same for a command, its scripts, and tensors that `weights` does not name."""
    return f"{RECEIPTS}/setups/{partition}"


def checkpoint(benchmark: str, model: str) -> str:
    """Says which point of a sweep a retired cell was, once its score's receipt is gone."""
    return f"{RECEIPTS}/checkpoints/{benchmark}/{model}"


def starter() -> Path:
    """The workflow's files as shipped: inside the wheel, or at the root of a source checkout."""
    package = Path(__file__).parents[1]
    return package / "starter" if (package / "starter").is_dir() else package.parents[1]


def scripts() -> Path:
    return starter() / "scripts"


def is_clone(root: Path) -> bool:
    """Whether a workspace is benchtrail's own repository, whose rules are the originals."""
    return (root / "src/benchtrail/__init__.py").is_file()


def manual() -> Path:
    """Its first page, which links to the others."""
    return starter() / "README.md"
