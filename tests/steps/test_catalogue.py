"""The catalogue's entries, on small releases in their stated layouts."""

import io
import json
import re
import subprocess
import sys

import pyarrow as pa
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from benchtrail.benchmarks import catalogue, registry
from benchtrail.benchmarks.catalogue import rules
from benchtrail.benchmarks.catalogue.rules import latex
from benchtrail.benchmarks.catalogue.rules.rule import Item
from benchtrail.core.errors import BenchtrailError

from support import REAL, ROOT, needs_real_data
from support.workspace import picture

IMAGE, SHARD = {"bytes": picture(1), "path": "1.png"}, "-00000-of-00001.parquet"
ASKED = {"question": "Which?", "image": IMAGE}
MMMU = {"question": "Which is <image 1>?", "options": "['cat', 'dog']", "answer": "B"}
MMMU |= {"id": "validation_Art_Theory_1", "subject": "Art", "image_1": IMAGE, "image_2": None}
PATHED = {"question": "Which?", "image": "images/1.jpg", "decoded_image": IMAGE}
MATHVISTA = PATHED | {
    "pid": "1",
    "choices": ["cat", "dog"],
    "answer": "dog",
    "query": "Hint: Which?",
}
MATHVISTA |= {"answer_type": "text", "metadata": {"task": "T", "skills": ["one", "two"]}}
BLINK = {"question": "Which?", "prompt": "Pick.", "choices": ["cat", "dog"], "image_1": IMAGE}
DOCVQA = ASKED | {"questionId": "7", "answers": ["A dog", "dog"]}

CHARXIV = {"image": IMAGE, "figure_path": "images/7.jpg", "category": "cs", "original_id": "1"}
CHARXIV |= {"reasoning_q": "How far?", "reasoning_a": "0.50", "reasoning_a_type": 4}
BLANK = ASKED | {"taskId": 1, "ansType": "blank", "options": [], "choiceAns": None, "blankAns": "B"}
BLANK |= {"type": "Visual Tracking", "subtype": "Maze", "coT": "The solution."}
CHOICE = BLANK | {"taskId": 2, "ansType": "choice", "options": ["1", "0"], "choiceAns": 1}
VSTAR = {"image": IMAGE, "text": "Which?\n(A) cat\n(B) dog", "label": "B", "question_id": "0"}

# Each type's files, a reply that is right by its rule, and one that only a careful reader accepts.
RELEASES = {
    "mmmu": ({f"Art_Theory/validation{SHARD}": [MMMU]}, "B", "B) dog"),
    "mmmu-pro": (
        {
            f"standard (10 options)/test{SHARD}": [MMMU],
            f"standard (4 options)/test{SHARD}": [MMMU | {"answer": "A"}],
            f"vision/test{SHARD}": [
                {k: MMMU[k] for k in ("id", "options", "answer")} | {"image": IMAGE}
            ],
        },
        "Answer: B",
        "answer: dog",
    ),
    "mathvista": (
        {"data/testmini-00000-of-00001-725687bf7a18d64b.parquet": [MATHVISTA]},
        "dog",
        None,
    ),
    "math-vision": (
        {
            f"data/{task}{SHARD}": [
                PATHED | {"id": "1", "options": ["5", "6"], "answer": "B", "level": 1}
            ]
            for task in ("test", "testmini")
        },
        r"\boxed{\frac{12}{2}}",
        "(B) 6",
    ),
    "blink": (
        {
            f"Counting/val{SHARD}": [
                BLINK | {"idx": "val_Counting_1", "sub_task": "Counting", "answer": "(B)"}
            ]
        },
        "(B) dog",
        None,
    ),
    "chartqa": (
        {f"data/test{SHARD}": [ASKED | {"answer": "25", "type": "human_test"}]},
        "26.",
        "25%",
    ),
    "docvqa": ({f"DocVQA/validation{SHARD}": [DOCVQA]}, "DOG", "The animal in it is dog."),
    "infovqa": ({f"InfographicVQA/validation{SHARD}": [DOCVQA]}, "a dog", "Answer: **dog**"),
    "ocrbench": (
        {f"data/test{SHARD}": [ASKED | {"dataset": "HME100k", "answer": ["x + Y"]}]},
        "It is x+Y",
        "x + y",
    ),
    "mmstar": (
        {
            "mmstar.parquet": [
                {
                    "index": 0,
                    "question": "Which?\nOptions: A: cat, B: dog",
                    "answer": "B",
                    "image": picture(1),
                }
            ]
        },
        "Based on nothing, A.",
        "It is B.",
    ),
    "ai2d": ({f"data/test{SHARD}": [ASKED | {"options": ["1", "0"], "answer": "1"}]}, "B", None),
    "realworldqa": ({f"data/test{SHARD}": [ASKED | {"answer": "Yes"}]}, "yes.", None),
    "charxiv": ({"val.parquet": [CHARXIV]}, "It is 0.5.", None),
    "babyvision": (
        {f"data/train{SHARD}": [BLANK, CHOICE | {"blankAns": None}]},
        r"\boxed{B}",
        None,
    ),
    "vstar": ({f"data/test{SHARD}": [VSTAR | {"category": "attributes"}]}, "(B) dog", None),
}


