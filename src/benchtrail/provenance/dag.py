"""Every step, declared once. Its function is in the module of its name under steps/.

Staleness, `plan`, `audit` and `trace` go by these declarations. rules/ names the same files for
Snakemake, and a test holds the two together.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from benchtrail.benchmarks import controls
from benchtrail.benchmarks.base import panel_of
from benchtrail.core import layout
from benchtrail.inference.replies import Judged, Response
from benchtrail.project import Project
from benchtrail.provenance import facts, settings

S = TypeVar("S", bound=settings.Settings)
F = TypeVar("F", bound=facts.Facts)


@dataclass(frozen=True, eq=False)
class Step(Generic[S, F]):
    name: str
    title: str  # of what it makes
    settings: type[S]
    facts: type[F]
    inputs: dict[str, "Step[Any, Any]"]  # each stands for all of that step's outputs
    outputs: dict[str, str]
    # Files that an earlier step writes beside its outputs, for a benchmark and a model.
    side_inputs: Callable[[Project, str, str], list[str]] = field(default=lambda *_: [])
    applies: Callable[[Project, str], bool] = field(default=lambda *_: True)  # to a benchmark
    answers: type[Response | Judged] | None = None  # its lines, if they hold what endpoints said
    follows_from: str | None = None  # what `audit` makes it again from, if it can
    cites: bool = False  # it repeats what earlier receipts say
    serves_controls: bool = False  # a benchmark's controls use its job, and have none of their own

    def benchmark_of(self, benchmark: str) -> str:
        return controls.base(benchmark) if self.serves_controls else benchmark

    def varies_by(self, wildcard: str) -> bool:
        return f"{{{wildcard}}}" in next(iter(self.outputs.values()))

    def job_name(self, benchmark: str = "", model: str = "") -> str:
        given = {"benchmark": self.benchmark_of(benchmark), "model": model}
        return "/".join([self.name, *(v for name, v in given.items() if self.varies_by(name))])

    def files(self, benchmark: str = "", model: str = "") -> list[str]:
        benchmark = self.benchmark_of(benchmark)
        return [path.format(benchmark=benchmark, model=model) for path in self.outputs.values()]


def _is_judged(project: Project, benchmark: str) -> bool:
    return bool(panel_of(project.benchmarks[controls.base(benchmark)]))


def _left_out(project: Project, benchmark: str, model: str) -> list[str]:
    """A predictions file may hold the samples that the config leaves out."""
    chosen, entry = project.benchmarks[benchmark].settings, project.config.models[model]
    is_read = entry.predictions is not None and (chosen.limit or chosen.samples)
    return [layout.left_out(benchmark)] if is_read else []


def _left_out_for_sheets(project: Project, benchmark: str, model: str) -> list[str]:
    """So may errata and labels."""
    chosen = project.benchmarks[benchmark].settings
    has_sheets = chosen.common("errata") or chosen.common("labels")
    return [layout.left_out(benchmark)] if has_sheets and (chosen.limit or chosen.samples) else []


DOWNLOAD = Step(
    "download",
    "data set",
    settings.DownloadSettings,
    facts.DownloadFacts,
    inputs={},
    outputs={"listing": layout.hash_list("{benchmark}")},
    serves_controls=True,
)
VERIFY = Step(
    "verify",
    "samples",
    settings.VerifySettings,
    facts.VerifyFacts,
    inputs={"listing": DOWNLOAD},
    side_inputs=lambda project, benchmark, model: [layout.uncopied(benchmark)],
    outputs={"samples": "results/samples/{benchmark}.jsonl"},
    follows_from="the release",
    serves_controls=True,
)
RENDER = Step(
    "render",
    "prompts",
    settings.RenderSettings,
    facts.RenderFacts,
    inputs={"samples": VERIFY},
    outputs={"prompts": "results/prompts/{benchmark}.jsonl"},
    follows_from="the samples and the templates",
)
INFER = Step(
    "infer",
    "replies",
    settings.InferSettings,
    facts.InferFacts,
    inputs={"prompts": RENDER},
    side_inputs=_left_out,
    outputs={"responses": "results/responses/{benchmark}/{model}.jsonl"},
    answers=Response,
    follows_from="the prompts and the settings",
)
JUDGE = Step(
    "judge",
    "judgements",
    settings.JudgeSettings,
    facts.JudgeFacts,
    inputs={"samples": VERIFY, "responses": INFER},
    outputs={"judgements": "results/judgements/{benchmark}/{model}.jsonl"},
    applies=_is_judged,
    answers=Judged,
    follows_from="the judge's stored replies",
)
SCORE = Step(
    "score",
    "scores",
    settings.ScoreSettings,
    facts.ScoreFacts,
    inputs={"samples": VERIFY, "responses": INFER, "judgements": JUDGE},
    side_inputs=_left_out_for_sheets,
    outputs={"scores": "results/scores/{benchmark}/{model}.jsonl"},
    follows_from="the stored replies",
)
REPORT = Step(
    "report",
    "numbers",
    settings.ReportSettings,
    facts.Facts,
    inputs={"scores": SCORE},
    outputs={
        "summary": layout.SUMMARY,
        "metrics": layout.METRICS,
        "leaderboard": layout.LEADERBOARD,
        "costs": layout.COSTS,
    },
    follows_from="the scores",
    cites=True,
)
PAGE = Step(
    "page",
    "page",
    settings.PageSettings,
    facts.Facts,
    inputs={"numbers": REPORT},
    outputs={"page": layout.PAGE},
    cites=True,
)

AnyStep = Step[Any, Any]
_IN_ORDER: list[AnyStep] = [DOWNLOAD, VERIFY, RENDER, INFER, JUDGE, SCORE, REPORT, PAGE]
STEPS = {step.name: step for step in _IN_ORDER}
