"""What the one model of results promises, whichever view draws it."""

import csv
import json
import random
import shutil

import pytest

import benchtrail
from benchtrail.benchmarks.metrics import Metric
from benchtrail.config.meaning import declared
from benchtrail.core.text import without_folders
from benchtrail.provenance import dag
from benchtrail.provenance.facts import InferFacts, Origin
from benchtrail.provenance.history import tries
from benchtrail.results import stats
from benchtrail.results.derivations import DERIVATIONS
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome
from benchtrail.results.scores import Observation

from support.endpoint import error
from support.workspace import SNAKEMAKE


def test_a_stale_cell_is_named_and_no_mean_mixes_it_in(ws, endpoint):
    quiz = ws.quiz(2)["quiz"]
    benchmarks = {"x": quiz | {"prompt": "X {question}"}, "y": quiz | {"prompt": "Y {question}"}}
    endpoint.answer = "Answer: 0"
    models = {"m": endpoint.model("old"), "n": endpoint.model("n")}
    ws.configure(benchmarks=benchmarks, models=models, report={"overall": ["x", "y"]}).evaluate()
    ws.config["models"]["m"]["model"] = "new"
    ws.configure()
    with pytest.warns(UserWarning, match="Stale.*x/m, y/m"):  # these belong together still
        assert benchtrail.load(ws.root).stale == ["x/m", "y/m", "overall/m"]

    endpoint.answer = lambda seen: "Answer: 1" if "X " in seen.text else error(400, "too long")
    ws.snakemake(status=1)
    with pytest.warns(UserWarning, match="Stale.*: y/m. No overall mean is given for m"):
        results = benchtrail.load(ws.root)
    assert results.summary.filter(benchmark="overall")["model"].to_list() == ["n"]
    table = ws.benchtrail("table", "--format", "markdown")
    assert "| m | **100.0** (34.2–100.0) | ≈ 0.0 (0.0–65.8) | – |" in table
    assert "Stale, as the config or the data has changed since: m on y." in table
    assert "which is stale" in ws.benchtrail("trace", "y", "m")
    assert "stale" not in ws.benchtrail("trace", "x", "m")
    assert "would mix in stale cells" in ws.benchtrail("trace", "overall", "m", status=3)
    assert [
        row["benchmark"] for row in ws.benchtrail("compare", "m", "n", "--json")["comparisons"]
    ] == ["x", "y"]

    ws.commit("half-done")  # a commit's config is not read, so only what one report covered counts
    assert "would mix in stale cells" in ws.benchtrail(
        "trace", "overall", "m", "--rev", "HEAD", status=3
    )
    table = ws.benchtrail("table", "--format", "markdown", "--rev", "HEAD")
    assert "An unfinished run made x/m. The other cells may be stale." in table


def test_marks_ranks_and_compare_give_one_answer(ws):
    """The leader beats each of the rest with p = 0.0078, which three tests would let stand."""
    wrong = {"a": 0, "b": 8, "c": 8, "d": 8, "e": 8}
    models = {}
    for name, count in wrong.items():
        rows = [{"sample_id": f"q{n}", "response": int(n >= count)} for n in range(20)]
        models[name] = {"predictions": {"quiz/test": str(ws.write_lines(f"{name}.jsonl", rows))}}
    ws.configure(benchmarks=ws.quiz(20), models=models).evaluate()
    board = (ws / "results/leaderboard.md").read_text()
    assert board.count("| ≈ 60.00") == 4 and board.count("#1–5") == 5
    (row,) = ws.benchtrail("compare", "a", "b", "--json")["comparisons"]
    assert (row["p_value"], row["p_corrected"], row["ahead"]) == (2 / 2**8, 20 / 2**8, None)