def release(ws, name, files=None):
    for file, rows in (files or RELEASES[name][0]).items():
        parquet.write_table(pa.Table.from_pylist(rows), content := io.BytesIO())
        ws.write(f"{name}/{file}", content.getvalue())
    return {name: {"source": name}}


def headline(ws, **wanted):
    rows = [row for row in ws.summary() if wanted.items() <= row.items() and row["slice"] == "all"]
    return {row["metric"].replace("anls", "accuracy"): float(row["value"]) for row in rows}


@pytest.mark.parametrize("name", catalogue.names())
def test_each_entry_runs_and_can_be_traced(ws, serve, name):
    _, by_rule, by_care = RELEASES[name]
    models = {"rule": serve(by_rule).model(), "care": serve(by_care or "").model()}
    ws.configure(benchmarks=release(ws, name), models=models).evaluate(page=True)
    task = "average" if name == "mmmu-pro" else ws.summary()[0]["task"]
    assert headline(ws, model="rule", task=task)["accuracy"] == 100
    if by_care:
        found = headline(ws, model="care", task=task)
        assert (found["accuracy"], found["tolerant_accuracy"]) == (0, 100)
    assert "Every number follows" in ws.benchtrail("audit")
    assert "sha256" in ws.benchtrail("trace", name, "rule")
    ws.commit()
    ws.configure(models=models | {"care": models["rule"]}).evaluate()
    assert "care" in ws.benchtrail("diff", "HEAD")


def test_a_guess_is_an_expected_value(ws, serve):
    ws.configure(
        benchmarks=release(ws, "mmmu"), models={"m": (model := serve("Hm.")).model()}
    ).evaluate()
    row = ws.row(metric="accuracy_with_guessing", slice="discipline=Art and Design")
    assert (ws.value(), row["value"], row["unparsed"]) == (0, "50.0000", "1")
    assert "where the authors guess" in row["protocol"] and "own prompt wording" in row["protocol"]
    assert [part["type"] for part in model.seen[0].parts()] == ["text", "image_url", "text"]
    assert "(A) cat\n(B) dog" in model.seen[0].text


