"""The keys of config/config.yaml. config/README.md explains each."""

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
        return _without_blanks(given)

    @field_validator("params", check_fields=False)
    @classmethod
    def _free_params(cls, params: Record) -> Record:
        for key in sorted(params.keys() & SET_BY_BENCHTRAIL):
            raise ValueError(f"'{key}' cannot be a parameter. Use {SET_BY_BENCHTRAIL[key]}.")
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
    """Bytes are counted after base64."""

    max_bytes: Count | None = None
    max_total_bytes: Count | None = None
    max_side: Count | None = None
    max_pixels: Count | None = None
    max_count: Count | None = None
    many: Count | None = None
    max_side_if_many: Count | None = None
    formats: list[Literal["png", "jpeg", "webp"]] = Field(default=["png", "jpeg", "webp"])
    on_excess: Literal["shrink", "refuse"] = "shrink"


class Prices(Section):
    """Per million tokens."""

    input: Price
    output: Price
    cached_input: Price | None = None
    cache_write: Price | None = None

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
    """How a model is asked. An empty `system` or `suffix` is none."""

    system: str | None = None
    suffix: str | None = None
    params: Record = Field(default={})
    repeats: Repeats | None = None
    tools: Tools | None = None
    tool_format: Literal["native", "text"] | None = None
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] | None = None


class Override(Asking):
    """The same on one benchmark, with what only fits one."""

    prompt: Text | None = None
    shots: Text | None = None
    tasks: Names | None = None
    ask_again: Names | None = None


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
    provider: str | None = None
    base_url: str | None = None
    serve: Text | None = None
    predictions: dict[str, Names] | None = None
    python: Entry | None = None
    adapter: Entry | None = None
    args: Record = Field(default={})
    interpreter: Text | None = None
    directory: Text | None = None
    api: Literal["chat", "responses", "messages"] = "chat"
    api_key_env: str | None = None
    headers: Annotated[dict[str, str], AfterValidator(check_headers)] = Field(default={})
    revision: str | None = None
    weights: Names | None = None
    deployment: Text | None = None
    token_limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    image_limits: ImageLimits = Field(default_factory=ImageLimits)
    benchmarks: Names | None = None
    overrides: dict[str, Override] = Field(default={})
    on_failure: Literal["stop", "count_wrong"] = "stop"
    served_as: Text | None = None
    sees_images: bool | None = None

    concurrency: Annotated[int, Field(ge=1, le=4096)] = 8
    requests_per_minute: Amount | None = None
    retries: Annotated[int, Field(ge=0)] = 8
    timeout: Amount = 1800
    batch: bool = False
    poll_interval: Amount = 60
    stream: bool = False
    idle_timeout: Amount = 120
    start_timeout: Amount = 1800
    outage_timeout: Annotated[float, Field(ge=0)] | None = None
    swaps_weights: bool | None = None
    shards: Annotated[int, Field(ge=1, le=1000)] = 1
    resources: dict[str, str] = Field(default={})
    prices: Prices | None = None
    max_cost: Amount | None = None
    max_requests: Annotated[int, Field(ge=0)] | None = None

    label: Text | None = None
    think: bool | None = None
    matrix: Point | None = None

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
    source: Text
    repo: Text | None = None
    revision: Text = "main"
    tasks: Names | None = None
    limit: Count | None = None
    samples: Names | None = None
    repeats: Repeats = 1
    prompt: Text | None = None
    params: Record = Field(default={})
    controls: Annotated[list[Literal["no_image", "rotate"]], ONE_OR_MANY] | None = None
    errata: Text | None = None
    labels: Names | None = None
    reducers: Annotated[list[Literal["majority", "pass"]], ONE_OR_MANY] | None = None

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
    judge_prompt: Annotated[Text | None, JUDGE] = None


class ExtractedSettings(BenchmarkSettings):
    extractor: Annotated[Text | None, JUDGE] = None


class WordedSettings(BenchmarkSettings):
    wording: Annotated[Text | None, PROMPT] = None  # `ours`, `authors`, or a clone of theirs


class Sandbox(Section):
    """For each call of the tool `python`."""

    timeout: Amount = 60
    memory_mb: Annotated[int, Field(ge=64, le=1 << 30)] = 4096
    interpreter: Text | None = None
    command: Command | None = None


class ReportSettings(Section):
    title: Text = "Leaderboard"
    publish: bool = False
    overall: Names | None = None
    reported: Text | None = None


class Config(Section):
    benchmarks: dict[str, Any] = Field(min_length=1)  # each checked by its type's settings
    models: dict[str, Model] = Field(min_length=1)
    judges: dict[str, Model] = Field(default={})
    max_cost: Amount | None = None
    max_requests: Annotated[int, Field(ge=0)] | None = None
    sandbox: Sandbox = Field(default_factory=Sandbox)
    report: ReportSettings = Field(default_factory=ReportSettings)
