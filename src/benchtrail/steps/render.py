"""Turns samples into messages. No reference goes into them."""

from benchtrail import records, templates
from benchtrail.benchmarks.base import Prompt
from benchtrail.data.release import Sample
from benchtrail.errors import warn
from benchtrail.inference import messages
from benchtrail.inference.messages import Image, Message, RenderedPrompt, Text
from benchtrail.provenance.facts import RenderFacts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import RenderSettings
from benchtrail.steps.output import Done, Output, save
from benchtrail.validity import controls


def run(job: Job[RenderSettings]) -> Done:
    if job.kind.authors and not job.control:
        job.kind.authors.pin()
    if not (output := compute(job)).lines:
        warn(f"{job.base} has no options that can be rotated, so `rotate` gives no figure.")
    return save(job, output)


def compute(job: Job[RenderSettings]) -> Output[RenderedPrompt, RenderFacts]:
    texts, lines, departures, content = job.settings.templates, [], {}, records.TaskDigests()
    for sample in job.read("samples", Sample):
        if sample.task not in departures:
            departures[sample.task] = dict.fromkeys(job.kind.departures(sample.task, texts))
        for prompt, line in _asked(job, sample):
            lines.append(line)
            content.add(line.task, line.sample_id, [messages.identity(line.messages), line.tools])
            departures[sample.task] |= dict.fromkeys(prompt.departures)
    noted = {task: list(found) for task, found in departures.items()}
    side_files = job.kind.authors.side_files() if job.kind.authors and not job.control else {}
    return Output(lines, lambda: RenderFacts(noted, content.by_task()), side_files)


def _asked(job: Job[RenderSettings], sample: Sample) -> list[tuple[Prompt, RenderedPrompt]]:
    sample.answer = ""
    if job.control != controls.ROTATE:
        return [_rendered(job, sample)]
    rotated = [_rendered(job, each) for each in controls.rotations(job.kind, [sample])]
    # Where the picture shows the options, the prompt stays the same, and nothing was rotated.
    is_moved = rotated and rotated[0][1].messages != _rendered(job, sample)[1].messages
    return rotated if is_moved else []


def _rendered(job: Job[RenderSettings], sample: Sample) -> tuple[Prompt, RenderedPrompt]:
    prompt = job.kind.prompt(sample, texts := job.settings.templates)
    if job.control == controls.NO_IMAGE:
        prompt = controls.without_images(prompt)
    if (revision := job.settings.embedder_revision) and prompt.tools:
        context = prompt.tools["context"]  # which is part of each result's key
        context |= {"embedder_revision": revision} if "embedder" in context else {}
    name = f"the template '{prompt.template}' of {job.base}, for sample {sample.sample_id}"
    words = templates.fill(texts[prompt.template], prompt.fields, name)
    return prompt, _line(sample, prompt, words)


def _line(sample: Sample, prompt: Prompt, words: str) -> RenderedPrompt:
    text, images = Text(words), [Image(image) for image in prompt.images]
    parts: list[Text | Image] = [*images, text] if prompt.images_first else [text, *images]
    placed = prompt.images if prompt.interleave and prompt.images else None
    user = Message("user", messages.interleave(words, placed) if placed else parts)
    said = [Message("system", prompt.system), user] if prompt.system else [user]
    tools = prompt.tools or None
    return RenderedPrompt(sample.task, sample.sample_id, said, prompt.fields, tools, placed)
