"""A cell is one model on one benchmark. Its receipts say what its numbers came from."""

from collections.abc import Collection
from functools import cached_property

from benchtrail import layout, records
from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.config.schema import Prices
from benchtrail.errors import BenchtrailError, suggest
from benchtrail.hashing import sha256
from benchtrail.inference.budget import cost
from benchtrail.provenance.jobs import job_name
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.records import Record
from benchtrail.report.sheet import AVERAGE, Figure, Sheet, Which

ROLES = ("model", "judge", "embedder")
BENCHMARK_STEPS = ("download", "verify", "render")
AUTHORS_PASSES = 5  # the k of a published pass@k


class Cell:
    def __init__(self, snapshot: Snapshot, benchmark: str, model: str, shown: Record) -> None:
        self.snapshot, self.benchmark, self.model = snapshot, benchmark, model
        self.label: str = shown.get("label", model)
        self.think: bool | None = shown.get("think")
        self._prices = shown.get("prices", {})

    def receipt(self, step: str) -> Record:
        name = job_name(step, self.benchmark, "" if step in BENCHMARK_STEPS else self.model)
        if (found := self.snapshot.receipt(name)) is None:
            raise BenchtrailError(
                f"{layout.receipt(name)} is missing in {self.snapshot.name}. "
                "Run the workflow, and commit results/receipts/."
            )
        return found

    @cached_property
    def steps(self) -> list[str]:
        judged = layout.judgements(self.benchmark, self.model) in self.receipt("score")["read"]
        return [*BENCHMARK_STEPS, "infer", *(["judge"] if judged else []), "score"]

    @property
    def is_sample(self) -> bool:
        return self.receipt("download")["settings"]["source"] == "sample"

    def leads(self, metric: str) -> bool:
        """Whether models are ranked by this metric."""
        tasks = self.kind.tasks
        return any(c.ranks and c.metric == metric for t in tasks for c in self.kind.columns(t, ()))

    def output(self, step: str) -> tuple[str, str]:
        """The path and the hash of the step's main file."""
        return next(iter(self.receipt(step)["wrote"].items()))

    def lines(self, step: str) -> list[Record]:
        return self.snapshot.lines(*self.output(step))

    @cached_property
    def kind(self) -> type[Benchmark]:
        return benchmark_type(self.receipt("score")["settings"]["type"])

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.kind, self.lines("score"))

    @cached_property
    def figures(self) -> dict[Which, Figure]:
        return self.sheet.figures()

    @cached_property
    def digest(self) -> str:
        return records.digest([self.receipt("score")["read"], self.receipt("score")["wrote"]])[:16]

    def data(self, task: str) -> str:
        download, sizes = self.receipt("download"), self.receipt("verify")["facts"]["tasks"]
        source = download["settings"]["source"]
        version = {
            "hub": download["facts"].get("commit"),
            "folder": self.output("download")[1][:12],
        }
        used, held, card = (
            sum(sizes[name][key] or 0 for name in self.tasks_behind(task))
            for key in ("samples", "in_release", "card")
        )
        marks = [f"limited to {used} of {held}"] if used < held else []
        if card and card != held and not self.is_sample:
            marks.append(f"{held} samples where the card has {card}")
        name = f"{source}@{version[source]}" if source in version else source
        return f"{name} ({'; '.join(marks)})" if marks else name

    def departures(self, task: str) -> list[str]:
        asking, found = self.receipt("infer")["settings"], []
        first = "infer" if "predictions" in asking else "render"  # our prompts may not have served
        for step in self.steps[self.steps.index(first) :]:
            noted = self.receipt(step)["facts"]["departures"]
            for name in self.tasks_behind(task):
                found += noted[name] if isinstance(noted, dict) else noted
        if asking["repeats"] not in ((1, AUTHORS_PASSES) if self.kind.passes else (1,)):
            found.append(f"repeats={asking['repeats']}")
        return list(dict.fromkeys(found))

    def protocol(self, task: str) -> str:
        return "; ".join(self.departures(task)) or "standard"

    def tasks_behind(self, task: str) -> list[str]:
        return list(self.kind.tasks) if task == AVERAGE and self.kind.averaged else [task]

    def spending(self) -> dict[str, Record]:
        """Tokens and, where prices are known, cost: for the model, the judge and the embedder."""
        judged = self.receipt("judge")["facts"] if "judge" in self.steps else {}
        found = {}
        for role, facts in {"model": self.receipt("infer")["facts"], **judged}.items():
            if role in ROLES and (usage := facts.get("usage")):
                priced = role in self._prices and not usage["unmetered"]
                paid = round(cost(usage, Prices(**self._prices[role])), 6) if priced else None
                found[role] = usage | {"cost": paid}
        return found


def cells_of(snapshot: Snapshot, report_settings: Record | None = None) -> list[Cell]:
    """The cells that the report covers."""
    if report_settings is None:
        if (receipt := snapshot.receipt("report")) is None:
            raise BenchtrailError(
                f"There are no results in {snapshot.name}. Run `dvc repro`, and commit what it "
                "writes."
            )
        report_settings = receipt["settings"]
    cells = report_settings["cells"].items()
    return [Cell(snapshot, name.split("/")[0], name.split("/")[1], shown) for name, shown in cells]


def outdated(cells: list[Cell]) -> str | None:
    """A warning if the summary is not what these cells' receipts lead to."""
    snapshot = cells[0].snapshot
    report = snapshot.receipt("report") or {}
    unaltered = sha256(snapshot.tracked(layout.SUMMARY) or b"") == report["wrote"][layout.SUMMARY]
    chain = [cell.receipt(step) for cell in cells for step in cell.steps]
    made = {path: sha for receipt in chain for path, sha in receipt["wrote"].items()}
    read = (item for receipt in (*chain, report) for item in receipt["read"].items())
    if unaltered and all(made.get(path) == sha for path, sha in read):
        return None
    return (
        f"In {snapshot.name}, {layout.SUMMARY} does not follow from the receipts. "
        "Run the workflow, or see `benchtrail audit`."
    )


def by_benchmark(cells: list[Cell]) -> dict[str, list[Cell]]:
    names = dict.fromkeys(cell.benchmark for cell in cells)
    return {name: [cell for cell in cells if cell.benchmark == name] for name in names}


def find(cells: list[Cell], benchmark: str, model: str) -> Cell:
    known = by_benchmark(cells)
    if model in known and benchmark not in known:
        raise BenchtrailError(f"The benchmark comes first: {model} {benchmark}.")
    check_name("benchmark", benchmark, known)
    models = {cell.model: cell for cell in known[benchmark]}
    check_name("model", model, models)
    return models[model]


def check_name(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise BenchtrailError(f"These results have no {what} '{name}'. {suggest(name, known)}")
