"""benchtrail trace"""

import textwrap
from argparse import Namespace
from collections.abc import Iterator

from benchtrail.cli import output, results
from benchtrail.explain import trace
from benchtrail.images import refs
from benchtrail.records import Record
from benchtrail.report.cells import check_name, find
from benchtrail.report.sheet import ALL


def main(given: Namespace) -> int:
    cell = find(results.cells_at(given.rev), given.benchmark, given.model)
    rows = trace.figures(cell)
    if given.task:
        check_name("task", given.task, {row["task"] for row in rows})
        rows = [row for row in rows if row["task"] == given.task]
    samples = trace.sample(cell, given.task, given.sample) if given.sample else []
    links = trace.chain(cell)
    if given.json:
        output.say_json(
            {
                "benchmark": cell.benchmark,
                "model": cell.model,
                "figures": [_with_numbers(row) for row in rows],
                "chain": [link._asdict() for link in links],
                "receipts": {step: cell.receipt(step) for step in cell.steps},
                "samples": samples,
            }
        )
        return 0
    output.say(f"{cell.benchmark}/{cell.model} in {cell.snapshot.name}, receipt {cell.digest}")
    output.say(*_figures(rows), *_tree(links))
    for sample in samples:
        output.say("", *_sample(sample))
    return 0


def _with_numbers(row: Record) -> Record:
    numbers = {
        k: None if row[k] == "inf" else float(row[k]) for k in ("value", "ci_low", "ci_high")
    }
    return row | numbers | {key: int(row[key]) for key in ("n", "unparsed", "truncated", "failed")}


def _figures(rows: list[Record]) -> Iterator[str]:
    for task in dict.fromkeys(row["task"] for row in rows):
        whole = [row for row in rows if (row["task"], row["slice"]) == (task, ALL)]
        yield f"│ {task}: data {whole[0]['data']}; protocol: {whole[0]['protocol']}"
        for row in whole:
            yield "│   {metric} {value} ({ci_low} to {ci_high}), n = {n}".format(**row)


def _tree(links: list[trace.Link]) -> Iterator[str]:
    for depth, link in enumerate(links):
        indent, stem = "   " * depth, "│" if link is not links[-1] else " "
        yield f"{indent}└─ {link.title}: {link.path}"
        for name, value in ({"sha256": link.sha256} | link.facts).items():
            yield f"{indent}   {stem} {name}: {value}"


def _sample(sample: Record) -> Iterator[str]:
    reply, judgement = sample["reply"], sample["judgement"] or {}
    yield f"Sample {sample['sample_id']} of {sample['task']}, repeat {sample['repeat']}"
    for message in sample["messages"]:
        content = message["content"] or ""
        parts: list[Record] = [{"text": content}] if isinstance(content, str) else content
        texts = [_image(part["image"]) if "image" in part else part["text"] for part in parts]
        calls = [trace.shown(call.get("function")) for call in message.get("tool_calls", ())]
        yield from _block(message["role"], "\n".join([*texts, *calls]))
    said = {
        "reasoning": reply.get("reasoning"),
        "reply": reply["response"],
        "error": reply.get("error"),
        "judge": trace.judges_reply(judgement),
    }
    for title, text in said.items():
        if text or title == "reply":
            yield from _block(title, text)
    facts = {
        "request key": reply.get("key"),
        "status": sample["status"],
        "verdict": judgement.get("verdict"),
        "similarity": judgement.get("similarity"),
        "extracted": "(nothing)" if sample["extracted"] is None else sample["extracted"],
        "reference": sample["reference"],
        "score": sample["score"],
        "metrics": sample["metrics"] | sample.get("parts", {}) or None,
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
