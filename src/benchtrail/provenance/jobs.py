"""The jobs that a config asks for: each step, for each benchmark and model that it varies by."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from benchtrail.benchmarks import controls
from benchtrail.benchmarks.base import Benchmark
from benchtrail.core import records
from benchtrail.data.release import Sample
from benchtrail.project import Project
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.dag import AnyStep, S, Step
from benchtrail.provenance.receipts import Receipt


class Job(Generic[S]):
    def __init__(
        self,
        project: Project,
        step: Step[S, Any],
        benchmark: str,
        model: str,
        needs: dict[str, list["AnyJob"]],
    ) -> None:
        self.project, self.workspace, self.step = project, project.workspace, step
        self.benchmark, self.model, self.name = benchmark, model, step.job_name(benchmark, model)
        self.base, self.control = controls.split(benchmark)
        self.settings = step.settings.from_config(project, self.base, model)
        if self.control:
            self.settings = self.settings.for_control(self.control)
        self.needs = [job for jobs in needs.values() for job in jobs]
        self.inputs = {
            name: [path for job in jobs for path in job.outputs] for name, jobs in needs.items()
        }
        self.side_inputs = [] if self.control else step.side_inputs(project, benchmark, model)
        self.outputs: list[str] = step.files(benchmark, model)

    @property
    def kind(self) -> Benchmark:
        return self.project.benchmark(self.base, self.model)

    @property
    def reads(self) -> list[str]:
        return [*(path for paths in self.inputs.values() for path in paths), *self.side_inputs]

    @property
    def output(self) -> Path:
        """Its main file."""
        return self.workspace / self.outputs[0]

    @cached_property
    def upstream(self) -> list["AnyJob"]:
        return list(dict.fromkeys(job for need in self.needs for job in (*need.upstream, need)))

    def is_ready(self, planned: set[str]) -> bool:
        """Whether the run has made its inputs. After a failure, old ones may still lie there."""
        return all(self.project.run.is_done(j.name) for j in self.upstream if j.name in planned)

    def read(self, name: str, line_type: type[records.S]) -> Iterator[records.S]:
        """The lines of the input of that name."""
        for path in self.inputs[name]:
            yield from records.read(self.workspace / path, line_type)

    def samples(self) -> Iterable[Sample]:
        """Those that its prompts are made of."""
        return self.control.samples(self.kind, self.read("samples", Sample))

    def receipt(self) -> Receipt | None:
        """That of its last run."""
        return receipts.read(self.workspace, self.name)


AnyJob = Job[Any]


class Jobs:
    """Builds each job when first asked for it. `all` gives them in an order that can be run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._built: dict[str, AnyJob] = {}

    def get(self, step: str | AnyStep, benchmark: str = "", model: str = "") -> AnyJob:
        step = dag.STEPS[step] if isinstance(step, str) else step
        if (name := step.job_name(benchmark, model)) not in self._built:
            benchmark = step.benchmark_of(benchmark)
            model = model if step.varies_by("model") else ""
            needs = {
                input_name: self._feeding(earlier, benchmark, model)
                for input_name, earlier in step.inputs.items()
            }
            self._built[name] = Job(self.project, step, benchmark, model, needs)
        return self._built[name]

    def of(self, step: AnyStep) -> list[AnyJob]:
        return [job for job in self.all if job.step is step]

    @cached_property
    def all(self) -> list[AnyJob]:
        self.get(dag.PAGE)
        for benchmark in self.project.benchmarks:  # even one that no model runs
            self.get(dag.RENDER, benchmark)
        return list(self._built.values())

    def _feeding(self, step: AnyStep, benchmark: str, model: str) -> list[AnyJob]:
        gathers = step.varies_by("benchmark") and not benchmark
        cells = self.project.cells if gathers else [(benchmark, model)]
        return [self.get(step, *cell) for cell in cells if step.applies(self.project, cell[0])]
