"""API keys: read from the environment, and kept out of everything that is written."""

import os

from benchtrail.config.schema import Model

HIDDEN = "[key]"


def api_key(model: Model) -> str:
    return os.environ.get(model.api_key_env, "").strip() if model.api_key_env else ""


def key_problem(model: Model) -> str | None:
    if not model.api_key_env:
        return None
    key = api_key(model)
    if not key:
        return f"the variable {model.api_key_env} is not set. Export the key in it."
    if not key.isascii() or not key.isprintable():
        return f"the variable {model.api_key_env} holds characters that no key has. Set it again."
    return None


def hide(key: str, text: str, shortest: int = 4) -> str:
    """A key under `shortest` characters is a placeholder, and may be an ordinary word."""
    return text.replace(key, HIDDEN) if len(key) >= shortest else text
