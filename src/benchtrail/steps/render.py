"""Turns samples into messages. No reference goes into them."""

from benchtrail.benchmarks.base import Benchmark, Prompt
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
    usual = Form(job, job.kind)
    others = {name: Form(job, job.kind.forms[name]) for name in job.settings.forms}
    lines = []
    for sample in job.read("samples", Sample):
        sample.answer = ""
        forms = {name: form.lines(sample) for name, form in others.items()}
        for at, line in enumerate(usual.lines(sample)):
            line.forms = {name: own[at] for name, own in forms.items()} or None
            lines.append(line)
    facts = usual.facts()
    facts.forms = {name: form.facts() for name, form in others.items()}
    side_files = job.kind.authors.side_files() if job.kind.authors and not job.control else {}
    return Output(lines, lambda: facts, side_files)


class Form:
    """Renders the benchmark under one choice of its settings."""

    def __init__(self, job: Job[RenderSettings], kind: Benchmark) -> None:
        self._job, self._kind = job, kind
        self._texts = job.settings.in_form(kind.form).spelled_out(kind).templates
        self._departures: dict[str, dict[str, None]] = {}
        self._content = records.TaskDigests()

    def lines(self, sample: Sample) -> list[RenderedPrompt]:
        task, control = sample.task, self._job.control
        if task not in self._departures:
            self._departures[task] = dict.fromkeys(self._kind.departures(task, self._texts))
        asked = list(map(self._rendered, control.samples(self._kind, [sample])))
        if asked and control.needs and asked[0][1].messages == self._rendered(sample)[1].messages:
            return []
        for prompt, line in asked:
            self._content.add(task, line.sample_id, [messages.identity(line.messages), line.tools])
            self._departures[task] |= dict.fromkeys(prompt.departures)
        return [line for _, line in asked]

    def facts(self) -> RenderFacts:
        noted = {task: list(found) for task, found in self._departures.items()}
        return RenderFacts(noted, self._content.by_task())

    def _rendered(self, sample: Sample) -> tuple[Prompt, RenderedPrompt]:
        job = self._job
        prompt = job.control.prompt(self._kind.prompt(sample, self._texts))
        if (revision := job.settings.embedder_revision) and prompt.tools:
            context = prompt.tools["context"]  # which is part of each result's key
            context |= {"embedder_revision": revision} if "embedder" in context else {}
        name = f"the template '{prompt.template}' of {job.base}, for sample {sample.sample_id}"
        words = templates.fill(self._texts[prompt.template], prompt.fields, name)
        return prompt, _line(sample, prompt, words)


def _line(sample: Sample, prompt: Prompt, words: str) -> RenderedPrompt:
    text, images = Text(words), [Image(image) for image in prompt.images]
    parts: list[Text | Image] = [*images, text] if prompt.images_first else [text, *images]
    placed = prompt.images if prompt.interleave and prompt.images else None
    user = Message("user", messages.interleave(words, placed) if placed else parts)
    said = [Message("system", prompt.system), user] if prompt.system else [user]
    tools = prompt.tools or None
    return RenderedPrompt(sample.task, sample.sample_id, said, prompt.fields, tools, placed)
