"""The keys of config/config.yaml. The string under each is its entry in config/README.md."""

import inspect
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from benchtrail.config.advice import unknown_key_remedy
from benchtrail.config.headers import check_headers
from benchtrail.config.programs import Command, Entry, Tools
from benchtrail.config.providers import IGNORED, PRESETS, WITH_BATCHES, preset_name
from benchtrail.core.errors import suggest
from benchtrail.core.records import Record

Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Text = Annotated[str, Field(min_length=1)]
ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Names = Annotated[list[str], ONE_OR_MANY, Field(min_length=1)]
SET_BY_BENCHTRAIL = {
    "model": "the model's own `model`",
    "messages": "`system`, `suffix`, or `prompt` under `overrides`",
    "stream": "the model's own `stream`",
    "n": "the benchmark's `repeats`",
}
BATCHED, BATCH_PRICE = "batch_", 0.5
MOST_REPEATS = MOST_ROUNDS = 1000
Repeats = Annotated[int, Field(ge=1, le=MOST_REPEATS)]
OVERALL = "overall"
NUMERIC_PARAMS = {"max_tokens", "max_completion_tokens", "temperature", "top_p", "top_k", "seed"}

# Marks on a benchmark's setting: what it can change. One without a mark can change all four.
DATA, PROMPT, JUDGE, SCORER = "data", "prompt", "judge", "scorer"
MODEL = "model"  # with those four, what `diff` can blame


class Role(StrEnum):
    """What a cell asks an entry of the config for."""

    MODEL = "model"
    JUDGE = "judge"
    EXTRACTOR = "extractor"
    EMBEDDER = "embedder"

    @property
    def noun(self) -> str:
        """For one of its answers."""
        nouns = {"judge": "verdict", "extractor": "extraction", "embedder": "similarity"}
        return nouns.get(self, "reply")


PANEL = [Role.JUDGE, Role.EXTRACTOR, Role.EMBEDDER]  # those that read a model's replies


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, defer_build=True, protected_namespaces=()
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise UnknownKey(str(key), unknown_key_remedy(str(key), cls.model_fields))
        no_suffix = {"suffix": ""} if "suffix" in given else {}  # an override's null counts too
        return no_suffix | _without_blanks(given)

    @field_validator("params", check_fields=False)
    @classmethod
    def _free_params(cls, params: Record) -> Record:
        for key in sorted(params.keys() & SET_BY_BENCHTRAIL):
            raise ValueError(f"'{key}' cannot be a parameter. Use {SET_BY_BENCHTRAIL[key]}.")
        for key, value in params.items():
            if value is None and re.search(r"[:=\s]|^\d+$", key):
                raise ValueError(
                    f"'{key}' has no value. Put a space after each colon, and no comma in a number."
                )
        for key in sorted(params.keys() & NUMERIC_PARAMS):
            if not isinstance(params[key], int | float | None):
                raise ValueError(f"'{key}' must be a number, without quotes or a unit.")
        return params


def _without_blanks(given: Record) -> Record:
    return {key: value for key, value in given.items() if value is not None}


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class UnknownKey(ValueError):
    def __init__(self, key: str, remedy: str) -> None:
        super().__init__(f"unknown key. {remedy}")
        self.key = key


class ImageLimits(Section):
    max_bytes: Count | None = None
    """The most bytes of one image, after base64."""
    max_total_bytes: Count | None = None
    """The most bytes of all images in a request, after base64. The smaller images stay as they
    are."""
    max_side: Count | None = None
    """The longest side of one image, in pixels."""
    max_pixels: Count | None = None
    """The largest area of one image."""
    max_count: Count | None = None
    """The most images in a request. A sample with more fails."""
    many: Count | None = None
    """A request with more images than this gets `max_side_if_many`."""
    max_side_if_many: Count | None = None
    """The longest side in such a request."""
    formats: list[Literal["png", "jpeg", "webp"]] = Field(default=["png", "jpeg", "webp"])
    """The formats that are sent as they are. Others are converted."""
    on_excess: Literal["shrink", "refuse"] = "shrink"
    """Whether to `shrink` an image that is over a limit, or to `refuse` its sample."""


