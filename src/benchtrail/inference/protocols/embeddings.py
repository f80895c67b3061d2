"""OpenAI's embeddings API. Of its two vectors, only their similarity is kept."""

from typing import Any

from benchtrail.core.records import Record
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.protocols.base import Api, Encode, checked, with_origin
from benchtrail.inference.replies import Served, Similarity, cosine
from benchtrail.inference.requests import EmbeddingRequest


class Embeddings(Api):
    path = "/embeddings"

    def __init__(self, request: EmbeddingRequest) -> None:
        self._request = request

    def body(self, encode: Encode) -> Record:
        return {**self._request.params, "model": self._request.model, "input": self._request.texts}

    def read(self, body: Any) -> Served:
        try:
            first, second = (item["embedding"] for item in checked(body)["data"])
            return with_origin(Similarity(cosine(first, second)), body, self.usage(body))
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            raise Failure(Category.TRANSIENT, "the reply does not hold two embeddings") from None
