"""A cell as the `.eval_results` file of a model's repository on the Hugging Face Hub."""

from benchtrail import __version__
from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.catalogue.benchmark import CatalogueBenchmark
from benchtrail.config import yaml_file
from benchtrail.provenance import dag
from benchtrail.results.cell import Cell
from benchtrail.results.numbers import ALL, NumberId


def files(cell: Cell) -> dict[str, bytes]:
    """Nothing unless it ran on a data set of the Hub's. The format has no place for a metric's
    name, an interval or a protocol, so they go into the notes."""
    repo = cell.trail.settings(dag.DOWNLOAD).repo or cell.kind.repo
    if cell.trail.is_sample or not repo:
        return {}
    commit, entries = cell.trail.facts(dag.DOWNLOAD).commit, []
    for task in cell.trail.tasks:
        number_id = NumberId(task, ALL, cell.kind.headline)
        number = cell.numbers[number_id]
        notes = (
            f"{cell.kind.headline}, 95% interval {number.interval()}, n = {number.n}; "
            f"data: {cell.data(task)}; protocol: {cell.protocol(number_id)}; "
            f"benchtrail {__version__}, receipt {cell.digest}"
        )
        dataset = {"id": repo, "task_id": _task_id(cell.kind, task)} | (
            {"revision": commit} if commit else {}
        )
        entries.append({"dataset": dataset, "value": round(number.value, 4), "notes": notes})
    return {f".eval_results/{cell.benchmark}.yaml": yaml_file.encode(entries)}


def _task_id(kind: type[Benchmark], task: str) -> str:
    own = kind.entry.tasks.get(task) if issubclass(kind, CatalogueBenchmark) else None
    return (own and own.hub_id) or task