def test_the_vision_task_shows_no_options_as_text(ws, endpoint):
    benchmarks = {"mmmu-pro": release(ws, "mmmu-pro")["mmmu-pro"] | {"tasks": ["vision"]}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    assert "dog" not in endpoint.seen[0].text
    assert {row["task"] for row in ws.summary()} == {"vision"}


def test_the_authors_llm_is_the_extractor(ws, serve):
    benchmarks, model = release(ws, "mathvista"), serve("The answer is (B).")
    ws.configure(benchmarks=benchmarks, models={"m": model.model()}).evaluate()
    assert ws.row()["protocol"] == "no extractor, so rules stand in for the authors' LLM"
    assert (ws.value(slice="skills=two"), model.seen[0].text) == (100, "Hint: Which?")
    benchmarks["mathvista"]["extractor"] = "x"
    ws.configure(benchmarks=benchmarks, judges={"x": serve("cot").model("x")}).evaluate()
    assert headline(ws) == {"accuracy": 0, "tolerant_accuracy": 100}  # the nearest option is cat
    assert ws.row()["protocol"] == "extractor x"


def test_mathvista_in_its_authors_layout(ws, endpoint):
    row = {"question": "How far?", "image": "images/1.jpg", "choices": None, "answer": "1.0"}
    row |= {"unit": "m", "precision": 1, "answer_type": "float"}
    ws.write("repo/data/testmini.json", json.dumps({"9": row}, indent=2))
    ws.write("repo/data/images/1.jpg", picture(1, kind="jpeg"))
    ws.configure(benchmarks={"mathvista": {"source": "repo"}}, models={"m": endpoint.model()})
    ws.evaluate()
    assert "(Unit: m)" in endpoint.seen[0].text and ws.value() == 100
    assert "own prompt wording" in ws.row()["protocol"]


def test_charxiv_is_judged_and_asks_alike_in_both_layouts(ws, serve):
    model, judge = serve("About a half."), serve("VERDICT: yes")
    rows = [CHARXIV, CHARXIV | {"figure_path": "images/8.jpg", "reasoning_a_type": 3}]
    benchmarks = release(ws, "charxiv", {"val.parquet": rows})
    ws.configure(benchmarks=benchmarks, models={"m": model.model(concurrency=1)}).evaluate()
    assert "no judge, so rules stand in" in ws.row()["protocol"]
    asked = sorted(seen.text for seen in model.take())
    assert asked[1] == "How far?\nAnswer with a number with 2 decimal places."
    assert "written in the chart" in asked[0]

    benchmarks = {"charxiv": {"source": "repo", "judge": "j"}}
    row = {"figure_id": 7, "query": "How far?", "answer": "0.50", "inst_category": 4}
    ws.write("repo/data/reasoning_val.json", json.dumps({"7": row}, indent=2))
    ws.write("repo/images/7.jpg", IMAGE["bytes"])
    ws.configure(benchmarks=benchmarks, judges={"j": judge.model("j")}).evaluate()
    assert not model.seen and "0.50" in judge.seen[0].text
    assert ws.value(slice="answer_type=number in general") == 100
    assert [line["sample_id"] for line in ws.lines("scores", "charxiv/m")] == ["7"]
    assert "judged by j" in ws.row()["protocol"] and "Every number follows" in ws.benchtrail(
        "audit"
    )


def test_babyvision_shows_its_judge_the_options_and_the_model_no_solution(ws, serve):
    model, judge = serve(r"\boxed{B}"), serve("VERDICT: no")
    benchmarks = {"babyvision": release(ws, "babyvision")["babyvision"] | {"judge": "j"}}
    ws.configure(benchmarks=benchmarks, models={"m": model.model()}, judges={"j": judge.model("j")})
    ws.evaluate()
    assert headline(ws) == {"accuracy": 0, "tolerant_accuracy": 100}
    for asked in (model, judge):
        assert sorted("(A) 1\n(B) 0" in seen.text for seen in asked.seen) == [False, True]
        assert not any("solution" in seen.text for seen in asked.seen)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"choiceAns": 5}, "names no option"),
        ({"choiceAns": -1}, "'choiceAns' must be an option's index"),
        ({"ansType": "choise"}, "Did you mean 'choice'"),
    ],
)
def test_a_row_whose_answer_cannot_be_computed_is_named(ws, endpoint, change, words):
    benchmarks = release(ws, "babyvision", {"train.parquet": [CHOICE | change]})
    with pytest.raises(BenchtrailError, match=words):
        ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()


def test_blink_is_a_mean_over_its_tasks(ws, serve):
    def rows(task, answers):
        return [
            BLINK | {"idx": f"{task}{n}", "sub_task": task, "answer": a}
            for n, a in enumerate(answers)
        ]

    files = {f"X/val{SHARD}": rows("X", ["(A)"]), f"Y/val{SHARD}": rows("Y", ["(B)"] * 3)}
    models = {letter: serve(letter).model() for letter in "AB"}
    ws.configure(benchmarks=release(ws, "blink", files), models=models).evaluate()
    assert (ws.value(model="A"), ws.value(model="B"), ws.row(model="A")["n"]) == (50, 50, "4")
    assert "50.00" in ws.benchtrail("compare", "A", "B")


def test_a_task_that_the_folder_lacks_is_named(ws, endpoint):
    files = {f"data/testmini{SHARD}": RELEASES["math-vision"][0][f"data/testmini{SHARD}"]}
    ws.configure(benchmarks=release(ws, "math-vision", files), models={"m": endpoint.model()})
    with pytest.raises(BenchtrailError, match=r"for the task test\. .* `tasks`"):
        ws.evaluate()


