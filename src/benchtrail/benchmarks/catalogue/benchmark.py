"""What turns an entry into a benchmark."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, ClassVar, Self, cast

from pydantic import model_validator

from benchtrail.benchmarks import grading, wording
from benchtrail.benchmarks.base import Benchmark, Column, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.catalogue.computed import WithComputed
from benchtrail.benchmarks.catalogue.entry import Entry
from benchtrail.benchmarks.catalogue.rules import RULES
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule
from benchtrail.benchmarks.custom import cells, choices, load, prompt, references, score
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.custom.table import TableBenchmark
from benchtrail.benchmarks.metrics import TOLERANT, Metric
from benchtrail.benchmarks.reading import read_number
from benchtrail.config.schema import DATA, PROMPT, SCORER, ExtractedSettings, JudgedSettings
from benchtrail.config.templates import chosen, fields_in, named
from benchtrail.core.errors import suggest, warn
from benchtrail.core.records import Record
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Fault, Row
from benchtrail.inference.judging import Question

GUESSING = "accuracy_with_guessing"
# The keys of a user's entry that cannot change a step's result.
NO_BEARING = {
    DATA: {
        "title",
        "licence",
        "citation",
        "confirmed",
        "prompts",
        "rule",
        "headline",
        "departures",
        "judged",
    },
    SCORER: {"prompts"},
}


def of_entry(entry: Entry, is_ours: bool) -> type[Benchmark]:
    rule = RULES[entry.rule] if entry.rule else None
    guesses = rule and rule.guesses
    attributes = {
        "entry": entry,
        "Settings": JudgedEntrySettings if entry.judged else EntrySettings,
        "rule": rule,
        "has_authors_rule": rule is not None,
        "is_ours": is_ours,
        "tasks": {name: task.size for name, task in entry.tasks.items()},
        "averaged": tuple(entry.average or ()),
        "declared_metrics": {GUESSING: Metric("accuracy with guessing")} if guesses else {},
        "judged": (entry.headline, TOLERANT) if not rule or rule.needs_llm else (TOLERANT,),
        **entry.model_dump(
            include={"title", "repo", "licence", "citation", "headline", "mean_over"}
        ),
    }
    # ABCMeta would name its own module, and the entry would pass for a plug-in.
    return type("Entry", (CatalogueBenchmark,), attributes | {"__module__": __name__})


class EntrySettings(ExtractedSettings):
    all_images: Annotated[bool | None, PROMPT] = None  # by default, as the entry says


class JudgedEntrySettings(EntrySettings, JudgedSettings):
    @model_validator(mode="after")
    def _has_one_reader(self) -> Self:
        if self.judge and self.extractor:
            raise ValueError("a judge reads whole replies. Remove `extractor`.")
        return self


class CatalogueBenchmark(TableBenchmark):
    Settings = EntrySettings
    scorer_version = 2
    entry: ClassVar[Entry]
    rule: ClassVar[Rule | None]
    is_ours: ClassVar[bool]  # then the digest of the code covers the entry

    @property
    def drops_images(self) -> bool:
        chosen = self.settings.all_images
        return not (self.entry.all_images if chosen is None else chosen)

    def options(self, mark: str) -> Record:
        found = super().options(mark)
        found.pop("all_images", None)
        if mark == PROMPT and self.drops_images:
            found["all_images"] = False
        if not self.is_ours and mark in NO_BEARING:
            tasks = {"tasks": {"__all__": {"prompts"}}}
            left_out = dict.fromkeys(NO_BEARING[mark], True) | tasks
            found["entry"] = self.entry.model_dump(exclude_defaults=True, exclude=left_out)
        return found

    def table(self, task: str) -> CustomSettings:
        return self._tables[task]

    @cached_property
    def _tables(self) -> dict[str, CustomSettings]:
        return {task: self.entry.table(task) for task in self.tasks}

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        layouts = self.entry.tasks[task].files
        file = next(
            (name for name in layouts if release.find(name) or release.find(glob.escape(name))),
            None,
        )
        if file is None:
            raise Fault(
                f"{release.shown('')} has no {' or '.join(layouts)}, for the task {task}. Put the "
                "release there, or choose others with `tasks`."
            )
        table = self.entry.table(task, file)
        texts = [] if self.settings.prompt else self.entry.prompts_of(task)
        fields = set().union(*map(fields_in, texts))
        slices = set(self.entry.slices)
        if self.entry.computed:
            release = cast(Release, WithComputed(release, self.entry.computed))
        for sample in load.samples(release, table, self._used, partial(self._complete, task)):
            fields, slices = fields - sample.fields.keys(), slices - sample.slices.keys()
            yield sample
        for column in sorted(fields | {self.entry.slices[name].column for name in slices}):
            warn(f"{self.name}: no row of {file} has '{column}', which its entry names.")

    def has_questions(self) -> bool:
        return any(map(self.entry.has_question, self.settings.tasks or self.tasks))

    def _complete(self, task: str, row: Row, sample: Sample) -> None:
        sample.task = task
        for name, part in self.entry.slices.items():
            if part.column == "id":
                sample.slices[name] = part.label(sample.sample_id)
            elif isinstance(row.get(part.column), list):
                sample.slices[name] = sorted(
                    {*map(part.label, references.listed(row, part.column))}
                )
            elif row.has(part.column):
                sample.slices[name] = part.label(" ".join(cells.text(row, part.column).split()))
        if (over := self.entry.mean_over) and not isinstance(sample.slices.get(over), str):
            column = self.entry.slices[over].column
            raise row.fault(f"'{column}' must hold one label. {suggest(column, row.values)}")

    def templates(self) -> dict[str, str]:
        texts = dict.fromkeys(text for task in self.tasks for text in self.entry.prompts_of(task))
        return {f"prompt {at}" if at else "main": text for at, text in enumerate(texts)}

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        table = self.table(sample.task)
        role = "main"
        if not self.settings.prompt:
            texts = self.entry.prompts_of(sample.task)
            fitting = (t for t in texts if all(map(sample.fields.get, fields_in(t))))
            text = next(fitting, texts[-1])
            role = next(name for name in templates if templates[name] == text)
        # The authors' prompts carry their options, or the picture does.
        has_options = not self.settings.prompt and self.rule is not None
        made = prompt.build(
            sample, templates, role, table, f"the prompt of {self.name}", has_options
        )
        if self.drops_images:
            prompt.keep_mentioned_images(made)
        if self.settings.prompt:
            made.departures.append(
                f"edited prompt {wording.mark(chosen(self.settings.prompt, self.workspace))}"
            )
        elif self.is_ours and not prompt.is_one_field(templates[role]):
            made.departures.append("own prompt wording")
        return made

    def scoring_departures(self) -> list[str]:
        found = list(self.entry.departures)
        if self.rule and self.rule.guesses:
            found.append("unparsed choices count as wrong, where the authors guess")
        if self.rule and self.rule.needs_llm and not self.extractor:
            found.append("no extractor, so rules stand in for the authors' LLM")
        if self.entry.judged and not self.judge:
            found.append("no judge, so rules stand in for the authors' LLM")
        return found

    def judge_template(self) -> str:
        return named("judge", self.workspace)

    def question_for_judge(
        self, sample: Sample, reply: Reply, template: str
    ) -> Question[bool] | None:
        """With the options, since the reference is then a letter."""
        asked = {"question": "\n".join(filter(None, self.asks(sample)))}
        return grading.question(replace(sample, fields=asked), reply, template)

    @property
    def slices_show_answers(self) -> bool:
        return any(part.column == self.entry.columns.answer for part in self.entry.slices.values())

    def needs_extraction(self, sample: Sample, reply: Reply) -> bool:
        needs_llm = self.rule and self.rule.needs_llm
        return bool(needs_llm and not reply.failed and needs_llm(_item(sample), reply.text))

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        tolerant = score.score(self.table(sample.task), sample, reply, judgement)
        if self.rule is None:
            tolerant.metrics[TOLERANT] = tolerant.score
            if self.judge:
                tolerant.score = bool(judgement.verdict)
            return tolerant
        item = _item(sample)
        text = reply.text
        if self.rule.score_extraction and self.needs_extraction(sample, reply):
            stand_in = _stand_in(item, tolerant) if text else ""
            said = judgement.extraction if self.extractor else stand_in
            result = Score(0, None) if said is None else self.rule.score_extraction(item, said)
        else:
            result = self.rule.score(item, text)
        result.metrics[TOLERANT] = tolerant.score
        result.rule = tolerant.rule if tolerant.is_read else None
        result.span = tolerant.span
        if self.rule.guesses:
            is_guess = item.options and result.extracted is None and not reply.failed
            result.metrics[GUESSING] = 1 / len(item.options) if is_guess else result.score
        return result

    def reference(self, sample: Sample, written: str, place: str) -> str:
        """The authors' rule must accept a reply that gives this very answer."""
        corrected = replace(sample, answer=super().reference(sample, written, place))
        item = _item(corrected)
        for answer in item.references if self.rule else ():
            replies = (form % answer for form in ("%s", "(%s)", "Answer: %s", "\\boxed{%s}"))
            said = Judgement(extraction=answer)
            if not any(self.score(corrected, Reply(text), said).score == 1 for text in replies):
                raise Fault(
                    f"{place}: by the authors' rule, no reply could match {answer!r}. Write it in "
                    f"the form of the release's answer, {sample.answer!r}."
                )
        return corrected.answer

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        """The first of the entry's slices is shown, unless it has too many labels for a table."""
        name = f"{task} " if len(cls.tasks) > 1 else ""
        shown = [s for s in slices if s.startswith(f"{next(iter(cls.entry.slices), '')}=")]
        parts = shown if len(shown) <= 6 and not name else []
        return [
            *(Column(part.partition("=")[2], task, cls.headline, part) for part in parts),
            Column(name + cls.headline, task, cls.headline, ranks=True),
            *([Column(f"{name}tolerant", task, TOLERANT)] if cls.rule or cls.entry.judged else []),
        ]


def _stand_in(item: Item, tolerant: Score) -> str | None:
    """What the tolerant rules read, as an LLM would give it: a number without its unit."""
    if not tolerant.is_read or tolerant.extracted is None:
        return None
    number = None if item.options else read_number(Reply(f"Answer: {tolerant.extracted}"))
    return f"{number.value:f}" if number else tolerant.extracted


def _item(sample: Sample) -> Item:
    return Item(references.each(sample.answer), choices.options_of(sample), sample.fields)
