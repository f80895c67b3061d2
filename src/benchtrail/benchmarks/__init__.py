"""The benchmarks. Everything that one in another package needs is importable from here."""

from benchtrail.benchmarks.base import Benchmark, Choice, Column, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.metrics import Metric
from benchtrail.config.schema import BenchmarkSettings
from benchtrail.data.images.refs import Ref
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Fault, Row
from benchtrail.inference.judging import Question

__all__ = [
    "Benchmark",
    "BenchmarkSettings",
    "Choice",
    "Column",
    "Fault",
    "Judgement",
    "Metric",
    "Prompt",
    "Question",
    "Ref",
    "Release",
    "Reply",
    "Row",
    "Sample",
    "Score",
]
