"""Ollama drops a prompt's first messages, images included, where it exceeds the context."""

from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from benchtrail.config.schema import Model
from benchtrail.core import run
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference import tokens
from benchtrail.inference.failures import Failure
from benchtrail.inference.requests import Request

if TYPE_CHECKING:
    from benchtrail.inference.sending.client import Client

PORT = 11434
USUAL_CONTEXT = 4096
FITS = "BENCHTRAIL_PROMPTS_FIT"


def serves(model: Model) -> bool:
    return model.preset == "ollama" or urlsplit(model.base_url or "").port == PORT


class Context:
    """The size of a model's context, which Ollama tells only once the model is loaded."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._size = 0
        self._applies = serves(model)

    async def is_exceeded(self, request: Request, client: "Client") -> bool:
        if not self._applies:
            return False
        if (needed := tokens.in_prompt(request)) > USUAL_CONTEXT / 2 and not self._size:
            with suppress(Failure, KeyError, TypeError):
                loaded = (await client.call("GET", "/../api/ps"))["models"]
                names = (self._model.model, f"{self._model.model}:latest")
                self._size = next((m["context_length"] for m in loaded if m["name"] in names), 0)
        return needed > (self._size or USUAL_CONTEXT)

    @property
    def is_known(self) -> bool:
        return bool(self._size)

    def check(self, request: Request) -> None:
        """Takes a request that exceeds it. Raises, unless the user doubts the estimate."""
        if not run.switched_on(FITS):
            needed = round(tokens.in_prompt(request))
            raise BenchtrailError(
                f"a prompt of about {needed:,} tokens may exceed Ollama's context of "
                f"{self._size or USUAL_CONTEXT:,}, and Ollama would drop its start in silence. "
                f"Start it with OLLAMA_CONTEXT_LENGTH={2 ** (2 * needed - 1).bit_length()}. If you "
                f"know that the prompts fit, set {FITS}=1."
            )