class Prices(Section):
    input: Price
    """For a million tokens of prompts."""
    output: Price
    """For a million tokens of replies, reasoning included."""
    cached_input: Price | None = None
    """For a million tokens that were read from the cache, if not `input`."""
    cache_write: Price | None = None
    """For a million tokens that were written to the cache, if not `input`."""

    def cost(self, usage: Mapping[str, float], in_batch: bool = False) -> float:
        """Counts whose names start with BATCHED say how much of the rest came in batches."""
        prices = {
            "prompt_tokens": self.input,
            "completion_tokens": self.output,
            # These are among the prompt's tokens.
            "cached_tokens": 0 if self.cached_input is None else self.cached_input - self.input,
            "cache_write_tokens": 0 if self.cache_write is None else self.cache_write - self.input,
        }
        whole, batched = (
            sum(usage.get(part + name, 0) * price for name, price in prices.items()) / 1e6
            for part in ("", BATCHED)
        )
        return whole - (1 - BATCH_PRICE) * (whole if in_batch else batched)

    def record(self) -> Record:
        return self.model_dump(exclude={"cache_write"} if self.cache_write is None else None)


class Asking(Section):
    """How a model is asked."""

    system: str | None = None
    """A system prompt, as a text or a file. An empty one is none."""
    suffix: str | None = None
    """A text or a file, after the benchmark's prompt. Null or empty is none."""
    params: Record = Field(default={})
    """Sent with each request, over the benchmark's. `null` leaves one out. What the `openai`
    package takes as `extra_body` goes here directly."""
    repeats: Repeats | None = None
    """Replies to each sample, in place of the benchmark's."""
    tools: Tools | None = None
    """A list out of `zoom`, `zoom_pixels`, `python` and `FILE.py:NAME`. `true` or `native` gives a
    benchmark's own tools instead."""
    tool_format: Literal["native", "text"] | None = None
    """`native` for the API's function calling, which a list of tools gets by default, or `text` for
    calls in `<tool_call>` tags."""
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] | None = None
    """The most rounds of tool calls in an episode, 30 by default. For an agent, the most calls in a
    sample, 200 by default."""


class Override(Asking):
    """The same on one benchmark, with what only fits one."""

    prompt: Text | None = None
    """A template in place of the benchmark's. It must keep any options or candidates."""
    shots: Text | None = None
    """A table of `question`, `answer` and `images`, whose rows go before each sample. A shot that
    is also a test sample is refused."""
    tasks: Names | None = None
    """The tasks that this model runs."""
    ask_again: Names | None = None
    """The ids of samples whose stored replies are not to be used. To ask once more, list an id a
    second time. `protocol` counts these samples."""


class Point(Section):
    """What a `matrix` leaves in each of the models that it expands to."""

    sweep: str
    position: int  # in natural order
    axes: dict[str, str]
    patterns: dict[str, str] = Field(default={})  # a digest of each, by axis
    only: list[str] | None = Field(default=None, exclude=True)  # its cells, if its folder is gone


