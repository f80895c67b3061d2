"""The four forms of prompt, and what is added to them for tools."""

import json
import re

from benchtrail.benchmarks.armbench import authors, load, tools
from benchtrail.benchmarks.base import Prompt
from benchtrail.config.templates import fill, named
from benchtrail.core.workspace import Workspace
from benchtrail.data.images import refs
from benchtrail.data.release import Sample

FORMS = ("single", "constraint", "pair", "four")
FOR_TOOLS = ("tools", "tools-image", "tools-document", "tools-spent")
MOST_TOOL_CHARACTERS = 4096


def templates(
    tool_mode: bool | str, workspace: Workspace, theirs: dict[str, str]
) -> dict[str, str]:
    names = [*FORMS, *(FOR_TOOLS if tool_mode else ())]
    found = {name: named(f"armbench-{name}", workspace) for name in names}
    if tool_mode is True:
        found["tools-system"] = named("armbench-tools-system", workspace)
    found |= {n: text for n, text in theirs.items() if n in found or (tool_mode and "schemas" in n)}
    if tool_mode == "native":  # the authors have no text for it
        found["tools"] = named("armbench-tools-native", workspace)
    return found


def plain(sample: Sample, most_pixels: int) -> Prompt:
    single = "constraint" if sample.task == load.INSTRUCTIONS else "single"
    form = {1: single, 2: "pair", 4: "four"}[load.CANDIDATES[sample.slices["rm_tag"]]]
    fields = {name: re.sub(r"<image>\n?", "", text) for name, text in sample.fields.items()}
    prompt = Prompt(form, fields | {"tools": ""}, sample.images)
    image = sample.images[0]
    if (size := refs.within(refs.size(image), pixels=most_pixels)) != refs.size(image):
        prompt.images = [refs.derive(image, to=size)]
        prompt.departures.append(f"images shrunk to {most_pixels} pixels")
    return prompt


def add_tools(
    prompt: Prompt, sample: Sample, texts: dict[str, str], native: bool, rounds: int, embedder: str
) -> None:
    context = tools.context(sample, embedder)
    theirs = texts.get(f"schemas-{sample.task}")
    schemas = json.loads(theirs) if theirs else tools.schemas(context)
    about = "tools-document" if "document" in sample.fields else "tools-image"
    subject = fill(texts[about], prompt.fields, f"armbench-{about}.txt")
    prompt.fields["tools"] = "\n\n" + fill(
        texts["tools"], {"subject": subject}, "armbench-tools.txt"
    )
    prompt.tools = {
        "rounds": rounds,
        "most_characters": MOST_TOOL_CHARACTERS,
        "notice": texts["tools-spent"],
        "context": context,
    }
    if native:
        prompt.tools["schemas"] = schemas
    else:
        listed = {"schemas": "\n".join(map(authors.as_shown if theirs else json.dumps, schemas))}
        prompt.system = fill(texts["tools-system"], listed, "armbench-tools-system.txt")