def test_a_model_is_tied_with_the_leader_exactly_if_its_rank_may_be_first():
    rng = random.Random(0)
    for _ in range(300):
        base = [rng.random() < 0.5 for _ in range(40)]
        noisy = [
            [float(right ^ (rng.random() < noise)) for right in base] for noise in (0.5, 0.1, 0.1)
        ]
        table = [[float(v or rng.random() < 0.3) for v in own] for own in noisy] + [
            [*map(float, base)]
        ]
        tests = stats.pairwise(sorted(table, key=sum, reverse=True))
        ranks = stats.rank_ranges(tests, range(4))
        assert all(tests[0, other].is_apart == (ranks[other][0] > 1) for other in (1, 2, 3))


def test_each_reader_has_its_own_reading(ws, endpoint):
    row = {
        "index": 0,
        "question": "Which?\nOptions: A: P and R, B: Q",
        "answer": "A",
        "image": "0.png",
    }
    ws.quiz(1)
    entry = {"title": "Own", "tasks": {"test": {"files": "own.jsonl"}}, "prompts": ["{question}"]}
    ws.write_lines("quiz/own.jsonl", [row | {"id": "q", "options": ["P and R", "Q"]}])
    ws.write("own.yaml", json.dumps(entry | {"scorer": "choice", "rule": "mmstar"}))
    endpoint.answer = "Both lines meet, so the answer is (A) P and R."
    benchmarks = {"own": {"type": "own.yaml", "source": "quiz"}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    (sample,) = ws.benchtrail("trace", "own", "m", "--sample", "q", "--json")["samples"]
    assert sample["readings"] == [
        f"The benchmark's own rule reads “{sample['extracted']}”, which is wrong.",
        "The tolerant reader reads “(A) P and R.”, which is right.",
    ]


def test_imported_replies_are_not_made_from_our_prompts(ws):
    ws.write_lines("m.jsonl", [{"sample_id": "q0", "response": 1}])
    ws.configure(
        benchmarks=ws.quiz(1), models={"m": {"predictions": {"quiz/test": "m.jsonl"}}}
    ).evaluate()
    said = ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    assert "results/prompts" not in said and "prompt: unknown" in said
    assert "the prompt that was sent is unknown" in said


def test_what_is_published_names_no_local_folder(ws, endpoint):
    endpoint.answer = lambda s: (
        f"Answer: {s.body.get('temperature')}\nVERDICT: {'yes' if 'r: 0' in s.text else 'no'}"
    )

    def configure(version, temperature):
        home = f"/home/SECRET (a, b)/{version}"
        params = {"temperature": temperature, "chat_template": f"{home}/t.jinja"}
        params |= {"extra": {"lora": "./SECRET/adapter", "list": ["runs/SECRET/é/hf"]}}
        models = {"m": endpoint.model(f"{home}/ckpt", label=f"{home}/ckpt", params=params)}
        ws.configure(
            benchmarks=ws.quiz(scorer="judge", judge="j", controls="no_image"),
            models=models | {"n": endpoint.model("n")},
            judges={"j": endpoint.model(f"~/SECRET/{version}/judge")},
            report={"publish": True, "overall": "quiz"},
        ).evaluate(page=True)

    configure("v1", 0)
    ws.commit("v1")
    configure("v2", 1)
    ws.benchtrail("export", "--format", "eee", "-o", "out")
    said = [ws.benchtrail("diff", "v1", form) for form in ("--html", "--markdown")]
    said.append(ws.benchtrail("table"))
    paths = [*(ws / "results/report/data").rglob("*.js"), *(ws / "out").rglob("*.json")]
    assert not [text for text in (*said, *(p.read_text() for p in paths)) if "SECRET" in text]
    assert "temperature 0 → 1" in said[1] and "chat_template=t.jinja" in said[2]


class Brevity(Derivation):
    name, title, since = "brevity", "Short answers", "9.0.0"

    def metrics(self):
        return {"short": Metric("short answers")}

    def observe(self, metric, scores):
        for row in self.trail.rows:
            yield Observation(row, float(len(row.scored.extracted) < 3), (row,))

    def explain(self, metric, observation):
        return Explanation(Outcome.of(observation.value), "It counts letters.")


def test_a_new_derivation_is_no_finding_against_old_results(ws, endpoint, monkeypatch):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()}).evaluate()
    monkeypatch.setattr("benchtrail.provenance.code.digest", lambda job: "of a later release")
    DERIVATIONS.append(Brevity)
    try:
        assert "Every number follows" in ws.benchtrail("audit")
    finally:
        DERIVATIONS.remove(Brevity)