class Model(Asking):
    """A model or a judge."""

    model: Text | None = None
    """The name that the endpoint knows."""
    provider: str | None = None
    """A preset, which gives defaults for the address, the key's variable, the token limit's name
    and the image limits."""
    base_url: str | None = None
    """The endpoint's address, which usually ends in `/v1`."""
    serve: Text | None = None
    """A shell command that starts a server on `{port}`. `{model}` and `{revision}` are filled in,
    quoted."""
    predictions: dict[str, Names] | None = None
    """Replies that were made elsewhere: for each `benchmark/task`, a file, a list of files, a
    pattern or a folder."""
    python: Entry | None = None
    """An agent of yours, as `FILE.py:NAME` or `MODULE:NAME`."""
    adapter: Entry | None = None
    """An object with `predict(image, question)`, named in the same way."""
    args: Record = Field(default={})
    """The arguments of `python` or `adapter`."""
    interpreter: Text | None = None
    """The Python that runs your code, if not benchtrail's own."""
    directory: Text | None = None
    """The folder in which your code runs, if not the workspace."""
    api: Literal["chat", "responses", "messages"] = "chat"
    """The API that the address speaks."""
    api_key_env: str | None = None
    """The name of the variable that holds the key. Without one, the word `none` is sent."""
    headers: Annotated[dict[str, str], AfterValidator(check_headers)] = Field(default={})
    """Further HTTP headers for every call, which replace benchtrail's of the same name. `$NAME` or
    `${NAME}` in a value is a variable of the environment, which is treated as a key is, and `$$` is
    the sign itself. They are never stored and change no request's key. If one chooses the model,
    change `revision` with it; two entries that differ in nothing else are refused."""
    revision: str | None = None
    """Any text. Change it when the weights behind a name change, unless `weights` covers them. For
    a Hub model under `serve`, it is the commit."""
    weights: Names | None = None
    """A file, a folder or a list of them, whose content is part of the model's identity. With
    `serve`, the default is any that `model` or the command points to."""
    deployment: Text | None = None
    """Any text that stands for the address or the command, so that moving a server is free. Set it
    before the first run."""
    token_limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """The name under which `max_tokens` is sent."""
    image_limits: ImageLimits = Field(default_factory=ImageLimits)
    """The largest images that the endpoint takes. A blank key leaves the preset's limit in
    force."""
    benchmarks: Names | None = None
    """The ids of the benchmarks to run on, if not all."""
    overrides: dict[str, Override] = Field(default={})
    """By a benchmark's id, how the model is asked there."""
    on_failure: Literal["stop", "count_wrong"] = "stop"
    """`stop` fails the cell if a sample fails. `count_wrong` scores that sample as wrong and counts
    it, as it does one that another harness's file lacks. It is not for judges."""
    served_as: Text | None = None
    """Where a gateway answers with several models, the one whose replies count. `any` accepts all,
    as for a router."""
    sees_images: bool | None = None
    """Skips the test for dropped images, with a mark in `protocol`. Write `true` if you know that
    the model sees them, and `false` to score one that does not."""

    concurrency: Annotated[int, Field(ge=1, le=4096)] = 8
    """Requests at a time. Models at one address also share the largest of theirs."""
    requests_per_minute: Amount | None = None
    """A limit on the rate, which is shared in the same way."""
    retries: Annotated[int, Field(ge=0)] = 8
    """Further tries after a transient error."""
    timeout: Amount = 1800
    """Seconds to wait for a reply or, in a stream, for its first or next output."""
    batch: bool = False
    """Asks in batches, at half the price."""
    poll_interval: Amount = 60
    """Seconds between two looks at a batch."""
    stream: bool = False
    """Streams the replies."""
    idle_timeout: Amount = 120
    """Once a stream's output has begun, it is given up after so many silent seconds."""
    start_timeout: Amount = 1800
    """Seconds for a `serve` command to get ready. An address that has never answered is retried for
    no longer than this."""
    outage_timeout: Annotated[float, Field(ge=0)] | None = None
    """Seconds to wait for a model that went down, 900 by default. Unless you set it, an address
    that has never answered gets only its `retries`."""
    swaps_weights: bool | None = None
    """Asks the models at this address one after another, for a server that loads one at a time.
    That is the default for Ollama and for port 11434."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 1
    """With `serve`, the number of jobs that share the requests, each with its own server."""
    resources: dict[str, str] = Field(default={})
    """Snakemake's resources for the jobs that ask this model, such as `{gpu: 1, mem_mb: 64000}`."""
    prices: Prices | None = None
    """What tokens cost. Give the full prices, also with `batch`."""
    max_cost: Amount | None = None
    """The most that one run may spend on this model. It needs `prices`."""
    max_requests: Annotated[int, Field(ge=0)] | None = None
    """The most requests that one run may send to this model."""

    label: Text | None = None
    """Its name on the leaderboard, if not its id."""
    think: bool | None = None
    """A mark on the leaderboard, `true` or `false`. It changes no request; `params` switch thinking
    on."""
    matrix: Point | None = None
    """Axes, which expand the entry to a model for each combination of their values. An axis is a
    list, a pattern of paths with one `*`, or a mapping of names to values."""

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("provider"), str):
            return given
        preset = PRESETS.get(preset_name(given["provider"]))
        if preset is None:
            name = given["provider"]
            raise ValueError(f"there is no provider '{name}'. {suggest(name, PRESETS)}")
        given = _without_blanks(given)
        merged = preset | given
        if given.get("serve") and "base_url" not in given:
            merged.pop("base_url", None)
        elif not merged.get("base_url") and "predictions" not in given:
            raise ValueError("add `base_url`, such as https://NAME.openai.azure.com/openai/v1.")
        if isinstance(given.get("image_limits"), dict):
            merged["image_limits"] = preset.get("image_limits", {}) | _without_blanks(
                given["image_limits"]
            )
        return merged

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write a full address, such as http://localhost:8000/v1.")
        if not url.strip().isprintable():
            raise ValueError("the address holds a tab or an invisible character. Type it again.")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("an address cannot hold a login or a query. Use `api_key_env`.")
        return url.strip().rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str) -> str:
        if name.startswith("$"):
            raise ValueError("give the variable's bare name, without $ or braces.")
        looks_like_key = len(name) > 28 and not name.isupper() and re.search(r"\d", name)
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or looks_like_key:
            raise ValueError("give the name of an environment variable, never the key itself.")
        return name

    @model_validator(mode="after")
    def _one_way_to_answer(self) -> Self:
        if self.predictions is not None:
            asks = self.params or self.system or self.suffix or self.tools or self.overrides
            if self.base_url or self.serve or self.weights or asks or self.program:
                raise ValueError("`predictions` stands alone: remove the endpoint's keys.")
        elif self.program and not (self.model or self.base_url or self.serve):
            pass  # it answers by itself
        elif not self.model:
            raise ValueError("add `model`, the name that the endpoint knows, or `predictions`.")
        elif not (self.base_url or self.serve):
            raise ValueError("add `base_url`, `provider` or `serve`.")
        elif self.base_url and self.serve:
            raise ValueError("keep either `base_url` or `serve`.")
        elif self.serve and "{port}" not in self.serve:
            raise ValueError("`serve` must pass {port} to the server.")
        if self.max_cost and not self.prices:
            raise ValueError("`max_cost` needs `prices`.")
        return self

    @model_validator(mode="after")
    def _fits_its_program(self) -> Self:
        asked: list[Asking] = [self, *self.overrides.values()]
        if self.python and self.adapter:
            raise ValueError("keep either `python` or `adapter`.")
        if self.adapter and self.model:
            raise ValueError("an adapter loads its own model. Remove `model`, or use `python`.")
        if self.adapter and any(own.system or getattr(own, "shots", None) for own in asked):
            raise ValueError("an adapter gets one question. Remove `system` and `shots`.")
        if self.program and not self.model and any(own.params for own in asked):
            raise ValueError("`params` go to a `model`, and there is none. Put them under `args`.")
        if self.program and (self.batch or any(own.tools for own in asked)):
            raise ValueError("your Python makes its own calls. Remove `batch` and `tools`.")
        has_function = any(":" in str(own.tools) for own in asked)
        if (self.interpreter or self.directory) and not (
            self.program or has_function or self.matrix
        ):
            raise ValueError(
                "`interpreter` and `directory` are for your own Python. The tool `python` has "
                "`sandbox.interpreter`."
            )
        if self.args and not self.program:
            raise ValueError("`args` are for `python` or `adapter`. An API's go under `params`.")
        return self

    @property
    def program(self) -> str | None:
        return self.python or self.adapter

    @property
    def is_local(self) -> bool:
        """Whether a job loads it, and so needs the machine to itself."""
        return bool(self.serve or (self.program and not self.model))

    @model_validator(mode="after")
    def _has_batches(self) -> Self:
        if self.batch and (not self.base_url or self.preset not in (None, *WITH_BATCHES)):
            raise ValueError("`batch` is for OpenAI's and Anthropic's APIs. Remove it.")
        if self.batch and self.preset == "anthropic" and self.api != "messages":
            raise ValueError("Anthropic's batches need `api: messages`.")
        return self

    def on(self, benchmark: str) -> Override:
        """How it is asked there. A format and rounds that stand beside a list of tools are theirs,
        and do not pass to the benchmark's own."""
        own = self.overrides.get(benchmark, Override())
        names = set(Asking.model_fields) - own.model_fields_set
        if isinstance(self.tools, list) and own.tools in (True, "native"):
            names -= {"tool_format", "rounds"}
        inherited = {name: getattr(self, name) for name in names}
        if self.program:
            inherited["tools"] = False  # not even a benchmark's own
        return own.model_copy(update=inherited | {"params": self.params | own.params})

    @property
    def preset(self) -> str | None:
        """The provider, by its name or else by its address."""
        if self.provider:
            return preset_name(self.provider)
        hosted = (
            name for name, own in PRESETS.items() if own.keys() >= {"api_key_env", "base_url"}
        )
        return next((name for name in hosted if PRESETS[name]["base_url"] == self.base_url), None)

    @property
    def ignored_params(self) -> tuple[str, ...]:
        return IGNORED.get(self.preset or "", ()) if self.api == "chat" else ()


