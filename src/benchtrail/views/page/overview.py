"""What the page's first view holds: each task's numbers, and nothing about single samples."""

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.core.records import Record, finite
from benchtrail.provenance import dag
from benchtrail.results.board import Board
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.ranking import Ranking
from benchtrail.views.grid import Grid
from benchtrail.views.page import numbers


def of(leaderboard: Leaderboard, versions: dict[str, int]) -> Record:
    """`versions` counts those of each benchmark that its history has."""
    boards = leaderboard.boards.values()
    return {
        "benchmarks": [_board(board) | {"versions": versions[board.benchmark]} for board in boards],
        "columns": [_column(column.ranking) for column in Grid(leaderboard).columns],
        "absent": list(leaderboard.left_out.values()),
        "published": leaderboard.withholds,
    }


def _column(ranking: Ranking) -> Record:
    task, _, metric = ranking.number_id
    return {"b": ranking.benchmark, "id": task, "metric": metric, "marks": ranking.marks}


def _board(board: Board) -> Record:
    known, baselines, first = board.number_ids, board.baselines, board.entries[0]
    derivations = {each.name: each for entry in board.entries for each in entry.derivations}
    weights = [part.weight for part in first.parts(board.main.number_id)]
    return {
        "id": board.benchmark,
        "title": board.title,
        "sample": board.sample_data,
        "headline": first.headlines[0].metric,
        "metrics": {w.metric: _metric(board.ranking(w)) for w in known if w.slice == ALL},
        "derivations": {name: {"title": each.title} for name, each in derivations.items()},
        "remarked": sorted({name for own in _remarks(board) for name in own}),
        "unreported": board.reported.left_out,
        "cautions": board.cautions(titled=True),
        "parts": [
            _column(part) | {"title": part.title, "weight": weight}
            for part, weight in zip(board.parts, weights, strict=False)
        ],
        "tasks": [
            _column(ranking)
            | {
                "ranks": ranking.ranks,
                "unlike": ranking.unlike,
                "data": ranking.entries[0].data(task),
                "metrics": [w.metric for w in known if (w.task, w.slice) == (task, ALL)],
                "baseline": str(baselines[task]) if task in baselines else None,
                "slices": numbers.slices(board, task),
                "reported": _reported(board, ranking),
            }
            | _extent(board, ranking)
            for task, ranking in sorted(board.primary.items(), key=lambda pair: pair[0] != AVERAGE)
        ],
        "cells": list(map(_entry, board.entries)),
        **_about(board),
    }


def _reported(board: Board, ranking: Ranking) -> list[Record]:
    """Others' numbers on a task. Where a model ran here too, `ours` names our entry."""
    reported, task = board.reported, ranking.number_id.task
    shown = [ranking.number_id, *(column.number_id for column in board.columns)]
    shown = [w for w in (*shown, *reported.columns(shown)) if w.task == task]
    replications = reported.replications

    def value(number_id: NumberId, number: ReportedNumber) -> Record:
        ours = [
            {"model": each.cell.model, "metric": each.number_id.metric, "within": each.is_within}
            | {"low": finite(each.ours.low), "high": finite(each.ours.high)}
            for each in replications
            if each.reported is number
        ]
        place = {"slice": number_id.slice, "metric": number_id.metric}
        return place | {"value": number.value, "setting": number.setting, "ours": ours}

    return [
        {"model": line.model, "source": line.source}
        | {"values": [value(w, line.numbers[w]) for w in dict.fromkeys(shown) if w in line.numbers]}
        for line in reported.lines(shown)
    ]


def _remarks(board: Board) -> list[dict[str, str]]:
    return list(board.cells[0].remarks().values()) if board.cells else []


def _extent(board: Board, ranking: Ranking) -> Record:
    trail, task = ranking.entries[0].cells[0].trail, ranking.number_id.task
    return {"behind": trail.tasks_behind(task), "extent": trail.extent(task)} if board.cells else {}


def _about(board: Board) -> Record:
    """What the benchmark's type says of itself."""
    if not board.cells:
        return {"names": {}}
    trail = board.cells[0].trail
    kind, sizes = trail.kind, trail.facts(dag.VERIFY).tasks.values()
    is_full_size = not trail.is_sample and all(size.samples == size.card for size in sizes)
    published = kind.published if is_full_size and kind.published else None
    return {
        "names": kind.names,
        "licence": kind.licence,
        "citation": kind.citation,
        "published": published,
    }


def _metric(ranking: Ranking) -> Record:
    metric, source = ranking.metric, ranking.derivation and ranking.derivation.name
    return {
        "title": metric.title,
        "share": metric.scale == 100,
        "sign": metric.sign,
        "source": source,
    }


def _entry(entry: Entry) -> Record:
    whole = numbers.of_entry(entry, lambda number_id: number_id.slice == ALL)
    return {
        "model": entry.model,
        "label": entry.label,
        "think": entry.settings.think,
        "numbers": whole,
        "departures": {task: [each.words for each in entry.departures(task)] for task in whole},
        "added": {
            task: {
                name: own for name in parts[ALL] if (own := entry.added(NumberId(task, ALL, name)))
            }
            for task, parts in whole.items()
        },
        "cost": entry.cost,
        "point": entry.point and entry.point.model_dump(include={"sweep", "position", "axes"}),
    }
