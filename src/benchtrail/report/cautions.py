"""What the free checks and the labels say against a number, from the receipts alone."""

from collections.abc import Iterator

from benchtrail.benchmarks.derived import AGREEMENT, CALIBRATED, JUDGED
from benchtrail.errors import counted, some
from benchtrail.provenance import dag
from benchtrail.provenance.facts import Baseline
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL, FigureId

MODELS_NAMED = 6


def of_benchmark(cells: list[Cell], titled: bool = False) -> list[str]:
    """`titled` names models and tasks as the page does, and not by their ids."""
    cells = [cell for cell in cells if cell.steps]
    models = {cell: cell.label if titled else cell.model for cell in cells}
    titles = (
        (t, cell.kind.names.get(t, t.replace("_", " "))) for cell in cells for t in cell.tasks
    )
    tasks = dict(titles) if titled else {}
    found = [f"{models[cell]} {said}" for cell in cells for said in _of_cell(cell, tasks)]
    for task, baseline in baselines(cells).items():
        own = ((models[cell], cell.facts(dag.SCORE).baselines.get(task)) for cell in cells)
        if weak := [model for model, result in own if result and not result.is_beaten]:
            verb = "is" if len(weak) == 1 else "are"
            names, where = some(weak, MODELS_NAMED), tasks.get(task, task)
            found.append(
                f"{names} {verb} not shown to beat the baseline on {where}: {words(baseline)}."
            )
    return found


def baselines(cells: list[Cell]) -> dict[str, Baseline]:
    """By task. They follow from the data, so every model has the same."""
    facts = (cell.facts(dag.SCORE) for cell in cells if cell.steps)
    return {task: baseline for each in facts for task, baseline in each.baselines.items()}


def words(baseline: Baseline) -> str:
    answer = f", {baseline.answer}," if baseline.answer else ""
    reach = "" if baseline.high is None else f" ({baseline.low:.1f}–{baseline.high:.1f})"
    return f"always giving the commonest answer{answer} scores {baseline.value:.1f}{reach}"


def _of_cell(cell: Cell, tasks: dict[str, str]) -> Iterator[str]:
    facts = cell.facts(dag.SCORE)
    if pile := facts.pile:
        yield (
            f"piles its choices on one position: it chose {pile.label} in {pile.chosen:,} of "
            f"{pile.total:,} replies, and {pile.label} is right in {pile.right:,}."
        )
    for task, labels in facts.labels.items():
        where = tasks.get(task, task)
        if doubts := labels.doubts():
            yield f"has {counted(labels.used, 'label')} on {where}: {'; '.join(doubts)}."
        judged, calibrated, agreement = (
            cell.figures.get(FigureId(task, ALL, metric))
            for metric in (JUDGED, CALIBRATED, AGREEMENT)
        )
        judged = judged or cell.figures.get(FigureId(task, ALL, "accuracy"))
        if (
            judged
            and calibrated
            and agreement
            and not calibrated.low <= judged.value <= calibrated.high
        ):
            way = "leniently" if judged.value > calibrated.value else "harshly"
            yield (
                f"is judged {way} on {where}: the judge gives {judged.value:.1f}, and the labels "
                f"correct that to {calibrated.value:.1f} ({calibrated.interval()})."
            )