class BenchmarkSettings(Section):
    """The keys of every benchmark. A benchmark type adds its own in a subclass."""

    type: str
    """A type that `benchtrail benchmarks` lists, `custom`, or the YAML file of your own entry. The
    default is the benchmark's id."""
    source: Text
    """`hub`, or a folder that holds the release. `nmr`, `zerobench`, `mmtr` and `armbench` also
    have a small drawn `sample`. For `custom`, it may be the table itself."""
    repo: Text | None = None
    """With `hub`, the data set's id, if not the authors'."""
    revision: Text = "main"
    """With `hub`, its branch, tag or commit. The commit and each file's hash are pinned in
    `config/sources.lock` at first use; delete that entry to fetch a newer commit."""
    tasks: Names | None = None
    """The tasks to run, if not all."""
    limit: Count | None = None
    """Samples for each task, by a seeded choice. A larger limit contains a smaller one."""
    samples: Names | None = None
    """These sample ids alone. A faulty row outside them does not stop the run."""
    repeats: Repeats = 1
    """Replies to each sample. Above 1, set a `temperature` under `params`, unless the benchmark has
    its own for sampling."""
    prompt: Text | None = None
    """A template in place of the type's. It is not for `armbench`, which has several."""
    params: Record = Field(default={})
    """Parameters for every model on this benchmark, over the authors'."""
    controls: Annotated[list[Literal["no_image", "rotate"]], ONE_OR_MANY] | None = None
    """`no_image`, `rotate` or both. Each asks the samples again in another way."""
    errata: Text | None = None
    """A table of corrected and excluded samples, with reasons. It may exclude a faulty row."""
    labels: Names | None = None
    """One or more sheets from `benchtrail label`, graded by a person. It needs a `judge`."""
    reducers: Annotated[list[Literal["majority", "pass"]], ONE_OR_MANY] | None = None
    """`majority`, `pass` or both. Each makes one value of a sample's repeats."""

    def common(self, name: str) -> Any:
        """A key that follows `params`. None if a plug-in has a setting of its own by that name."""
        return None if self._is_own(name) else getattr(self, name)

    def options(self, mark: str) -> Record:
        """The type's own settings that bear on `mark`, leaving out those at their defaults."""
        names = set()
        for name, field in type(self).model_fields.items():
            marks = [item for item in field.metadata if isinstance(item, str)]
            if self._is_own(name) and (mark in marks or not marks):
                names.add(name)
        return self.model_dump(mode="json", include=names, exclude_defaults=True)

    @classmethod
    def _is_own(cls, name: str) -> bool:
        keys = list(BenchmarkSettings.model_fields)
        if name in keys[: keys.index("params") + 1]:  # a type may only give these other defaults
            return False
        declaring = next(c for c in cls.__mro__ if name in inspect.get_annotations(c))
        return declaring is not BenchmarkSettings


