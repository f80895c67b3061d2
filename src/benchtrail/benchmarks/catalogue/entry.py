"""The keys of a catalogue entry. docs/catalogue.md explains each."""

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
    pattern: Text | None = None  # its first group is the label
    groups: dict[str, Names] = Field(default={})  # a label for several of the column's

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
    files: Names  # one pattern for each layout, of which the first that matches is read
    size: Count | None = None
    columns: Columns | None = None
    prompts: Names | None = None
    hub_id: Text | None = None  # its `task_id` on the Hub's board, where that is not its name


class Entry(TableSettings):
    title: Text
    repo: Text | None = None
    licence: str = ""
    citation: str = ""
    confirmed: Literal["replies", "layout", "no"] = "no"
    tasks: dict[Annotated[str, Field(pattern=r"^[\w-]{1,100}$")], Task] = Field(min_length=1)
    columns: Columns = Field(default=Columns())
    prompts: Names = Field(default=["{question}"])  # the first whose fields a row fills is used
    all_images: bool = True  # or only those that the question or its options mention
    scorer: Scorer = "auto"
    rule: Text | None = None
    headline: Annotated[str, Field(pattern=r"^[a-z]\w*$")] = "accuracy"
    slices: dict[
        str, Annotated[Slice, BeforeValidator(lambda v: {"column": v} if isinstance(v, str) else v)]
    ] = Field(default={})
    mean_over: Text | None = None  # a slice, whose labels then weigh the same
    average: Names | None = None  # tasks, whose mean is the task `average`
    departures: list[Text] = Field(default=[])
    computed: dict[str, Computed] = Field(default={})  # columns for the rows that lack them
    judged: bool = False  # the headline is a judge's verdict, where the config names a judge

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
