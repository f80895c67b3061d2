"""The benchmarks. Everything that one in another package needs is importable from here."""

from benchtrail.benchmarks.base import Benchmark, Column, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.metrics import Metric
from benchtrail.config.schema import BenchmarkSettings
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Row

__all__ = [
    "Benchmark",
    "BenchmarkSettings",
    "Column",
    "Judgement",
    "Metric",
    "Prompt",
    "Release",
    "Reply",
    "Row",
    "Sample",
    "Score",
]
