"""What the page's first view holds: figures, and nothing about single samples."""

from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import metric_of
from benchtrail.explain.compare import finite
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report import cautions, frames
from benchtrail.report.cells import Cell
from benchtrail.report.ranking import Ranking, spelt
from benchtrail.report.scores import ALL, AVERAGE, FAULTS, FigureId


def of_benchmark(name: str, ranking: Ranking) -> Record:
    first = ranking.cells[0]
    kind, sizes = first.kind, first.facts(dag.VERIFY).tasks
    full_size = not first.is_sample and all(s.samples == s.card for s in sizes.values())
    tasks = sorted(ranking.primary, key=lambda task: task != AVERAGE)
    known = sorted({figure_id for cell in ranking.cells for figure_id in cell.figures})
    baselines = cautions.baselines(ranking.cells)
    metrics = {figure_id.metric: metric_of(kind, figure_id.metric) for figure_id in known}
    return {
        "id": name,
        "title": ranking.title,
        "sample": first.is_sample,
        "partial": any(s.samples != (s.card or s.in_release) for s in sizes.values()),
        "headline": kind.headline,
        "metrics": {
            name: {"title": metric.title, "share": metric.scale == 100, "sign": metric.sign}
            for name, metric in metrics.items()
        },
        "licence": kind.licence,
        "citation": kind.citation,
        "published": kind.published if full_size and kind.published else None,
        "cautions": cautions.of_benchmark(ranking.cells),
        "unlike": bool(ranking.warnings),
        "tasks": [
            {
                "id": task,
                "metric": ranking.primary[task].metric,
                "data": ranking.having(ranking.primary[task])[0].data(task),
                "metrics": [w.metric for w in known if (w.task, w.slice) == (task, ALL)],
                "baseline": cautions.words(baselines[task]) if task in baselines else None,
                "slices": _slices(ranking, known, task),
            }
            for task in tasks
        ],
        "cells": [_cell(cell, ranking) for cell in ranking.cells],
    }


def _slices(ranking: Ranking, known: list[FigureId], task: str) -> list[str]:
    """In the order of the authors' table, then by name."""
    parts = (w.slice for w in (*ranking.columns, *known) if w.task == task and w.slice != ALL)
    return list(dict.fromkeys(parts))


def _cell(cell: Cell, ranking: Ranking) -> Record:
    figures: Record = {}
    for row in frames.summary([cell]).iter_rows(named=True):
        numbers = [*(finite(row[k]) for k in frames.ESTIMATE), *(row[k] for k in ("n", *FAULTS))]
        figures.setdefault(row["task"], {}).setdefault(row["slice"], {})[row["metric"]] = numbers
    spent = cell.spending().get("model")
    return {
        "model": cell.model,
        "label": cell.label,
        "think": cell.think,
        "figures": figures,
        "departures": {task: cell.departures(task) for task in figures},
        "marks": {
            task: ranking.marks.get((figure_id, cell.model))
            for task, figure_id in ranking.primary.items()
        },
        "ranks": {
            task: spelt(ranking.ranks[figure_id][cell.model])
            for task, figure_id in ranking.primary.items()
            if figure_id in cell.figures
        },
        "protocols": {
            task: {
                metric: cell.protocol(task, source)
                for metric in figures[task][ALL]
                if (source := derived.source_of(metric, cell.kind.headline))
            }
            for task in figures
        },
        "cost": spent and spent.cost,
    }
