"""The default model, and the real Hub client on a small public repo."""

import importlib.util

import pytest
import yaml

from benchtrail.core.hashing import hash_file
from benchtrail.core.workspace import Workspace
from benchtrail.data import pins
from benchtrail.data.hub import Hub
from benchtrail.inference import local_model

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("num2words"), reason="needs the local extra, and the Hub"
)


@pytest.mark.parametrize(("from_folder", "api"), [(False, "responses"), (True, "chat")])
@pytest.mark.slow
def test_the_default_model_reads_a_picture(ws, from_folder, api):
    from benchtrail.benchmarks import drawing

    ws.config = yaml.safe_load((ws / "config/config.yaml").read_text())
    (model := ws.config["models"]["smolvlm"])["api"] = api
    if from_folder:
        snapshot = local_model._download(model["model"], model.pop("revision"))
        (folder := ws / "runs/SmolVLM-256M-Instruct").parent.mkdir()
        folder.symlink_to(snapshot)
        model["model"] = str(folder)
    colours = ["red", "blue", "green"]
    quiz = ws.quiz(3, colours, prompt="{question}", scorer="exact")
    for at, colour in enumerate(colours):
        image, pen = drawing.canvas(256, 256)
        drawing.shape(pen, "circle", (128, 128), 100, colour)
        drawing.save(image, ws / f"quiz/{at}.png")
        ws.edit(
            "quiz/questions.jsonl", f"Q{at}?", "What color is the circle? Answer with one word."
        )
    ws.configure(benchmarks=quiz).snakemake()
    assert ws.value() == 100
    assert ws.lines("responses", "quiz/smolvlm")[0]["served_model"].endswith(
        "SmolVLM-256M-Instruct"
    )
    assert ("weights:" in ws.benchtrail("trace", "quiz", "smolvlm")) == from_folder
    assert ws.benchtrail("audit")


def test_a_public_repo_is_fetched_and_pinned(tmp_path):
    hub = Hub(
        Workspace(tmp_path), "sentence-transformers/all-MiniLM-L6-v2", "main", repo_type="model"
    )
    assert "config.json" in hub.matching("*.json") and hub.fetch("absent.json") is None
    hub.pin({"config.json": hash_file(hub.fetch("config.json"))})
    assert len(pins.read(Workspace(tmp_path))[hub.name]["commit"]) == 40
