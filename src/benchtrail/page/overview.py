"""What the page's first view holds: each task's figures, and nothing about single samples."""

from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import AVERAGE, metric_of
from benchtrail.page import figures
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report import cautions, frames
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL
from benchtrail.report.ranking import Ranking, differences, spelt


def of_benchmark(ranking: Ranking) -> Record:
    kind, baselines = (first := ranking.cells[0]).kind, cautions.baselines(ranking.cells)
    known = sorted({w for cell in ranking.cells for w in cell.figures})
    metrics = {figure_id.metric: metric_of(kind, figure_id.metric) for figure_id in known}
    sizes = first.facts(dag.VERIFY).tasks.values() if first.steps else []
    is_full_size = not first.is_sample and all(size.samples == size.card for size in sizes)
    return {
        "id": first.benchmark,
        "title": ranking.title,
        "overall": not first.steps,
        "sample": first.is_sample,
        "partial": any(size.samples != (size.card or size.in_release) for size in sizes),
        "headline": kind.headline,
        "metrics": {
            name: {"title": metric.title, "share": metric.scale == 100, "sign": metric.sign}
            | {"source": derived.source_of(name, kind.headline)}
            for name, metric in metrics.items()
        },
        "names": kind.names,
        "licence": kind.licence,
        "citation": kind.citation,
        "published": kind.published if is_full_size and kind.published else None,
        "cautions": cautions.of_benchmark(ranking.cells, titled=True),
        "tasks": [
            {
                "id": task,
                "behind": first.tasks_behind(task),
                "metric": figure_id.metric,
                "data": ranking.having(figure_id)[0].data(task),
                "metrics": [w.metric for w in known if (w.task, w.slice) == (task, ALL)],
                "baseline": cautions.words(baselines[task]) if task in baselines else None,
                "slices": figures.slices(ranking, task),
                "unlike": differences(ranking.having(figure_id), task),
            }
            for task, figure_id in sorted(ranking.primary.items(), key=lambda p: p[0] != AVERAGE)
        ],
        "cells": [_cell(cell, ranking) for cell in ranking.cells],
    }


def sweeps(cells: list[Cell]) -> Record:
    """Each axis's values in order, and where each model stands on it."""
    written = frames.models(cells)
    typed, axes = frames.with_typed_axes(written), written.drop(frames.MODELS).columns
    return {
        "axes": {axis: typed[axis].drop_nulls().unique().sort().to_list() for axis in axes},
        "points": {
            row.pop("model"): row for row in typed.drop_nulls("sweep").drop("label").to_dicts()
        },
    }


def _cell(cell: Cell, ranking: Ranking) -> Record:
    whole, spent = figures.of_cell(cell, lambda w: w.slice == ALL), cell.spending().get("model")
    ranked = {task: w for task, w in ranking.primary.items() if w in cell.figures}
    return {
        "model": cell.model,
        "label": cell.label,
        "think": cell.think,
        "figures": whole,
        "departures": {task: cell.departures(task) for task in whole},
        "marks": {task: ranking.marks.get((w, cell.model)) for task, w in ranked.items()},
        "ranks": {task: spelt(ranking.ranks[w][cell.model]) for task, w in ranked.items()},
        "added": {
            task: {
                source: [
                    note for note in cell.notes(task, source) if note not in cell.departures(task)
                ]
                for metric in parts[ALL]
                if (source := derived.source_of(metric, cell.kind.headline))
            }
            for task, parts in whole.items()
        },
        "cost": spent and spent.cost,
    }
