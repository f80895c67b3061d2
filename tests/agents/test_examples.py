"""The files of examples/agents, and what becomes of an agent's process."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys

import pytest
import yaml

from support import ROOT
from support.toolbox import calling, results
from support.workspace import is_running, wait_until

ROTATE = ("rotate", {"degrees": 90})


@pytest.fixture
def examples(ws):
    shutil.copytree(ROOT / "examples/agents", ws / "agents")
    return ws


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_the_guide_leads_from_an_agent_to_a_paired_comparison(examples, endpoint):
    ws, guide = examples, (ROOT / "docs/agents.md").read_text()
    assert (ws / "agents/second_look.py").read_text().split('"""')[2].strip() in guide
    tools = calling(ROTATE, ("python", {"code": "len(images)"}))
    endpoint.answer = lambda seen: tools(seen) if "tools" in seen.body else r"\boxed{1}"
    config = (ws / "agents/config.yaml").read_text()
    ws.write("config/config.yaml", config.replace("http://localhost:8000/v1", endpoint.url))
    ws.snakemake()
    turned, counted = results(ws, "nmr/with-tools")
    assert (len(turned["images"]), counted["text"]) == (1, "1\n")
    assert any("row by row" in seen.text for seen in endpoint.take())
    commands = [line.split()[1:] for line in guide.splitlines() if line.startswith("benchtrail ")]
    assert {"compare", "trace", "audit"} <= {words[0] for words in commands}
    for words in commands:
        ws.benchtrail(*words[: [*words, "#"].index("#")])
    assert endpoint.take() == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("uv"), reason="it installs a framework with uv")
def test_an_agent_in_a_framework(examples, endpoint, tmp_path):
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, tmp_path / "env"], check=True)
    install = ["uv", "pip", "install", "-q", "--python", tmp_path / "env"]
    subprocess.run([*install, "pydantic-ai-slim[openai]==2.85.0", "pillow"], check=True)
    own = {"python": "agents/with_pydantic_ai.py:solve", "interpreter": str(tmp_path / "env")}
    examples.configure(benchmarks=examples.quiz(3), models={"m": endpoint.model(**own)}).evaluate()
    assert (examples.value(), [len(seen.images) for seen in endpoint.take()]) == (100, [1] * 3)
    assert "pydantic-ai-slim 2.85.0" in examples.benchtrail("trace", "quiz", "m")


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("num2words"), reason="needs the local extra")
def test_the_real_model_through_an_adapter(examples):
    from benchtrail.benchmarks import drawing

    ws = examples
    model = yaml.safe_load((ws / "config/config.yaml").read_text())["models"]["smolvlm"]
    args = {"checkpoint": model["model"], "revision": model["revision"]}
    quiz = ws.quiz(2, ["red", "blue"], prompt="{question}")
    for at, colour in enumerate(("red", "blue")):
        image, pen = drawing.canvas(256, 256)
        drawing.shape(pen, "circle", (128, 128), 100, colour)
        drawing.save(image, ws / f"quiz/{at}.png")
        ws.edit("quiz/questions.jsonl", f"Q{at}?", "What color is the circle? Answer in one word.")
    own = {"adapter": "agents/with_transformers.py:Model", "args": args}
    ws.configure(benchmarks=quiz, models={"m": own}).evaluate()
    assert ws.value() == 100
    ws.benchtrail("audit")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_hanging_agent_ends_with_its_run_and_its_call_is_kept(agent, endpoint, number):
    source = """
        import os, time

        def solve(sample):
            said = ask(sample)
            if not os.path.exists("pid"):
                print(os.getpid(), file=open("pid", "w"), flush=True)
                time.sleep(600)
            return said
    """
    ws = agent(source, count=1)
    run = ws.launch()
    wait_until(lambda: (ws / "pid").exists() and (ws / "pid").read_text())
    os.killpg(run.pid, number)
    run.wait(60)
    wait_until(lambda: not is_running(int((ws / "pid").read_text())), 20)
    ws.snakemake()
    assert (ws.value(), len(endpoint.take())) == (100, 1)
