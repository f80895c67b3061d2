"""What a benchmark is: a way to load, to prompt and to score."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from benchtrail.benchmarks.authors import AUTHORS, OURS, Authors, Repository
from benchtrail.benchmarks.metrics import JUDGED, TOOL_CALLS, Metric, amount
from benchtrail.benchmarks.wording import is_shipped
from benchtrail.config.schema import PANEL, PROMPT, BenchmarkSettings, ExtractedSettings, Role
from benchtrail.config.templates import fields_in, named
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace
from benchtrail.data.images.refs import Ref
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Fault
from benchtrail.inference.judging import Question

T = TypeVar("T")
AVERAGE = "average"  # the task that a benchmark's mean over its tasks is filed under
NO_TOOLS = "no tools"  # a departure, where the authors give some
LAST_LINE = "last line"  # stands in for an answer where no rule finds one


@dataclass
class Prompt:
    """One user turn: the template of that name, filled with `fields`, and the images."""

    template: str
    fields: dict[str, str]
    images: list[Ref]
    images_first: bool = True
    system: str | None = None
    tools: Record | None = None
    departures: list[str] = field(default_factory=list)
    interleave: bool = False  # each image stands where the text has <image 1> and so on


@dataclass
class Reply:
    text: str
    reasoning: str = ""
    truncated: bool = False
    tool_calls: int = 0
    failed: bool = False  # there is no reply, and the failure counts as wrong


@dataclass
class Judgement:
    verdict: bool | None = None
    similarity: float | None = None
    extraction: str | None = None  # what the extractor says that the reply answered


@dataclass(frozen=True)
class Reading(Generic[T]):
    """What a reply answers, the rule that found it, and its place, counted in code points."""

    value: T
    rule: str
    span: tuple[int, int]

    def shown_as(self, text: str) -> "Reading[str]":
        return Reading(text, self.rule, self.span)


@dataclass
class Score:
    """`extracted` is None where the reply holds no answer. `parts` are shown, not averaged.
    `rule` and `span` say how the tolerant reader found the answer, and where in the reply."""

    score: float
    extracted: str | None
    metrics: dict[str, float] = field(default_factory=dict)
    parts: Record = field(default_factory=dict)
    rule: str | None = None
    span: tuple[int, int] | None = None

    @classmethod
    def of(cls, score: float, reading: Reading[str] | None) -> Self:
        return cls(score, reading.value if reading else None).read_by(reading)

    def read_by(self, reading: Reading[Any] | None) -> Self:
        self.rule, self.span = (reading.rule, reading.span) if reading else (None, None)
        return self

    @property
    def is_read(self) -> bool:
        return self.rule is not None and (self.rule != LAST_LINE or self.score == 1)


class Choice(NamedTuple):
    """The positions that a sample offers, and the one that a reply chose."""

    labels: list[str]
    chosen: str | None


class Column(NamedTuple):
    """A column of the leaderboard. The first one that `ranks` and has values orders the models."""

    title: str
    task: str
    metric: str
    slice: str = "all"
    ranks: bool = False


class Benchmark(ABC):
    title: ClassVar[str] = ""
    tasks: ClassVar[dict[str, int | None]] = {"test": None}  # each with its size on the card
    Settings: ClassVar[type[BenchmarkSettings]] = BenchmarkSettings
    repo: ClassVar[str | None] = None
    licence: ClassVar[str] = ""
    citation: ClassVar[str] = ""
    authors_repository: ClassVar[Repository | None] = None  # needs the setting `wording`
    names: ClassVar[dict[str, str]] = {}  # what the page calls its tasks, slices and their labels
    published: ClassVar[Record] = {}  # the authors' own table: source, columns, rows

    scorer_version: ClassVar[int] = 1  # raise it with any change that can move a score
    sample_version: ClassVar[int] = 0  # of `draw_sample`; 0 where there is none
    headline: ClassVar[str] = "accuracy"
    declared_metrics: ClassVar[dict[str, Metric]] = {}  # any other is a share
    amounts: ClassVar[tuple[str, ...]] = ()  # a short way to declare errors and costs
    judged: ClassVar[tuple[str, ...]] = ("accuracy",)  # metrics that a judge or embedder can move
    averaged: ClassVar[bool | tuple[str, ...]] = False  # adds `average`, of all tasks or of these
    mean_over: ClassVar[str | None] = None  # a slice whose labels weigh the same in a task's score
    has_authors_rule: ClassVar[bool] = True  # else an extractor's answer counts in the headline
    passes: ClassVar[bool] = False  # adds pass@k and pass^k where there are repeats

    needed_fields: ClassVar[tuple[str, ...]] = ("question", "options")  # by any prompt

    workspace = Workspace()  # the project sets its own
    is_asked = True  # not if all of its replies are imported
    form: str | None = None  # where one model's settings give it other prompts; see forms.py

    def __init__(self, name: str, settings: Any) -> None:
        self.name, self.settings = name, settings
        self.forms: dict[str, Self] = {}

    @abstractmethod
    def load(self, release: Release, task: str) -> Iterable[Sample]: ...

    @abstractmethod
    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        """A pure function. A failed request is scored as an empty reply."""

    def options(self, mark: str) -> Record:
        """The type's own settings that bear on `mark`, as receipts store them."""
        found = self.settings.options(mark)
        if self.authors_repository:
            found.pop("wording", None)
        if self.authors and mark == PROMPT:  # by its files, wherever they are
            found["wording"] = self.authors.wording.files
        return found

    @cached_property
    def wording(self) -> str:
        """By default the authors', unless the prompts are of no consequence or are the user's."""
        if not (repository := self.authors_repository):
            return OURS
        if self.settings.wording:
            return self.settings.wording
        is_real = self.settings.source != "sample" and (self.is_asked or panel_of(self))
        is_edited = self.settings.prompt or any(map(self.has_edited, repository.replaces))
        return AUTHORS if is_real and not is_edited else OURS

    @property
    def drops_images(self) -> bool:
        """Whether a prompt leaves out the images that its question does not mention."""
        return False

    def has_edited(self, template: str) -> bool:
        """Whether the workspace's file of that name is no longer the one that we ship."""
        return not is_shipped(named(template, self.workspace))

    @cached_property
    def authors(self) -> Authors | None:
        if not self.authors_repository or self.wording == OURS:
            return None
        return Authors(self.authors_repository, self.wording, self.name, self.workspace)

    @property
    def authors_texts(self) -> dict[str, str]:
        return self.authors.wording.texts if self.authors else {}

    def templates(self) -> dict[str, str]:
        """The text of every template that `prompt` uses. `main` is what a user can replace."""
        return {"main": "{question}"}

    def has_questions(self) -> bool:
        """In words, which a user's own prompt must then place."""
        return any("question" in fields_in(text) for text in self.templates().values())

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        """`sample` comes without its answer."""
        return Prompt("main", sample.fields, sample.images)

    def params(self) -> Record:
        """The parameters that a model gets unless its entry says otherwise."""
        return {"temperature": 0}

    def authors_params(self) -> Record:
        """What `protocol` compares a model's parameters with."""
        return self.params()

    def departures(self, task: str, templates: dict[str, str]) -> list[str]:
        """How these prompts differ from the authors'."""
        return []

    def scoring_departures(self) -> list[str]:
        return []

    @property
    def judge(self) -> str | None:
        return getattr(self.settings, "judge", None)

    @property
    def extractor(self) -> str | None:
        """The judge that says what a reply answered, where no rule can."""
        return self.settings.extractor if isinstance(self.settings, ExtractedSettings) else None

    def needs_extraction(self, sample: Sample, reply: Reply) -> bool:
        """Whether the headline asks the extractor, even where the tolerant rules need not."""
        return False

    def asks(self, sample: Sample) -> tuple[str, str]:
        """The question and the options that an extractor is shown."""
        return sample.fields.get("question", ""), sample.fields.get("options", "")

    @property
    def embedder(self) -> str | None:
        """What compares `texts_to_compare`."""
        return None

    @property
    def tool_embedder(self) -> str | None:
        """What tools search with, where their context has an `embedder`."""
        return None

    @property
    def slices_show_answers(self) -> bool:
        return False

    def judge_template(self) -> str:
        return ""

    def judge_params(self) -> Record:
        return {"temperature": 0, "max_tokens": 4096}

    def question_for_judge(
        self, sample: Sample, reply: Reply, template: str
    ) -> Question[bool] | None:
        return None

    def texts_to_compare(self, sample: Sample, reply: Reply) -> list[str] | None:
        return None

    def choice(self, sample: Sample, reply: Reply, result: Score) -> Choice | None:
        """None unless the sample has options or candidates."""
        return None

    def rotations(self, sample: Sample) -> list[Sample]:
        """The sample with its options moved on by one place, then by two, and so on. Empty where
        they must stay as they are. Whether they may move must not depend on the answer."""
        return []

    def answers(self, sample: Sample) -> list[str]:
        """Each bare answer that is right, for the baseline."""
        return [str(sample.answer)]

    def reference(self, sample: Sample, written: str, place: str) -> str:
        """An erratum's answer as `Sample.answer` holds it. Raises a Fault that names `place`."""
        try:
            self.score(replace(sample, answer=written), Reply(written), Judgement())
        except Exception as error:  # another package's code
            raise Fault(
                f"{place}: the scorer cannot read {written!r} ({error}). Correct it."
            ) from None
        return written

    def run_tool(
        self, context: Record, name: str, arguments: Any, images: dict[str, Ref], new_image: str
    ) -> Record:
        raise BenchtrailError(f"{self.name} has no tools.")

    def draw_sample(self, folder: Path) -> None:
        raise BenchtrailError(f"{self.name} has no sample release. Give a folder as `source`.")

    @classmethod
    def title_of(cls, column: Column, departures: Collection[str]) -> str:
        """A column may deserve another name where any model's protocol has these departures."""
        return column.title

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        """The leaderboard's columns for a task. Those without values are left out."""
        name = f"{task} " if len(cls.tasks) > 1 else ""
        return [
            *(Column(name + part, task, cls.headline, part) for part in slices),
            Column(name + cls.headline, task, cls.headline, ranks=True),
        ]