class JudgedSettings(BenchmarkSettings):
    judge: Annotated[Text | None, JUDGE] = None
    """An id under `judges`, which grades the replies."""
    judge_prompt: Annotated[Text | None, JUDGE] = None
    """A template with `{reference}` and `{response}`, in place of the type's."""


class ExtractedSettings(BenchmarkSettings):
    extractor: Annotated[Text | None, JUDGE] = None
    """An id under `judges`, which says what a reply answered where no rule can."""


class WordedSettings(BenchmarkSettings):
    wording: Annotated[Text | None, PROMPT] = None
    """Whose prompts are sent: `authors`, `ours`, or the path of a clone of the authors' repository.
    The default is `authors` for a real release, and `ours` for the drawn sample."""


class Sandbox(Section):
    """For each call of the tool `python`."""

    timeout: Amount = 60
    """Seconds for one call."""
    memory_mb: Annotated[int, Field(ge=64, le=1 << 30)] = 4096
    """The most memory, in megabytes."""
    interpreter: Text | None = None
    """The Python whose packages the code may use, if not benchtrail's own."""
    command: Command | None = None
    """A command that starts the Python in place of bubblewrap, such as Apptainer or Docker."""


class ReportSettings(Section):
    title: Text = "Leaderboard"
    """The heading of the leaderboard and the page."""
    publish: bool = False
    """Keeps questions, references, replies and images out of the page, a diff's page or Markdown,
    and bundles."""
    overall: Names | None = None
    """The benchmarks whose mean is added as the benchmark `overall`. Write `zerobench/zerobench` to
    count one task alone."""
    reported: Text | None = None
    """A table of numbers that others have published, to show beside yours."""


class Config(Section):
    benchmarks: dict[str, Any] = Field(min_length=1)  # each checked by its type's settings
    """The benchmarks, by id."""
    models: dict[str, Model] = Field(min_length=1)
    """The rows of the leaderboard, by id."""
    judges: dict[str, Model] = Field(default={})
    """Endpoints that judge, extract or embed, by id. They have the keys of a model, and are not on
    the leaderboard."""
    max_cost: Amount | None = None
    """The most that one run may spend. The next run goes on from there. It needs `prices` on every
    model and judge that has an address."""
    max_requests: Annotated[int, Field(ge=0)] | None = None
    """The most requests that one run may send. A request that is sent again counts once."""
    sandbox: Sandbox = Field(default_factory=Sandbox)
    """Where the tool `python` runs a model's code."""
    report: ReportSettings = Field(default_factory=ReportSettings)
    """What the leaderboard and the page show."""
