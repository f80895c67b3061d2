"""benchtrail trace"""

import textwrap
from argparse import Namespace
from collections.abc import Iterator

import polars as pl

from benchtrail.cli import output, results
from benchtrail.explain import trace
from benchtrail.history import tries
from benchtrail.images import refs
from benchtrail.inference.messages import Image
from benchtrail.provenance import receipts
from benchtrail.records import finite
from benchtrail.report import cautions, frames
from benchtrail.report.cells import check_name, find
from benchtrail.report.figure import ALL


def main(given: Namespace) -> int:
    cell = find(results.cells_at(given.workspace, given.rev), given.benchmark, given.model)
    figures = frames.rounded_summary([cell])
    if given.task:
        check_name("task", given.task, set(figures["task"]))
        figures = figures.filter(task=given.task)
    samples = trace.sample(cell, given.task, given.sample) if given.sample else []
    links = trace.chain(cell)
    tried = trace.tries_of(cell.snapshot).get(f"{cell.benchmark}/{cell.model}")
    if given.json:
        output.say_json(
            {
                "benchmark": cell.benchmark,
                "model": cell.model,
                "figures": [
                    row | {name: finite(row[name]) for name in frames.ESTIMATE}
                    for row in figures.to_dicts()
                ],
                "tries": tried,
                "chain": [link._asdict() for link in links],
                "receipts": {s.name: receipts.sealed(cell.receipt(s).record()) for s in cell.steps},
                "samples": [sample.record() for sample in samples],
            }
        )
        return 0
    output.say(f"{cell.benchmark}/{cell.model} in {cell.snapshot.name}, receipt {cell.digest}")
    output.say(*_figures(figures), *_tree(links))
    output.say(*([f"Tries: {tries.in_words(tried)}."] if tried else []))
    output.say(*(f"Caution: {words}" for words in cautions.of_benchmark([cell])))
    for sample in samples:
        output.say("", *_sample(sample))
    return 0


def _figures(figures: pl.DataFrame) -> Iterator[str]:
    for whole in figures.filter(slice=ALL).partition_by("task", "protocol"):
        yield "│ {task}: data {data}; protocol: {protocol}".format(**whole.row(0, named=True))
        for row in whole.to_dicts():
            yield "│   {metric} {value:.4f} ({ci_low:.4f} to {ci_high:.4f}), n = {n}".format(**row)


def _tree(links: list[trace.Link]) -> Iterator[str]:
    for depth, link in enumerate(links):
        indent, stem = "   " * depth, "│" if link is not links[-1] else " "
        yield f"{indent}└─ {link.title}: {link.path}"
        for name, value in ({"sha256": link.sha256} | link.facts).items():
            yield f"{indent}   {stem} {name}: {value}"


def _sample(sample: trace.SampleTrace) -> Iterator[str]:
    scored, messages, response, reference, judged, erratum = sample
    yield f"Sample {scored.sample_id} of {scored.task}, repeat {scored.repeat}"
    for message in messages:
        texts = [_image(p.image) if isinstance(p, Image) else p.text for p in message.parts]
        calls = [trace.shown(call.get("function")) for call in message.tool_calls or ()]
        yield from _block(message.role, "\n".join([*texts, *calls]))
    said = {
        "reasoning": response.reply.reasoning,
        "reply": response.reply.response,
        "error": response.error,
        "judge": judged.judges_reply if judged else None,
        "extractor": judged.extraction.reply if judged and judged.extraction else None,
    }
    for title, text in said.items():
        if text or title == "reply":
            yield from _block(title, text or "")
    facts = {
        "request key": response.key,
        "status": scored.status,
        "verdict": judged and judged.verdict,
        "similarity": judged and judged.similarity,
        "extracted": "(nothing)" if scored.extracted is None else scored.extracted,
        "read by": scored.rule,
        "read from": scored.span and response.reply.response[slice(*scored.span)][:200],
        "reference": reference,
        "erratum": erratum and erratum.words,
        "a person's label": scored.label,
        "score": scored.score,
        "metrics": scored.metrics | scored.parts or None,
    }
    yield from (
        f"  {name}: {trace.shown(value)}" for name, value in facts.items() if value is not None
    )


def _image(image: refs.Ref) -> str:
    sources = (f"{s.get('file', 'embedded')} sha256 {s['sha256']}" for s in refs.originals(image))
    recipe = f", made by {trace.shown(image['recipe'])} from" if "recipe" in image else ","
    return (
        f"[image {image['width']}x{image['height']} {image['format']}{recipe} {'; '.join(sources)}]"
    )


def _block(title: str, text: str) -> Iterator[str]:
    yield f"  {title}:"
    yield textwrap.indent(text, "    │ ", lambda _: True)
