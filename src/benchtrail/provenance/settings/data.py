"""The settings of the steps that lead up to the prompts."""

from typing import Annotated, Any, Self

from msgspec.structs import replace

from benchtrail.benchmarks.base import Benchmark
from benchtrail.config.meaning import (
    BOOKKEEPING,
    Meaning,
    as_changed,
)
from benchtrail.config.schema import (
    DATA,
    PROMPT,
)
from benchtrail.core import layout, records
from benchtrail.core.records import Record
from benchtrail.inference import embeddings
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.settings.base import (
    Settings,
    options_meaning,
    spelled,
    storable,
    type_of,
)


class VerifySettings(Settings, kw_only=True):
    inline = "options"

    type: str
    tasks: list[str]
    limit: int | None = None
    samples: list[str] | None = None
    options: Record = {}  # the benchmark type's own

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        given = project.benchmarks[benchmark].settings
        return cls(
            type=type_of(project.benchmarks[benchmark]),
            tasks=project.tasks(benchmark),
            limit=given.limit,
            samples=given.samples,
            options=project.benchmarks[benchmark].options(DATA),
        )


class DownloadSettings(Settings, kw_only=True):
    """Only the files of the chosen samples are copied, but a sample release is copied whole."""

    inline = "selection"

    source: str  # sample, hub or folder
    selection: Record
    version: Any = None  # of the sample release, unless a plug-in has a setting of that name
    repo: str | None = None
    revision: str | None = None
    path: str | None = None

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind = project.benchmarks[benchmark]
        given = kind.settings
        if given.source == "sample":
            return cls(source="sample", selection={"type": given.type}, version=kind.sample_version)
        selection = VerifySettings.from_config(project, benchmark, model).record()
        if given.source == "hub":
            repo = given.repo or kind.repo
            return cls(source="hub", selection=selection, repo=repo, revision=given.revision)
        path = records.path_digest(given.source)
        if given.source == layout.WITHHELD:
            receipt = receipts.read(project.workspace, f"download/{benchmark}")
            path = receipt.settings.get("path", path) if receipt else path
        return cls(source="folder", selection=selection, path=path)


class RenderSettings(Settings, kw_only=True):
    inline = "options"

    options: Annotated[Record, options_meaning(PROMPT)] = {}
    templates: Annotated[dict[str, str], Meaning(PROMPT, "prompt template", as_changed)]
    # Of a folder that tools search with.
    embedder_revision: Annotated[str | None, Meaning(PROMPT, is_try=False)] = None
    forms: Annotated[dict[str, Record], BOOKKEEPING] = {}  # these settings for each

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind = project.benchmarks[benchmark]
        settings = cls._of_form(project, kind)
        settings.forms = {
            name: cls._of_form(project, kind.forms[name]).record() for name in sorted(kind.forms)
        }
        if kind.tool_embedder:
            revision = embeddings.folder_revision(project.workspace, kind.tool_embedder)
            receipt = None if revision else receipts.read(project.workspace, f"render/{benchmark}")
            earlier = receipt.settings if receipt else {}
            is_known = earlier.get("embedder") == settings.options.get("embedder")
            settings.embedder_revision = revision or (
                earlier.get("embedder_revision") if is_known else None
            )
        return settings

    @classmethod
    def _of_form(cls, project: Project, kind: Benchmark) -> Self:
        texts = {name: storable(text, kind) for name, text in project.templates(kind).items()}
        return cls(options=kind.options(PROMPT), templates=texts)

    def in_form(self, form: str | None) -> Self:
        """Those of one cell's prompts."""
        own = self.of(self.forms[form]) if form else self
        revision = self.embedder_revision if own.options.get("tools") or not self.forms else None
        return replace(own, embedder_revision=revision, forms={})

    def spelled_out(self, kind: Benchmark) -> Self:
        return replace(self, templates={n: spelled(t, kind) for n, t in self.templates.items()})

    def earlier_form(self) -> Self:
        return replace(self, embedder_revision=None)