def tasks_behind(kind: type[Benchmark], task: str) -> list[str]:
    if task != AVERAGE or not kind.averaged:
        return [task]
    return list(kind.tasks if kind.averaged is True else kind.averaged)


def has_average(kind: type[Benchmark], ran: Iterable[str]) -> bool:
    return bool(kind.averaged) and {*tasks_behind(kind, AVERAGE)} <= {*ran}


def ranking_metrics(kind: type[Benchmark], task: str) -> list[str]:
    return [column.metric for column in kind.columns(task, ()) if column.ranks]


def metrics_of(kind: type[Benchmark]) -> set[str]:
    """Those that a type makes known before anything is scored."""
    columns = (column for task in kind.tasks for column in kind.columns(task, ()) if column.title)
    named = (*kind.declared_metrics, *kind.amounts, *(column.metric for column in columns))
    return {kind.headline, *named, *({*kind.judged} - {*Benchmark.judged})}


def metric_of(kind: type[Benchmark], name: str) -> Metric:
    title = "judged accuracy" if name == JUDGED else name.replace("_", " ")
    is_amount = name in (*kind.amounts, TOOL_CALLS)
    return kind.declared_metrics.get(name) or (amount if is_amount else Metric)(title)


def panel_of(kind: Benchmark) -> dict[Role, str]:
    """What the config names for each role that reads the replies."""
    return {role: name for role in PANEL if (name := getattr(kind, role))}
