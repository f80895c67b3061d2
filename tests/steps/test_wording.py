"""The authors' wording, on files of their shape with words of our own."""

import json
import shutil
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from benchtrail.benchmarks import Reply, Sample
from benchtrail.benchmarks.armbench import authors as arm
from benchtrail.benchmarks.mmtr import authors as mmtr
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.core.errors import BenchtrailError

from support.endpoint import Server

TRAP = 'open("was-run", "w")\n'
TOOLS = """
tools:
- tool_schema:
    function:
      name: t
      description: Theirs
      parameters:
        properties:
          box: {type: array, items: {type: number}, minItems: 4, description: "In \u00b5m"}
"""
FILES = {
    mmtr.INFERENCE: TRAP + 'DEFAULT_PROMPT = ("Fill the gap, " "as {text}.")',
    mmtr.EVALUATION: '''
LEVEL_INSTRUCTIONS = {"L2": "Two.", "L3": "Three.", "L4": "Four."}
def call_llm_judge_binary(pred, gt, level):
    system_prompt = "Be stern."
    user_prompt = f"""
A {span_desc}: {gt} / {pred}
""".strip()
''',
    arm.PROMPTS: '''
FIXED_COT_PROMPT = ("**Mind:**\\n" "It is called `original_image`. " "Go on.")
def make_prompt_single_rm(instruction, prediction):
    prompt = f"""\\
ONE {instruction} {prediction} {{"k": {{v}}}}
"""
def make_prompt_single_rm_mmif(instruction, prediction, constraints):
    prompt = f"""IF {instruction} {prediction} {constraints[0]["value"]}\\n"""
def make_prompt_pair_rm(instruction, prediction1, prediction2):
    prompt = f"TWO {instruction} {prediction1} {prediction2}\\n"
def make_prompt_4_way_pair_rm(instruction, prediction1, prediction2, prediction3, prediction4):
    prompt = f"FOUR {instruction} {prediction1} {prediction2} {prediction3} {prediction4}\\n"
''',
    arm.AGENT: "def a():\n" + '    doc_id_prompt = f"See `{doc_id_rm_pdf}`."\n' * 3,
    arm.SYSTEM: """CommonSystemTemplate = 'Tools:\\n{tools_text}\\n{{"name": x}}'""",
    **dict.fromkeys(arm.SCHEMAS.values(), TOOLS),
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.fetched += 1


@pytest.fixture
def github(tmp_path, monkeypatch):
    for repository in (mmtr.REPOSITORY, arm.REPOSITORY):
        for name in repository.files:
            path = tmp_path / "github" / repository.name / repository.commit / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(FILES[name])
    server = Server(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "github"))
    server.fetched = 0
    monkeypatch.setenv("BENCHTRAIL_GITHUB_RAW", f"http://127.0.0.1:{server.server_port}")
    yield server.start()
    server.stop()


@pytest.fixture
def clone(ws):
    for name, content in FILES.items():
        ws.write(f"clone/{name}", content.replace("\n", "\r\n"))
    return "clone"


@pytest.mark.slow
def test_mmtr_from_the_pinned_commit_and_an_auditor_without_network(team, serve, github):
    model, judge, first = serve("a guess"), serve("1"), team.first
    config = {"models": {"m": model.model()}, "judges": {"j": judge.model("j")}}
    given = {"source": "sample", "judge": "j", "wording": "authors"}
    first.configure(benchmarks={"mmtr": given}, **config).call("dvc", "repro")
    first.publish()
    assert {seen.text for seen in model.seen} == {"Fill the gap, as {text}."}
    system, user = judge.seen[0].body["messages"]
    assert system["content"] == "Be stern." and user["content"].endswith(" / a guess")
    assert "wording" not in first.row(metric="score")["protocol"]
    (pin,) = json.loads((first / "config/sources.lock").read_text())["sources"].values()
    receipt = json.loads((first / "results/receipts/render/mmtr.json").read_text())
    assert (
        pin["files"] == receipt["settings"]["wording"] and pin["commit"] == mmtr.REPOSITORY.commit
    )
    assert github.fetched == 2 and not (first / "was-run").exists()

    auditor = team.join()
    assert "Every number follows" in auditor.benchtrail("audit")
    assert (auditor.evaluate(), github.fetched) == ([], 2)
    auditor.edit("results/prompts/mmtr.wording", "Be stern", "Be kind")
    assert "FINDING results/prompts/mmtr.wording" in auditor.benchtrail("audit", status=1)


