"""`benchtrail.load_benchmark`: a benchmark's samples and its scorer, for a training loop."""

import atexit
import base64
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL.Image import Image

from benchtrail.benchmarks.base import Benchmark, Judgement, Reply, Score, panel_of
from benchtrail.config.document import Document
from benchtrail.config.schema import PANEL, ImageLimits
from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError, counted
from benchtrail.core.hashing import hash_file
from benchtrail.core.records import Record
from benchtrail.core.run import Run
from benchtrail.core.workspace import Workspace
from benchtrail.data import verify
from benchtrail.data.folder import Folder
from benchtrail.data.images import convert, limits
from benchtrail.data.images.refs import Ref
from benchtrail.data.release import Release, Sample, Source
from benchtrail.inference.messages import Message, as_json, images_in
from benchtrail.project import Project
from benchtrail.provenance import dag, sources
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.steps import render

NAME = "benchmark"
NOBODY = {"model": "none", "base_url": "http://nobody.invalid"}  # a config needs one; none is asked
ONLY_IN_A_RUN = ("controls", "errata", "labels", "reducers")


def load_benchmark(type: str, source: str | Path = "hub", **settings: Any) -> "LoadedBenchmark":
    """`type`, `source` and `settings` are a benchmark's keys in the config, with paths that start
    at the working directory. It writes nothing there, and raises `BenchtrailError`."""
    for key in (key for key in ONLY_IN_A_RUN if settings.get(key)):
        raise BenchtrailError(f"`{key}` adds metrics to a run, and none to a score. Leave it out.")
    given = {key: str(v) if isinstance(v, Path) else v for key, v in settings.items()}
    given |= {"type": str(type), "source": str(source)}
    if given.get("scorer") == "judge":
        given.setdefault("judge", "judge")
    judges = {str(given[role]): NOBODY for role in PANEL if given.get(role)}
    config = {"benchmarks": {NAME: given}, "models": {"none": NOBODY}, "judges": judges}
    here = _Here()
    project = Project(_Keywords("load_benchmark", config), here, Run(here))
    return LoadedBenchmark(Jobs(project).get(dag.RENDER, NAME))


@dataclass(frozen=True, eq=False)
class LoadedSample:
    """Its images are read whenever they are asked for, so that a large release fits in memory."""

    id: str
    task: str
    repeat: int
    prompt: str
    reference: str
    slices: Record
    _kind: type[Benchmark] = field(repr=False)
    _sample: Sample = field(repr=False)
    _messages: list[Message] = field(repr=False)
    _files: "_ImageFiles" = field(repr=False)

    @property
    def images(self) -> list[Image]:
        """Those of its prompt, upright and in RGB."""
        return [convert.picture(ref, self._files.locate) for ref in images_in(self._messages)]

    @property
    def messages(self) -> list[Record]:
        """In OpenAI's chat form, as a run sends them to a model without `image_limits`."""
        return as_json(self._messages, lambda part: self._files.part(part.image))


