"""A control asks a benchmark's samples in another way. It is a benchmark with an id such as
`nmr--no_image`, which shares its base's data, and has its own prompts, replies and scores."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from benchtrail.benchmarks.base import Benchmark, Choice, Prompt
from benchtrail.core.records import SampleId
from benchtrail.data.release import Sample


class Control:
    """By itself it changes nothing: it is the benchmark as released."""

    name = ""
    way = "As released"  # heads a reply that was asked for in this way
    needs = ""  # of a sample, if one whose prompt stays the same is not to be asked again

    def problem(self, kind: Benchmark) -> str | None:
        """Why the benchmark cannot have this control, if it cannot."""
        return None

    def samples(self, kind: Benchmark, released: Iterable[Sample]) -> Iterable[Sample]:
        return released

    def prompt(self, prompt: Prompt) -> Prompt:
        return prompt

    def released_id(self, sample_id: SampleId) -> SampleId:
        return sample_id

    def released_choice(self, sample_id: SampleId, choice: Choice) -> str | None:
        """The labels that the chosen options have in the release."""
        return _shifted(choice, 0)

    def reference(self, released: Sample) -> str:
        return released.answer

    def __bool__(self) -> bool:
        return bool(self.name)


class NoImage(Control):
    name = "no_image"
    way = "Without the images"

    def prompt(self, prompt: Prompt) -> Prompt:
        """Tools would show images, so they go too."""
        blind = replace(prompt, images=[], departures=[*prompt.departures, "no images"])
        if not prompt.tools:
            return blind
        blind.departures.append("no tools")
        return replace(blind, fields=prompt.fields | {"tools": ""}, tools=None, system=None)


class Rotate(Control):
    """Each sample has its shift after its id. The order as released is the base's own request."""

    name = "rotate"
    way = "With the options rotated"
    needs = "options that can be rotated"  # and not, say, shown in the picture

    def problem(self, kind: Benchmark) -> str | None:
        has_options = type(kind).rotations is not Benchmark.rotations
        return None if has_options else "this type has no options. Remove `rotate`."

    def samples(self, kind: Benchmark, released: Iterable[Sample]) -> Iterator[Sample]:
        for sample in released:
            for shift, rotated in enumerate(kind.rotations(sample), 1):
                yield replace(rotated, sample_id=f"{sample.sample_id}@{shift}")

    def released_id(self, sample_id: SampleId) -> SampleId:
        return sample_id.rpartition("@")[0]

    def released_choice(self, sample_id: SampleId, choice: Choice) -> str | None:
        return _shifted(choice, int(sample_id.rpartition("@")[2]))

    def reference(self, released: Sample) -> str:
        return f"{released.answer} (before the rotation)"


NONE, NO_IMAGE, ROTATE = Control(), NoImage(), Rotate()
BY_NAME = {control.name: control for control in (NO_IMAGE, ROTATE)}


def id_of(benchmark: str, control: str) -> str:
    return f"{benchmark}--{control}"


def split(benchmark: str) -> tuple[str, Control]:
    """The base's id, and the control."""
    base, _, name = benchmark.rpartition("--")
    return (base, BY_NAME[name]) if base and name in BY_NAME else (benchmark, NONE)


def base(benchmark: str) -> str:
    return split(benchmark)[0]


def _shifted(choice: Choice, shift: int) -> str | None:
    named = (choice.chosen or "").split(",")
    if not {*named} <= {*choice.labels}:
        return None
    return ",".join(sorted(choice.labels[choice.labels.index(one) - shift] for one in named))
