"""OpenAI's chat form, as an agent writes it and reads it."""

import json
from typing import Any

import pybase64

from benchtrail.config.schema import ImageLimits, Model
from benchtrail.core.hashing import sha256
from benchtrail.core.records import Record
from benchtrail.data.images import convert, limits, refs
from benchtrail.data.images.probe import BadImage
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import ImageStore, made
from benchtrail.inference.messages import Image, Message, Text, as_json, images_in
from benchtrail.inference.replies import Completion

OF_THE_TRANSPORT = ("model", "messages", "stream", "stream_options")
# What the journal does not keep of a reply.
NOT_KEPT = ("logprobs", "top_logprobs", "prompt_logprobs", "best_of", "audio", "functions")
COUNTS = ("prompt_tokens", "completion_tokens")
READ = ("role", "content", "tool_calls", "tool_call_id")
ROLES = ("system", "developer", "user", "assistant", "tool")


class Refused(Exception):
    """A call that cannot be made. The message names what is wrong with it."""


class Pictures:
    """One sample's images. One that the agent passes on with the same pixels keeps its reference,
    however it was encoded."""

    def __init__(self, opening: list[Message], store: ImageStore) -> None:
        self._store, self._urls, self._known = store, dict[int, str](), dict[str, Ref]()
        self._own = images_in(opening)
        upright, _ = limits.fit(self._own, ImageLimits())
        for ref, shown in zip(self._own, upright, strict=True):
            content, encoding = store.read(shown)
            url = f"data:image/{encoding};base64,{pybase64.b64encode_as_string(content)}"
            self._urls[id(ref)], self._known[url] = url, ref
        self.messages = as_json(opening, self._part)

    def _part(self, image: Image) -> Record:
        return {"type": "image_url", "image_url": {"url": self._urls[id(image.image)]}}

    def reference(self, url: str) -> Ref:
        if url not in self._known:
            if not url.startswith("data:"):
                raise Refused("an image's `url` must hold the image, as in data:image/png;base64,")
            try:
                self._known[url] = self._new(pybase64.b64decode(url.partition(",")[2]))
            except ValueError:
                raise Refused("an image is not valid base64.") from None
            except BadImage as error:
                raise Refused(f"an image {error}") from None
        return self._known[url]

    def _new(self, content: bytes) -> Ref:
        def pixels(ref: Ref) -> str:
            return sha256(convert.picture(ref, self._store.file).tobytes())

        new = made(content)
        alike = (own for own in self._own if refs.size(own) == refs.size(new))
        return next((own for own in alike if pixels(own) == pixels(new)), new)


def read_request(body: Any, model: Model, pictures: Pictures) -> tuple[list[Message], Record]:
    """Its messages and its parameters."""
    if not isinstance(body, dict) or not isinstance(body.get("messages"), list):
        raise Refused("a request must be a JSON object with a list of `messages`.")
    if body.get("model") != model.model:
        raise Refused(f"`model` is {body.get('model')!r:.100}. Ask `sample.model`, {model.model}.")
    params = {k: v for k, v in body.items() if v is not None and k not in OF_THE_TRANSPORT}
    if params.pop("n", 1) != 1:
        raise Refused("`n` is not supported. Make a call for each reply: equal calls each get one.")
    for name in (name for name in NOT_KEPT if params.pop(name, None)):
        raise Refused(f"`{name}` is not supported, since the journal does not keep what it gives.")
    if not body["messages"]:
        raise Refused("`messages` is empty.")
    return [_message(given, model, pictures) for given in body["messages"]], params


def _message(given: Any, model: Model, pictures: Pictures) -> Message:
    if not isinstance(given, dict) or given.get("role") not in ROLES:
        raise Refused(f"each message needs a `role`, out of {', '.join(ROLES)}.")
    content, calls = given.get("content"), given.get("tool_calls") or None
    if isinstance(content, list):
        content = [_part(part, pictures) for part in content]
    elif not isinstance(content, str | None):
        raise Refused("a message's `content` must be a text or a list of parts.")
    if calls and not (isinstance(calls, list) and all(isinstance(call, dict) for call in calls)):
        raise Refused("`tool_calls` must be a list of objects.")
    message = Message(given["role"], content, calls)
    if "tool_call_id" in given:
        message.tool_call_id = given["tool_call_id"]
    if model.api == "chat":
        message.echo = {k: v for k, v in given.items() if v and k not in READ} or None
    elif message.role != "user" and images_in([message]):
        raise Refused(f"`api: {model.api}` takes images in a user's message only.")
    elif message.role == "developer":
        message.role = "system"
    return message


def _part(given: Any, pictures: Pictures) -> Text | Image:
    match given:
        case {"type": "text", "text": str(text), **rest} if not any(rest.values()):
            return Text(text)
        case {"type": "image_url", "image_url": str(url)}:
            return Image(pictures.reference(url))
        case {"type": "image_url", "image_url": {"url": str(url), **rest}}:
            detail = rest.get("detail")
            return Image(pictures.reference(url), str(detail) if detail else None)
    shape = [given.get("type"), *given.keys() - {"type"}] if isinstance(given, dict) else [given]
    raise Refused(f"a part {shape!r:.100} is not supported. Send `text` and `image_url` alone.")


def reply_body(reply: Completion, key: str, model: Model) -> Record:
    """It is the same on every run, so that the agent's next call is."""
    message: Record = {"role": "assistant", "content": reply.response}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message |= {"content": reply.response or None, "tool_calls": reply.tool_calls}
    counts = {name: int((reply.usage or {}).get(name, 0)) for name in COUNTS}
    ending = "tool_calls" if reply.tool_calls and not reply.truncated else reply.ending or "stop"
    return {
        "id": f"chatcmpl-{key[-24:]}",
        "object": "chat.completion",
        "created": 0,
        "model": model.model,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": counts | {"total_tokens": sum(counts.values())},
    }


def as_stream(body: Record) -> bytes:
    """The whole reply comes in the first event."""
    (choice,) = body["choices"]
    delta = dict(choice["message"])
    if calls := delta.get("tool_calls"):
        delta["tool_calls"] = [call | {"index": at} for at, call in enumerate(calls)]
    first = {"index": 0, "delta": delta, "finish_reason": None}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    chunk = body | {"object": "chat.completion.chunk"}
    events = chunk | {"choices": [first], "usage": None}, chunk | {"choices": [last]}
    return "".join(f"data: {text}\n\n" for text in (*map(json.dumps, events), "[DONE]")).encode()
