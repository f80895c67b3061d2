"""The commands that write replies, samples and sheets: export and label."""

import time
from argparse import Namespace
from itertools import islice

from benchtrail.benchmarks.sheets import write
from benchtrail.cli import output, results
from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError, counted, warn
from benchtrail.provenance import dag
from benchtrail.results.cell import Cell
from benchtrail.results.leaderboard import check_name
from benchtrail.views.exports import every_eval_ever, hub, predictions, sheets


def export(given: Namespace) -> int:
    if given.format and (given.task or given.samples or given.errata):
        raise BenchtrailError("--format writes whole cells. Drop --task, --samples and --errata.")
    if given.samples:
        return _samples(given)
    if given.format:
        return _for_others(given)
    if given.errata:
        return _errata(given)
    if not given.model:
        raise BenchtrailError("Give BENCHMARK and MODEL for a cell's replies, or --samples FILE.")
    return _replies(given)


def _chosen(given: Namespace) -> list[Cell]:
    leaderboard = (
        results.opened(given, results.withholds) if given.format else results.opened(given)
    )
    if given.model:
        return [leaderboard.cell(given.benchmark, given.model)]
    if given.benchmark and not leaderboard.board(given.benchmark).cells:
        raise BenchtrailError(f"{given.benchmark} has no samples of its own. Name a benchmark.")
    cells = (cell for cell in leaderboard.cells if cell.is_whole)
    return [cell for cell in cells if given.benchmark in (None, cell.benchmark)]


def _for_others(given: Namespace) -> int:
    """Nothing is uploaded."""
    made: dict[str, bytes] = {}
    for cell in _chosen(given):
        if given.format == "eee":
            who = given.organization, given.developer
            made |= every_eval_ever.files(cell, *who, int(time.time()))
        elif own := hub.files(cell):
            if cell.trail.settings(dag.DOWNLOAD).source != "hub":
                warn(
                    f"{cell.benchmark}/{cell.model} ran on a folder. Upload its result only if "
                    "that folder is the Hub's data set."
                )
            made |= {f"{cell.model}/" * (not given.model) + name: c for name, c in own.items()}
        else:
            warn(
                f"{cell.benchmark}/{cell.model} is left out: its data is no data set of the Hub's."
            )
    if given.format == "eee" and any(
        name.split("/")[2] == every_eval_ever.UNKNOWN for name in made
    ):
        warn("Every Eval Ever wants each model's developer. Give --developer.")
    if not made:
        raise BenchtrailError("There is nothing to export. Run a benchmark with `source: hub`.")
    folder = given.output or given.workspace / "exports" / given.format
    if not given.output:  # samples may be gated, so `git add -A` must not take them
        files.write(folder.parent / ".gitignore", b"*\n")
    for name, content in made.items():
        files.write(folder / name, content)
        output.say(f"Wrote {folder / name}")
    return 0


def _samples(given: Namespace) -> int:
    from benchtrail.views import frames  # late, since Polars is slow to load

    if (suffix := given.samples.suffix.lower()) not in (".parquet", ".csv"):
        raise BenchtrailError(f"Give {given.samples.name} the ending .parquet or .csv.")
    if not (cells := [cell for cell in _chosen(given) if not cell.trail.control]):
        raise BenchtrailError(f"{given.benchmark} has no samples of its own. Name a benchmark.")
    table = frames.Results(cells).samples
    if given.task:
        check_name("task", given.task, set(table["task"]))
        table = table.filter(task=given.task)
    with files.replacing(given.samples) as file:
        if suffix == ".csv":
            frames.write_csv(table, file)
        else:
            table.write_parquet(file)
    output.say(f"Wrote {counted(len(table), 'row')} to {given.samples}")
    return 0


def _errata(given: Namespace) -> int:
    known = {name: b.cells for name, b in results.opened(given).boards.items() if b.cells}
    name = given.benchmark or (min(known) if len(known) == 1 else "")
    check_name("benchmark", name, known)
    rows = list(sheets.draft(known[name], given.task))
    write(given.errata, sheets.DRAFT, rows)
    output.say(
        f"Wrote {counted(len(rows), 'likely label error')} to {given.errata}. Give a reason for "
        "each row that holds, and delete the others."
    )
    return 0


def _replies(given: Namespace) -> int:
    cell = results.opened(given).cell(given.benchmark, given.model)
    tasks = predictions.by_task(cell)
    if given.task:
        check_name("task", given.task, tasks)
        tasks = {given.task: tasks[given.task]}
    to_file = given.output and given.output.suffix and not given.output.is_dir()
    if to_file and given.output.suffix != ".jsonl":
        raise BenchtrailError("Replies are exported as JSON Lines. Give a .jsonl file or a folder.")
    if to_file and len(tasks) > 1:
        raise BenchtrailError(f"A file holds one task. Add --task with one of: {', '.join(tasks)}.")
    if len(tasks) == 1 and not given.output:
        output.emit(tasks.popitem()[1])
    folder = given.output or given.workspace / "predictions" / cell.model
    for task, content in tasks.items():
        path = folder if to_file else folder / f"{cell.benchmark}-{task}.jsonl"
        if not given.output and path.exists() and path.read_bytes() != content:
            raise BenchtrailError(f"{path} exists and differs. Remove it, or choose --output.")
        files.write(path, content)
        output.say(f"{cell.benchmark}/{task}: {path}")
    return 0


def label(given: Namespace) -> int:
    cell = results.opened(given).cell(given.benchmark, given.model)
    if not (rows := list(islice(sheets.to_label(cell, given.task), given.n))):
        raise BenchtrailError("No reply is left to grade. Give -n a number, or another model.")
    write(given.output, sheets.TO_LABEL, rows)
    output.say(
        f"Wrote {counted(len(rows), 'reply', 'replies')} to {given.output}, drawn at random.",
        "Write yes or no under `right`, from the top and without skipping a row. Then name the "
        f"file under `labels` of {cell.benchmark}, and run the workflow.",
    )
    return 0