@pytest.mark.parametrize("step", [dag.RENDER, dag.INFER, dag.JUDGE, dag.SCORE])
def test_every_setting_declares_what_it_means(step):
    assert set(declared(step.settings)) == set(step.settings.__struct_fields__)


def test_a_try_that_0_2_0_noted_is_the_same_try():
    target = {"endpoint": "lab", "model": "m", "revision": None, "params": {"temperature": 0}}
    asking = dag.INFER.settings.of(target | {"repeats": 2, "system": "Be brief."})
    rendering = {"templates": {"main": "{question}"}, "embedder_revision": "r"}
    assert tries._try("infer/quiz/m", asking, rendering, {}, ()).setting == "d33cd4c4fa737518"


def test_a_receipt_without_origins_is_read_by_its_words():
    said = ["temperature=0.5", "top_p unset", "system prompt 12345678", "2 samples asked again"]
    facts = InferFacts.of({"content": {}, "departures": {"test": said}})
    assert [d.origin for d in facts.departures_of("test")] == [*[Origin.SETTING] * 3, Origin.OTHER]


def test_no_view_joins_old_scores_to_new_replies(ws, endpoint):
    models = {"m": endpoint.model("old"), "n": endpoint.model("n")}
    ws.configure(benchmarks=ws.quiz(2), models=models).evaluate()
    ws.commit("v1")
    ws.config["models"]["m"]["model"] = "new"
    ws.configure().call(*SNAKEMAKE, "results/responses/quiz/m.jsonl")
    assert "has yet to finish quiz/m" in ws.benchtrail("trace", "quiz", "m", status=3)
    with pytest.warns(UserWarning, match="Stale and left out"):
        assert benchtrail.load(ws.root).stale == ["quiz/m"]
    found = ws.benchtrail("diff", "v1", "--json")
    assert not found["changes"] and not found["removed"]


def test_files_for_programs_say_what_is_stale(ws, endpoint):
    models = {"m": endpoint.model("old"), "n": endpoint.model("n")}
    ws.configure(benchmarks=ws.quiz(2), models=models).evaluate()
    ws.config["models"]["m"]["model"] = "new"
    ws.configure()
    table = csv.DictReader(ws.benchtrail("table", "--format", "csv").splitlines())
    assert {row["model"]: row["stale"] for row in table} == {"m": "yes", "n": ""}
    assert "quiz/m" in " ".join(ws.benchtrail("compare", "m", "n", "--json")["warnings"])


def test_a_corrected_p_value_is_never_the_smaller(ws):
    models = {}
    for name, right in {"a": lambda n: 3, "b": lambda n: n % 3}.items():
        rows = [
            {"sample_id": f"q{n}", "repeat": repeat, "response": int(repeat < right(n))}
            for n in range(40)
            for repeat in range(3)
        ]
        models[name] = {"predictions": {"quiz/test": str(ws.write_lines(f"{name}.jsonl", rows))}}
    ws.configure(benchmarks=ws.quiz(40, repeats=3), models=models).evaluate()
    (row,) = ws.benchtrail("compare", "a", "b", "--json")["comparisons"]
    assert row["p_value"] <= row["p_corrected"] < 0.001 and row["ahead"] == "a"


def test_a_metric_is_traced_from_gits_files_alone(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(2), models={"m": endpoint.model()}).evaluate()
    shutil.rmtree(ws / "results/scores")
    assert "accuracy 100.0000" in ws.benchtrail("trace", "quiz", "m", "--metric", "accuracy")


@pytest.mark.parametrize("path", ["/home/dave/ck/", "~/runs/ck", r"C:\Users\dave\ck", "D:/dave/ck"])
def test_only_the_last_part_of_a_path_is_published(path):
    assert without_folders(path) == "ck" and without_folders("Qwen/Qwen3") == "Qwen/Qwen3"
