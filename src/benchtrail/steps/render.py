"""Turns samples into messages. No reference goes into them."""

from benchtrail.benchmarks.base import Prompt
from benchtrail.config import templates
from benchtrail.core import records
from benchtrail.core.errors import warn
from benchtrail.data.release import Sample
from benchtrail.inference import messages
from benchtrail.inference.messages import Image, Message, RenderedPrompt, Text
from benchtrail.provenance.facts import RenderFacts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import RenderSettings
from benchtrail.steps.output import Done, Output, save


def run(job: Job[RenderSettings]) -> Done:
    if job.kind.authors and not job.control:
        job.kind.authors.pin()
    output = compute(job)
    if not output.lines:
        warn(f"{job.base} has no {job.control.needs}, so `{job.control.name}` gives no number.")
    return save(job, output)


def compute(job: Job[RenderSettings]) -> Output[RenderedPrompt, RenderFacts]:
    texts = job.settings.spelled_out(job.kind).templates
    lines, departures, content = [], {}, records.TaskDigests()
    for sample in job.read("samples", Sample):
        if sample.task not in departures:
            departures[sample.task] = dict.fromkeys(job.kind.departures(sample.task, texts))
        for prompt, line in _asked(job, sample, texts):
            lines.append(line)
            content.add(line.task, line.sample_id, [messages.identity(line.messages), line.tools])
            departures[sample.task] |= dict.fromkeys(prompt.departures)
    noted = {task: list(found) for task, found in departures.items()}
    side_files = job.kind.authors.side_files() if job.kind.authors and not job.control else {}
    return Output(lines, lambda: RenderFacts(noted, content.by_task()), side_files)


def _asked(
    job: Job[RenderSettings], sample: Sample, texts: dict[str, str]
) -> list[tuple[Prompt, RenderedPrompt]]:
    sample.answer = ""
    asked = [rendered(job, each, texts) for each in job.control.samples(job.kind, [sample])]
    if asked and job.control.needs:
        _, released = rendered(job, sample, texts)
        return asked if asked[0][1].messages != released.messages else []
    return asked


def rendered(
    job: Job[RenderSettings], sample: Sample, texts: dict[str, str]
) -> tuple[Prompt, RenderedPrompt]:
    prompt = job.control.prompt(job.kind.prompt(sample, texts))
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
