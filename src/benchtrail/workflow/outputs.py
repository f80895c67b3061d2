"""Snakemake deletes a job's outputs before the job. If it then fails, they come back."""

from pathlib import Path

from benchtrail.core import files, records
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import AnyJob


def set_aside(planned: list[AnyJob]) -> None:
    for output, aside in _places(planned):
        if output.is_file():
            files.link_or_copy(output, aside)


def put_back(planned: list[AnyJob]) -> None:
    for output, aside in _places(planned):
        if aside.exists() and not output.exists():
            files.copy(aside, output)


def _places(planned: list[AnyJob]) -> list[tuple[Path, Path]]:
    return [
        (job.workspace / path, job.project.run.folder / f"aside-{records.digest(path)[:16]}")
        for job in planned
        for path in job.outputs
        if job.step is not dag.PAGE  # it may show what is now to be withheld
    ]