OWN = """\
title: Mine
tasks:
  one: {files: questions.jsonl}
prompts: "Say: {question}"
scorer: number
"""


def test_a_users_entry_is_a_benchmark_whose_edits_flow_through(ws, endpoint):
    ws.quiz(answers=["1", "1.04", "2"])
    ws.write("config/mine.yaml", OWN)
    ws.configure(
        benchmarks={"mine": {"type": "mine.yaml", "source": "quiz"}}, models={"m": endpoint.model()}
    )
    ws.snakemake()
    assert (round(ws.value()), len(endpoint.take())) == (33, 3)
    ws.commit("v1")
    ws.write("config/mine.yaml", OWN + "tolerance: 0.1\n")
    assert "out of date" in ws.benchtrail("audit", status=1)
    ws.evaluate()
    assert (round(ws.value()), endpoint.take()) == (67, [])
    assert "tolerance" in ws.benchtrail("diff", "v1")
    ws.write("config/mine.yaml", OWN + "rule: chartqa2\n")
    with pytest.raises(BenchtrailError, match=r"mine\.yaml.*Did you mean 'chartqa'"):
        ws.project()
    assert "Mine" in (ws / "results/leaderboard.md").read_text()
    assert "sha256" in ws.benchtrail("trace", "mine", "m")  # which needs no entry but the receipts'


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("{question}", "{question", "leaves the question out"),
        ("scorer: number", "rule: chartqa\nheadline: tolerant_accuracy", "Rename `headline`"),
    ],
)
def test_a_slip_in_a_users_entry_is_refused(ws, endpoint, old, new, problem):
    ws.write("config/mine.yaml", OWN.replace(old, new))
    ws.configure(
        benchmarks={"mine": {"type": "mine.yaml", "source": "quiz"}}, models={"m": endpoint.model()}
    )
    with pytest.raises(BenchtrailError, match=problem):
        ws.project()


def test_a_column_that_no_row_has_is_named(ws, endpoint, capsys):
    ws.quiz()
    entry = OWN.replace('"Say: {question}"', '["{hnit} {question}", "{question}"]')
    ws.write("config/mine.yaml", entry + "slices: {country: countri}\n")
    ws.configure(
        benchmarks={"mine": {"type": "mine.yaml", "source": "quiz"}}, models={"m": endpoint.model()}
    ).evaluate()
    assert {*re.findall(r"no row of .* has '(\w+)'", capsys.readouterr().err)} == {
        "countri",
        "hnit",
    }


@pytest.mark.parametrize(("reply", "score"), [("B", 100), ("", 0), ("...", 0)])
def test_a_blank_option_keeps_its_place(ws, serve, reply, score):
    files = {f"data/test{SHARD}": [ASKED | {"options": ["cat", "", "dog"], "answer": "1"}]}
    ws.configure(benchmarks=release(ws, "ai2d", files), models={"m": serve(reply).model()})
    ws.evaluate()
    assert ws.value() == score


def test_the_listing(ws):
    listed = {one["type"]: one for one in ws.benchtrail("benchmarks", "--json")["benchmarks"]}
    assert len(listed) == 19 and listed["mmmu-pro"]["tasks"]["vision"] == 1730
    assert "real replies" in ws.benchtrail("benchmarks")


@pytest.mark.parametrize(
    ("rule", "options", "reference", "reply", "score"),
    [
        ("mmmu", ["x", "y"], "A", "(B), or rather (A)", 1),
        ("mmmu", ["cat", "dog"], "B", "I think that it is a dog", 1),
        ("mmmu", [], "1,249", "So the total is 1249.004 units", 1),
        ("mmmu", [], "Tampa", "Thus tampa bay", 1),
        ("mmmu_pro", [*"rstuvwxyz"], "I", "Sorry, I cannot help", 1),
        ("mmmu_pro", [*"vwxyz"], "E", "A. TRUE", 1),
        ("math_vision", ["6", "7"], "A", "(A) 6", 0),
        ("math_vision", [], "$\\frac{\\sqrt{2}}{2}$", "\\boxed{x = 0.707}", 1),
        ("math_vision", [], "2", "__import__('os').getpid() * 0 + 2", 0),
        ("chartqa", [], "2019", "2001", 1),
        ("chartqa", [], "0", "0.0", 0),
        ("chartqa", [], "0.25", "25%", 1),
        ("docvqa", [], "ab", "ac", 0.5),
        ("docvqa", [], "ab", "xy      ", 0.75),
        ("ocrbench", [], "a b", "xA\nBx", 1),
        ("mmstar", [], "C", "The answer is C", 1),
    ],
)
def test_the_authors_quirks(rule, options, reference, reply, score):
    assert rules.RULES[rule].score(Item([reference], options, {}), reply).score == score


