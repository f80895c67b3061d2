"""Turns samples into messages. No reference goes into them."""

from benchtrail import records, templates
from benchtrail.benchmarks.base import Prompt
from benchtrail.data.release import Sample
from benchtrail.images import refs
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    lines, facts = compute(project, job)
    records.write(job.outputs[0], lines)
    return Done(facts)


def compute(project: Project, job: Job) -> tuple[list[Record], Record]:
    benchmark, texts = project.benchmarks[job.benchmark], job.settings["templates"]
    lines, departures = [], {}
    for record in records.read(job.inputs[0]):
        sample = Sample.of(record | {"answer": ""})
        prompt = benchmark.prompt(sample, texts)
        name = f"the template '{prompt.template}' of {job.benchmark}, for sample {sample.sample_id}"
        lines.append(
            _line(sample, prompt, templates.fill(texts[prompt.template], prompt.fields, name))
        )
        if sample.task not in departures:
            departures[sample.task] = dict.fromkeys(benchmark.departures(sample.task, texts))
        departures[sample.task] |= dict.fromkeys(prompt.departures)
    noted = {task: list(found) for task, found in departures.items()}
    return lines, {"departures": noted, "content": records.by_task(lines, _as_sent)}


def _line(sample: Sample, prompt: Prompt, words: str) -> Record:
    text, images = [{"type": "text", "text": words}], [refs.part(image) for image in prompt.images]
    messages: list[Record] = [{"role": "system", "content": prompt.system}] if prompt.system else []
    content = images + text if prompt.images_first else text + images
    messages.append({"role": "user", "content": content})
    line = {"task": sample.task, "sample_id": sample.sample_id, "messages": messages}
    return line | {"fields": prompt.fields} | ({"tools": prompt.tools} if prompt.tools else {})


def _as_sent(line: Record) -> list[object]:
    return [refs.by_identity(line["messages"]), line.get("tools")]
