"""An agent's calls for one sample, as they are stored."""

from collections.abc import Iterator

from benchtrail.core.records import Record, Stored
from benchtrail.data.images.refs import Ref
from benchtrail.inference.messages import Message, images_in, with_images


class AgentCall(Stored):
    """Agents send a conversation again with each call, so only what is new is stored."""

    repeated: int  # how many of the previous call's messages it begins with
    messages: list[Message]
    params: Record  # over the model's own
    turn: int
    reply: str  # a digest


class AgentRun(Stored):
    calls: list[AgentCall]
    images: dict[str, str] = {}  # noqa: RUF012
    failed: str | None = None  # the key of the call that failed, or the sample's own

    def add(self, messages: list[Message], params: Record, turn: int, reply: str) -> None:
        images = images_in(messages)
        self.images |= {image["sha256"]: image["data"] for image in images if "data" in image}
        bare = with_images(messages, map(_without_data, images))
        before = next((said for _, said in reversed([*self.requests()])), [])
        pairs = enumerate(zip(before, bare, strict=False))
        repeated = next((at for at, (old, new) in pairs if old != new), min(len(before), len(bare)))
        self.calls.append(AgentCall(repeated, bare[repeated:], params, turn, reply))

    def requests(self) -> Iterator[tuple[AgentCall, list[Message]]]:
        """Each call with all its messages."""
        said: list[Message] = []
        for call in self.calls:
            said = [*said[: call.repeated], *call.messages]
            yield call, said

    def with_data(self, image: Ref) -> Ref:
        """One that the agent made has its bytes again."""
        data = self.images.get(image.get("sha256", ""))
        return {**image, "data": data} if data else image


def _without_data(image: Ref) -> Ref:
    bare = image.copy()
    bare.pop("data", None)
    return bare