class LoadedBenchmark:
    def __init__(self, job: AnyJob) -> None:
        self._kind = kind = job.kind
        self.title, self.headline = kind.title or kind.settings.type, kind.headline
        self.departures: list[str] = kind.scoring_departures()  # from the authors' scoring
        self._needs = " and ".join(panel_of(kind))
        # Where the authors' headline asks a model, a run without one has a stand-in, and says so.
        lacks = tuple(f"no {role}" for role in PANEL) if kind.headline in kind.judged else ()
        self._stand_ins = [words for words in self.departures if words.startswith(lacks)]
        image_files = _ImageFiles(job.workspace.state("images"))
        form = render.Form(job, kind)
        self.samples: list[LoadedSample] = []
        for sample in _samples(job, image_files):
            (line,) = form.lines(replace(sample, answer=""))
            said = line.messages[-1].text, sample.answer, dict(sample.slices)
            self.samples += (
                LoadedSample(
                    str(sample.sample_id),
                    sample.task,
                    at,
                    *said,
                    type(kind),
                    sample,
                    line.messages,
                    image_files,
                )
                for at in range(kind.settings.repeats)
            )

    def score(self, sample: LoadedSample, text: str, truncated: bool = False) -> Score:
        """What a run gives this reply. `truncated` says that the token limit cut it off."""
        if not isinstance(sample, LoadedSample) or not isinstance(text, str):
            raise BenchtrailError("Give `score` one of `samples`, and then the reply's text.")
        if sample._kind is not type(self._kind):
            raise BenchtrailError(f"The sample {sample.id} is not one of {self.title}.")
        if self._needs:
            raise BenchtrailError(
                f"With these settings, a score of {self.title} needs its {self._needs}, which "
                "`load_benchmark` never asks. Score by a rule, or use `benchtrail.evaluate`."
            )
        if self._stand_ins:
            said = f"The authors' score of {self.title} needs a model. This one has "
            warnings.warn(f"{said}{' and '.join(self._stand_ins)}.", stacklevel=2)
            self._stand_ins = []
        found = self._kind.score(sample._sample, Reply(text, truncated=truncated), Judgement())
        found.score = float(found.score)
        found.metrics = {name: float(value) for name, value in found.metrics.items()}
        return found

    def __repr__(self) -> str:
        return f"<{self.title}, {counted(len(self.samples), 'sample')}>"


class _Here(Workspace):
    """The working directory, which is only read. All else lasts as long as this process."""

    def __init__(self) -> None:
        super().__init__(Path.cwd())
        self._state = Path(tempfile.mkdtemp(prefix="benchtrail-"))
        atexit.register(shutil.rmtree, self._state, ignore_errors=True)

    def state(self, *names: str) -> Path:
        return self._state.joinpath(*names)


class _Keywords(Document):
    def error(self, keys: tuple[str, ...], problem: str) -> BenchtrailError:
        return super().error(keys[2:], problem)


@dataclass
class _ImageFiles:
    folder: Path  # for those that lie inside a table
    released: dict[str, Path] = field(default_factory=dict)

    def keep(self, ref: Ref, content: bytes) -> None:
        files.write(self.locate(ref), content)

    def locate(self, ref: Ref) -> Path:
        return self.released[ref["file"]] if "file" in ref else self.folder / ref["sha256"]

    def part(self, ref: Ref) -> Record:
        (ref,), _ = limits.fit([ref], ImageLimits())
        content, encoding = (
            convert.convert(ref, self.locate)
            if "recipe" in ref
            else (self.locate(ref).read_bytes(), ref["format"])
        )
        url = f"data:image/{encoding};base64,{base64.b64encode(content).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}


class _Hashes(dict[str, str]):
    def __init__(self, release: Release) -> None:
        self._release = release

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, str(hash_file(self._release.path(name))))


def _samples(job: AnyJob, image_files: _ImageFiles) -> Sequence[Sample]:
    kind, tasks = job.kind, job.project.tasks(NAME)
    release = sources.release(job, _source(job))
    name = kind.title or kind.settings.type
    _, chosen = verify.check(
        release, name, kind.load, tasks, kind.settings, _Hashes(release), image_files.keep
    )
    image_files.released = release.used
    for words in release.warnings:
        warnings.warn(words, stacklevel=4)
    return chosen


def _source(job: AnyJob) -> Source:
    kind, given = job.kind, job.kind.settings
    if given.source == "sample":
        kind.draw_sample(folder := job.workspace.state("sample"))
        return Folder(folder)
    if given.source != "hub":
        if not (root := job.workspace.user_path(given.source)).is_dir():
            problem = (
                f"there is no folder {given.source}. Write `sample`, `hub` or a folder's path."
            )
            raise job.project.error(("benchmarks", NAME, "source"), problem)
        return Folder(root)

    from benchtrail.data.hub import Hub

    hub = Hub(job.workspace, str(given.repo or kind.repo), given.revision)
    # A first pass finds the images, which are then fetched many at a time.
    release = sources.release(job, hub)
    samples = verify.gather(release, kind.load, job.project.tasks(NAME), keep=None)
    hub.fetch_all(verify.needed_files(verify.choose(release, samples, given)))
    return hub
