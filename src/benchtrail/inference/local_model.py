"""Serves a small model, from the Hub or a folder, on the CPU with `transformers serve`."""

import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, first_line, missing_extra
from benchtrail.core.workspace import Workspace

WEIGHTS_AND_SETTINGS = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
IMAGE_SETTINGS = "preprocessor_config.json"


def serve(model: str, revision: str, port: int) -> NoReturn:
    if not all(map(importlib.util.find_spec, ("transformers", "torch", "uvicorn", "num2words"))):
        raise missing_extra("local", f"Running {model} on this machine")
    folder = Path(model).expanduser().resolve()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise BenchtrailError(f"{model} has no config.json. Give what `save_pretrained` wrote.")
        place = records.digest(str(folder))[:16]
        name = Path(os.path.abspath(model)).name
        server = "benchtrail.inference.folder_server"
    else:
        folder = _download(model, revision)
        place = folder.name
        name = model
        server = "transformers.cli.transformers"
    home = Workspace().state("models", place).resolve()
    with files.lock(home.with_suffix(".lock")):
        _link_without_splitting(folder, home / name)
    # The server answers only to the name that it was started with, so the copy lies at that name.
    os.chdir(home)
    arguments = ["serve", name, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    command = [sys.executable, "-m", server, *arguments]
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
            "Check `model` and `revision`; there is no folder of that name either."
        ) from None
    return Path(str(found))


def _link_without_splitting(snapshot: Path, copy: Path) -> None:
    """SmolVLM cuts an image into up to 17 tiles, which makes a CPU some thirty times slower."""
    copy.mkdir(parents=True, exist_ok=True)
    for link in copy.iterdir():  # a folder may have been written anew
        source = snapshot / link.name
        if not source.exists() or (link.is_symlink() and link.resolve() != source.resolve()):
            link.unlink()
    for source in filter(Path.is_file, snapshot.iterdir()):
        target = copy / source.name
        if source.name == IMAGE_SETTINGS:
            settings = json.loads(source.read_bytes()) | {"do_image_splitting": False}
            files.write(target, records.pretty(settings))
        elif not target.exists():
            target.symlink_to(source.resolve())
