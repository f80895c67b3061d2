"""The files of examples/agents, and what becomes of an agent's process."""

import functools
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import benchtrail

from support import ROOT
from support.toolbox import calling, needs_sandbox, results
from support.workspace import Workspace, is_running, wait_until

ROTATE = ("rotate", {"degrees": 90})


@pytest.fixture
def examples(ws):
    shutil.copytree(ROOT / "examples/agents", ws / "agents")
    return ws


@needs_sandbox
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


def test_evaluate_takes_a_function_whose_paths_start_where_it_is_called(tmp_path, monkeypatch):
    here = Workspace(tmp_path)
    here.quiz(2)
    here.write("said.txt", "1")
    here.write("my_agent.py", "def solve(sample, file):\n    return open(file).read()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    solve = importlib.import_module("my_agent").solve
    line = {"benchmark": "custom", "source": "quiz", "args": {"file": Path("said.txt")}}
    for said, score in (("1", 1), ("2", 0)):
        here.write("said.txt", said)
        samples = benchtrail.evaluate(python=solve, **line).samples
        assert samples.select("model", "score").unique().rows() == [("my_agent-py-solve", score)]
    with pytest.raises(benchtrail.BenchtrailError, match="cannot be imported by another process"):
        benchtrail.evaluate(python=lambda sample: "1", **line)
    with pytest.raises(benchtrail.BenchtrailError, match="without what it is wrapped in"):
        benchtrail.evaluate(python=functools.wraps(solve)(lambda sample: "1"), **line)


@needs_sandbox
def test_one_line_takes_tools_and_the_sandbox(tmp_path, endpoint):
    here = Workspace(tmp_path)
    here.quiz(1)
    shutil.copy(ROOT / "examples/agents/rotate.py", tmp_path)
    endpoint.answer = calling(ROTATE, ("python", {"code": "while True: pass"}))
    line = ["run", "--model", "m", "--base-url", endpoint.url, "--benchmark", "custom"]
    line += ["--source", "quiz", "--set", "tools=python,rotate.py:rotate"]
    assert "100.0" in here.call("benchtrail", *line, "--set", "sandbox.timeout=0.5")
    last = endpoint.take()[-1]
    assert (len(last.images), "timed out after 0.5 s" in last.text) == (2, True)
