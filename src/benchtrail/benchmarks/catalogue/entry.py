"""The keys of a catalogue entry. The string under each is its entry in config/README.md."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from benchtrail.benchmarks.catalogue.computed import Computed
from benchtrail.benchmarks.catalogue.rules import RULES
from benchtrail.benchmarks.custom.settings import Columns, CustomSettings, Scorer, TableSettings
from benchtrail.benchmarks.metrics import TOLERANT
from benchtrail.config.schema import Count, Names, Section, Text
from benchtrail.config.templates import fields_in
from benchtrail.core.errors import suggest


class Slice(Section):
    column: Text
    """The column that holds the label. A list in a cell puts the sample in several slices."""
    pattern: Text | None = None
    """A regular expression, whose first group is the label."""
    groups: dict[str, Names] = Field(default={})
    """Merges labels, as in `{Science: [Biology, Physics]}`."""

    @field_validator("pattern")
    @classmethod
    def _has_a_group(cls, pattern: str) -> str:
        try:
            if re.compile(pattern).groups:
                return pattern
        except re.error as error:
            raise ValueError(f"this is no regular expression: {error}.") from None
        raise ValueError("put the part that is the label in parentheses.")

    def label(self, cell: str) -> str:
        found = re.search(self.pattern, cell) if self.pattern else None
        label = (found and found[1]) or cell
        return next((group for group, held in self.groups.items() if label in held), label)


class Task(Section):
    files: Names
    """A pattern for each possible layout, of which the first that matches is read."""
    size: Count | None = None
    """The number of samples in the official release."""
    columns: Columns | None = None
    """In place of the entry's."""
    prompts: Names | None = None
    """In place of the entry's."""
    hub_id: Text | None = None
    """The `task_id` that `export --format hub` writes, where that is not the task's name."""


class Entry(TableSettings):
    title: Text
    """The leaderboard's heading. Other views use the benchmark's id."""
    repo: Text | None = None
    """Where `source: hub` finds the data."""
    licence: str = ""
    """The data's terms."""
    citation: str = ""
    """Whose data it is."""
    confirmed: Literal["replies", "layout", "no"] = "no"
    """What the entry has been checked against, for `benchtrail benchmarks`."""
    tasks: dict[Annotated[str, Field(pattern=r"^[\w-]{1,100}$")], Task] = Field(min_length=1)
    """The tasks, by name."""
    columns: Columns = Field(default=Columns())
    """As for `type: custom`."""
    prompts: Names = Field(default=["{question}"])
    """Templates. A row gets the first whose fields it fills."""
    all_images: bool = True
    """`false` sends only the images that the question or its options mention."""
    scorer: Scorer = "auto"
    """As for `type: custom`, but for `judge`. It gives the headline, or `tolerant_accuracy` beside
    a `rule` or a judge."""
    rule: Text | None = None
    """An authors' rule for the headline."""
    headline: Annotated[str, Field(pattern=r"^[a-z]\w*$")] = "accuracy"
    """The name of the headline's metric."""
    slices: dict[
        str, Annotated[Slice, BeforeValidator(lambda v: {"column": v} if isinstance(v, str) else v)]
    ] = Field(default={})
    """For each slice, a column's name or the keys below."""
    mean_over: Text | None = None
    """A slice whose labels weigh the same in a task's number."""
    average: Names | None = None
    """The tasks whose mean is the task `average`."""
    departures: list[Text] = Field(default=[])
    """Notes for `protocol`."""
    computed: dict[str, Computed] = Field(default={})
    """Columns for the rows that lack them. Each is a list of templates, of which the first that the
    row fills is used, or `{by: COLUMN, cases: {VALUE: TEMPLATE}}`. A template may hold `{letter of
    COLUMN}` for an index from 0, `{stem of COLUMN}` for a path, and `{precision of COLUMN}` for a
    number."""
    judged: bool = False
    """If true, the benchmark takes `judge`, whose verdict is then the headline."""

    @model_validator(mode="after")
    def _names_what_there_is(self) -> Self:
        named = [("rule", self.rule, list(RULES)), ("slice", self.mean_over, self.slices)]
        named += [("task", task, self.tasks) for task in self.average or ()]
        for what, name, known in named:
            if name and name not in known:
                raise ValueError(f"there is no {what} '{name}'. {suggest(name, known)}")
        if self.scorer == "judge":
            raise ValueError(
                "write `judged: true`. `scorer` is the rule that stands beside a judge."
            )
        if self.judged and self.rule:
            raise ValueError("either a `rule` or a judge gives the headline. Keep one.")
        if "average" in self.tasks:
            raise ValueError("`average` cannot be the name of a task. Rename it.")
        if self.rule and self.headline == TOLERANT:
            raise ValueError(f"{TOLERANT} stands beside the rule's score. Rename `headline`.")
        for task in (task for task in self.tasks if self.has_question(task)):
            if not all(map(fields_in, self.prompts_of(task))):
                raise ValueError(f"a prompt of {task} leaves the question out. Add {{question}}.")
        return self

    def has_question(self, task: str) -> bool:
        return (self.tasks[task].columns or self.columns).question is not False

    def table(self, task: str, file: str | None = None) -> CustomSettings:
        """The task as a custom benchmark, whose loader and scorers then serve."""
        shared = self.model_dump(include={*TableSettings.model_fields} - {"columns"})
        columns = self.tasks[task].columns or self.columns
        return CustomSettings.model_construct(**shared, columns=columns, file=file and [file])

    def prompts_of(self, task: str) -> list[str]:
        return self.tasks[task].prompts or self.prompts
