"""A command, the files that it reads and tensors that nothing names are part of a model."""

import shlex
import shutil
import sys

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference import scripts
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.provenance.setups import Setups

from support import ROOT

PASSES = "Every number follows"
AGENT = f"""
import sys
sys.path.insert(0, {str(ROOT / "tests/support")!r})
from endpoint import Endpoint

def answer(seen):
    with open("notes", "a") as notes:
        notes.write("request\\n")
    return "Answer: " + sys.argv[2]

Endpoint(answer, int(sys.argv[1])).serve_forever()
"""
COMMAND = f"{shlex.quote(sys.executable)} agent.py {{port}}"


@pytest.fixture
def ws(ws):
    ws.write("agent.py", AGENT)
    return ws.configure(benchmarks=ws.quiz(2))


def bought(ws, **models):
    """The requests of a run."""
    ws.write("notes", "")
    ws.configure(models=models or ws.config["models"]).evaluate()
    return (ws / "notes").read_text().count("request")


def served(arguments, **more):
    return {"model": "policy", "serve": f"{COMMAND} {arguments}", **more}


def sweep(*steps):
    return served("{step} runs/step-{step}", deployment="lab", matrix={"step": list(steps)})


def store_without_setups(ws, monkeypatch, **models):
    """As releases up to 0.2.0 did."""
    with monkeypatch.context() as patched:
        patched.setattr(Setups, "of", lambda self, target, place: target)
        return bought(ws, **models)


@pytest.mark.parametrize("has_weights", [False, True])
def test_each_command_under_one_deployment_is_a_model(ws, has_weights):
    for step in (1, 2) if has_weights else ():
        ws.write(f"runs/step-{step}/model.safetensors", str(step))
    assert (bought(ws, m=sweep(1)), bought(ws, m=sweep(1, 2))) == (2, 2)
    assert (ws.value(model="m-1"), ws.value(model="m-2")) == (100, 0)
    shutil.rmtree(ws / "runs", ignore_errors=True)
    assert PASSES in ws.benchtrail("audit")
    ws.commit()
    ws.benchtrail("bundle", "-o", "board.zip")
    assert PASSES in ws.benchtrail("audit", "board.zip")


def test_a_deployment_moves_for_free_unless_another_entry_stays(ws, endpoint):
    here, there = served("1", deployment="lab"), served("1 --gpus 2", deployment="lab")
    assert bought(ws, a=here, b=here) == 2
    assert bought(ws, a=there, b=there) == 0
    assert bought(ws, a=endpoint.model("policy", deployment="lab")) == len(endpoint.seen) == 0
    assert bought(ws, a=here, b=served("2", deployment="lab")) == 2
    assert (ws.value(model="a"), ws.value(model="b")) == (100, 0)


def test_an_edited_script_is_another_model(ws):
    assert (bought(ws, m=served("1")), ws.value()) == (2, 100)
    ws.edit("agent.py", "sys.argv[2]", "'2'")
    assert "the scripts changed" in ws.benchtrail("audit", status=1)
    assert (bought(ws), ws.value()) == (2, 0)
    ws.write("agent.py", AGENT.replace("\n", "\r\n"))
    assert (bought(ws), ws.value()) == (0, 100)
    (ws / "agent.py").unlink()
    assert PASSES in ws.benchtrail("audit")
    assert bought(ws, renamed=served("1")) == 0


def test_a_script_that_changes_while_the_server_starts(ws):
    with pytest.raises(BenchtrailError, match=r"agent\.py changed during the run"):
        bought(ws, m={"model": "m", "serve": f"echo >> agent.py; {COMMAND} 1"})
    assert (ws / "notes").read_text() == ""


def test_replies_that_name_no_script_go_to_the_first_that_is_seen(ws, monkeypatch, capsys):
    assert store_without_setups(ws, monkeypatch, m=served("1")) == 2
    assert PASSES in ws.benchtrail("audit")
    assert bought(ws) == 0 and "taken to come from" in capsys.readouterr().err
    ws.commit()
    shutil.rmtree(ws / "results/receipts/setups")  # Git's history remembers
    shutil.rmtree(ws / ".benchtrail/journal/setups")
    ws.edit("agent.py", "sys.argv[2]", "'2'")
    assert (bought(ws), ws.value()) == (2, 0)
    ws.write("agent.py", AGENT)
    assert (bought(ws), ws.value()) == (0, 100)
    assert "taken to come from" not in capsys.readouterr().err


def test_replies_that_name_no_command_go_to_the_entry_that_asked(ws, monkeypatch):
    assert store_without_setups(ws, monkeypatch, m=sweep(1)) == 2
    assert bought(ws, m=sweep(0, 1)) == 2
    assert (ws.value(model="m-0"), ws.value(model="m-1")) == (0, 100)
    assert PASSES in ws.benchtrail("audit")


