"""Serves a small Hub model on the CPU with `transformers serve`."""

import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from benchtrail import files, records
from benchtrail.errors import BenchtrailError, first_line, missing_extra
from benchtrail.workspace import Workspace

WEIGHTS_AND_SETTINGS = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
IMAGE_SETTINGS = "preprocessor_config.json"


def serve(model: str, revision: str, port: int) -> NoReturn:
    if not all(map(importlib.util.find_spec, ("transformers", "torch", "uvicorn", "num2words"))):
        raise missing_extra("local", f"Running {model} on this machine")
    snapshot = _download(model, revision)
    home = Workspace().state("models", snapshot.name).resolve()
    with files.lock(home / "lock"):
        _link_without_splitting(snapshot, home / model)
    # The server answers only to the name that it was started with, so the copy lies at that name.
    os.chdir(home)
    arguments = ["serve", model, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    command = [sys.executable, "-m", "transformers.cli.transformers", *arguments]
    os.execve(sys.executable, command, os.environ | {"HF_HUB_OFFLINE": "1"})


def _download(model: str, revision: str) -> Path:
    import httpx2
    from huggingface_hub import snapshot_download

    try:
        found = snapshot_download(
            model, revision=revision, allow_patterns=WEIGHTS_AND_SETTINGS, ignore_patterns="*/*"
        )
    except (httpx2.HTTPError, OSError, ValueError) as error:
        raise BenchtrailError(
            f"{model}@{revision} could not be downloaded ({first_line(error)}). "
            "Check `model` and `revision`."
        ) from None
    return Path(str(found))


def _link_without_splitting(snapshot: Path, copy: Path) -> None:
    """SmolVLM cuts an image into up to 17 tiles, which makes a CPU some thirty times slower."""
    copy.mkdir(parents=True, exist_ok=True)
    for source in filter(Path.is_file, snapshot.iterdir()):
        target = copy / source.name
        if source.name == IMAGE_SETTINGS:
            settings = json.loads(source.read_bytes()) | {"do_image_splitting": False}
            files.write(target, records.pretty(settings))
        elif not target.exists():
            target.unlink(missing_ok=True)
            target.symlink_to(source.resolve())
