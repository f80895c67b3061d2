"""A control asks a benchmark's samples in another way. It is a benchmark with an id such as
`nmr--no_image`, which shares its base's data, and has its own prompts, replies and scores."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from benchtrail.benchmarks.base import Benchmark, Choice, Prompt
from benchtrail.data.release import Sample

NO_IMAGE, ROTATE = "no_image", "rotate"
ID = re.compile(rf"(.+)--({NO_IMAGE}|{ROTATE})")


def id_of(benchmark: str, control: str) -> str:
    return f"{benchmark}--{control}"


def split(benchmark: str) -> tuple[str, str | None]:
    """The base's id, and the control if it is one."""
    found = ID.fullmatch(benchmark)
    return (found[1], found[2]) if found else (benchmark, None)


def base(benchmark: str) -> str:
    return split(benchmark)[0]


def rotations(kind: Benchmark, samples: Iterable[Sample]) -> Iterator[Sample]:
    """Each has its shift after its id. The order as released is the base's own request."""
    for sample in samples:
        for shift, rotated in enumerate(kind.rotations(sample), 1):
            yield replace(rotated, sample_id=f"{sample.sample_id}@{shift}")


def unrotated(sample_id: str) -> tuple[str, int]:
    own, _, shift = sample_id.rpartition("@")
    return own, int(shift)


def as_released(choice: Choice, shift: int) -> str | None:
    """The labels that the chosen options have in the release."""
    named = (choice.chosen or "").split(",")
    if not {*named} <= {*choice.labels}:
        return None
    return ",".join(sorted(choice.labels[choice.labels.index(one) - shift] for one in named))


def without_images(prompt: Prompt) -> Prompt:
    """Tools would show images, so they go too."""
    blind = replace(prompt, images=[], departures=[*prompt.departures, "no images"])
    if prompt.tools:
        blind.fields, blind.tools, blind.system = prompt.fields | {"tools": ""}, None, None
        blind.departures.append("no tools")
    return blind
