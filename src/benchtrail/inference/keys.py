"""API keys and other secrets: read from the environment, and kept out of all that is written."""

import json
import os
from collections.abc import Iterable

from benchtrail.config import headers
from benchtrail.config.schema import Model

HIDDEN = "[key]"
# A shorter value is a placeholder, or may be an ordinary word.
SHORTEST_IN_ERROR, SHORTEST_WRITTEN_OUT, SHORTEST_IN_REPLY = 4, 8, 16


def api_key(model: Model) -> str:
    return os.environ.get(model.api_key_env, "").strip() if model.api_key_env else ""


def key_problem(model: Model) -> str | None:
    for name, value in variables(model).items():
        held = "the key" if name == model.api_key_env else "the header's value"
        if not value:
            return f"the variable {name} is not set. Export {held} in it."
        if not headers.can_be_sent(value):
            return f"the variable {name} holds characters that no key has. Set it again."
    return None


class Secrets:
    """What a model's requests carry, and its endpoint may echo."""

    def __init__(self, model: Model) -> None:
        held = variables(model).values()
        # A header that the config spells out may be the model's name, so a reply keeps it.
        written_out = _spellings(model.headers.values(), SHORTEST_WRITTEN_OUT)
        self.in_replies = _spellings(held, SHORTEST_IN_REPLY)
        self.in_errors = [*_spellings(held, SHORTEST_IN_ERROR), *written_out]


def hide(secrets: Iterable[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text


def variables(model: Model) -> dict[str, str]:
    key = {model.api_key_env: api_key(model)} if model.api_key_env else {}
    return key | headers.variables(model.headers)


def _spellings(values: Iterable[str], shortest: int) -> list[str]:
    """As they are, and as JSON may write them. The longest come first, as one may hold another."""
    found = {
        spelling
        for value in values
        if len(value) >= shortest
        for spelling in (value, value.replace("/", "\\/"), json.dumps(value)[1:-1])
    }
    return sorted(found, key=len, reverse=True)
