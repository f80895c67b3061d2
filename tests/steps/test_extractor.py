"""A model says what a reply answered, where no rule can."""

import shutil

import pytest

from benchtrail.core.errors import BenchtrailError

from support.endpoint import completion, error

VAGUE = "Going by the leaves, it has the colour of grass, as they tend to in spring."
REPLIES = {"Q0": "Answer: A", "Q1": VAGUE, "Q2": "", "Q3": completion(VAGUE, "length")}


@pytest.fixture
def extractor(ws, serve):
    row = {"options": ["red", "green"], "answer": "green", "note": "secret"}
    ws.write_lines("quiz/q.jsonl", [row | {"id": name, "question": name} for name in REPLIES])
    model, extractor = serve(lambda seen: REPLIES[seen.text[:2]]), serve("It means B.\nAnswer: B")
    quiz = {"type": "custom", "source": "quiz", "scorer": "choice", "text_only": True}
    ws.configure(
        benchmarks={"quiz": quiz | {"extractor": "x"}},
        models={"m": model.model()},
        judges={"x": extractor.model("reader")},
    )
    return extractor


def test_only_what_no_rule_reads_is_sent_and_never_the_reference(ws, extractor):
    ws.snakemake()
    (seen,) = extractor.seen
    assert all(text in seen.text for text in ("Q1", "A. red\nB. green", VAGUE))
    assert [(line.get("rule"), line["score"]) for line in ws.lines("scores")] == [
        *(("label", 0), ("extractor", 1), (None, 0), (None, 0))
    ]
    assert "extractor reader" in ws.row()["protocol"]
    assert "quiz,m,extractor,1," in (ws / "results/costs.csv").read_text()
    assert "It means B." in ws.benchtrail("trace", "quiz", "m", "--sample", "Q1")

    ws.edit(
        "quiz/q.jsonl",
        '"answer": "green", "note": "secret", "id": "Q1"',
        '"answer": "A", "id": "Q1"',
    )
    ws.evaluate()
    assert (ws.value(), len(extractor.seen)) == (0, 1)  # the same request, whatever the reference
    extractor.stop()
    shutil.rmtree(ws / ".benchtrail/journal")
    assert "Every number follows" in ws.benchtrail("audit")


@pytest.mark.parametrize(
    ("says", "status"), [("B", "ok"), ("Answer: NO ANSWER", "unparsed"), ("None", "unparsed")]
)
def test_its_answer_may_stand_alone_or_be_none(ws, extractor, says, status):
    extractor.answer = says
    ws.evaluate()
    assert ws.lines("scores")[1]["status"] == status


@pytest.mark.parametrize("says", ["banana", "", "I would rather not say.", error(400, "no")])
def test_its_failure_is_never_a_score(ws, extractor, says):
    extractor.answer = says
    with pytest.raises(BenchtrailError, match="has no extraction"):
        ws.evaluate()
    assert not (ws / "results/summary.csv").exists()


def test_plan_and_diff_know_of_it(ws, extractor):
    quiz = ws.config["benchmarks"]["quiz"]
    ws.configure(benchmarks={"quiz": quiz | {"extractor": None}}).evaluate()
    ws.commit()
    ws.configure(benchmarks={"quiz": quiz})
    assert "extractor" in ws.call("benchtrail", "plan")
    ws.evaluate()
    assert "the extractor reader was added" in ws.benchtrail("diff", "HEAD")


@pytest.mark.parametrize("name", ["nmr", "zerobench", "armbench"])
def test_it_moves_the_tolerant_metric_alone(ws, serve, name):
    ws.configure(benchmarks={name: {"source": "sample"}}, models={"m": serve(VAGUE).model()})
    ws.evaluate()
    first, headline = ws.lines("samples", name)[0], ws.lines("scores", f"{name}/m")[0]
    ws.configure(
        benchmarks={name: {"source": "sample", "extractor": "x"}},
        judges={"x": serve(f"Answer: {first['answer']}").model()},
    ).evaluate()
    scored = ws.lines("scores", f"{name}/m")[0]
    assert (headline["metrics"]["tolerant_accuracy"], scored["metrics"]["tolerant_accuracy"]) == (
        0,
        1,
    )
    assert (scored["score"], scored["status"]) == (0, headline["status"])
