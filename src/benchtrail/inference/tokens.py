"""A rough count of a request's tokens, for use before it is sent."""

from benchtrail.core import records
from benchtrail.inference.messages import as_json, images_in
from benchtrail.inference.requests import EmbeddingRequest, Request

CHARACTERS_A_TOKEN = 4
PIXELS_A_TOKEN = 750
MOST_TOKENS_AN_IMAGE = 2500


def in_prompt(request: Request) -> float:
    if isinstance(request, EmbeddingRequest):
        return len(records.encode(request.texts)) / CHARACTERS_A_TOKEN
    text = records.encode(as_json(request.messages, lambda image: {}))
    areas = (image["width"] * image["height"] for image in images_in(request.messages))
    pictures = sum(min(area / PIXELS_A_TOKEN, MOST_TOKENS_AN_IMAGE) for area in areas)
    return len(text) / CHARACTERS_A_TOKEN + pictures
