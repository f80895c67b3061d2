"""Models that load themselves, by NMR-Bench's convention."""

import shutil
import subprocess
import sys
from pathlib import Path

import PIL
import pytest

from benchtrail.core.errors import BenchtrailError

from support.workspace import picture

ADAPTER = """
import importlib.util, pathlib

class Model:
    def __init__(self, checkpoint, device="cpu"):
        open("ran.log", "a").write("L")
        self.said = pathlib.Path(checkpoint, "model.safetensors").read_text()

    def predict(self, image, question):
        open("ran.log", "a").write("p")
        seen = [image and image.mode, question, bool(importlib.util.find_spec("benchtrail"))]
        return {"text": self.said, "reasoning": repr(seen)}

def build(config):
    return Model(**config)
"""


@pytest.fixture
def adapted(ws):
    ws.write("theirs/__init__.py", "")
    ws.write("theirs/inference.py", ADAPTER)
    ws.write("runs/step-1/model.safetensors", "1")
    ws.write("runs/step-1/config.json", "{}")
    model = {"adapter": "theirs.inference:Model", "args": {"checkpoint": "runs/step-1"}}
    return ws.configure(benchmarks=ws.quiz(2), models={"m": model})


def log(ws):
    return (ws / "ran.log").read_text()


@pytest.mark.parametrize("name", ["Model", "build"])
def test_it_is_loaded_once_in_an_environment_without_benchtrail(adapted, tmp_path, name):
    ws, env = adapted, tmp_path / "their env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", env], check=True)
    (packages,) = env.glob("lib/*/site-packages")
    for folder in Path(PIL.__file__).parents[1].glob("[Pp][Ii][Ll]*"):
        (packages / folder.name).symlink_to(folder)
    ws.config["models"]["m"] |= {"adapter": f"theirs.inference:{name}", "interpreter": str(env)}
    quiz = ws.quiz(2, controls="no_image", prompt="{question}")["quiz"]
    ws.configure(benchmarks={"quiz": quiz, "other": quiz | {"prompt": "So {question}"}}).evaluate()
    assert (ws.value(benchmark="quiz"), log(ws)) == (100, "L" + "p" * 8)
    assert ws.lines("responses")[0]["reasoning"] == "['RGB', 'Q0?', False]"
    assert ws.lines("responses", "quiz--no_image/m")[0]["reasoning"] == "[None, 'Q0?', False]"
    assert f"adapter theirs.inference:{name}" in ws.row(benchmark="quiz")["protocol"]
    shutil.rmtree(env)
    assert ws.evaluate() == []
    ws.benchtrail("bundle", "-o", "b.zip")
    ws.benchtrail("audit", "b.zip")


def test_a_folder_in_its_args_is_its_weights(adapted):
    ws = adapted
    ws.evaluate()
    ws.commit()
    ws.write("runs/step-1/model.safetensors", "2")
    ws.evaluate()
    assert ws.value() == 0
    assert "program weights changed" in ws.benchtrail("diff", "HEAD")

    (ws / "runs/step-1/model.safetensors").unlink()  # as in a clone, which has the small files
    assert ws.evaluate() == []
    shutil.rmtree(ws / "runs")
    assert ws.evaluate() == []
    ws.benchtrail("audit")
    with pytest.raises(BenchtrailError, match=r"`args\.checkpoint` .* are not on this machine"):
        ws.configure(benchmarks=ws.quiz(3)).evaluate()
    assert log(ws) == "LppLpp"


def test_a_sweep_of_checkpoints_runs_under_snakemake(adapted):
    adapted.write("runs/step-2/model.safetensors", "2")
    sweep = {"matrix": {"step": "runs/step-*"}, "args": {"checkpoint": "{step}"}}
    adapted.config["models"]["m"] |= sweep
    adapted.configure().snakemake()
    assert (adapted.value(model="m-1"), adapted.value(model="m-2")) == (100, 0)
    assert log(adapted) == "LppLpp"  # one at a time, since each may need the whole GPU


def test_a_sample_with_two_images_is_refused_before_anything_is_loaded(adapted):
    adapted.write("quiz/1.png", picture(1))
    row = {"id": "q0", "question": "Q?", "answer": "1", "images": ["0.png", "1.png"]}
    adapted.write_lines("quiz/questions.jsonl", [row])
    with pytest.raises(BenchtrailError, match="`predict` takes one image, and quiz has 2 in q0"):
        adapted.evaluate()
    assert not (adapted / "ran.log").exists()
