"""`load_benchmark` gives the workflow's prompts and verdicts, without a workspace."""

import pickle
import subprocess
import sys
import warnings
from itertools import cycle

import pytest

import benchtrail
from benchtrail import BenchtrailError
from benchtrail.core import records

from support.endpoint import completion
from support.workspace import Workspace

FORMS = ["%s", r"So it is \boxed{%s}", "{%s}", "<think>Hm, 3.</think>Answer: %s", "No idea.", ""]
FORMS += ["<answer>%s</answer>", "Overall Judgment: Answer %s is better"]


@pytest.mark.parametrize("name", ["nmr", "zerobench", "mmtr", "armbench", "custom"])
def test_its_messages_and_verdicts_are_the_workflows(ws, endpoint, monkeypatch, name):
    monkeypatch.chdir(ws.root)
    given = {"type": name, "source": "sample"}
    if name == "custom":
        (given,) = ws.quiz(16, answers=[f"{n} cm" for n in range(16)]).values()
    loaded = benchtrail.load_benchmark(**given)
    replies = {
        records.digest(sample.messages): (form.replace("%s", sample.reference), at % 5 == 4)
        for (at, sample), form in zip(enumerate(loaded.samples), cycle(FORMS), strict=False)
    }

    def answer(seen):
        text, is_cut = replies[records.digest(seen.body["messages"])]
        return completion(text, "length" if is_cut else "stop")

    endpoint.answer = answer
    ws.configure(benchmarks={"b": given}, models={"m": endpoint.model(sees_images=True)}).evaluate()
    lines = ws.lines("scores", "b/m")
    with warnings.catch_warnings(action="ignore"):
        for sample, line in zip(loaded.samples, lines, strict=True):
            found = loaded.score(sample, *replies[records.digest(sample.messages)])
            assert (sample.task, sample.id, sample.slices) == (
                line["task"],
                line["sample_id"],
                line.get("slices", {}),
            )
            assert (found.score, found.extracted) == (line["score"], line["extracted"])
            assert found.metrics == line["metrics"]
    assert len({line["score"] for line in lines}) > 1


def test_it_needs_no_workspace_and_leaves_nothing(tmp_path):
    (tmp_path / "tmp").mkdir()
    script = """
import sys, benchtrail
nmr = benchtrail.load_benchmark("nmr", "sample", tasks="burden_counting", limit=2)
assert [nmr.score(s, s.reference).score for s in nmr.samples] == [1, 1]
assert not {"snakemake", "dvc", "polars"} & set(sys.modules)
"""
    environment = {"PATH": "", "TMPDIR": str(tmp_path / "tmp")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["tmp"]


def test_a_sample_can_go_to_a_worker_process(tmp_path):
    Workspace(tmp_path).quiz(1)
    quiz = benchtrail.load_benchmark(
        "custom", tmp_path / "quiz", prompt="{question} Go.", repeats=2
    )
    sample = pickle.loads(pickle.dumps(quiz.samples[1]))
    assert (sample.id, sample.repeat, sample.prompt, sample.reference) == ("q0", 1, "Q0? Go.", "1")
    assert sample.images[0].getpixel((0, 0)) == (0, 100, 200)
    assert quiz.score(sample, "1").score == 1


def test_a_score_that_needs_a_judge_says_so(tmp_path):
    Workspace(tmp_path).quiz(1)
    judged = benchtrail.load_benchmark("custom", tmp_path / "quiz", scorer="judge")
    with pytest.raises(BenchtrailError, match="needs its judge"):
        judged.score(judged.samples[0], "1")
    mmtr = benchtrail.load_benchmark("mmtr", "sample", limit=1)
    with pytest.warns(UserWarning, match="no judge and no embedder"):
        mmtr.score(mmtr.samples[0], "A text")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"type": "nmrr"}, "^load_benchmark: type: .*Did you mean 'nmr'"),
        ({"limt": 2}, "limt: unknown key. Did you mean 'limit'"),
        ({"source": "nowhere"}, "source: there is no folder nowhere"),
        ({"errata": "errata.csv"}, "Leave it out"),
    ],
)
def test_a_wrong_setting_is_named(given, words):
    with pytest.raises(BenchtrailError, match=words):
        benchtrail.load_benchmark(**{"type": "nmr", "source": "sample"} | given)


def test_another_benchmarks_sample_is_refused():
    nmr, other = (benchtrail.load_benchmark(name, "sample") for name in ("nmr", "zerobench"))
    with pytest.raises(benchtrail.BenchtrailError, match="is not one of NMR-Bench"):
        nmr.score(other.samples[0], "1")
