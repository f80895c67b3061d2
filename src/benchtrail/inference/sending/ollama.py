"""Ollama drops a prompt's first messages, images included, where it exceeds the context."""

from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from benchtrail.config.schema import Model
from benchtrail.core.errors import warn
from benchtrail.inference import tokens
from benchtrail.inference.failures import Failure
from benchtrail.inference.requests import Request

if TYPE_CHECKING:
    from benchtrail.inference.sending.client import Client

PORT = 11434
USUAL_CONTEXT = 4096


def serves(model: Model) -> bool:
    return model.preset == "ollama" or urlsplit(model.base_url or "").port == PORT


class Context:
    """The size of a model's context, which Ollama tells only once the model is loaded."""

    def __init__(self, name: str, model: Model) -> None:
        self._name = name
        self._model = model
        self._size = 0
        self._applies = serves(model)
        self._has_warned = False

    async def is_exceeded(self, request: Request, client: "Client") -> bool:
        if not self._applies:
            return False
        if (needed := tokens.in_prompt(request)) > USUAL_CONTEXT / 2 and not self._size:
            with suppress(Failure, KeyError, TypeError):
                loaded = (await client.call("GET", "/../api/ps"))["models"]
                names = (self._model.model, f"{self._model.model}:latest")
                self._size = next((m["context_length"] for m in loaded if m["name"] in names), 0)
        return needed > (self._size or USUAL_CONTEXT)

    def warn_once(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(
                f"{self._name}: a prompt may exceed Ollama's context of "
                f"{self._size or USUAL_CONTEXT:,} tokens, and Ollama would drop its start in "
                "silence. Start it with a larger OLLAMA_CONTEXT_LENGTH, and change the model's "
                "`revision` to ask again."
            )
