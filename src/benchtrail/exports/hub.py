"""A cell as the `.eval_results` file of a model's repository on the Hugging Face Hub."""

from benchtrail import __version__
from benchtrail.config import yaml_file
from benchtrail.provenance import dag
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL, FigureId


def files(cell: Cell) -> dict[str, bytes]:
    """Nothing unless it ran on a data set of the Hub's. The format has no place for a metric's
    name, an interval or a protocol, so they go into the notes."""
    if cell.is_sample or not (repo := cell.settings(dag.DOWNLOAD).repo or cell.kind.repo):
        return {}
    commit, entries = cell.facts(dag.DOWNLOAD).commit, []
    for task in cell.tasks:
        figure = cell.figures[FigureId(task, ALL, cell.kind.headline)]
        notes = (
            f"{cell.kind.headline}, 95% interval {figure.interval()}, n = {figure.n}; "
            f"data: {cell.data(task)}; protocol: {cell.protocol(task)}; "
            f"benchtrail {__version__}, receipt {cell.digest}"
        )
        dataset = {"id": repo, "task_id": task} | ({"revision": commit} if commit else {})
        entries.append({"dataset": dataset, "value": round(figure.value, 4), "notes": notes})
    return {f".eval_results/{cell.benchmark}.yaml": yaml_file.encode(entries)}
