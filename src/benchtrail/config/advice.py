"""Advice on what people often write in the wrong place, or misspell where no schema checks it."""

import difflib
from collections.abc import Collection, Iterator

from benchtrail.errors import suggest

USUAL_PARAMS = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort")
# A key, and the key that it belongs under.
HOMES = {
    **dict.fromkeys((*USUAL_PARAMS, "top_k", "seed"), "params"),
    **dict.fromkeys(("system", "prompt"), "overrides"),
    **dict.fromkeys(("publish", "title"), "report"),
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
        elif close := difflib.get_close_matches(name.lower(), USUAL_PARAMS, n=1, cutoff=0.88):
            yield name, f"this is sent as it is spelt. Did you mean '{close[0]}'?"
