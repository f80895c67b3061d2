"""ARMBench-VL's tools. Each task has its own family of them."""

from typing import Any

from benchtrail.benchmarks.armbench import load
from benchtrail.benchmarks.armbench.tools import pages, validators, zoom
from benchtrail.benchmarks.armbench.tools.tool import Refusal, Scene
from benchtrail.core.records import Record
from benchtrail.data.release import Sample

__all__ = ["Scene", "context", "run", "schemas"]

VERSION = 1  # results are journalled: raise this when a tool's result changes
FAMILIES = {
    load.PERCEPTION: zoom.TOOLS,
    load.DOCUMENTS: pages.TOOLS,
    load.INSTRUCTIONS: validators.TOOLS,
}


def context(sample: Sample, embedder: str) -> Record:
    """What the sample's tools work on. It is part of each result's key."""
    shared = {"family": sample.task, "version": VERSION}
    if sample.task == load.DOCUMENTS:
        document = {"document": sample.fields["document"], "pages": sample.pages}
        return shared | document | {"index": sample.files, "embedder": embedder}
    if sample.task == load.INSTRUCTIONS and sample.slices["rm_tag"] == "single_rm":
        return shared | {"texts": {"text_0": sample.fields["response_1"]}}
    return shared


def schemas(context: Record) -> list[Record]:
    return [tool.schema() for tool in FAMILIES[context["family"]]]


def run(scene: Scene, name: str, arguments: Any) -> Record:
    tools = {tool.name: tool for tool in FAMILIES[scene.context["family"]]}
    try:
        if name not in tools:
            raise Refusal(f"there is no tool {name[:100]!r}. The tools are: {', '.join(tools)}.")
        return tools[name].call(scene, arguments)
    except Refusal as refusal:
        return {"text": f"Error: {refusal}"}
