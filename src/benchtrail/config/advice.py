"""Advice on what people often write in the wrong place, or misspell where no schema checks it."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from benchtrail.config.retirements import RETIREMENTS
from benchtrail.core.errors import suggest

USUAL_PARAMS = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort")
REASONING_MODEL = re.compile(r"o\d(?:-|$)|gpt-[5-9](?!.*chat)")
NO_TEMPERATURE = re.compile(r"claude-(?:opus-4[-.][7-9](?!\d)|[a-z]+-[5-9])")
EITHER_SAMPLER = re.compile(r"claude-[a-z]+-4[-.][56](?!\d)")  # `temperature` or `top_p`
VENDOR = re.compile(
    r"^(?:.*/)?(?:(?:[a-z-]+\.)?(?:anthropic|openai)\.)?"
)  # a router's, or Bedrock's
# Keywords of client libraries. As parameters, they would be stored and published.
FOR_CLIENTS = {
    "api_key": "api_key_env",
    **dict.fromkeys(("headers", "extra_headers", "default_headers"), "headers"),
    **dict.fromkeys(("api_base", "base_url"), "base_url"),
}
# A key, and the key that it belongs under.
HOMES = {
    **dict.fromkeys((*USUAL_PARAMS, "top_k", "seed"), "params"),
    **dict.fromkeys(("prompt", "shots", "tasks", "ask_again"), "overrides"),
    **dict.fromkeys(("publish", "title", "overall", "reported"), "report"),
}


def unknown_key_remedy(key: str, known: Collection[str]) -> str:
    if key.partition(":")[0] in known:
        return "Put a space after the colon."
    if (home := HOMES.get(key)) in known:
        per_benchmark = ", and there under a benchmark's id" if home == "overrides" else ""
        return f"Put it under `{home}`{per_benchmark}."
    return suggest(key, known)


def doubtful_params(names: Collection[str], takes_extra_body: bool) -> Iterator[tuple[str, str]]:
    """Many servers ignore a parameter that they do not know, and say nothing."""
    for name in (name for name in names if name not in USUAL_PARAMS):
        if name == "extra_body" and not takes_extra_body:
            yield name, "this is sent as it stands. Put its keys directly under `params`."
        elif name in FOR_CLIENTS:
            yield name, f"results show every parameter. Use the model's `{FOR_CLIENTS[name]}`."
        elif close := difflib.get_close_matches(name.lower(), USUAL_PARAMS, n=1, cutoff=0.88):
            yield name, f"a server would ignore this. Did you mean '{close[0]}'?"


def about_model(name: str, params: Mapping[str, Any]) -> Iterator[str]:
    """What is known to go wrong with a hosted model that is asked with these parameters."""
    bare = VENDOR.sub("", name).partition(":")[0]  # as in openai/gpt-4o:online
    reasoning = params.get("reasoning")
    effort = params.get("reasoning_effort") or (
        reasoning.get("effort") if isinstance(reasoning, dict) else None
    )
    reasons = bool(REASONING_MODEL.match(bare)) and effort != "none"
    if params.get("temperature", 1) != 1 and (reasons or NO_TEMPERATURE.match(bare)):
        yield f"{name} is likely to refuse `temperature`. Set `params: {{temperature: null}}`."
    has_both = "temperature" in params and EITHER_SAMPLER.match(bare)
    if "top_p" in params and (has_both or NO_TEMPERATURE.match(bare)):
        beside = " beside `temperature`" if has_both else ""
        yield f"{name} is likely to refuse `top_p`{beside}. Set `params: {{top_p: null}}`."
    if day := RETIREMENTS.get(bare):
        yield f"{bare} has the retirement date {day}. Only its stored replies outlast that."
