"""What the page's first view holds: figures, and nothing about single samples."""

from benchtrail.explain.compare import finite
from benchtrail.records import Record
from benchtrail.report.cells import Cell
from benchtrail.report.ranking import Ranking
from benchtrail.report.sheet import ALL, AVERAGE, Which


def of_benchmark(name: str, ranking: Ranking) -> Record:
    first = ranking.cells[0]
    kind, sizes = first.kind, first.receipt("verify")["facts"]["tasks"]
    full_size = not first.is_sample and all(s["samples"] == s["card"] for s in sizes.values())
    tasks = sorted(ranking.primary, key=lambda task: task != AVERAGE)
    known = sorted({which for cell in ranking.cells for which in cell.figures})
    return {
        "id": name,
        "title": title(name, first),
        "sample": first.is_sample,
        "partial": any(s["samples"] != (s["card"] or s["in_release"]) for s in sizes.values()),
        "headline": kind.headline,
        "amounts": kind.amounts,
        "licence": kind.licence,
        "citation": kind.citation,
        "published": kind.published if full_size and kind.published else None,
        "unlike": bool(ranking.warnings),
        "tasks": [
            {
                "id": task,
                "metric": ranking.primary[task].metric,
                "data": ranking.having(ranking.primary[task])[0].data(task),
                "metrics": [w.metric for w in known if (w.task, w.slice) == (task, ALL)],
                "slices": _slices(ranking, known, task),
            }
            for task in tasks
        ],
        "cells": [_cell(cell, ranking) for cell in ranking.cells],
    }


def title(name: str, cell: Cell) -> str:
    is_usual = name == cell.receipt("score")["settings"]["type"]
    return cell.kind.title if is_usual and cell.kind.title else name


def _slices(ranking: Ranking, known: list[Which], task: str) -> list[str]:
    """In the order of the authors' table, then by name."""
    parts = (w.slice for w in (*ranking.columns, *known) if w.task == task and w.slice != ALL)
    return list(dict.fromkeys(parts))


def _cell(cell: Cell, ranking: Ranking) -> Record:
    figures: Record = {}
    for (task, part, metric), figure in cell.figures.items():
        numbers = [*map(finite, figure[:3]), *figure[3:]]
        figures.setdefault(task, {}).setdefault(part, {})[metric] = numbers
    return {
        "model": cell.model,
        "label": cell.label,
        "think": cell.think,
        "figures": figures,
        "departures": {task: cell.departures(task) for task in figures},
        "marks": {
            task: ranking.marks.get((which, cell.model)) for task, which in ranking.primary.items()
        },
        "cost": cell.spending().get("model", {}).get("cost"),
    }