@given(
    st.lists(st.sampled_from([*"(){}[]^-+/:09. ", "\\frac", "\\sqrt", "\\pi", "e9", "A"])).map(
        "".join
    )
)
def test_every_rule_takes_any_reply(text):
    latex.value(text)
    for name in rules.RULES:
        for item in (Item(["A"], ["1", "x"], {}), Item(["2"], [], {"answer_type": "integer"})):
            assert 0 <= rules.RULES[name].score(item, text).score <= 1


@needs_real_data
@pytest.mark.slow
def test_the_authors_verdicts_on_real_replies():
    command = [sys.executable, ROOT / "perf/published.py", REAL / "published"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [line.split(" | ") for line in table.splitlines()[2:]]
    assert len(rows) == 18 and min(float(row[6]) for row in rows) >= 99.9


def test_the_listing_takes_a_plug_in_that_has_an_entrys_name(ws, monkeypatch):
    own = registry.benchmark_type("nmr")
    monkeypatch.setattr(registry, "benchmark_type", lambda name: own)
    listed = {one["type"]: one for one in ws.benchtrail("benchmarks", "--json")["benchmarks"]}
    assert (listed["mmmu"]["title"], listed["mmmu"]["confirmed"]) == (own.title, "no")


@pytest.mark.parametrize(
    ("name", "task_ids"),
    [
        ("docvqa", ["docvqa_validation"]),
        ("infovqa", ["infovqa_validation"]),
        ("chartqa", ["test"]),
        (
            "mmmu-pro",
            ["mmmu_pro_standard_10_options", "mmmu_pro_standard_4_options", "mmmu_pro_vision"],
        ),
    ],
)
def test_the_hubs_export_has_each_entrys_own_ids(ws, endpoint, name, task_ids):
    ws.configure(benchmarks=release(ws, name), models={"m": endpoint.model()}).evaluate()
    ws.benchtrail("export", name, "m", "--format", "hub", "-o", "repo")
    entries = yaml.safe_load((ws / f"repo/.eval_results/{name}.yaml").read_text())
    assert {entry["dataset"]["task_id"] for entry in entries} - {"average"} == set(task_ids)


def test_every_eval_ever_gets_a_list_of_references(ws, endpoint):
    benchmarks = ws.quiz(2, answers=[["Bolt Ltd", "Bolt"], "[2, 5]"])
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    ws.benchtrail("export", "--format", "eee", "-o", "out")
    (samples,) = (ws / "out").rglob("*_samples.jsonl")
    found = [json.loads(line)["input"]["reference"] for line in samples.read_text().splitlines()]
    assert found == [["Bolt Ltd", "Bolt"], ["[2, 5]"]]


@pytest.mark.parametrize(
    ("question", "options", "sent"),
    [
        ("Which is <image 1>?", "['cat', 'dog']", [1]),
        ("Which is <image 3>?", "['<image 1>', 'dog']", [3, 1]),
        ("Which?", "['cat', 'dog']", [1, 2, 3]),
    ],
)
def test_mmmu_sends_no_picture_of_the_solution(ws, endpoint, monkeypatch, question, options, sent):
    images = {f"image_{n}": {"bytes": picture(n, size=(8 * n, 8))} for n in (1, 2, 3)}
    row = MMMU | images | {"question": question, "options": options}
    monkeypatch.setitem(RELEASES, "mmmu", ({f"Art_Theory/validation{SHARD}": [row]},))
    ws.configure(benchmarks=release(ws, "mmmu"), models={"m": endpoint.model()}).evaluate()
    (prompt,) = map(json.loads, (ws / "results/prompts/mmmu.jsonl").read_text().splitlines())
    parts = prompt["messages"][-1]["content"]
    assert [part["image"]["width"] // 8 for part in parts if "image" in part] == sent
