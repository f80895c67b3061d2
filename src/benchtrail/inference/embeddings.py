"""A local sentence-transformers model, pinned to a commit when it comes from the Hub."""

import importlib.util
from functools import cache
from typing import Any

from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, first_line, missing_extra
from benchtrail.core.hashing import Hashes
from benchtrail.core.workspace import Workspace
from benchtrail.data import pins
from benchtrail.inference import requests
from benchtrail.inference.replies import Similarity, cosine
from benchtrail.inference.work import Computation


def folder_revision(workspace: Workspace, name: str) -> str | None:
    """A digest of the model's files, if `name` is a folder."""
    folder = workspace.user_path(name)
    if not folder.is_dir():
        return None
    hashes = Hashes(workspace)
    found = {file: hashes(folder / file) for file in files.names_under(folder) if file[0] != "."}
    hashes.save()
    return f"folder@{records.digest(found)[:12]}"


class Embedder:
    """`name` is a folder, a Hub id, or `id@revision`."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        if not importlib.util.find_spec("sentence_transformers"):
            raise missing_extra("embeddings", f"The embedder {name}")
        try:
            if revision := folder_revision(workspace, name):
                self.revision = revision
                self._model = _load(str(workspace.user_path(name)), None)
            else:
                repo, _, wanted = name.partition("@")
                repo = repo if "/" in repo else f"sentence-transformers/{repo}"
                self.revision = _pinned(workspace, repo, wanted or "main")
                self._model = _load(repo, self.revision)
        except BenchtrailError:
            raise
        except Exception as error:  # the Hub, torch and transformers each raise their own
            raise BenchtrailError(
                f"The embedder {name} could not be loaded ({first_line(error)}). Check `embedder`."
            ) from None

    def embed(self, texts: list[str]) -> list[list[float]]:
        whole = [text.encode("utf-8", "replace").decode() for text in texts]
        return self._model.encode(whole, show_progress_bar=False).tolist()


embedder = cache(Embedder)


def similarity(
    workspace: Workspace, name: str, known_as: records.Record, texts: list[str]
) -> Computation:
    def compute() -> Similarity:
        model = embedder(workspace, name)
        first, second = (model.embed([text])[0] for text in texts)
        return Similarity(cosine(first, second), model.revision)

    return Computation(requests.key(known_as, texts), compute)


def _pinned(workspace: Workspace, repo: str, revision: str) -> str:
    name = f"embedder:{repo}@{revision}"
    if name not in pins.read(workspace):
        from huggingface_hub import HfApi

        commit = HfApi().model_info(repo, revision=revision).sha
        with pins.editing(workspace, name) as pin:
            pin.setdefault("commit", commit)
    return pins.read(workspace)[name]["commit"]


def _load(name: str, commit: str | None) -> Any:
    from sentence_transformers import SentenceTransformer

    try:  # a pinned model that is already here needs no network
        return SentenceTransformer(name, revision=commit, local_files_only=True)
    except (OSError, ValueError):
        return SentenceTransformer(name, revision=commit)