def test_files_that_differ_from_their_pin_are_refused(ws, endpoint, github, tmp_path):
    benchmarks = {"mmtr": {"source": "sample", "wording": "authors"}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    shutil.rmtree(ws / ".benchtrail/wording")
    (ws / "results/prompts/mmtr.wording").unlink()
    next((tmp_path / "github").rglob(mmtr.INFERENCE)).write_text("DEFAULT_PROMPT = 'Other.'")
    with pytest.raises(BenchtrailError, match=r"does not match config/sources\.lock"):
        ws.evaluate()
    shutil.rmtree(tmp_path / "github/MMTR-Bench-Dataset")
    with pytest.raises(BenchtrailError, match=r"mmtr\.wording: .* could not be fetched .*404"):
        ws.evaluate()


def test_the_embedder_gets_their_instruction(ws, endpoint, clone):
    ws.configure(
        benchmarks={"mmtr": {"source": "sample", "wording": clone}}, models={"m": endpoint.model()}
    )
    sample = Sample("test", "1", "gone", slices={"level": "L3"})
    texts = ws.project().benchmarks["mmtr"].texts_to_compare(sample, Reply("here"))
    assert texts == ["Instruct: Three.\nText: gone", "Instruct: Three.\nText: here"]


@pytest.mark.parametrize(
    ("tools", "notes"),
    [
        (False, ["no tools"]),
        (True, ["own wording of tool results", "tool results as user turns"]),
        ("native", ["own prompt wording", "own wording of tool results", "native tool calls"]),
    ],
)
def test_armbench_from_a_clone(ws, endpoint, clone, tools, notes):
    benchmarks = {"armbench": {"source": "sample", "wording": clone, "tools": tools}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    texts = [seen.text.split('{"name": x}\n')[-1] for seen in endpoint.seen]
    assert {text.split()[0] for text in texts} == {"ONE", "IF", "TWO", "FOUR"}
    assert any('{"k": {v}}\n' in text for text in texts)
    assert ws.row(task="fine_grained_perception")["protocol"].split("; ") == notes
    assert all("Theirs" in json.dumps(seen.body) for seen in endpoint.seen) == bool(tools)
    if tools is True:
        assert any(
            t.endswith("\n\n\n**Mind:**\nIt is called `original_image`. Go on.") for t in texts
        )
        assert any("**Mind:**\nSee `" in text for text in texts)
        assert '{"box": {"type": "array", "description": "In \u00b5m"}}' in endpoint.seen[0].text
    if tools == "native":  # providers refuse an array without `items`
        (tool,) = endpoint.seen[0].body["tools"]
        assert tool["function"]["parameters"]["properties"]["box"]["items"] == {"type": "number"}


def test_an_edit_of_the_clone_flows_through_and_its_absence_does_not(ws, endpoint, clone):
    benchmarks = {"mmtr": {"source": "sample", "wording": clone}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    ws.commit()
    ws.edit(f"clone/{mmtr.INFERENCE}", "Fill", "Close")
    ws.evaluate()
    assert endpoint.seen[-1].text.startswith("Close")
    assert "the authors' wording changed" in ws.benchtrail("diff", "HEAD")
    shutil.rmtree(ws / "clone")
    assert ws.evaluate() == [] and "Every number follows" in ws.benchtrail("audit")
    ws.configure(benchmarks=ws.quiz()).benchtrail("clean")
    assert not list((ws / "results/prompts").glob("mmtr*"))


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        (mmtr.INFERENCE, "DEFAULT_PROMPT", "PROMPT", "DEFAULT_PROMPT has no value"),
        (mmtr.INFERENCE, '("Fill', 'make("Fill', "is not a plain string"),
        (mmtr.INFERENCE, '.")', '."', "not valid Python"),
        (mmtr.INFERENCE, '.")', '.")\nDEFAULT_PROMPT += "x"', "several values"),
        (mmtr.EVALUATION, "{gt}", "{gt.upper()}", "unknown field"),
        (mmtr.EVALUATION, "{gt}", "", "lacks the field {gt}"),
        (mmtr.EVALUATION, '"L3"', '"L5"', "the key L3"),
        (arm.PROMPTS, "original_image", "picture", "no sentence about"),
        (arm.SCHEMAS["fine_grained_perception"], "tool_schema", "schema", "`tool_schema`"),
        (arm.SCHEMAS["fine_grained_perception"], "properties", "fields", "its parameters"),
    ],
)
def test_a_file_that_has_changed_shape(ws, endpoint, clone, file, old, new, problem):
    ws.edit(f"clone/{file}", old, new)
    benchmarks = {name: {"source": "sample", "wording": clone} for name in ("mmtr", "armbench")}
    with pytest.raises(BenchtrailError) as caught:
        ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).project()
    assert f"{file}: " in str(caught.value) and problem in str(caught.value)


