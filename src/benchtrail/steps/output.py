"""What a step computes, and how it is saved."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic

from benchtrail.core import files, interrupts, records
from benchtrail.core.errors import warn
from benchtrail.provenance.dag import F
from benchtrail.provenance.facts import Facts
from benchtrail.provenance.jobs import AnyJob


@dataclass
class Output(Generic[records.S, F]):
    lines: Iterable[records.S]
    facts: Callable[[], F]  # asked after the lines, which need not fit in memory
    side_files: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # for a run, and not for an audit


@dataclass
class Done:
    facts: Facts = field(default_factory=Facts)
    side_files: list[str] = field(default_factory=list)


def save(job: AnyJob, output: Output[records.S, F]) -> Done:
    with files.replacing(job.output) as file:
        file.writelines(map(records.line, output.lines))
        interrupts.check(job.project.run)
    for path, content in output.side_files.items():
        files.write(job.workspace / path, content)
    for words in output.warnings:
        warn(words)
    return Done(output.facts(), list(output.side_files))