@pytest.mark.parametrize("is_older", [False, True])
@pytest.mark.parametrize(
    ("named", "tensors"),
    [("config.json", "a.safetensors"), ("config.json", "shards/a.bin"), ("DONE", "a.gguf")],
)
def test_tensors_beside_the_named_weights(ws, endpoint, monkeypatch, named, tensors, is_older):
    ws.write(f"runs/step-1/{named}", "{}")
    file = ws.write(f"runs/step-1/{tensors}", "one")
    model = endpoint.model(matrix={"step": f"runs/step-*/{named}"}, weights="{step}")
    if is_older:
        store_without_setups(ws, monkeypatch, m=model)
    for content, requests in (("one", 2), ("two", 4), ("one", 4)):
        file.write_text(content)
        bought(ws, m=model)
        assert len(endpoint.seen) == requests
    file.unlink()
    assert PASSES in ws.benchtrail("audit")
    with pytest.raises(BenchtrailError, match="not on this machine"):
        ws.configure(benchmarks=ws.quiz(3)).evaluate()


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("vllm serve m --chat-template=t.jinja --config s.yaml", ["t.jinja", "s.yaml"]),
        ("python -m agent --system words.txt words.md", ["agent.py", "words.txt"]),
        ("uvicorn sub.app:server", ["app.py"]),
        ("cd sub&&python app.py;", ["app.py"]),
        ("bash -c 'python agent.py'", ["agent.py"]),
        ("./start .venv/bin/vllm", ["start"]),
        ("python agent.py sub/agent.py", ["agent.py", "agent.py (2)"]),
        ("run --log-file s.yaml words.txt absent.py >s.yaml", []),
    ],
)
def test_the_files_that_a_command_reads(ws, command, names):
    for name in ("t.jinja", "s.yaml", "words.txt", "words.md", "sub/app.py", "sub/agent.py"):
        ws.write(name, name)
    for name in ("start", ".venv/bin/vllm", ".venv/pyvenv.cfg"):
        ws.write(name, "#!/bin/sh")
    project = ws.configure(models={"m": {"model": "m", "serve": f"{command} {{port}}"}}).project()
    assert list(scripts.digests(project.config.models["m"], project.workspace, {})) == names


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("cd sub && serve ck", "sub/ck/model.safetensors"),
        ("bash -c 'serve sub/ck; echo'", "sub/ck/model.safetensors"),
        ("docker run -v ./sub/ck:/model image", "sub/ck/model.safetensors"),
        ("docker run -v $PWD/sub:/runs image --model /runs/ck", "sub/ck/model.safetensors"),
        ("docker run --mount type=bind,src=$(pwd)/sub,dst=/r image /r/ck", "sub/ck/model.bin"),
        ("serve --model `pwd`/sub/ck", "sub/ck/model.safetensors"),
        ("cd sub; llama-server -m model.gguf", "sub/model.gguf"),
        ("serve --lora-modules a=other b=sub/ck", "sub/ck/adapter.bin"),
        ("""serve --lora-modules '{"name": "a", "path": "sub/ck"}'""", "sub/ck/adapter.bin"),
        ("PYTHONPATH=src python -m pkg.serve", "src/pkg/serve.py"),
        ("uv run --directory sub serve.py", "sub/serve.py"),
    ],
)
def test_what_an_ordinary_command_names_is_part_of_the_model(ws, command, file):
    def identity(content):
        ws.write(file, content)
        return Jobs(ws.project()).get(dag.INFER, "quiz", "m").settings.target.identity

    ws.configure(models={"m": {"model": "policy", "serve": f"{command} {{port}}"}})
    assert identity("1") == identity("1") != identity("2")


def test_the_other_models_in_a_mounted_folder_are_no_part_of_it(ws):
    def identity(file):
        ws.write(file, file)
        return Jobs(ws.project()).get(dag.INFER, "quiz", "m").settings.target.identity

    serve = "docker run -v $PWD/all:/models image -m /models/mine.gguf --port {port}"
    ws.configure(models={"m": {"model": "policy", "serve": serve}})
    assert identity("all/mine.gguf") == identity("all/other.gguf") == identity("all/server.log")


@pytest.mark.parametrize("model", ["--model /m", ""])
def test_a_mounted_model_counts_beside_its_adapter(ws, model):
    def identity(content):
        ws.write("ck/model.safetensors", content)
        return Jobs(ws.project()).get(dag.INFER, "quiz", "m").settings.target.identity

    ws.write("ck/a/adapter.bin", "1")
    serve = f"docker run -v ./ck:/m image {model} --lora-modules a=/m/a --port {{port}}"
    ws.configure(models={"m": {"model": "policy", "serve": serve}})
    assert identity("1") != identity("2")
