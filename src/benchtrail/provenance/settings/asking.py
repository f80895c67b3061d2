"""The settings by which a model is asked."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Self

from msgspec.structs import replace

from benchtrail.benchmarks import controls
from benchtrail.benchmarks.controls import Control
from benchtrail.config import templates
from benchtrail.config.meaning import (
    BOOKKEEPING,
    Edit,
    Meaning,
    as_changed,
    as_text,
    by_presence,
    declared,
)
from benchtrail.config.schema import (
    MODEL,
    PROMPT,
    Role,
)
from benchtrail.core import records
from benchtrail.core.records import Record
from benchtrail.inference.answers import Answers
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.programs.program import Program
from benchtrail.inference.prompting import OwnPrompts, Shot
from benchtrail.inference.requests import RequestFactory, Target
from benchtrail.inference.solvers.base import Asker
from benchtrail.inference.solvers.choice import Means, NewSolver, choose
from benchtrail.inference.tools.toolset import Toolset
from benchtrail.project import Project
from benchtrail.provenance import programs
from benchtrail.provenance.settings.base import (
    Settings,
    target_of,
    without_weights,
)


def _by_part(edit: Edit) -> Iterator[str]:
    if edit.old and edit.new:
        yield from list(edit.inner(f"{edit.title} ")) or as_changed(edit)
    else:
        named = as_text((edit.old or edit.new).get("names") or (edit.old or edit.new)["entry"])
        yield f"{edit.title} {'added' if edit.new else 'removed'}: {named}"


def _by_count(edit: Edit) -> Iterator[str]:
    old, new = len(edit.old or ()), len(edit.new or ())
    yield f"the {edit.title} changed" if old == new else f"{edit.title} {old} → {new}"


class InferSettings(Settings):
    """It has either `predictions` or a `target`."""

    inline = "target"

    repeats: Annotated[int, Meaning(MODEL, is_try=False)]
    predictions: Annotated[dict[str, str] | None, Meaning(MODEL)] = None  # by task
    target: Annotated[Target | None, Meaning(MODEL, keys=declared(Target))] = None
    image_limits: Annotated[Record | None, Meaning(PROMPT)] = None
    on_failure: Annotated[str | None, Meaning(MODEL, is_try=False)] = None
    system: Annotated[str | None, Meaning(PROMPT, "system prompt", by_presence)] = None
    prompt: Annotated[str | None, Meaning(PROMPT, "own prompt", by_presence)] = None
    ask_again: Annotated[list[str], Meaning(MODEL)] = []
    suffix: Annotated[str | None, Meaning(PROMPT, "suffix", by_presence)] = None
    shots: Annotated[list[Shot], Meaning(PROMPT, "shots", _by_count)] = []
    tasks: Annotated[list[str] | None, BOOKKEEPING] = None  # unless it has all of the benchmark's
    form: Annotated[str | None, BOOKKEEPING] = None  # of the prompts, whose settings say more
    tools: Annotated[Toolset | None, Meaning(MODEL, words=_by_part, keys=declared(Toolset))] = None
    program: Annotated[Program | None, Meaning(MODEL, words=_by_part, keys=declared(Program))] = (
        None
    )

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, entry = project.benchmark(benchmark, model), project.config.models[model]
        tasks = project.tasks(benchmark, model)
        if entry.predictions is not None:
            named = {task: entry.predictions[f"{benchmark}/{task}"] for task in tasks}
            files = {task: records.path_digest("\n".join(paths)) for task, paths in named.items()}
            return cls(kind.settings.repeats, predictions=files)
        own, shots = entry.on(benchmark), project.shots(benchmark, model)
        program = programs.of_model(project, model)

        def text(key: str) -> str | None:
            written = getattr(own, key)
            if key == "suffix" and written and not templates.is_file(written, project.workspace):
                return written  # which may well be one word, such as /no_think
            return project.text(project.place(benchmark, model, key), written) if written else None

        return cls(
            kind.settings.repeats,
            target=target_of(project, entry, benchmark, kind.params(), kind.settings.params),
            image_limits=entry.image_limits.model_dump(exclude_defaults=True) or None,
            on_failure=None if entry.on_failure == "stop" else entry.on_failure,
            system=text("system"),
            prompt=text("prompt"),
            ask_again=sorted(own.ask_again or ()),
            suffix=text("suffix") or None,
            shots=list(shots.rows.values()) if shots else [],
            tasks=None if tasks == project.tasks(benchmark) else tasks,
            form=kind.form,
            tools=Toolset.from_config(own, programs.launcher(project, model)),
            program=program and replace(program, most_calls=own.rounds or program.most_calls),
        )

    @property
    def targets(self) -> dict[Role, Target]:
        return {Role.MODEL: self.target} if self.target else {}

    def earlier_form(self) -> Self:
        return replace(self, target=self.target and without_weights(self.target))

    def for_control(self, control: Control) -> Self:
        blind = [replace(shot, images=[]) for shot in self.shots]
        return replace(
            self, ask_again=[], shots=blind if control is controls.NO_IMAGE else self.shots
        )

    def select(self, prompts: Iterable[RenderedPrompt]) -> Iterator[RenderedPrompt]:
        """The cell's own, out of the benchmark's."""
        return (p.in_form(self.form) for p in prompts if not self.tasks or p.task in self.tasks)

    @property
    def programs(self) -> list[Program]:
        return [self.program] if self.program else self.tools.functions if self.tools else []

    def solvers(self, answers: Answers, means: Means) -> NewSolver:
        requests = RequestFactory(self.targets[Role.MODEL], self.image_limits)
        asker = Asker(requests, answers, self.own_prompts, bool(self.on_failure), self.ask_again)
        return choose(asker, self.program, self.tools, means)

    @property
    def own_prompts(self) -> OwnPrompts:
        return OwnPrompts(self.system, self.prompt, self.suffix, self.shots)
