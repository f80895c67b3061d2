"""How a request is written, and its reply read: a module for each API."""

from benchtrail.config.schema import Model
from benchtrail.inference.protocols.base import Api, ChatApi
from benchtrail.inference.protocols.chat import ChatCompletions
from benchtrail.inference.protocols.embeddings import Embeddings
from benchtrail.inference.protocols.messages import Messages
from benchtrail.inference.protocols.responses import Responses
from benchtrail.inference.requests import ChatRequest, EmbeddingRequest, Request

APIS: dict[str, type[ChatApi]] = {
    "chat": ChatCompletions,
    "responses": Responses,
    "messages": Messages,
}


def api_for(request: Request, model: Model) -> Api:
    if isinstance(request, ChatRequest):
        return APIS[model.api](request, model.stream and not model.batch)
    return Embeddings(request)


def reader_at(path: str, token_limit: int | None = None) -> Api:
    """For a reply whose request is no longer at hand, as in a batch that an earlier run left."""
    if path == Embeddings.path:
        return Embeddings(EmbeddingRequest("", "", {}, []))
    api = next(api for api in APIS.values() if api.path == path)
    return api(ChatRequest("", "", {"max_tokens": token_limit}, [], []), False)
