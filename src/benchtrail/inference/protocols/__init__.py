"""How a request is written, and its reply read: a module for each API."""

from benchtrail.inference.protocols.base import Api
from benchtrail.inference.protocols.chat import ChatCompletions
from benchtrail.inference.protocols.embeddings import Embeddings
from benchtrail.inference.requests import ChatRequest, Request


def api_for(request: Request, stream: bool) -> Api:
    if isinstance(request, ChatRequest):
        return ChatCompletions(request, stream)
    return Embeddings(request)
