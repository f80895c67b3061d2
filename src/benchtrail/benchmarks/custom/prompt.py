"""A table's row as a prompt."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from benchtrail.benchmarks.base import Prompt
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.config.templates import chosen, fields_in, fill
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace
from benchtrail.data.release import Sample
from benchtrail.data.rows import column_name, is_nested
from benchtrail.inference.messages import IMAGE_MENTION


def used_fields(
    own: str | None, workspace: Workspace, templates: Callable[[], Mapping[str, str]]
) -> set[str]:
    """The fields that the benchmark's `prompt` uses, or else those that its templates use."""
    with suppress(BenchtrailError):  # `render` says what is wrong, with its place in the config
        texts = [chosen(own, workspace)] if own else templates().values()
        return set().union(*map(fields_in, texts))
    return set()


def is_one_field(template: str) -> bool:
    """Whether the template is a single field, and so only passes on what the data holds."""
    return [template] == [f"{{{name}}}" for name in fields_in(template)]


def build(
    sample: Sample,
    templates: Mapping[str, str],
    role: str,
    settings: CustomSettings,
    shown: str,
    has_options: bool = False,
) -> Prompt:
    """Options that the template does not place follow the question, unless it `has_options`."""
    used = fields_in(templates[role])
    answer = column_name(settings.columns.answer)
    if is_nested(answer) and answer in used:
        raise BenchtrailError(f"a prompt cannot show the answer. Take {{{answer}}} out of it.")
    if not used <= sample.fields.keys():  # raises here, where every column can be suggested
        fill(templates[role], sample.fields, f"{shown}, for sample {sample.sample_id}")
    # Another column may give the answer away, so a prompt keeps only those that it uses.
    fields = {k: v for k, v in sample.fields.items() if k in used | {"question", "options"}}
    is_placed = has_options or "options" in used or any("option " in name for name in used)
    if fields["options"] and not is_placed:
        fields["question"] += f"\n{fields['options']}"
    prompt = Prompt(role, fields, sample.images, interleave=settings.interleave)
    if not sample.images and not settings.text_only:
        prompt.departures.append("some samples have no image")
    return prompt


def keep_mentioned_images(prompt: Prompt) -> None:
    """Where no image is named by its number, as when the question is a picture, all stay."""
    written = [
        found[1] for text in prompt.fields.values() for found in IMAGE_MENTION.finditer(text)
    ]
    if not all(written):
        return
    kept = sorted({int(number) for number in written} & {*range(1, len(prompt.images) + 1)})

    def renumbered(mention: re.Match[str]) -> str:
        number = int(mention[1])
        return (
            mention[0].replace(mention[1], str(kept.index(number) + 1))
            if number in kept
            else mention[0]
        )

    if kept:
        prompt.images = [prompt.images[number - 1] for number in kept]
        prompt.fields = {k: IMAGE_MENTION.sub(renumbered, v) for k, v in prompt.fields.items()}
