"""Searches the release's Chroma collection, or one built from the sample's page texts."""

import importlib.util
import json
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from benchtrail.benchmarks.armbench.load import INDEX, PAGE_TEXTS
from benchtrail.benchmarks.armbench.tools.tool import Scene
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, missing_extra
from benchtrail.core.workspace import Workspace
from benchtrail.inference.embeddings import embedder

COLLECTION = "multi_pdf_clip_collection"


def search(scene: Scene, query: str, count: int) -> tuple[list[int], str]:
    """The nearest records' pages, best first, and the embedder's revision."""
    if not importlib.util.find_spec("chromadb"):
        raise missing_extra("retrieval", "ARMBench-VL's page search")
    from chromadb.errors import ChromaError

    workspace, benchmark, context = scene.workspace, scene.benchmark, scene.context
    name = context["embedder"]
    try:
        found = _collection(workspace, benchmark, context["index"].get(PAGE_TEXTS), name).query(
            query_embeddings=embedder(workspace, name).embed([query]),
            n_results=count,
            where={"source": context["document"]},
            include=["metadatas"],
        )
    except ChromaError as error:
        # Our fault, not the model's: as error text it would quietly lower the score.
        raise BenchtrailError(
            f"{layout.data(benchmark)}/{INDEX} cannot be searched with {name}: {error}. "
            "Set `embedder` to the model that the index was made with."
        ) from None
    pages = [int(record["page"]) for record in found["metadatas"][0]]
    return pages, embedder(workspace, name).revision


@cache
def _collection(workspace: Workspace, benchmark: str, texts_hash: str | None, name: str) -> Any:
    """Chroma writes to whatever it opens, so each process gets a copy of its own."""
    original = workspace / layout.data(benchmark) / (PAGE_TEXTS if texts_hash else INDEX)
    if texts_hash:
        original = _built(workspace, original, texts_hash, name)
    copy = workspace.scratch() / "index"
    shutil.copytree(original, copy, copy_function=shutil.copyfile)
    return _client(copy).get_collection(COLLECTION, embedding_function=None)


def _built(workspace: Workspace, texts: Path, texts_hash: str, name: str) -> Path:
    digest = records.digest([texts_hash, name, embedder(workspace, name).revision])[:24]
    folder = workspace.state("indexes", digest)
    with files.lock(folder.with_suffix(".lock")):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            pages = [json.loads(line) for line in texts.read_bytes().splitlines()]
            client = _client(folder)
            client.create_collection(COLLECTION, embedding_function=None).add(
                ids=[str(number) for number in range(len(pages))],
                embeddings=embedder(workspace, name).embed([page["text"] for page in pages]),
                metadatas=[{"source": page["source"], "page": page["page"]} for page in pages],
            )
            client.close()
            (folder / "complete").touch()
    return folder


def _client(folder: Path) -> Any:
    import chromadb

    settings = chromadb.Settings(anonymized_telemetry=False)
    return chromadb.PersistentClient(str(folder.resolve()), settings)