@pytest.fixture
def real(ws, endpoint):
    """Folders in the published layouts."""
    for name in ("mmtr", "armbench"):
        benchmark_type(name)(name, None).draw_sample(ws / name)
    benchmarks = {name: {"source": name} for name in ("mmtr", "armbench")}
    return ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()})


def test_a_real_release_gets_the_authors_prompts(real, endpoint, github):
    real.evaluate()
    assert {seen.text.split()[0] for seen in endpoint.seen} == {"Fill", "ONE", "IF", "TWO", "FOUR"}
    assert not any("wording" in row["protocol"] for row in real.summary())


def test_where_they_cannot_be_fetched_nothing_is_bought(real, endpoint):
    said = real.snakemake(status=1)
    assert "a clone of InternLM/ARM-Thinker" in said and "`wording: ours`" in said
    assert not endpoint.seen


def test_own_prompts_and_imported_replies_need_no_network(real, endpoint):
    real.write("config/prompts/armbench-pair.txt", "{question} {response_1} {response_2}")
    real.config["benchmarks"]["mmtr"]["prompt"] = "What is hidden?"
    assert {kind.wording for kind in real.configure().project().benchmarks.values()} == {"ours"}
    models = {"m": {"predictions": {"mmtr/test": "replies.jsonl"}}}
    real.configure(benchmarks={"mmtr": {"source": "mmtr"}}, models=models)
    assert real.project().benchmarks["mmtr"].wording == "ours"


def test_an_edited_judge_prompt_stays_beside_the_authors_prompt(real, serve, endpoint, github):
    real.write("config/prompts/mmtr-judge.txt", "Mine: {reference} {response}")
    judge = serve("1")
    real.configure(
        benchmarks={"mmtr": {"source": "mmtr", "judge": "j"}}, judges={"j": judge.model("j")}
    ).evaluate()
    assert endpoint.seen[0].text.startswith("Fill") and judge.seen[0].text.startswith("Mine")


def test_their_text_is_neither_in_git_nor_in_a_withheld_bundle(real, serve, github):
    real.config["benchmarks"]["mmtr"]["judge"] = "j"
    real.configure(judges={"j": serve("1").model("j")}).evaluate()
    real.commit()
    real.benchtrail("bundle", "-o", "bare.zip", "--withhold")
    real.benchtrail("bundle", "-o", "whole.zip")
    with zipfile.ZipFile(real / "bare.zip") as bundle:
        shared = b"".join(map(bundle.read, bundle.namelist())).decode()
    shared += real.call("git", "log", "-p")
    assert not any(
        words in shared for words in ("Fill the gap", "Be stern", "FOUR {", "{reference} / {")
    )
    assert real.benchtrail("audit", "bare.zip", "--json", status=2)["findings"] == []
    assert "Every number follows" in real.benchtrail("audit", "whole.zip")


def test_a_withheld_bundle_of_receipts_that_have_their_text(real, serve, github, monkeypatch):
    real.config["benchmarks"]["mmtr"]["judge"] = "j"
    with monkeypatch.context() as earlier:  # as 0.2.0 wrote them
        for module in ("data", "scoring"):
            earlier.setattr(f"benchtrail.provenance.settings.{module}.storable", lambda t, kind: t)
        real.configure(judges={"j": serve("1").model("j")}).evaluate()
    assert "Fill the gap" in (real / "results/receipts/render/mmtr.json").read_text()
    real.benchtrail("bundle", "-o", "bare.zip", "--withhold")
    with zipfile.ZipFile(real / "bare.zip") as bundle:
        shared = b"".join(map(bundle.read, bundle.namelist())).decode()
    assert "Fill the gap" not in shared and "{reference} / {" not in shared
    assert real.benchtrail("audit", "bare.zip", "--json", status=2)["findings"] == []


def test_only_the_authors_formula_is_called_final(ws, serve, endpoint):
    benchmarks = {"mmtr": {"source": "sample", "judge": "j"}}
    judges = {"j": serve("1").model("j")}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}, judges=judges).evaluate()
    board = (ws / "results/leaderboard.md").read_text()
    assert "Score without embedder" in board and "Final" not in board


def test_one_line_fetches_their_prompts_or_remembers_another_choice(real, endpoint, github):
    line = ("run", "--model", "m", "--base-url", endpoint.model()["base_url"], "--limit", "1")
    line += ("--benchmark", "mmtr", "--source", "mmtr")
    real.benchtrail(*line)
    assert endpoint.take()[0].text.startswith("Fill")
    real.benchtrail(*line, "--set", "wording=ours")
    assert not endpoint.take()[0].text.startswith("Fill")
    real.benchtrail(*line)
    assert "wording: ours" in (real / "benchtrail-run/config/config.yaml").read_text()
